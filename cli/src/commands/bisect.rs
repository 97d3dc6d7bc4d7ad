//! `alight bisect`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use alight_lit_runner::bisect::{Bisection, Question};
use alight_lit_runner::{DiagnosticLevel, Runner};
use alight_test_text::counted;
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
    examples: &[
        "alight bisect tests/fold.ll",
        "alight bisect tests/fold.ll --label @twice --good old/bin",
    ],
    chief_flags: "run-line prefix label good reduce json",
    replaces: &[],
    main,
    parser: Some(Arguments::command),
};

#[derive(Parser)]
#[command(after_help = EXITS)]
struct Arguments {
    /// The test's file
    test: PathBuf,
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
        Ok(bisection) => {
            // The verdict stands even if nobody reads the report.
            print(&bisection, &arguments).unwrap_or_else(shared::complain_of_stdout);
            ExitCode::from(u8::from(bisection.has_failures()))
        }
        Err(error) => fail(error, if runner.is_interrupted() { INTERRUPTED } else { CANNOT_RUN }),
    }
}

fn start(arguments: &Arguments) -> io::Result<Runner> {
    let mut options = arguments.suite.options()?;
    options.diagnostics = DiagnosticLevel::Warning;
    options.timeout = arguments.timeout.map(Duration::from_secs);
    shared::start_runner(options)
}

fn bisect(runner: &Runner, arguments: &Arguments) -> io::Result<Bisection> {
    let mut question = Question::default();
    question.run_lines.clone_from(&arguments.run_line);
    question.prefixes.clone_from(&arguments.prefix);
    question.labels.clone_from(&arguments.label);
    question.reduce.clone_from(&arguments.reduce);
    question.good = arguments.good.as_ref().map(std::path::absolute).transpose()?;
    if let Some(folder) = arguments.good.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(io::Error::other(format!("--good: there is no folder {}", folder.display())));
    }
    match &shared::find_tests(runner, std::slice::from_ref(&arguments.test))?[..] {
        [test] => runner.bisect(test, &question).map_err(io::Error::other),
        tests => Err(io::Error::other(format!(
            "{} holds {}; name one of them",
            arguments.test.display(),
            counted(tests.len(), "test")
        ))),
    }
}

fn print(bisection: &Bisection, arguments: &Arguments) -> io::Result<()> {
    let mut out = shared::stdout(arguments.color);
    match arguments.json {
        // The escape means the same to JSON, and is no workflow command to GitHub Actions.
        true => writeln!(out, "{}", bisection.to_json().replace("##[", r"##\u005b"))?,
        false => bisection.write(&mut out)?,
    }
    out.flush()
}
