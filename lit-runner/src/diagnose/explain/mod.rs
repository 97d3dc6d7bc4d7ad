//! Says why a test failed, in a few lines made from the record of its run.

mod culprit;
pub(crate) mod dry_run;
mod hints;

use std::io;

use alight_filecheck::Kind;
use alight_filecheck::command::Call;
use alight_filecheck::explain::{Mismatch, MismatchKind};
use alight_shell::{LineTrace, Trace};
use alight_test_text::banner::{credited_generator, is_known_generator};
use alight_test_text::chunks::Chunks;
use alight_test_text::style::{Paint, paint, printable};
pub(crate) use culprit::{Culprit, Ending, ToolFailure};
pub(crate) use hints::Hints;
use termcolor::WriteColor;

use super::true_cause::TrueCause;
use crate::run::{ResultCode, TestResult};
use crate::suite::Test;
use crate::suite::short_path;

const MOST_MISMATCHES: usize = 20;
const MOST_TOOL_ERRORS: usize = 20;
/// Of a tool's output, this many lines from the start and from the end.
const EDGE_LINES: usize = 6;
const LONGEST_LINE: usize = 400;

impl TestResult {
    /// Writes why `test` failed, as this says it did: the RUN line, each mismatch or the tool's
    /// error, and the commands that rerun, bisect or update the test.
    ///
    /// # Errors
    /// Those of the writer.
    pub fn explain(&self, test: &Test, out: &mut dyn WriteColor) -> io::Result<()> {
        let hints = self.options.as_ref().map(|options| Hints::new(options, test));
        let (name, hints) = (short_path(&test.source_path()), hints.as_ref());
        let mut explainer = Explainer { test, name, hints, out };
        match &self.trace {
            _ if self.code == ResultCode::XPASS => explainer.unexpected_pass(),
            Some(trace) if trace.exit_code() != 0 => explainer.trace(trace),
            _ => explainer.log(&self.output),
        }
    }
}

struct Explainer<'a> {
    test: &'a Test,
    name: String,
    hints: Option<&'a Hints>,
    out: &'a mut dyn WriteColor,
}

