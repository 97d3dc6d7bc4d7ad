//! lit's console output: a line for each test, logs on request, a progress bar and the summary.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use alight_process::Console;
use termcolor::{Ansi, NoColor, WriteColor};

use super::job_summary::JobSummary;
use super::progress::Progress;
use super::record::Record;
use super::summary::Summary;
use super::triage::{Standing, Triage, fails_run};
use super::{RULE, Results, github, write_in_colour_of};
use crate::diagnose::Cause;
use crate::run::{EarlyStop, Event, ResultCode, TestResult};
use crate::suite::Test;

const SHORT_RULE: &str = "**********";

/// Which tests something is printed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    /// None.
    Off,
    /// Those that fail the run.
    Failed,
    /// Those, and tests that needed a retry.
    FailedOrFlaky,
    /// Every test.
    All,
}

impl Level {
    fn includes(self, result: &TestResult) -> bool {
        self >= match result.attempts() {
            _ if result.code.is_failure() => Self::Failed,
            2.. => Self::FailedOrFlaky,
            _ => Self::All,
        }
    }
}

/// How much a summary says about the causes of failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Causes {
    /// Nothing.
    Off,
    /// If several tests fail, the chief groups with an example of each, in under 100 lines.
    Brief,
    /// Every group, with all its members.
    All,
}

/// What a [`Terminal`] prints. Start from `TerminalOptions::default()` and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TerminalOptions {
    /// Which tests get a result line.
    pub results: Level,
    /// Which tests have their log shown.
    pub logs: Level,
    /// Whether each failure is followed by [`TestResult::explain`].
    pub explains: bool,
    /// Whether the summary groups the failures by cause.
    pub causes: Causes,
    /// Whether to draw a progress bar, if standard output is a terminal.
    pub progress_bar: bool,
    /// Whether a row of percentages takes the bar's place when it is not.
    pub progress_row: bool,
    /// The least time between two drawings of the bar, up to a second.
    pub redraw_interval: Duration,
    /// Leaves the time and the passing tests out of the summary.
    pub terse_summary: bool,
    /// The verdicts whose tests the summary names, besides failures.
    pub listed: Vec<ResultCode>,
    /// Makes the summary name tests by their paths from this folder.
    pub relative_to: Option<PathBuf>,
    /// Adds a histogram of times to the summary, and this many of the slowest tests.
    pub slowest: Option<usize>,
    /// Annotates failures for GitHub Actions, with paths from this checkout, and keeps all else that
    /// is printed from being read as a workflow command.
    pub github_workspace: Option<PathBuf>,
    /// With a workspace, the file to add GitHub's job summary to.
    pub github_summary: Option<PathBuf>,
    /// What keeps a failure from failing the run.
    pub triage: Arc<Triage>,
    /// Whether to use colour.
    pub colour: bool,
}

impl Default for TerminalOptions {
    fn default() -> Self {
        Self {
            results: Level::All,
            logs: Level::Off,
            explains: false,
            causes: Causes::Off,
            progress_bar: false,
            progress_row: false,
            redraw_interval: Duration::ZERO,
            terse_summary: false,
            listed: Vec::new(),
            relative_to: None,
            slowest: None,
            github_workspace: None,
            github_summary: None,
            triage: Arc::default(),
            colour: false,
        }
    }
}

impl TerminalOptions {
    /// Sets the options for GitHub Actions from the environment, if the process runs there.
    pub fn detect_github(&mut self) {
        if github::is_active() {
            let path =
                |name| std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
            self.github_workspace = path("GITHUB_WORKSPACE").or(Some(".".into()));
            self.github_summary = path("GITHUB_STEP_SUMMARY");
        }
    }
}

/// Prints a run to standard output.
pub struct Terminal {
    options: TerminalOptions,
    out: Box<dyn WriteColor + Send + Sync>,
    progress: Progress,
    summary: Summary,
    job_summary: Option<JobSummary>,
    ended: usize,
    selected: usize,
}

impl Terminal {
    /// Prints nothing until it is given events.
    pub fn new(options: TerminalOptions) -> Self {
        let out = BufWriter::new(Console::stdout());
        Self {
            out: if options.colour {
                Box::new(Ansi::new(out))
            } else {
                Box::new(NoColor::new(out))
            },
            progress: Progress::Hidden,
            summary: Summary::new(&options),
            job_summary: (options.github_summary.as_ref().zip(options.github_workspace.as_ref()))
                .map(|(path, workspace)| JobSummary::new(path, workspace)),
            options,
            ended: 0,
            selected: 0,
        }
    }

