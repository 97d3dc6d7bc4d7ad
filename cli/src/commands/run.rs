//! `alight run`, and the same under the names `lit` and `llvm-lit`.

mod arguments;
mod command_line;
mod execution;
mod linting;
mod output;
mod reports;
mod selection;
mod watch;

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use alight_lit_runner::report::{self, History, ReportFile, Results, Terminal};
use alight_lit_runner::{DiagnosticLevel, Event, Launcher, ResultCode, Runner, Selected, Test};
use clap::CommandFactory;

use self::arguments::Arguments;
use super::Command;
use crate::shared::{SIGNALLED, say};

const ABOUT: &str = "Run test suites, as lit does";

pub const COMMAND: Command = Command {
    name: "run",
    about: ABOUT,
    replaces: &["lit", "llvm-lit"],
    main: |args| main_with(args, None),
    parser: Some(Arguments::command),
};

const SIGPIPE: u8 = 13;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Runs the command line `args`. A `launcher` has Python configurations evaluated in its own process.
pub fn main_with(args: Vec<OsString>, launcher: Option<Launcher>) -> ExitCode {
    let arguments = command_line::parse(args);
    ExitCode::from(run(&arguments, launcher).unwrap_or_else(|error| explain(&*error)))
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
    outcome.unwrap_or_else(|error| explain(&*error));
    Ok(SIGNALLED + signal)
}

fn new_runner(arguments: &Arguments, launcher: Option<Launcher>) -> io::Result<Runner> {
    let mut options = arguments.runner_options()?;
    options.launcher = launcher;
    let runner = Runner::new(options)?;
    runner.interrupt_on_signals().map(|()| runner)
}

/// Prints `error` if that is called for, and returns the exit status.
pub(super) fn explain(error: &(dyn Error + 'static)) -> u8 {
    if let Some(status) = error.downcast_ref().and_then(alight_lit_runner::Error::exit_status) {
        return status;
    }
    if error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::BrokenPipe) {
        return SIGNALLED + SIGPIPE;
    }
    say(format_args!("error: {error}"));
    2
}

/// One pass from discovery to the exit status.
struct Session<'a> {
    arguments: &'a Arguments,
    runner: &'a Runner,
    warnings: usize,
}

impl<'a> Session<'a> {
    fn new(arguments: &'a Arguments, runner: &'a Runner) -> Self {
        Self { arguments, runner, warnings: 0 }
    }

    fn run(mut self, tests: Vec<Test>) -> Outcome<u8> {
        let selection = self.arguments.selection.selection()?;
        if self.list(&tests)? {
            return Ok(0);
        }
        let reports = self.arguments.reports.files();
        reports.iter().try_for_each(ReportFile::check)?;
        let selected = self.runner.select(tests, &selection);
        selected.warnings.iter().for_each(|warning| self.warn(warning));
        if let Some(note) = selected.note.as_ref().filter(|_| selected.matched > 0) {
            self.diagnose(DiagnosticLevel::Note, "note", note);
        }
        if selected.tests.is_empty() {
            self.accept_empty_run(&selected)?;
            // A merge needs a report from every shard.
            write_reports(&reports, &Results::new(&selected))?;
            return Ok(0);
        }
        if self.arguments.execution.dry_run {
            let mut out = io::BufWriter::new(io::stdout());
            let is_sound = self.runner.write_commands(&selected.tests, &mut out)?;
            out.flush()?;
            return Ok(u8::from(!is_sound));
        }
        let (has_failure, findings) =
            linting::alongside(self.arguments, self.runner, &selected.tests, || {
                self.execute(&selected, &reports)
            });
        let has_failure = has_failure?;
        let fails_lint = linting::report(self.arguments, &findings)?;
        Ok(self.conclude(has_failure).max(u8::from(fails_lint)))
    }

    fn discover(&mut self) -> Outcome<Vec<Test>> {
        let discovery = self.runner.discover(&self.arguments.paths)?;
        self.warnings += discovery.printed_warnings;
        discovery.warnings.iter().for_each(|warning| self.warn(warning));
        if discovery.tests.is_empty() {
            return Err("did not discover any tests for provided path(s)".into());
        }
        Ok(discovery.tests)
    }

