//! From a test file's text to the commands that it runs.

mod conditional;
mod directives;
mod expander;
mod features;
mod paths;
pub(crate) mod piecewise;
#[cfg(any(test, fuzzing))]
pub(crate) mod properties;
mod python_regex;
mod selection;
mod substitution;

use std::fs;

pub(crate) use directives::Directives;
pub use directives::KEYWORDS;
use directives::Step;
use expander::Expander;
pub(crate) use features::{Condition, Features};
pub(crate) use paths::{hide_special_characters, without_hiding};
pub use python_regex::compile as compile_python_regex;
pub(crate) use substitution::Substitution;

use crate::{Error, Test};

/// A RUN line with its continuations joined and its substitutions made.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunLine {
    /// The line that it starts on, counted from 1; 0 for a command that the configuration adds.
    pub line: usize,
    /// The line of its last continuation.
    pub last_line: usize,
    /// The text as written, before substitution.
    pub written: String,
    /// The shell command.
    pub command: String,
    /// How logs name it, when a Python format has said.
    pub(crate) label: Option<String>,
}

impl RunLine {
    /// How logs name this line.
    pub(crate) fn label(&self) -> String {
        match (&self.label, self.line) {
            (Some(label), _) => label.clone(),
            (None, 0) => "preamble command line".to_owned(),
            (None, line) => format!("RUN: at line {line}"),
        }
    }
}

impl Test {
    /// The test's RUN lines, whether or not its REQUIRES and UNSUPPORTED lines would let it run.
    pub fn run_lines(&self) -> Result<Vec<RunLine>, Error> {
        self.expand(&self.directives()?)
    }

    pub(crate) fn directives(&self) -> Result<Directives, Error> {
        let path = self.source_path();
        let text = fs::read(&path).map_err(|error| Error::in_file(&path, error))?;
        let directives = Directives::parse(&text, &path)?;
        if !directives.has_run_line() && self.config.preamble.is_empty() {
            return Err(Error::in_file(&path, "Test has no 'RUN:' line"));
        }
        Ok(directives)
    }

    pub(crate) fn expand(&self, directives: &Directives) -> Result<Vec<RunLine>, Error> {
        let path = self.source_path();
        let mut expander = Expander::new(self)?;
        let preamble: Vec<Step> =
            self.config.preamble.iter().map(|text| Step::preamble(text)).collect();
        let mut lines = Vec::new();
        for step in preamble.iter().chain(&directives.steps) {
            let locate = |cause| Error::at_line(&path, step.line, cause);
            if step.is_run() {
                lines.push(RunLine {
                    line: step.line,
                    last_line: step.last_line,
                    label: None,
                    written: step.text.trim().to_owned(),
                    command: expander.expand(&step.text).map_err(locate)?,
                });
            } else {
                expander.define(step).map_err(locate)?;
            }
        }
        Ok(lines)
    }
}