    /// Prints what `event` calls for.
    pub fn report(&mut self, event: Event) -> io::Result<()> {
        match event {
            Event::Started { selected, excluded, unaffected, workers } => {
                for test in unaffected {
                    let standing = self.options.triage.standing(
                        &test.full_name(),
                        ResultCode::UNAFFECTED,
                        None,
                        || None,
                    );
                    self.summary.count_test(test, ResultCode::UNAFFECTED, standing, Duration::ZERO);
                }
                self.begin(selected.len(), excluded, unaffected.len(), workers)
            }
            Event::TestEnded { test, result, .. } => self.test_ended(test, result),
            Event::Finished { elapsed, stop, strays } => {
                self.summary.add_strays(strays);
                self.finish(elapsed, stop, stop.is_none())
            }
        }
    }

    /// Prints stored results: the failures' logs if the options ask for them, and the summary.
    pub fn replay(&mut self, results: &Results) -> io::Result<()> {
        // Counted before anything is printed, so that the verdict does not depend on a reader.
        for entry in results.tests() {
            self.summary.count(entry.code, entry.standing, entry.seconds, || {
                results.name(entry).to_owned()
            });
        }
        self.stop_workflow_commands()?;
        let shows_logs = self.options.logs >= Level::Failed;
        for entry in results
            .tests()
            .filter(|entry| entry.code.is_failure() || entry.is_flaky || entry.standing.is_some())
        {
            let Record { alight, output: log, .. } = results.record(entry)?;
            let name = results.name(entry);
            if let Some(job_summary) = &mut self.job_summary {
                job_summary.add(name, entry.code, entry.standing, alight.cause.as_ref());
            }
            self.summary.add_runs(|| name.to_owned(), alight.runs);
            if !fails_run(entry.code, entry.standing) {
                continue;
            }
            self.summary.add_failure(name, entry.code, || alight.cause);
            if shows_logs {
                writeln!(self.out, "{RULE} TEST '{name}' FAILED {RULE}\n{log}\n{RULE}")?;
            }
        }
        self.finish(results.elapsed, None, results.unfinished() == 0)
    }

    /// Whether any test so far has failed the run.
    pub fn has_failure(&self) -> bool {
        self.summary.failures() > 0
    }

    fn stop_workflow_commands(&mut self) -> io::Result<()> {
        match self.options.github_workspace {
            Some(_) => github::stop_commands(&mut self.out),
            None => Ok(()),
        }
    }

    fn begin(
        &mut self,
        selected: usize,
        excluded: &[Test],
        unaffected: usize,
        workers: usize,
    ) -> io::Result<()> {
        self.selected = selected;
        self.stop_workflow_commands()?;
        for test in excluded.iter().filter(|test| !test.is_shard()) {
            self.summary.count_test(test, ResultCode::EXCLUDED, None, Duration::ZERO);
        }
        if self.options.results != Level::Off || self.options.progress_row {
            let of_total = match excluded.len() + unaffected {
                0 => String::new(),
                others => format!(" of {}", selected + others),
            };
            writeln!(self.out, "-- Testing: {selected}{of_total} tests, {workers} workers --")?;
            self.out.flush()?;
        }
        self.progress = Progress::new(&self.options, selected);
        self.progress.advance(&mut self.out, 0, selected, "")
    }

    fn test_ended(&mut self, test: &Test, result: &TestResult) -> io::Result<()> {
        let standing_of = |(test, result)| self.options.triage.of_result(test, result);
        let standings = Vec::from_iter(result.reported(test).map(standing_of));
        self.summary.add(test, result, &standings);
        if result.code == ResultCode::SKIPPED {
            return Ok(());
        }
        self.ended += 1;
        let (name, options) = (test.full_name(), &self.options);
        if options.results.includes(result) {
            self.progress.make_way(&mut self.out, |out| {
                let standing = standings.first().copied().flatten().filter(|_| !test.is_shard());
                write_result_line(out, &name, result, standing, self.ended, self.selected)?;
                write_details(out, &name, result, options)?;
                // A log with no commands in it is its own explanation.
                let is_told = options.logs.includes(result) && result.trace.is_none();
                if options.explains && fails_run(result.code, standing) && !is_told {
                    result.explain(test, out).and_then(|()| writeln!(out))?;
                }
                Ok(())
            })?;
        }
        if result.code.is_failure() {
            self.progress.show_failures(self.summary.failures());
        }
        for ((test, result), standing) in result.reported(test).zip(standings) {
            let Some(workspace) = &options.github_workspace else { break };
            let first_line = || Cause::new(&test.source_path(), None, &result.output);
            let cause = result
                .code
                .is_failure()
                .then(|| Cause::of(test, result).unwrap_or_else(first_line));
            if let Some(job_summary) = &mut self.job_summary {
                job_summary.add(&test.full_name(), result.code, standing, cause.as_ref());
            }
            if let Some(cause) = cause.filter(|_| fails_run(result.code, standing)) {
                let title = format!("{}: {}", result.code, test.full_name());
                self.progress.make_way(&mut self.out, |out| {
                    github::annotate(out, workspace, &title, &cause)
                })?;
            }
        }
        self.progress.advance(&mut self.out, self.ended, self.selected, &name)
    }

