//! `alight run`, and the same under the names `lit` and `llvm-lit`.

mod affected;
mod arguments;
mod command_line;
mod execution;
mod linting;
mod output;
mod reports;
mod selection;
mod session;
mod watch;

use std::error::Error;
use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use alight_lit_runner::{Launcher, Runner};
use clap::CommandFactory;

use self::arguments::Arguments;
use self::session::Session;
use super::Command;
use crate::shared::{signal_status, start_runner, status_of_error};

pub const COMMAND: Command = Command {
    name: "run",
    about: "Run test suites, as lit does",
    examples: &["alight run -sv build/test", "alight run --filter-failed -o results.json tests"],
    chief_flags: "verbose succinct workers filter filter-failed output",

    replaces: &["lit", "llvm-lit"],
    main: |args| main_with(args, None),
    parser: Some(Arguments::command),
};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Runs the command line `args`. A `launcher` has Python configurations evaluated in its own process.
pub fn main_with(args: Vec<OsString>, launcher: Option<Launcher>) -> ExitCode {
    let arguments = command_line::parse(args);
    ExitCode::from(run(&arguments, launcher).unwrap_or_else(|error| status_of_error(&*error)))
}

fn run(arguments: &Arguments, launcher: Option<Launcher>) -> Outcome<u8> {
    if arguments.execution.watch {
        return match launcher {
            None => watch::repeat(arguments),
            Some(_) => {
                Err("--watch cannot read a launcher's configurations again; use `alight run`"
                    .into())
            }
        };
    }
    let runner = new_runner(arguments, launcher)?;
    let mut session = Session::new(arguments, &runner);
    let outcome = session.discover().and_then(|tests| session.run(tests));
    // Whatever else went wrong may have come of the signal.
    let Some(signal) = runner.interrupting_signal() else { return outcome };
    outcome.unwrap_or_else(|error| status_of_error(&*error));
    Ok(signal_status(signal))
}

fn new_runner(arguments: &Arguments, launcher: Option<Launcher>) -> io::Result<Runner> {
    let mut options = arguments.runner_options()?;
    options.launcher = launcher;
    start_runner(options)
}