    /// Prints the lists that were asked for instead of a run, and says whether there were any.
    fn list(&self, tests: &[Test]) -> io::Result<bool> {
        let Arguments { show_suites, show_tests, show_used_features, .. } = *self.arguments;
        let mut out = io::BufWriter::new(io::stdout());
        if show_suites {
            report::list_suites(&mut out, tests)?;
        }
        if show_tests {
            report::list_tests(&mut out, tests)?;
        }
        if show_used_features {
            report::list_used_features(&mut out, tests)?;
        }
        out.flush().map(|()| show_suites || show_tests || show_used_features)
    }

    fn accept_empty_run(&self, selected: &Selected) -> Result<(), String> {
        let complaint =
            format!("filter did not match any tests (of {} discovered).", selected.excluded.len());
        if selected.matched > 0 {
            say(
                "warning: shard does not contain any tests.  Consider decreasing the number of shards.",
            );
        } else if self.arguments.selection.allow_empty_runs {
            say(format_args!(
                "error: {complaint}  Suppressing error because '--allow-empty-runs' was specified."
            ));
        } else {
            return Err(format!("{complaint}  Use '--allow-empty-runs' to suppress this error."));
        }
        Ok(())
    }

    /// Runs the tests and writes the reports, and says whether any test failed.
    fn execute(&mut self, selected: &Selected, reports: &[ReportFile]) -> Outcome<bool> {
        let mut terminal = Terminal::new(self.arguments.terminal_options()?);
        let mut printed = Ok(());
        let mut results = (!reports.is_empty()).then(|| Results::new(selected));
        let mut history = self.arguments.records_times().then(History::default);
        let mut to_update = Vec::new();
        self.runner.run(&selected.tests, &selected.excluded, |event| {
            if let Event::TestEnded { test, result, .. } = event
                && result.code == ResultCode::FAIL
                && self.arguments.execution.update_tests
            {
                to_update.push(Test::clone(test));
            }
            results.iter_mut().for_each(|results| results.report(event));
            history.iter_mut().for_each(|history| history.report(event));
            if printed.is_ok() {
                // With nobody to tell, there is no point in going on.
                printed = terminal.report(event).inspect_err(|_| self.runner.interrupt());
            }
        });
        for error in history.into_iter().flat_map(History::save) {
            self.warn(&format!("Could not save test time: {error}"));
        }
        results.iter().try_for_each(|results| write_reports(reports, results))?;
        printed
            .map_err(|error| io::Error::new(error.kind(), format!("standard output: {error}")))?;
        if !to_update.is_empty() {
            let workers = self.arguments.runner_options()?.workers;
            super::update::update_failed(self.runner, to_update, workers)?;
        }
        Ok(terminal.has_failure())
    }

    fn conclude(&self, has_failure: bool) -> u8 {
        if self.warnings > 0 {
            say(format_args!("\n{} warning(s) in tests", self.warnings));
        }
        if has_failure && self.arguments.execution.ignore_fail {
            say("\nExiting with status 0 instead of 1 because '--ignore-fail' was specified.");
            return 0;
        }
        u8::from(has_failure)
    }

    fn warn(&mut self, message: &str) {
        self.warnings += 1;
        self.diagnose(DiagnosticLevel::Warning, "warning", message);
    }

    fn diagnose(&self, level: DiagnosticLevel, kind: &str, message: &str) {
        if level <= self.arguments.output.verbosity.diagnostics {
            say(format_args!("{}: {kind}: {message}", self.arguments.program_name));
        }
    }
}

/// Writes each report, even after one has failed.
pub(super) fn write_reports(files: &[ReportFile], results: &Results) -> Result<(), String> {
    let errors = files.iter().filter_map(|file| file.write(results).err());
    let errors: Vec<String> = errors.map(|error| error.to_string()).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors.join("\nerror: ")) }
}
