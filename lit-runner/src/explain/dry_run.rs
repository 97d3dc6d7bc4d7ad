//! The commands that tests would run.

use std::io::{self, Write};

use crate::{Error, RunLine, Runner, Test, formats};
use alight_test_text::command::path_quoted;

impl Runner {
    /// Writes each test's commands after substitution, with everything else as a shell's comments.
    /// Says whether every test could be read.
    ///
    /// # Errors
    /// Those of the writer.
    pub fn write_commands(&self, tests: &[Test], out: &mut dyn Write) -> io::Result<bool> {
        let mut is_sound = true;
        for test in tests {
            writeln!(out, "# {}", test.full_name())?;
            let remark = match self.commands(test) {
                Ok(Ok(lines)) => {
                    writeln!(out, "# in {}", path_quoted(&test.exec_folder()))?;
                    lines.iter().try_for_each(|line| {
                        writeln!(out, "# {}\n{}", line.label(), line.command)
                    })?;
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
    fn commands(&self, test: &Test) -> Result<Result<Vec<RunLine>, String>, Error> {
        if !test.config.format.is_shell_test() {
            return Ok(Err("Its format decides what to run".to_owned()));
        }
        match formats::unsupported_because(test, self)? {
            Some(reason) => Ok(Err(reason)),
            None => test.chosen_lines(test.run_lines()?, &self.options().run_lines).map(Ok),
        }
    }
}
