//! What lint reports, and applying the fixes that are certain.

use std::fs;
use std::io;
use std::ops::Range;
use std::path::PathBuf;

use alight_process as process;
use alight_test_text::style::{Paint, paint, printable};
use termcolor::WriteColor;

use super::Rule;
use crate::suite::Error;
use crate::suite::short_path;

/// One mistake.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The test's file.
    pub path: PathBuf,
    /// The line, counted from 1.
    pub line: usize,
    /// The kind of mistake.
    pub rule: Rule,
    /// What is wrong.
    pub message: String,
    /// The likely fix, in words.
    pub advice: String,
    pub(super) edits: Vec<Edit>,
    /// Where the word that the finding is about starts, and the line from there on.
    pub(super) anchor: (usize, Vec<u8>),
}

#[derive(Clone, Debug)]
pub(super) struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Finding {
    /// Whether the fix is certain, so that [`fix`] applies it.
    pub fn is_fixable(&self) -> bool {
        !self.edits.is_empty()
    }

    /// Writes the line `file:line: rule: message; advice`.
    ///
    /// # Errors
    /// Those of the writer.
    pub fn write(&self, out: &mut dyn WriteColor) -> io::Result<()> {
        paint(out, Paint::Bold, format_args!("{}:{}: ", short_path(&self.path), self.line))?;
        paint(out, Paint::Yellow, self.rule)?;
        writeln!(out, ": {}; {}", printable(&self.message), self.advice)
    }
}

/// Applies the certain fixes among `findings`, replacing each file in one step.
///
/// # Errors
/// A file cannot be read or written, or has changed since it was linted.
pub fn fix(findings: &[Finding]) -> Result<(), Error> {
    let fixable: Vec<&Finding> = findings.iter().filter(|finding| finding.is_fixable()).collect();
    fixable.chunk_by(|a, b| a.path == b.path).try_for_each(fix_file)
}

fn fix_file(findings: &[&Finding]) -> Result<(), Error> {
    let (path, text) = (&findings[0].path, fixed_text(findings)?);
    process::replace_file(path, |out| out.write_all(&text))
        .map_err(|error| Error::in_file(path, error))
}

/// The text that [`fix`] would give the one file that `findings` are about.
///
/// # Errors
/// The file cannot be read, or has changed since it was linted.
pub fn fixed_text(findings: &[&Finding]) -> Result<Vec<u8>, Error> {
    let Some(Finding { path, .. }) = findings.first() else { return Ok(Vec::new()) };
    let text = fs::read(path).map_err(|error| Error::in_file(path, error))?;
    let is_in_place = |Finding { anchor: (start, line), .. }: &Finding| {
        text.get(*start..).is_some_and(|rest| rest.starts_with(line))
    };
    if let Some(moved) = findings.iter().find(|finding| !is_in_place(finding)) {
        return Err(Error::at_line(path, moved.line, "the file changed while it was being linted"));
    }
    let mut edits: Vec<&Edit> = findings.iter().flat_map(|finding| &finding.edits).collect();
    edits.sort_by_key(|edit| edit.range.start);
    let (mut fixed, mut done) = (Vec::with_capacity(text.len()), 0);
    for edit in edits {
        fixed.extend([&text[done..edit.range.start.max(done)], edit.text.as_bytes()].concat());
        done = edit.range.end.max(done);
    }
    Ok([&fixed, &text[done..]].concat())
}
