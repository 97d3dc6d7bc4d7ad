//! One pass from discovery to the exit status.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use alight_lit_runner::lint::{self, Finding};
use alight_lit_runner::report::{self, History, ReportFile, Results, Terminal, Triage};
use alight_lit_runner::{
    Affected, DiagnosticLevel, Event, ResultCode, Runner, Selected, Selection, Shard, Test,
    TestResult, Unaffected,
};

use super::arguments::Arguments;
use super::{Outcome, linting};
use crate::commands::update;
use crate::shared::{in_stdout, say, stdout, write_reports};

pub struct Session<'a> {
    arguments: &'a Arguments,
    runner: &'a Runner,
    warnings: usize,
    found_in_run: Vec<Finding>,
    /// Set when the run records what its tests depend on.
    pub affected: Option<Affected>,
}

impl<'a> Session<'a> {
    pub fn new(arguments: &'a Arguments, runner: &'a Runner) -> Self {
        Self { arguments, runner, warnings: 0, found_in_run: Vec::new(), affected: None }
    }

    /// Reads what `tests` depended on, and has the run record that anew.
    pub fn open_record(&mut self, tests: &[Test]) -> Outcome<()> {
        let affected =
            self.runner.open_record(tests, self.arguments.affected.affected_record.as_deref())?;
        affected.notes.iter().for_each(|note| self.diagnose(DiagnosticLevel::Note, "note", note));
        self.affected = Some(affected);
        Ok(())
    }

    fn select(&self, tests: Vec<Test>, selection: &Selection) -> Selected {
        let unaffected = self.arguments.affected.unaffected().unwrap_or(Unaffected::RunLast);
        match &self.affected {
            Some(affected) => self.runner.select_affected(tests, selection, affected, unaffected),
            None => self.runner.select(tests, selection),
        }
    }

    pub fn run(&mut self, mut tests: Vec<Test>) -> Outcome<u8> {
        let selection = self.arguments.selection.selection()?;
        if self.affected.is_none() && self.arguments.affected.unaffected().is_some() {
            self.open_record(&tests)?;
        }
        if self.affected.is_some() && self.arguments.show_tests {
            tests = self.select(tests, &selection).tests;
        }
        if self.list(&tests).map_err(in_stdout)? {
            return Ok(0);
        }
        let reports = self.arguments.reports.files();
        reports.iter().try_for_each(ReportFile::check)?;
        let triage = self.arguments.triage.read()?;
        if !self.arguments.is_lit() {
            self.arguments
                .selection
                .unmatched_xfails(tests.iter())
                .iter()
                .for_each(|it| self.warn(it));
        }
        let selected = self.select(tests, &selection);
        selected.warnings.iter().for_each(|warning| self.warn(warning));
        if let Some(note) = selected.note.as_ref().filter(|_| selected.matched > 0) {
            self.diagnose(DiagnosticLevel::Note, "note", note);
        }
        if selected.tests.is_empty() && selected.unaffected.is_empty() {
            self.accept_empty_run(&selected)?;
            self.conclude_record(&[], selection.shard.as_ref())?;
            // A merge needs a report from every shard.
            write_reports(&reports, &Results::new(&selected))?;
            return Ok(0);
        }
        if self.arguments.execution.dry_run {
            let mut out = stdout(self.arguments.output.color);
            let written = self.runner.write_commands(&selected.tests, &mut out);
            let is_sound = out.flush().and(written).map_err(in_stdout)?;
            return Ok(u8::from(!is_sound));
        }
        self.write_reasons(&selected.tests).map_err(in_stdout)?;
        // What --strict finds must not depend on which tests ran.
        let all = self
            .arguments
            .execution
            .strict
            .then(|| [&selected.tests[..], &selected.unaffected].concat());
        let linted = all.as_ref().unwrap_or(&selected.tests);
        let (has_failure, findings) =
            linting::alongside(self.arguments, self.runner, linted, || {
                self.execute(&selected, &reports, triage)
            });
        let concluded = self.conclude_record(&selected.tests, selection.shard.as_ref());
        let has_failure = has_failure?;
        concluded?;
        let fails_lint = linting::report(self.arguments, &findings, &mut self.found_in_run)
            .map_err(in_stdout)?;
        Ok(self.conclude(has_failure).max(u8::from(fails_lint)))
    }

    pub fn discover(&mut self) -> Outcome<Vec<Test>> {
        let discovery = self.runner.discover(&self.arguments.paths).inspect_err(|error| {
            if has_site_template(error.path()) {
                self.advise(
                    "this suite is configured by its build; name its folder in the build tree",
                );
            }
        })?;
        self.warnings += discovery.printed_warnings;
        discovery.warnings.iter().for_each(|warning| self.warn(warning));
        discovery.notes.iter().for_each(|note| self.advise(note));
        if discovery.tests.is_empty() {
            return Err("did not discover any tests for provided path(s)".into());
        }
        Ok(discovery.tests)
    }

