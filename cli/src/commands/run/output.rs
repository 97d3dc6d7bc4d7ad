//! The flags for what is printed.

use std::env;
use std::io;
use std::time::Duration;

use alight_lit_runner::report::{Level, TerminalOptions};
use alight_lit_runner::{DiagnosticLevel, ResultCode};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, ColorChoice};

use super::command_line::positive;
use crate::shared::{CausesArgument, uses_colour};

const LEVELS: [&str; 4] = ["off", "failed", "failed-or-flaky", "all"];

#[derive(Args)]
pub struct OutputArguments {
    /// Show the log of each failed test
    #[arg(short, long, alias = "echo-all-commands")]
    verbose: bool,
    /// Show the log of every test
    #[arg(short = 'a', long)]
    show_all: bool,
    /// List only failed tests, under a progress bar
    #[arg(short, long)]
    succinct: bool,
    /// Print nothing but failures
    #[arg(short, long)]
    pub quiet: bool,
    /// Which tests have their log shown [default: off]
    #[arg(long, value_name = "WHICH", value_parser = LEVELS)]
    test_output: Vec<String>,
    /// Which tests get a result line [default: all]
    #[arg(long, value_name = "WHICH", value_parser = LEVELS)]
    print_result_after: Vec<String>,
    /// The least serious of the runner's own messages to print [default: note]
    #[arg(long, value_name = "LEVEL", value_parser = ["error", "warning", "note"])]
    diagnostic_level: Vec<String>,
    /// Count only failures in the summary
    #[arg(long)]
    terse_summary: bool,
    /// Give the time and every count in the summary (the default)
    #[arg(long)]
    no_terse_summary: bool,
    /// Show progress, even when not on a terminal
    #[arg(long)]
    progress_bar: bool,
    /// Show no progress
    #[arg(long)]
    no_progress_bar: bool,
    /// Redraw the progress bar no more often than this, up to a second
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = interval)]
    min_output_interval: Duration,
    /// Name tests in the summary by their paths from the current folder
    #[arg(short, long)]
    relative_paths: bool,
    /// Show a histogram of times, and the 20, N or `all` slowest tests
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "20", value_parser = count_or_all)]
    time_tests: Option<usize>,
    /// Name the excluded tests in the summary
    #[arg(long)]
    show_excluded: bool,
    /// Name the skipped tests
    #[arg(long)]
    show_skipped: bool,
    /// Name the unsupported tests
    #[arg(long)]
    show_unsupported: bool,
    /// Name the tests that passed
    #[arg(long)]
    show_pass: bool,
    /// Name the tests that passed on a retry
    #[arg(long)]
    show_flakypass: bool,
    /// Name the tests that passed after an update
    #[arg(long)]
    show_fixed: bool,
    /// Name the tests that failed as expected
    #[arg(long)]
    show_xfail: bool,
    /// Name the tests that --affected left out
    #[arg(long)]
    show_unaffected: bool,
    #[command(flatten)]
    causes: CausesArgument,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    #[arg(skip)]
    pub verbosity: Verbosity,
}

fn interval(text: &str) -> Result<Duration, String> {
    let interval = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    interval.ok_or_else(|| format!("requires non-negative float, but found '{text}'"))
}

fn count_or_all(text: &str) -> Result<usize, String> {
    if text.eq_ignore_ascii_case("all") { Ok(usize::MAX) } else { positive(text) }
}

impl OutputArguments {
    pub fn terminal_options(&self, is_lit: bool) -> io::Result<TerminalOptions> {
        let Verbosity { results, logs, terse_summary, progress, .. } = self.verbosity;
        let mut options = TerminalOptions::default();
        (options.results, options.logs, options.terse_summary) = (results, logs, terse_summary);
        options.progress_bar = progress.unwrap_or(!is_lit && !self.quiet);
        options.explains = !is_lit && !self.quiet;
        options.causes = self.causes.or_brief_if(options.explains && !terse_summary);
        options.progress_row = progress == Some(true);
        options.redraw_interval = self.min_output_interval;
        options.listed = self.listed();
        options.relative_to = self.relative_paths.then(env::current_dir).transpose()?;
        options.slowest = self.time_tests;
        options.colour = uses_colour(self.color);
        options.detect_github();
        Ok(options)
    }

    fn listed(&self) -> Vec<ResultCode> {
        let flags = [
            (self.show_excluded, ResultCode::EXCLUDED),
            (self.show_skipped, ResultCode::SKIPPED),
            (self.show_unsupported, ResultCode::UNSUPPORTED),
            (self.show_pass, ResultCode::PASS),
            (self.show_flakypass, ResultCode::FLAKYPASS),
            (self.show_fixed, ResultCode::FIXED),
            (self.show_xfail, ResultCode::XFAIL),
            (self.show_unaffected, ResultCode::UNAFFECTED),
        ];
        flags.into_iter().filter_map(|(is_set, code)| is_set.then_some(code)).collect()
    }
}

/// The settings that several flags change, so that their order on the command line matters.
pub struct Verbosity {
    results: Level,
    /// Never above `results`: a log comes under a result line.
    logs: Level,
    terse_summary: bool,
    progress: Option<bool>,
    pub diagnostics: DiagnosticLevel,
}

impl Default for Verbosity {
    fn default() -> Self {
        let diagnostics = DiagnosticLevel::Note;
        Self {
            results: Level::All,
            logs: Level::Off,
            terse_summary: false,
            progress: None,
            diagnostics,
        }
    }
}

impl Verbosity {
    pub fn of(matches: &ArgMatches) -> Self {
        let mut flags = Vec::new();
        for id in matches.ids().map(clap::Id::as_str) {
            if matches.value_source(id) == Some(ValueSource::CommandLine) {
                let values = matches.get_raw(id).into_iter().flatten();
                let places = matches.indices_of(id).into_iter().flatten();
                flags.extend(places.zip(values).map(|(place, value)| (place, id, value)));
            }
        }
        flags.sort();
        let mut verbosity = Self::default();
        flags.iter().for_each(|(_, id, value)| verbosity.apply(id, &value.to_string_lossy()));
        verbosity
    }

    fn apply(&mut self, id: &str, value: &str) {
        match id {
            "test_output" => self.show_logs(level(value)),
            "print_result_after" => self.show_results(level(value)),
            "verbose" => self.show_logs(Level::Failed),
            "show_all" => self.show_logs(Level::All),
            "succinct" => {
                self.show_results(Level::Failed);
                self.progress = Some(true);
            }
            "quiet" => {
                (self.results, self.logs) = (Level::Failed, Level::Off);
                (self.diagnostics, self.terse_summary) = (DiagnosticLevel::Error, true);
            }
            "terse_summary" | "no_terse_summary" => self.terse_summary = id == "terse_summary",
            "progress_bar" | "no_progress_bar" => self.progress = Some(id == "progress_bar"),
            "diagnostic_level" => {
                self.diagnostics = match value {
                    "error" => DiagnosticLevel::Error,
                    "warning" => DiagnosticLevel::Warning,
                    _ => DiagnosticLevel::Note,
                };
            }
            _ => {}
        }
    }

    fn show_logs(&mut self, level: Level) {
        (self.logs, self.results) = (level, self.results.max(level));
    }

    fn show_results(&mut self, level: Level) {
        (self.results, self.logs) = (level, self.logs.min(level));
    }
}

fn level(name: &str) -> Level {
    match name {
        "off" => Level::Off,
        "failed" => Level::Failed,
        "failed-or-flaky" => Level::FailedOrFlaky,
        _ => Level::All,
    }
}
