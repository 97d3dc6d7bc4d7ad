//! From a test file's text to the commands that it runs.

mod conditional;
mod expander;
mod paths;
pub(crate) mod piecewise;
mod preparation;
#[cfg(any(test, fuzzing))]
pub(crate) mod properties;
pub(crate) mod shared_files;
mod substitution;

use std::fs;
use std::path::Path;

use alight_test_text::RunLine;
use alight_test_text::keywords::{Directives, Step};
use expander::Expander;
pub(crate) use paths::{hide_special_characters, without_hiding};
pub(crate) use substitution::Substitution;

use crate::suite::{Error, Test};

/// What the test at `path`, whose bytes are `text`, says to the runner.
pub(crate) fn read_directives(text: &[u8], path: &Path) -> Result<Directives, Error> {
    Directives::parse(text).map_err(|error| Error::at_line(path, error.line, error.cause))
}

impl Test {
    /// The test's RUN lines, whether or not its REQUIRES and UNSUPPORTED lines would let it run.
    pub fn run_lines(&self) -> Result<Vec<RunLine>, Error> {
        self.expand(&self.directives()?)
    }

    pub(crate) fn directives(&self) -> Result<Directives, Error> {
        let path = self.source_path();
        let text = fs::read(&path).map_err(|error| Error::in_file(&path, error))?;
        let directives = read_directives(&text, &path)?;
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
                let command = expander.expand(&step.text).map_err(locate)?;
                let written = step.text.trim().to_owned();
                lines.push(RunLine::new(step.line, step.last_line, written, command));
            } else {
                expander.define(step).map_err(locate)?;
            }
        }
        Ok(lines)
    }
}
