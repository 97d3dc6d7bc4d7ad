//! The commands that tests would run.

use std::io::{self, Write};

use alight_test_text::RunLine;
use alight_test_text::command::path_quoted;

use crate::suite::{Error, Format, Options, Test};

/// Says whether every test could be read.
pub(crate) fn write(options: &Options, tests: &[Test], out: &mut dyn Write) -> io::Result<bool> {
    let mut is_sound = true;
    for test in tests {
        writeln!(out, "# {}", test.full_name())?;
        let remark = match commands(options, test) {
            Ok(Ok(lines)) => {
                writeln!(out, "# in {}", path_quoted(&test.exec_folder()))?;
                lines
                    .iter()
                    .try_for_each(|line| writeln!(out, "# {}\n{}", line.label(), line.command))?;
                String::new()
            }
            Ok(Err(reason)) => reason,
            Err(error) => {
                is_sound = false;
                format!("error: {error}")
            }
        };
        remark.lines().try_for_each(|line| writeln!(out, "# {line}"))?;
    }
    Ok(is_sound)
}

/// The inner error is why there are none.
fn commands(options: &Options, test: &Test) -> Result<Result<Vec<RunLine>, String>, Error> {
    if test.config.format != Format::ShTest {
        return Ok(Err("Its format decides what to run".to_owned()));
    }
    match test.unsupported(&options.overrides)? {
        Some(reason) => Ok(Err(reason.to_string())),
        None => test.chosen_lines(test.run_lines()?, &options.run_lines).map(Ok),
    }
}