impl Explainer<'_> {
    fn source(&self) -> Vec<u8> {
        std::fs::read(self.test.source_path()).unwrap_or_default()
    }

    fn at(&mut self, line: usize, text: &str) -> io::Result<()> {
        paint(self.out, Paint::Bold, format_args!("{}:{line}: ", self.name))?;
        writeln!(self.out, "{}", abridged(text))
    }

    fn hint(&mut self, title: &str, subcommand: &str, options: &[(&str, &str)]) -> io::Result<()> {
        let Some(hints) = self.hints else { return Ok(()) };
        paint(self.out, Paint::Faint, format_args!("{title:<8}"))?;
        writeln!(self.out, "{}", hints.command(subcommand, options))
    }

    fn unexpected_pass(&mut self) -> io::Result<()> {
        let source = self.source();
        let line =
            String::from_utf8_lossy(&source).lines().position(|line| line.contains("XFAIL:"));
        match line {
            Some(index) => {
                self.at(index + 1, "the test passes; if it is meant to, remove this XFAIL line")
            }
            None => writeln!(self.out, "{}: the test passes, but was expected to fail", self.name),
        }
    }

    /// For a malformed test the log is one error. Other formats' logs are theirs to word.
    fn log(&mut self, log: &str) -> io::Result<()> {
        let log = log.replace(&*self.test.source_path().to_string_lossy(), &self.name);
        self.excerpt(&log, "", 3 * EDGE_LINES)
    }

    fn trace(&mut self, trace: &Trace) -> io::Result<()> {
        let failed = trace.lines.iter().find(|line| line.exit_code != 0);
        if let Some(line) = failed {
            self.at(line.run_line.line, &format!("RUN: {}", line.run_line.written))?;
        }
        if let Some(cause) = trace.stop_cause() {
            self.log(cause)?;
        }
        let Some(line) = failed else { return Ok(()) };
        let culprit = Culprit::of(self.test, line);
        match (&culprit.tool, culprit.call) {
            (Some(tool), call) => self.tool_failure(tool, line, call)?,
            (None, Some(call)) => self.mismatches(call, |_| true)?,
            (None, None) => {}
        }
        let real = TrueCause::of(self.test, line, culprit.call.filter(|_| culprit.tool.is_none()));
        if let Some(real) = &real {
            paint(self.out, Paint::Yellow, "cause:  ")?;
            writeln!(self.out, "{}", abridged(&real.message))?;
        }
        self.hint("rerun:", "run", &[("run-line", &line.run_line.line.to_string())])?;
        self.hint("bisect:", "bisect", &[])?;
        match culprit
            .call
            .filter(|_| real.is_none() && culprit.tool.is_none())
            .and_then(|it| self.update_options(it))
        {
            Some(options) => self.hint("update:", "update", options),
            None => Ok(()),
        }
    }

    /// The options with which an update could mend `call`, if there are any.
    fn update_options(&self, call: &Call) -> Option<&'static [(&'static str, &'static str)]> {
        let (source, file, explanation) = (self.source(), call.check_file()?, call.explain()?);
        let is_mendable = |mismatch: &Mismatch| match mismatch.kind {
            MismatchKind::Changed | MismatchKind::Inserted => true,
            MismatchKind::TooFew { found } => found > 0,
            MismatchKind::Missing => {
                matches!(
                    file.directive(mismatch.directive).kind(),
                    Kind::Next | Kind::Same | Kind::Empty
                )
            }
            _ => false,
        };
        let is_repairable = explanation.mismatches().iter().all(is_mendable);
        let first_line = String::from_utf8_lossy(source.split(|byte| *byte == b'\n').next()?);
        match credited_generator(&first_line) {
            _ if file.text() != source => None,
            Some(generator) if is_known_generator(generator) => Some(&[]),
            Some(_) => is_repairable.then_some(&[("force-update", "")]),
            None => is_repairable.then_some(&[]),
        }
    }

    fn mismatches(
        &mut self,
        call: &Call,
        is_wanted: impl FnMut(&Mismatch) -> bool,
    ) -> io::Result<()> {
        let name = call.arguments().check_path().map(short_path).unwrap_or_default();
        match (call.explain(), call.check_file(), call.error()) {
            (Some(mut explanation), Some(file), _) => {
                explanation.retain(is_wanted);
                explanation.render(file, &name, MOST_MISMATCHES, self.out)
            }
            (.., Some(error)) if call.input().is_some() && error.line().is_none() => {
                writeln!(self.out, "FileCheck's input is empty")
            }
            _ => call.render_explanation(MOST_MISMATCHES, self.out),
        }
    }

    fn tool_failure(
        &mut self,
        tool: &ToolFailure,
        line: &LineTrace,
        call: Option<&Call>,
    ) -> io::Result<()> {
        paint(self.out, Paint::Red, printable(&tool.summary()))?;
        writeln!(self.out)?;
        if !tool.only_rejected_lines() {
            return match tool.ending {
                Ending::NotFound => Ok(()),
                _ => self.excerpt(&tool.output, "  | ", EDGE_LINES),
            };
        }
        let source = self.source();
        let text = String::from_utf8_lossy(&source);
        let source_lines: Vec<&str> = text.lines().collect();
        for (number, message) in tool.errors.iter().take(MOST_TOOL_ERRORS) {
            self.at(*number, message)?;
            if let Some(text) = source_lines.get(number.wrapping_sub(1)) {
                writeln!(self.out, "  | {}", abridged(text.trim()))?;
            }
        }
        if tool.errors.len() > MOST_TOOL_ERRORS {
            writeln!(self.out, "... and {} more", tool.errors.len() - MOST_TOOL_ERRORS)?;
        }
        // The chunks that the tool accepted have been checked as usual.
        let call =
            call.filter(|call| call.report().is_some() && call.check_text() == Some(&source));
        let (Some(chunks), Some(call)) =
            (Chunks::of(line.commands.iter().flat_map(|it| &it.args), &source), call)
        else {
            return Ok(());
        };
        let spoilt: Vec<usize> =
            tool.errors.iter().map(|(line, _)| chunks.start_of(*line)).collect();
        self.mismatches(call, |mismatch| !spoilt.contains(&chunks.start_of(mismatch.line)))
    }

    /// Up to `edge` lines from each end of `text`.
    fn excerpt(&mut self, text: &str, margin: &str, edge: usize) -> io::Result<()> {
        let lines: Vec<&str> = text.trim_end().lines().collect();
        let hidden = if lines.len() > 2 * edge + 1 { edge..lines.len() - edge } else { 0..0 };
        for (index, line) in lines.iter().enumerate() {
            if !hidden.contains(&index) {
                writeln!(self.out, "{margin}{}", abridged(line))?;
            } else if index == hidden.start {
                writeln!(self.out, "{margin}[{} more lines; -v shows the log]", hidden.len())?;
            }
        }
        Ok(())
    }
}

/// One line of someone else's text, fit for a terminal.
pub(crate) fn abridged(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(LONGEST_LINE)];
    printable(shown).into_owned() + if shown.len() < text.len() { " [...]" } else { "" }
}