    fn finish(
        &mut self,
        elapsed: Duration,
        stop: Option<EarlyStop>,
        is_whole: bool,
    ) -> io::Result<()> {
        self.progress.finish(&mut self.out)?;
        if let Some(stop) = stop {
            let why = match stop {
                EarlyStop::Interrupted => "  interrupted by user",
                EarlyStop::MaxFailures => "warning: reached maximum number of test failures",
                EarlyStop::MaxTime => "warning: reached timeout",
            };
            // The summary is still wanted if standard error is closed.
            let _ = writeln!(Console::stderr(), "{why}, skipping remaining tests");
        }
        self.summary.write(&mut self.out, elapsed)?;
        if self.options.github_workspace.is_some() {
            github::resume_commands(&mut self.out)?;
        }
        if let Some(job_summary) = &mut self.job_summary
            && let Err(error) = job_summary.write(&self.summary, is_whole)
        {
            let _ = writeln!(Console::stderr(), "warning: cannot write the job summary: {error}");
        }
        self.out.flush()
    }
}

fn write_result_line(
    out: &mut dyn WriteColor,
    name: &str,
    result: &TestResult,
    standing: Option<Standing>,
    number: usize,
    total: usize,
) -> io::Result<()> {
    write_in_colour_of(out, result.code, result.code.name())?;
    write!(out, ": {name} ({number} of {total}")?;
    if result.attempts() > 1 {
        write!(out, ", {} of {} attempts", result.attempts(), result.allowed_attempts)?;
    }
    result
        .runs
        .iter()
        .filter(|runs| runs.failed > 0)
        .try_for_each(|runs| write!(out, ", {runs}"))?;
    standing.iter().try_for_each(|standing| write!(out, ", {}", standing.words()))?;
    writeln!(out, ")")
}

/// What follows a result line.
fn write_details(
    out: &mut dyn WriteColor,
    name: &str,
    result: &TestResult,
    options: &TerminalOptions,
) -> io::Result<()> {
    let mut sections = Vec::new();
    if options.logs.includes(result) {
        sections.push(log(name, result));
    }
    if !result.metrics.is_empty() {
        sections.push(format!(
            "{SHORT_RULE} TEST '{name}' RESULTS {SHORT_RULE}\n{}",
            metrics(result, "", "")
        ));
    }
    if !result.micro_results.is_empty() {
        let mut parts = Vec::from_iter(&result.micro_results);
        parts.sort_by_key(|(name, _)| name);
        let describe = |(name, part): &(String, TestResult)| {
            format!("*** MICRO-TEST: {name}\n{}", metrics(part, "    ", " "))
        };
        sections.push(parts.into_iter().map(describe).collect());
    }
    if sections.is_empty() {
        return Ok(());
    }
    writeln!(out, "{}{RULE}", sections.join(&format!("{SHORT_RULE}\n")))
}

fn log(name: &str, result: &TestResult) -> String {
    if result.code.is_failure() {
        return format!("{RULE} TEST '{name}' FAILED {RULE}\n{}\n", result.output);
    }
    // For a test that passed in the end, the attempts that failed are the news.
    let failed = (1..).zip(&result.earlier_attempts);
    let failed = failed.map(|(number, log)| format!("*** ATTEMPT {number} FAILED ***\n{log}\n"));
    format!("{}\n{}", result.output, String::from_iter(failed))
}

fn metrics(result: &TestResult, indent: &str, gap: &str) -> String {
    let mut metrics = Vec::from_iter(&result.metrics);
    metrics.sort_by_key(|metric| &metric.name);
    metrics
        .iter()
        .map(|metric| format!("{indent}{}: {gap}{} \n", metric.name, metric.text))
        .collect()
}
