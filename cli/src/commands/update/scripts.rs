//! The command line and messages of `update_test_checks.py` and its kin.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use alight_lit_runner::Options;
use alight_update_checks::{ANY_SCRIPT, Outcome, Problem, Proposal, SCRIPTS};
use clap::Parser;

use super::Common;
use crate::shared::{say, start_runner};

/// Generate the CHECK lines of tests, as LLVM's script of this name does
#[derive(Parser)]
#[command(infer_long_args = true)]
struct Arguments {
    /// The test files; @FILE stands for those that FILE lists
    #[arg(required = true)]
    tests: Vec<PathBuf>,
    /// How many tests to work on at once [default: the number of processors]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print no warnings
    #[arg(short = 'w')]
    is_quiet: bool,
    /// -Werror: write no test that has a warning
    #[arg(short = 'W', value_name = "error", value_parser = ["error"])]
    warnings: Option<String>,
    /// Ignored, since no other script is run
    #[arg(long, value_name = "FOLDER", num_args = 0..)]
    utc_dir: Vec<PathBuf>,
    #[command(flatten)]
    common: Common,
}

pub fn started_as(args: &[OsString]) -> Option<&'static str> {
    let program = alight_test_text::command::outline::file_name(args.first()?.to_str()?);
    SCRIPTS.iter().copied().find(|name| program == *name)
}

/// The tests that `words` name, directly or in lists.
fn listed(words: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    let named = |path: &Path, error| io::Error::other(format!("{}: {error}", path.display()));
    let mut paths = Vec::new();
    for word in words {
        match word.to_str().and_then(|word| word.strip_prefix('@')).map(Path::new) {
            Some(list) => {
                let text = fs::read_to_string(list).map_err(|error| named(list, error))?;
                let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
                paths.extend(lines.map(PathBuf::from));
            }
            None => paths.push(word.clone()),
        }
    }
    paths
        .iter()
        .try_for_each(|path| path.metadata().map(drop).map_err(|error| named(path, error)))?;
    Ok(paths)
}

/// Like the scripts, this reads no suite configuration and prints nothing when all is well.
pub fn main(script: &str, args: Vec<OsString>) -> io::Result<ExitCode> {
    let arguments = Arguments::parse_from(args);
    let mut settings = arguments.common.settings();
    settings.script = Some(script.to_owned());
    let mut options = Options::default();
    options.alight = Some(std::env::current_exe()?);
    let workers = arguments.jobs.map_or(options.workers, usize::from);
    let paths = listed(&arguments.tests)?;
    let runner = start_runner(options)?;
    let tests = runner.discover_without_suites(&paths).map_err(io::Error::other)?.tests;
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
        if arguments.warnings.is_some() && !proposal.warnings().is_empty() {
            all_well = false;
            return proposal.warnings().iter().for_each(|warning| tell("ERROR", warning));
        }
        let warnings = proposal.warnings().iter().filter(|_| !arguments.is_quiet);
        warnings.for_each(|warning| tell("WARNING", warning));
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
            (outcome, _) if settings.script_options.verbose() || script == ANY_SCRIPT => {
                return say(format_args!("{outcome:?}: {path}"));
            }
            _ => return,
        }
        all_well = false;
    })?;
    Ok(if all_well && !runner.is_interrupted() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
