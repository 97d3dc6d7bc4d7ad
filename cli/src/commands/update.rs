//! `alight update`, and the same under the names of LLVM's update scripts.

mod review;
mod script_options;
mod scripts;
mod session;
mod summary;

use std::ffi::OsString;
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alight_lit_runner::report::Causes;
use alight_lit_runner::{Runner, Test};
use alight_update_checks::{Proposal, SCRIPTS, Settings};
use clap::{ColorChoice, CommandFactory, Parser};

use self::review::Unit;
use self::script_options::ScriptArguments;
use self::session::{Action, Session};
use super::Command;
use crate::shared::{CausesArgument, SuiteArguments, Unloadable, find_tests, say, start_runner};

pub const COMMAND: Command = Command {
    name: "update",
    about: "Regenerate or repair the CHECK lines of tests",
    examples: &["alight update tests/fold.ll", "alight update --review --path build/bin tests"],
    chief_flags: "check diff review path",

    replaces: SCRIPTS,
    main,
    parser: Some(Arguments::command),
};

#[derive(Parser)]
struct Arguments {
    /// Test files, and folders to search for tests
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write nothing; exit with 1 if a test fails its checks or a generated function is unchecked
    #[arg(long, conflicts_with = "review")]
    check: bool,
    /// With --check, also exit with 1 if an update would change anything
    #[arg(long, requires = "check")]
    exact: bool,
    /// Write nothing; print the changes
    #[arg(long, conflicts_with = "review")]
    diff: bool,
    /// Ask about each group of changes, or each file, and write the files that are wholly accepted
    #[arg(long, value_name = "UNIT", num_args = 0..=1, require_equals = true, default_missing_value = "groups")]
    review: Option<Unit>,
    #[command(flatten)]
    causes: CausesArgument,
    /// Replace hand-written checks with generated ones
    #[arg(long, help_heading = "Generating")]
    generate: bool,
    /// Give the RUN lines of generated tests the prefixes with which they share most checks
    #[arg(long, help_heading = "Generating", conflicts_with_all = ["split_prefixes", "force"])]
    merge_prefixes: bool,
    /// Keep the names of metadata, attribute and MIR variables, which LLVM's scripts number afresh
    #[arg(long, help_heading = "Generating")]
    stable_names: bool,
    /// Renew the comments that expect diagnostics, for Clang's -verify and MLIR's -verify-diagnostics
    #[arg(long)]
    diagnostics: bool,
    /// Write doubtful changes too
    #[arg(long, conflicts_with_all = ["check", "review"])]
    accept_doubtful: bool,
    /// Write a test's certain repairs even if it will still fail, and list the rest
    #[arg(long, conflicts_with = "check")]
    partial: bool,
    /// Leave alone the tests that pass
    #[arg(long)]
    failing: bool,
    /// Leave alone the tests that `alight run --affected` would leave out
    #[arg(long)]
    affected: bool,
    /// Read that record from this file
    #[arg(long, value_name = "FILE", requires = "affected")]
    affected_record: Option<PathBuf>,
    /// Tools with which the tests pass; their output shows which line each check meant
    #[arg(long, value_name = "FOLDER")]
    good: Option<PathBuf>,
    /// How many tests to work on at once [default: the number of processors]
    #[arg(short = 'j', long, value_name = "N")]
    workers: Option<NonZeroUsize>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    #[command(flatten)]
    suite: SuiteArguments,
    #[command(flatten)]
    common: Common,
}

/// The options that the scripts' names take too.
#[derive(clap::Args)]
#[command(next_help_heading = "Generating")]
struct Common {
    /// Update unsupported tests too, and generate what LLVM's script would even if that fails or loses checks
    #[arg(long)]
    force: bool,
    /// Add prefixes to RUN lines that disagree under all the prefixes that they have
    #[arg(long)]
    split_prefixes: bool,
    #[command(flatten)]
    script_options: ScriptArguments,
}

impl Common {
    fn settings(self) -> Settings {
        let mut settings = Settings::default();
        (settings.force, settings.split_prefixes) = (self.force, self.split_prefixes);
        settings.script_options = self.script_options.0;
        settings
    }
}

fn main(args: Vec<OsString>) -> ExitCode {
    let finished = match scripts::started_as(&args) {
        Some(script) => scripts::main(script, args),
        None => update(COMMAND.parse::<Arguments>(args)),
    };
    finished.unwrap_or_else(|error| {
        say(format_args!("error: {error}"));
        ExitCode::from(2)
    })
}

fn update(arguments: Arguments) -> io::Result<ExitCode> {
    let mut options = arguments.suite.options()?;
    options.workers = arguments.workers.map_or(options.workers, usize::from);
    let workers = options.workers;
    let names_tools = !options.path.is_empty() || arguments.common.script_options.0.names_binary();
    let good = arguments.good.as_deref().map(|folder| {
        folder
            .read_dir()
            .and_then(|_| std::path::absolute(folder))
            .map_err(|error| io::Error::other(format!("--good {}: {error}", folder.display())))
    });
    let good = good.transpose()?;
    let runner = start_runner(options)?;
    let mut tests = find_tests(
        &runner,
        &arguments.paths,
        if names_tools { Unloadable::Ignore } else { Unloadable::Stop },
    )?;

    if arguments.affected {
        keep_affected(&runner, &mut tests, arguments.affected_record.as_deref())?;
    }

    let action = match arguments {
        Arguments { check: true, exact, .. } => Action::Check { exact },
        Arguments { diff: true, .. } => Action::Preview,
        Arguments { review: Some(unit), .. } => Action::Review(unit),
        _ => Action::Write,
    };
    let mut settings = arguments.common.settings();
    (settings.generate, settings.accept_doubtful) = (arguments.generate, arguments.accept_doubtful);
    (settings.partial, settings.only_failing) = (arguments.partial, arguments.failing);
    (settings.good_tools, settings.runs_skipped) = (good, arguments.check);
    (settings.merge_prefixes, settings.stable_names) =
        (arguments.merge_prefixes, arguments.stable_names);
    settings.diagnostics = arguments.diagnostics;
    let causes = arguments.causes.or_brief_if(!arguments.check);
    settings.finds_causes = causes != Causes::Off || action == Action::Review(Unit::Groups);
    let mut session = Session::new(&runner, action, causes, arguments.color);
    (session.shows_diffs, session.is_verbose) = (arguments.diff, settings.script_options.verbose());
    Proposal::for_each(&runner, &tests, &settings, workers, |proposal| session.take(proposal))?;
    Ok(session.finish())
}

fn keep_affected(runner: &Runner, tests: &mut Vec<Test>, record: Option<&Path>) -> io::Result<()> {
    let affected = runner.open_record(tests, record).map_err(io::Error::other)?;
    affected.notes.iter().for_each(|note| say(format_args!("note: {note}")));
    runner.find_affected(&affected, tests);
    let unaffected = tests.extract_if(.., |test| affected.reason(test).is_none()).count();
    say(format_args!("Leaving out {}.", alight_test_text::counted(unaffected, "unaffected test")));
    Ok(())
}

/// For `alight run --update-tests`: updates `tests`, and says what was done.
pub fn update_failed(
    runner: &Runner,
    mut tests: Vec<Test>,
    workers: usize,
    color: ColorChoice,
) -> io::Result<()> {
    tests.sort_by_cached_key(Test::full_name);
    let mut session = Session::new(runner, Action::Write, Causes::Brief, color);
    let mut settings = Settings::default();
    settings.finds_causes = true;
    Proposal::for_each(runner, &tests, &settings, workers, |proposal| session.take(proposal))?;
    session.finish();
    Ok(())
}
