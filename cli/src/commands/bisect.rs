//! `alight bisect`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use alight_lit_runner::bisect::Question;
use alight_lit_runner::{DiagnosticLevel, Runner};
use clap::{ColorChoice, CommandFactory, Parser};

use super::Command;
use crate::shared::{self, SuiteArguments, say};

const EXITS: &str = "Exits with 0 if nothing fails, 1 if something does, and 125 if the test cannot be run, \
    as `git bisect run` expects.";

const CANNOT_RUN: u8 = 125;
const INTERRUPTED: u8 = 130;

pub const COMMAND: Command = Command {
    name: "bisect",
    about: "Find the RUN lines, prefixes, labels and passes at fault",
    examples: &["alight bisect tests/fold.ll", "alight bisect tests/CodeGen --good old/bin"],
    chief_flags: "run-line prefix label good reduce json",
    replaces: &[],
    main,
    parser: Some(Arguments::command),
};

#[derive(Parser)]
#[command(after_help = EXITS)]
struct Arguments {
    /// A test, or several tests and folders to group by pass
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Ask only about the RUN line on line N of the file
    #[arg(long, value_name = "N", value_delimiter = ',')]
    run_line: Vec<usize>,
    /// Ask only about these prefixes
    #[arg(long, value_delimiter = ',')]
    prefix: Vec<String>,
    /// Ask only about the blocks whose label has this word, such as @foo
    #[arg(long)]
    label: Vec<String>,
    /// Name the first pass whose result differs from that of the tools in this folder
    #[arg(long, value_name = "DIR")]
    good: Option<PathBuf>,
    /// Write a smaller test that has the first failure
    #[arg(long, value_name = "FILE")]
    reduce: Option<PathBuf>,
    /// Print a JSON object instead of text
    #[arg(long)]
    json: bool,
    /// Seconds that each run of the test may take; 0 for no limit
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    #[command(flatten)]
    suite: SuiteArguments,
}

fn main(args: Vec<OsString>) -> ExitCode {
    let arguments = COMMAND.parse::<Arguments>(args);
    let fail = |error: io::Error, code| {
        say(format_args!("error: {error}"));
        ExitCode::from(code)
    };
    let runner = match start(&arguments) {
        Ok(runner) => runner,
        Err(error) => return fail(error, CANNOT_RUN),
    };
    match bisect(&runner, &arguments) {
        Ok(status) => ExitCode::from(status),
        Err(error) => fail(error, if runner.is_interrupted() { INTERRUPTED } else { CANNOT_RUN }),
    }
}

fn start(arguments: &Arguments) -> io::Result<Runner> {
    let mut options = arguments.suite.options()?;
    options.diagnostics = DiagnosticLevel::Warning;
    options.timeout = arguments.timeout.map(Duration::from_secs);
    shared::start_runner(options)
}

fn bisect(runner: &Runner, arguments: &Arguments) -> io::Result<u8> {
    let mut question = Question::default();
    question.run_lines.clone_from(&arguments.run_line);
    question.prefixes.clone_from(&arguments.prefix);
    question.labels.clone_from(&arguments.label);
    question.reduce.clone_from(&arguments.reduce);
    question.good = arguments.good.as_ref().map(std::path::absolute).transpose()?;
    if let Some(folder) = arguments.good.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(io::Error::other(format!("--good: there is no folder {}", folder.display())));
    }
    let mut out = shared::stdout(arguments.color);
    // The escape means the same to JSON, and is no workflow command to GitHub Actions.
    let write_json =
        |out: &mut dyn Write, json: String| writeln!(out, "{}", json.replace("##[", r"##\u005b"));
    let (printed, status) =
        match &shared::find_tests(runner, &arguments.paths, shared::Unloadable::Ignore)?[..] {
            [test] => {
                let found = runner.bisect(test, &question).map_err(io::Error::other)?;
                let printed = if arguments.json {
                    write_json(&mut out, found.to_json())
                } else {
                    found.write(&mut out)
                };
                (printed, u8::from(found.has_failures()))
            }
            _ if question.reduce.is_some() => {
                return Err(io::Error::other("--reduce takes one test"));
            }
            tests => {
                let found = runner.bisect_all(tests, &question);
                if runner.is_interrupted() {
                    return Err(io::Error::other("interrupted"));
                }
                let printed = if arguments.json {
                    write_json(&mut out, found.to_json())
                } else {
                    found.write(&mut out)
                };
                (
                    printed,
                    if found.has_failures() {
                        1
                    } else if found.is_whole() {
                        0
                    } else {
                        CANNOT_RUN
                    },
                )
            }
        };
    // The verdict stands even if nobody reads the report.
    printed.and_then(|()| out.flush()).unwrap_or_else(shared::complain_of_stdout);
    Ok(status)
}
