//! What to bisect, and how far.

use std::path::PathBuf;

use alight_test_text::RunLine;

use super::failure::{Failure, Sort};
use super::row::{Row, State, prefixes_of};
use crate::suite::{Error, Test};

/// What to find out. The default asks about everything. Start from it and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Question {
    /// Only the RUN lines that are written on these lines of the file.
    pub run_lines: Vec<usize>,
    /// Only failures of these prefixes.
    pub prefixes: Vec<String>,
    /// Only failures under the labels that have one of these as whole words.
    pub labels: Vec<String>,
    /// The absolute path of a folder of known-good tools, with which to name the pass at fault.
    pub good: Option<PathBuf>,
    /// Where to write a reduced test for the first failure.
    pub reduce: Option<PathBuf>,
}

impl Question {
    /// The lines that must run.
    pub(super) fn select(&self, test: &Test, lines: &[RunLine]) -> Result<Vec<RunLine>, Error> {
        if self.run_lines.is_empty() && self.prefixes.is_empty() {
            return Ok(lines.to_vec());
        }
        let mut wanted = match self.run_lines.is_empty() {
            true => (0..lines.len()).collect(),
            false => test.run_lines_at(lines, &self.run_lines)?,
        };
        let enables = |index: usize, prefix: &String| {
            let command = &lines[index].command;
            // bash may make the prefixes up as it goes.
            prefixes_of(&lines[index])
                .iter()
                .flatten()
                .any(|enabled| enabled == prefix || enabled.contains('$'))
                || (command.contains('$') && command.contains(prefix))
        };
        if let Some(prefix) =
            self.prefixes.iter().find(|prefix| !wanted.iter().any(|index| enables(*index, prefix)))
        {
            let which = if self.run_lines.is_empty() { "" } else { "such " };
            return Err(Error::in_file(
                &test.source_path(),
                format!("no {which}RUN line enables the prefix {prefix}"),
            ));
        }
        wanted.retain(|index| {
            self.prefixes.is_empty() || self.prefixes.iter().any(|prefix| enables(*index, prefix))
        });
        Ok(test.with_preparation(lines, &wanted))
    }

    /// A failure that stops a whole RUN line bears on any question, and a chunk's on its own labels.
    pub(super) fn covers(&self, failure: &Failure) -> bool {
        match failure.kind {
            Sort::Mismatch => {
                self.covers_label(failure.label.as_deref())
                    && failure.prefix.as_ref().is_some_and(|prefix| self.covers_prefix(prefix))
            }
            _ => failure.chunk_line.is_none() || self.covers_label(failure.label.as_deref()),
        }
    }

    pub(super) fn covers_prefix(&self, prefix: &str) -> bool {
        self.prefixes.is_empty() || self.prefixes.iter().any(|asked| asked == prefix)
    }

    pub(super) fn covers_label(&self, label: Option<&str>) -> bool {
        self.labels.is_empty()
            || label.is_some_and(|label| self.labels.iter().any(|asked| has_words(label, asked)))
    }

    /// That nothing fails is no answer if nothing was checked.
    pub(super) fn require_an_answer(&self, test: &Test, grid: &[Row]) -> Result<(), Error> {
        let mut cells = grid.iter().flat_map(|row| row.prefixes.values());
        let cause = if self.labels.is_empty() && self.prefixes.is_empty() {
            grid.iter()
                .any(|row| row.state == State::NotReached)
                .then(|| "not every RUN line was reached".to_owned())
        } else if cells.clone().any(|state| *state == State::NotReached) {
            let is_any_checked = cells.any(|state| *state == State::Passes);
            (!is_any_checked)
                .then(|| "another prefix fails before these checks are reached".to_owned())
        } else if self.labels.is_empty() || cells.any(|state| *state == State::Passes) {
            None
        } else {
            Some(format!(
                "there are no such checks under a label with {}",
                self.labels.join(" or ")
            ))
        };
        cause.map_or(Ok(()), |cause| Err(Error::in_file(&test.source_path(), cause)))
    }
}

/// Whether `words` is in `text` without being part of a longer name.
fn has_words(text: &str, words: &str) -> bool {
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    text.match_indices(words).any(|(start, _)| {
        let joins_before = words.starts_with(is_name) && text[..start].ends_with(is_name);
        let joins_after =
            words.ends_with(is_name) && text[start + words.len()..].starts_with(is_name);
        !joins_before && !joins_after
    })
}
