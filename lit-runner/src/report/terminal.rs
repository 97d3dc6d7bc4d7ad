//! lit's console output: a line for each test, logs on request, a progress bar and the summary.

use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use termcolor::{BufferedStandardStream, ColorChoice};

use super::summary::Summary;
use super::write_in_colour_of;
use crate::{Event, ResultCode, Test, TestResult};

pub(super) const RULE: &str = "********************";

/// Which tests something is printed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

/// What a [`Terminal`] prints. Start from `TerminalOptions::default()` and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TerminalOptions {
    /// Which tests get a result line.
    pub results: Level,
    /// Which tests have their log shown.
    pub logs: Level,
    /// Whether to draw a progress bar, if standard output is a terminal.
    pub progress_bar: bool,
    /// Leaves the time and the passing tests out of the summary.
    pub terse_summary: bool,
    /// Whether to use colour.
    pub colour: bool,
}

impl Default for TerminalOptions {
    fn default() -> Self {
        Self {
            results: Level::All,
            logs: Level::Off,
            progress_bar: false,
            terse_summary: false,
            colour: false,
        }
    }
}

/// Prints a run to standard output.
pub struct Terminal {
    options: TerminalOptions,
    out: BufferedStandardStream,
    bar: ProgressBar,
    summary: Summary,
    ended: usize,
    selected: usize,
}

impl Terminal {
    /// Prints nothing until it is given events.
    pub fn new(options: TerminalOptions) -> Self {
        let out = BufferedStandardStream::stdout(if options.colour {
            ColorChoice::Always
        } else {
            ColorChoice::Never
        });
        Self {
            options,
            out,
            bar: ProgressBar::hidden(),
            summary: Summary::new(),
            ended: 0,
            selected: 0,
        }
    }

    /// Prints what `event` calls for.
    pub fn report(&mut self, event: Event) -> io::Result<()> {
        match event {
            Event::Started { selected, excluded, workers } => {
                self.begin(selected.len(), excluded, workers)
            }
            Event::TestEnded { test, result } => self.test_ended(test, result),
            Event::Finished { elapsed, interrupted } => {
                self.bar.finish_and_clear();
                if interrupted {
                    writeln!(io::stderr(), "  interrupted by user, skipping remaining tests")?;
                }
                self.summary.write(&mut self.out, elapsed, &self.options)?;
                self.summary.write_remarks(&mut self.out, &self.options)?;
                self.out.flush()
            }
        }
    }

    /// Whether any test so far has failed the run.
    pub fn has_failure(&self) -> bool {
        self.summary.has_failure()
    }

    fn begin(&mut self, selected: usize, excluded: &[Test], workers: usize) -> io::Result<()> {
        self.selected = selected;
        excluded
            .iter()
            .filter(|test| !test.is_shard())
            .for_each(|test| self.summary.count(test, ResultCode::EXCLUDED));
        if self.options.results != Level::Off || self.options.progress_bar {
            let of_total = if excluded.is_empty() {
                String::new()
            } else {
                format!(" of {}", selected + excluded.len())
            };
            writeln!(self.out, "-- Testing: {selected}{of_total} tests, {workers} workers --")?;
            self.out.flush()?;
        }
        if self.options.progress_bar {
            self.bar =
                ProgressBar::with_draw_target(Some(selected as u64), ProgressDrawTarget::stdout());
            self.colour_bar("green");
        }
        Ok(())
    }

    fn colour_bar(&self, colour: &str) {
        let bar =
            if self.options.colour { format!("bar:30.{colour}") } else { "bar:30".to_owned() };
        if let Ok(style) = ProgressStyle::with_template(&format!(
            "[{{{bar}}}] {{pos}}/{{len}} {{eta}} left  {{wide_msg}}"
        )) {
            self.bar.set_style(style.progress_chars("=> "));
        }
    }

    fn test_ended(&mut self, test: &Test, result: &TestResult) -> io::Result<()> {
        result.reported(test).for_each(|(test, result)| self.summary.add(test, result));
        if result.code == ResultCode::SKIPPED {
            return Ok(());
        }
        self.ended += 1;
        if !self.bar.is_hidden() {
            if result.code.is_failure() {
                self.colour_bar("red");
            }
            self.bar.set_message(test.full_name());
            self.bar.inc(1);
        }
        if !self.options.results.includes(result) {
            return Ok(());
        }
        self.bar.clone().suspend(|| self.write_result(test, result))
    }

    fn write_result(&mut self, test: &Test, result: &TestResult) -> io::Result<()> {
        let name = test.full_name();
        write_in_colour_of(&mut self.out, result.code, result.code.name())?;
        write!(self.out, ": {name} ({} of {}", self.ended, self.selected)?;
        if result.attempts() > 1 {
            write!(self.out, ", {} of {} attempts", result.attempts(), result.allowed_attempts)?;
        }
        writeln!(self.out, ")")?;
        if self.options.logs.includes(result) {
            if result.code.is_failure() {
                writeln!(self.out, "{RULE} TEST '{name}' FAILED {RULE}")?;
            }
            writeln!(self.out, "{}\n{RULE}", result.output)?;
        }
        self.out.flush()
    }
}