    /// Under `--why`, prints why each of `tests` has to run.
    fn write_reasons(&self, tests: &[Test]) -> io::Result<()> {
        let Some(affected) = self.affected.as_ref().filter(|_| self.arguments.affected.why) else {
            return Ok(());
        };
        let mut out = stdout(self.arguments.output.color);
        affected.write_reasons(&mut out, tests).and_then(|()| out.flush())
    }

    /// Saves the record, and says what had changed for the tests that `ran`.
    pub fn conclude_record(&mut self, ran: &[Test], shard: Option<&Shard>) -> Outcome<()> {
        for error in self.affected.as_ref().map(|affected| affected.save(shard)).unwrap_or_default()
        {
            self.warn(&format!("Could not save the record of affected tests: {error}"));
        }
        let Some(affected) = &self.affected else { return Ok(()) };
        let mut out = stdout(self.arguments.output.color);
        if !self.arguments.output.quiet {
            affected
                .write_summary(&mut out, ran, self.arguments.affected.why)
                .map_err(in_stdout)?;
        }
        Ok(affected.write_surprises(&mut out).and_then(|()| out.flush()).map_err(in_stdout)?)
    }

    /// Prints the lists that were asked for instead of a run, and says whether there were any.
    fn list(&self, tests: &[Test]) -> io::Result<bool> {
        let Arguments { show_suites, show_tests, show_used_features, .. } = *self.arguments;
        let mut out = stdout(self.arguments.output.color);
        if show_suites {
            report::list_suites(&mut out, tests)?;
        }
        if show_tests {
            match self.affected.as_ref().filter(|_| self.arguments.affected.why) {
                Some(affected) => {
                    affected.write_reasons(&mut out, tests)?;
                    affected.write_summary(&mut out, &[], true)?;
                }
                None => report::list_tests(&mut out, tests)?,
            }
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
    fn execute(
        &mut self,
        selected: &Selected,
        reports: &[ReportFile],
        triage: Arc<Triage>,
    ) -> Outcome<bool> {
        let mut options = self.arguments.terminal_options()?;
        options.triage = Arc::clone(&triage);
        let mut terminal = Terminal::new(options);
        let mut printed = Ok(());
        let mut results = (!reports.is_empty()).then(|| Results::new(selected));
        let mut history = self.arguments.records_times().then(History::default);
        let (mut updates, mut to_update) = (Vec::new(), Vec::new());
        let counts = |test: &Test, result: &TestResult| triage.fails_run(test, result);
        self.runner.run_selected(selected, self.affected.as_ref(), counts, |event| {
            if let Event::TestEnded { test, result, .. } = event
                && linting::is_wanted(self.arguments)
            {
                self.found_in_run
                    .extend(result.trace.iter().flat_map(|trace| lint::in_run(test, trace)));
            }
            if let Event::TestEnded { test, result, .. } = event
                && result.code == ResultCode::FAIL
                && self.arguments.execution.update_tests
            {
                match &result.update {
                    Some(update) => updates.push(format!("{}: {update}", test.full_name())),
                    None => to_update.push(Test::clone(test)),
                }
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
        triage.unmatched(&selected.excluded).iter().for_each(|warning| self.warn(warning));
        results.iter_mut().for_each(|results| results.compare(&triage));
        results.iter().try_for_each(|results| write_reports(reports, results))?;
        printed.map_err(in_stdout)?;
        if self.arguments.execution.update_tests {
            self.update(updates, to_update)?;
        }
        Ok(terminal.has_failure())
    }

    /// Prints the `updates` that lit's updaters made, and updates the other tests that failed.
    fn update(&self, mut updates: Vec<String>, to_update: Vec<Test>) -> Outcome<()> {
        updates.sort();
        let mut out = stdout(self.arguments.output.color);
        updates.iter().try_for_each(|update| writeln!(out, "{update}"))?;
        out.flush().map_err(in_stdout)?;
        if !to_update.is_empty() {
            let workers = self.arguments.runner_options()?.workers;
            update::update_failed(self.runner, to_update, workers, self.arguments.output.color)?;
        }
        Ok(())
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

    /// A note that lit would not print.
    fn advise(&self, note: &str) {
        if !self.arguments.is_lit() {
            self.diagnose(DiagnosticLevel::Note, "note", note);
        }
    }

    fn diagnose(&self, level: DiagnosticLevel, kind: &str, message: &str) {
        if level <= self.arguments.output.verbosity.diagnostics {
            say(format_args!("{}: {kind}: {message}", self.arguments.program_name));
        }
    }
}

/// Whether `file` is a configuration that a build is meant to load from a site configuration.
fn has_site_template(file: &Path) -> bool {
    ["lit.cfg.py", "lit.cfg"].iter().any(|name| file.ends_with(name))
        && ["lit.site.cfg.py.in", "lit.site.cfg.in"]
            .iter()
            .any(|name| file.with_file_name(name).exists())
}
