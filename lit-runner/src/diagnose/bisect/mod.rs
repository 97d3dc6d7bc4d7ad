//! Runs every RUN line of a test once, and works out which prefixes, labels and passes are at fault.
//!
//! ```
//! use alight_lit_runner::bisect::Question;
//! use alight_lit_runner::{Options, Runner};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("a.test");
//! std::fs::write(&path, "RUN: echo one | FileCheck %s --check-prefixes=A,B\nA: o\nB: two\n")?;
//!
//! let runner = Runner::new(Options::default())?;
//! let test = &runner.discover_files(&[path])?.tests[0];
//! let bisection = runner.bisect(test, &Question::default())?;
//! assert!(bisection.has_failures());
//! assert!(bisection.to_json().contains(r#""prefix": "B""#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod display;
mod draft;
mod dumps;
mod failure;
mod meaning;
mod minimize;
mod passes;
mod pipeline;
mod prefixes;
mod question;
mod reading;
mod reduce;
mod row;
mod survey;
mod tool;

use std::{fs, io};

use alight_process::Stop;
use alight_shell::{Halt, Mode, Trace};
use alight_test_text::RunLine;
use failure::{Failure, Sort};
use passes::Probe;
pub use question::Question;
use reduce::Reduced;
use row::{Examined, State};
pub(crate) use row::{Row, grid_of};
use serde::Serialize;
pub use survey::Survey;
use termcolor::WriteColor;
use tool::Tool;

use crate::diagnose::explain::{Ending, Hints};
use crate::run::{Executor, Workspace};
use crate::suite::short_path;
use crate::suite::{Error, Format, Test};

const JSON_VERSION: u32 = 1;

/// The answer to a [`Question`].
#[derive(Serialize)]
pub struct Bisection {
    version: u32,
    test: String,
    grid: Vec<Row>,
    failures: Vec<Failure>,
    reduced: Option<Reduced>,
    notes: Vec<String>,
}

impl Bisection {
    /// Whether anything that was asked about fails.
    pub fn has_failures(&self) -> bool {
        !self.failures.is_empty()
    }

    /// Writes the grid of RUN lines by prefixes, then the failures.
    ///
    /// # Errors
    /// Those of the writer.
    pub fn write(&self, out: &mut dyn WriteColor) -> io::Result<()> {
        display::write(self, out)
    }

    /// The report as a JSON object.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default()
    }
}

pub(crate) fn answer(
    executor: &Executor,
    test: &Test,
    question: &Question,
) -> Result<Bisection, Error> {
    let (path, context) = (test.source_path(), &executor.context);
    if let Some(reason) = test.unsupported(&context.options.overrides)? {
        return Err(Error::in_file(&path, reason));
    }
    let source = fs::read(&path).map_err(|error| Error::in_file(&path, error))?;
    let all = test.run_lines()?;
    let lines = question.select(test, &all)?;
    let workspace = &executor.workspace(test);
    workspace.claim().map_err(|stop| Error::in_file(&path, stop.cause()))?;
    let trace = workspace.execute(&lines, Mode::KeepGoing);
    let mut examined: Vec<Examined> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        // What a failed tool should have written is not there to be read.
        let is_starved =
            || test.preparation(&lines, index).into_iter().any(|i| examined[i].tool.is_some());
        let trace = trace.lines.get(index).filter(|trace| trace.exit_code == 0 || !is_starved());
        examined.push(Examined::new(test, &source, line, trace));
    }
    let bisector =
        Bisector { executor, workspace, test, question, source: &source, lines: &lines, examined };
    bisector.require_tools(&trace)?;
    let bisection = bisector.answer(&trace, lines.len() == all.len())?;
    match context.is_interrupted() {
        true => Err(Error::in_file(&path, "interrupted")),
        false => Ok(bisection),
    }
}

struct Bisector<'a> {
    executor: &'a Executor,
    workspace: &'a Workspace<'a>,
    test: &'a Test,
    question: &'a Question,
    source: &'a [u8],
    /// The RUN lines that were asked about and those that prepare for them.
    lines: &'a [RunLine],
    /// One for each of `lines`.
    examined: Vec<Examined<'a>>,
}

