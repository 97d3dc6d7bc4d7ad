//! One RUN line's row of the grid.

use alight_filecheck::Outcome;
use alight_shell::{LineTrace, Trace};
use alight_test_text::RunLine;
use alight_test_text::chunks::Chunks;
use alight_test_text::command::outline::{self, Stage};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::failure::{self, Failure, Sort};
use super::reading::Reading;
use crate::diagnose::explain::{Culprit, ToolFailure};
use crate::suite::Test;

/// Of two states for one cell, the greater counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum State {
    #[serde(rename = "unused")]
    Unused,
    #[serde(rename = "passes")]
    Passes,
    #[serde(rename = "not reached")]
    NotReached,
    #[serde(rename = "fails")]
    Fails,
}

/// Stored reports hold these: fields may be added, never changed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Row {
    pub run_line: usize,
    pub command: String,
    /// Of the line as a whole.
    pub state: State,
    pub prefixes: IndexMap<String, State>,
}

/// What a RUN line did, as far as bisecting goes.
pub(super) struct Examined<'a> {
    pub line: &'a RunLine,
    pub trace: Option<&'a LineTrace>,
    pub tool: Option<ToolFailure<'a>>,
    /// Of the FileCheck calls whose verdicts count.
    pub readings: Vec<Reading<'a>>,
    pub chunks: Option<Chunks>,
}

/// The grid of a run that stopped at its first failure. Nothing is run again.
pub(crate) fn grid_of(test: &Test, trace: &Trace) -> Vec<Row> {
    let source = std::fs::read(test.source_path()).unwrap_or_default();
    let row = |line: &RunLine| {
        let traced = trace.lines.iter().find(|traced| traced.run_line.line == line.line);
        let examined = Examined::new(test, &source, line, traced);
        examined.row(&Vec::from_iter(&examined.failures(test)), |_| true)
    };
    test.run_lines().unwrap_or_default().iter().map(row).collect()
}

/// The prefixes of each FileCheck call that `line` has.
pub(super) fn prefixes_of(line: &RunLine) -> Vec<Vec<String>> {
    let calls =
        outline::stages(&line.command).iter().filter_map(Stage::filecheck).collect::<Vec<_>>();
    calls
        .iter()
        .map(|call| call.options().prefixes().into_iter().map(str::to_owned).collect())
        .collect()
}

impl<'a> Examined<'a> {
    /// `source` is the test's text.
    pub fn new(
        test: &Test,
        source: &[u8],
        line: &'a RunLine,
        trace: Option<&'a LineTrace>,
    ) -> Self {
        let mut examined = Self { line, trace, tool: None, readings: Vec::new(), chunks: None };
        let Some(trace) = trace else { return examined };
        examined.chunks = Chunks::of(trace.commands.iter().flat_map(|it| &it.args), source);
        if trace.exit_code != 0 {
            examined.tool = Culprit::of(test, trace).tool;
        }
        // Only a tool that takes chunks apart has output worth checking after an error.
        let is_spoilt = examined
            .tool
            .as_ref()
            .is_some_and(|tool| examined.chunks.is_none() || !tool.only_rejected_lines());
        let last_pipeline = trace.commands.last().map(|command| command.pipeline);
        for command in &trace.commands {
            let Some(record) = &command.check else { continue };
            let is_last = Some(command.pipeline) == last_pipeline;
            let counts = match record.call.exit_code() {
                0 => !(is_spoilt && is_last),
                _ => trace.exit_code != 0 && command.exit_code != 0 && is_last && !is_spoilt,
            };
            examined.readings.extend(counts.then(|| Reading::of(&record.call)).flatten());
        }
        examined
    }

    pub fn has_failed(&self) -> bool {
        self.trace.is_some_and(|trace| trace.exit_code != 0)
    }

    pub fn failures(&self, test: &Test) -> Vec<Failure> {
        let (Some(trace), true) = (self.trace, self.has_failed()) else { return Vec::new() };
        let (run_line, chunks) = (self.line.line, self.chunks.as_ref());
        let mut failures = self
            .tool
            .as_ref()
            .map(|tool| failure::of_tool(run_line, tool, chunks))
            .unwrap_or_default();
        let tool_errors = failures.len();
        for (number, reading) in self.readings.iter().enumerate() {
            let is_own = reading.call.arguments().check_path() == Some(&test.source_path());
            for mut failure in failure::of_reading(test, run_line, number, reading) {
                let place = failure.check_line.zip(chunks).filter(|_| is_own);
                failure.chunk_line = place.map(|(line, chunks)| chunks.start_of(line));
                // A chunk that the tool rejected has no output, so its checks cannot but fail.
                match failures[..tool_errors]
                    .iter_mut()
                    .find(|error| error.chunk_line == failure.chunk_line)
                {
                    Some(error)
                        if error.label.is_none() || failure.check_line <= error.check_line =>
                    {
                        error.label = failure.label;
                    }
                    Some(_) => {}
                    None => failures.push(failure),
                }
            }
        }
        if failures.is_empty() {
            failures.push(match Culprit::of(test, trace).call {
                Some(call) => failure::of_bad_call(run_line, call),
                None => Failure {
                    kind: Sort::ToolError,
                    run_line,
                    message: format!("the line failed with exit status {}", trace.exit_code),
                    ..Failure::default()
                },
            });
        }
        failures
    }

    /// `failures` are this line's. Only the blocks that `is_asked` accepts count.
    pub fn row(&self, failures: &[&Failure], is_asked: impl Fn(Option<&[u8]>) -> bool) -> Row {
        let mut prefixes: IndexMap<String, State> = IndexMap::new();
        let mut raise = |prefix: &str, state: State| match prefixes.get_mut(prefix) {
            Some(cell) => *cell = state.max(*cell),
            None => _ = prefixes.insert(prefix.to_owned(), state),
        };
        let mut unread = prefixes_of(self.line);
        unread.iter().flatten().for_each(|prefix| raise(prefix, State::Unused));
        for reading in &self.readings {
            let enabled = reading.call.options().prefixes();
            if let Some(position) = unread.iter().position(|call| *call == enabled) {
                unread.remove(position);
            }
            enabled.iter().for_each(|prefix| raise(prefix, State::Unused));
            let mut counts = is_asked(None);
            for (directive, outcome) in reading.file.directives().zip(&reading.outcomes) {
                if directive.kind() == alight_filecheck::Kind::Label {
                    counts = is_asked(Some(directive.pattern()));
                }
                if counts && !directive.is_implicit() {
                    let holds = matches!(outcome, Outcome::Matched(_) | Outcome::Absent(_));
                    raise(
                        directive.prefix(),
                        if holds { State::Passes } else { State::NotReached },
                    );
                }
            }
        }
        let state = match self.trace {
            Some(trace) if trace.exit_code == 0 => State::Passes,
            Some(_) if !failures.is_empty() => State::Fails,
            Some(_) if self.tool.is_none() && !self.readings.is_empty() => State::Passes,
            _ => State::NotReached,
        };
        let fallback = if self.trace.is_some() && !self.has_failed() {
            State::Passes
        } else {
            State::NotReached
        };
        unread.iter().flatten().for_each(|prefix| raise(prefix, fallback));
        failures
            .iter()
            .filter_map(|failure| failure.prefix.as_ref())
            .for_each(|prefix| raise(prefix, State::Fails));
        Row { run_line: self.line.line, command: self.line.command.clone(), state, prefixes }
    }
}
