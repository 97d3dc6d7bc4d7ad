//! The command line and messages of `update_test_checks.py` and its kin.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alight_lit_runner::Options;
use alight_update_checks::{Outcome, Problem, Proposal};
use clap::Parser;

use super::Common;
use crate::shared::{say, start_runner};

pub const NAMES: &[&str] = &[
    "update_test_checks.py",
    "update_llc_test_checks.py",
    "update_mir_test_checks.py",
    "update_analyze_test_checks.py",
];

/// Generate the CHECK lines of tests, as LLVM's script of this name does
#[derive(Parser)]
#[command(infer_long_args = true)]
struct Arguments {
    /// The test files
    #[arg(required = true)]
    tests: Vec<PathBuf>,
    #[command(flatten)]
    common: Common,
}

pub fn started_as(args: &[OsString]) -> Option<&'static str> {
    let program = Path::new(args.first()?).file_name()?;
    NAMES.iter().copied().find(|name| program == *name)
}

/// Like the scripts, this reads no suite configuration and prints nothing when all is well.
pub fn main(script: &str, args: Vec<OsString>) -> io::Result<ExitCode> {
    let arguments = Arguments::parse_from(args);
    let mut settings = arguments.common.settings();
    settings.script = Some(script.to_owned());
    let mut options = Options::default();
    options.alight = Some(std::env::current_exe()?);
    let workers = options.workers;
    for path in &arguments.tests {
        path.metadata()
            .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
    }
    let runner = start_runner(options)?;
    let tests = runner.discover_without_suites(&arguments.tests).map_err(io::Error::other)?.tests;
    let mut all_well = true;
    Proposal::for_each(&runner, &tests, &settings, workers, |proposal| {
        let path = proposal.path().display();
        let tell = |level: &str, problem: &Problem| {
            let line = problem.line.map(|line| format!(":{line}")).unwrap_or_default();
            let (first, detail) = problem
                .message
                .split_at(problem.message.find('\n').unwrap_or(problem.message.len()));
            say(format_args!("{level}: {first} in test {path}{line}{detail}"));
        };
        proposal.warnings().iter().for_each(|warning| tell("WARNING", warning));
        match (proposal.outcome(), proposal.apply()) {
            (Outcome::Refused(problem), _) => tell("ERROR", problem),
            (Outcome::Doubtful, _) => {
                proposal.doubts().for_each(|doubt| tell("ERROR", doubt));
                say(format_args!("{path} is unchanged; --force writes it anyway"));
            }
            (_, Err(error)) => say(format_args!("ERROR: cannot write {path}: {error}")),
            (Outcome::Skipped(reason), _) => {
                return say(format_args!("WARNING: Skipping test {path}: {reason}"));
            }
            (outcome, _) if settings.script_options.verbose() => {
                return say(format_args!("{outcome:?}: {path}"));
            }
            _ => return,
        }
        all_well = false;
    })?;
    Ok(if all_well && !runner.is_interrupted() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