impl Bisector<'_> {
    fn require_tools(&self, trace: &Trace) -> Result<(), Error> {
        let path = self.test.source_path();
        for Examined { line, tool, .. } in &self.examined {
            match tool.as_ref().map(|tool| (tool, tool.ending)) {
                Some((tool, Ending::NotFound)) => {
                    return Err(Error::at_line(&path, line.line, tool.summary()));
                }
                // The shell, or the loader, could not start it.
                Some((tool, Ending::Failed(126 | 127))) => {
                    let cause =
                        format!("{}: {}", tool.summary(), tool.headline().unwrap_or_default());
                    return Err(Error::at_line(&path, line.line, cause));
                }
                _ => {}
            }
        }
        match &trace.halt {
            Some(Halt { stop: Stop::Fault(cause), line, .. }) => {
                Err(Error::at_line(&path, *line, cause))
            }
            _ => Ok(()),
        }
    }

    /// Failures have no meaning unless the trace `is_whole`, with every RUN line.
    fn answer(&self, trace: &Trace, is_whole: bool) -> Result<Bisection, Error> {
        let mut failures: Vec<Failure> =
            self.examined.iter().flat_map(|line| line.failures(self.test)).collect();
        if is_whole {
            meaning::assign(&mut failures, &self.examined);
        }
        failures.retain(|failure| self.question.covers(failure));
        let grid = self.grid(&failures);
        if failures.is_empty() {
            self.question.require_an_answer(self.test, &grid)?;
        }
        let hints = Hints::new(&self.executor.context.options, self.test);
        failures.iter_mut().for_each(|failure| failure.rerun = rerun_command(&hints, failure));
        for group in failures.chunk_by_mut(|a, b| a.run_line == b.run_line) {
            self.blame_passes(group);
        }
        let mut notes: Vec<String> = trace.stop_cause().map(str::to_owned).into_iter().collect();
        if self.test.config.format != Format::ShTest {
            notes.push(
                "only the RUN lines were run, and not the suite's own Python format".to_owned(),
            );
        }
        if self.test.expects_failure() {
            notes.push("the test has an XFAIL line, so it is expected to fail".to_owned());
        }
        let reduced = self.question.reduce.as_ref().and_then(|file| {
            let failure = failures.first().ok_or_else(|| "nothing fails".to_owned());
            let reduced = failure.and_then(|failure| reduce::reduce(self, failure, file));
            reduced
                .map_err(|cause| notes.push(format!("{} was not written: {cause}", file.display())))
                .ok()
        });
        let test = short_path(&self.test.source_path());
        Ok(Bisection { version: JSON_VERSION, test, grid, failures, reduced, notes })
    }

    fn grid(&self, failures: &[Failure]) -> Vec<Row> {
        let row = |line: &Examined| {
            let own: Vec<&Failure> =
                failures.iter().filter(|f| f.run_line == line.line.line).collect();
            let mut row = line.row(&own, |label| {
                self.question.covers_label(label.map(String::from_utf8_lossy).as_deref())
            });
            row.prefixes.retain(|prefix, _| self.question.covers_prefix(prefix));
            if row.state == State::Passes && line.has_failed() {
                row.state = row.prefixes.values().copied().fold(row.state, State::max);
            }
            row
        };
        let mut rows: Vec<Row> = self.examined.iter().map(row).collect();
        let prefixes: Vec<String> =
            rows.iter().flat_map(|row| row.prefixes.keys().cloned()).collect();
        for row in &mut rows {
            let state =
                |prefix: &String| row.prefixes.get(prefix).copied().unwrap_or(State::Unused);
            row.prefixes = prefixes.iter().map(|prefix| (prefix.clone(), state(prefix))).collect();
        }
        rows
    }

    fn index_of(&self, failure: &Failure) -> usize {
        self.lines.iter().rposition(|line| line.line == failure.run_line).unwrap_or_default()
    }

    /// `failures` are those of one RUN line.
    fn blame_passes(&self, failures: &mut [Failure]) {
        let index = self.index_of(&failures[0]);
        let tools = Tool::all(self.workspace, self.lines, index);
        let probes = Vec::from_iter(tools.iter().filter_map(Probe::of));
        if let Some(tool) = &self.examined[index].tool {
            let probe = probes.iter().find(|probe| probe.tool.is(&tool.command.words));
            for failure in failures.iter_mut().filter(|failure| failure.kind == Sort::Crash) {
                failure.shortest_pipeline =
                    probe.and_then(|probe| probe.shortest_crash(tool.ending));
            }
        }
        let Some(folder) = &self.question.good else { return };
        for tool in &tools {
            let is_open = |failure: &&mut Failure| {
                failure.kind == Sort::Mismatch && failure.divergence.is_none()
            };
            let open = Vec::from_iter(failures.iter_mut().filter(is_open));
            let functions = Vec::from_iter(open.iter().map(|failure| failure.function.as_deref()));
            let outcomes = match probes.iter().find(|probe| std::ptr::eq(probe.tool, tool)) {
                _ if open.is_empty() => return,
                Some(probe) => functions
                    .iter()
                    .map(|function| probe.first_difference(folder, *function))
                    .collect(),
                None => dumps::first_differences(tool, folder, &functions).unwrap_or_default(),
            };
            for (failure, outcome) in open.into_iter().zip(outcomes) {
                (failure.divergence, failure.pass_note) = (outcome.clone().ok(), outcome.err());
            }
        }
        for failure in
            failures.iter_mut().filter(|it| it.kind == Sort::Mismatch && it.divergence.is_none())
        {
            failure.pass_note.get_or_insert_with(|| {
                "the RUN line has no tool whose passes can be followed".to_owned()
            });
        }
    }
}

fn rerun_command(hints: &Hints, failure: &Failure) -> String {
    let run_line = failure.run_line.to_string();
    let mut options = vec![("run-line", run_line.as_str())];
    if failure.kind == Sort::Mismatch && failure.check_line != Some(failure.run_line) {
        options.extend(failure.prefix.as_deref().map(|prefix| ("prefix", prefix)));
        options.extend(failure.label.as_deref().map(|label| ("label", label)));
    }
    hints.command("bisect", &options)
}
