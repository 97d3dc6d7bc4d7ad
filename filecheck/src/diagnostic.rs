//! Messages and the places that they point at.

use std::fmt;
use std::ops::Range;

use bstr::{BString, ByteSlice};

/// Joins strings and bytes into a message. What a message quotes need not be UTF-8.
macro_rules! message {
    ($($part:expr),+ $(,)?) => {
        bstr::BString::from([$(AsRef::<[u8]>::as_ref(&$part)),+].concat())
    };
}
pub(crate) use message;

/// Something wrong at an offset in the text of patterns.
#[derive(Debug)]
pub(crate) struct Problem {
    pub(crate) offset: usize,
    pub(crate) message: BString,
}

impl Problem {
    pub(crate) fn at(offset: usize, message: impl Into<BString>) -> Self {
        Self { offset, message: message.into() }
    }
}

impl From<Problem> for Vec<Problem> {
    fn from(problem: Problem) -> Self {
        vec![problem]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    CheckFile,
    Input,
    ImplicitCheck,
    Defines,
}

/// A line of some source, and the columns of interest in it.
#[derive(Clone, Debug)]
pub(crate) struct Excerpt {
    pub(crate) source: Source,
    pub(crate) line: usize,
    pub(crate) text: BString,
    /// Counted from zero.
    pub(crate) columns: Range<usize>,
}

impl Excerpt {
    /// The line of a short `text` that holds `offset`.
    pub(crate) fn at(source: Source, text: &[u8], offset: usize) -> Self {
        Self::new(source, text, 1 + count_newlines(&text[..offset]), offset..offset)
    }

    /// The line of `text` on which `range` starts, whose number is `line`.
    pub(crate) fn new(source: Source, text: &[u8], line: usize, range: Range<usize>) -> Self {
        let Range { start, end } = line_around(text, range.start);
        let columns = range.start - start..range.end.min(end) - start;
        Self { source, line, text: text[start..end].into(), columns }
    }
}

/// Said of forbidden text in the one place where Alight looks for it and LLVM does not.
pub(crate) const LLVM_OVERLOOKS: &str = "LLVM's FileCheck does not look for --implicit-check-not between a -DAG group and the next directive";

/// The line that holds `at`. In messages a lone CR ends a line too.
pub(crate) fn line_around(text: &[u8], at: usize) -> Range<usize> {
    let start = memchr::memrchr2(b'\n', b'\r', &text[..at]).map_or(0, |found| found + 1);
    start..memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |found| at + found)
}

pub(crate) fn count_newlines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

/// One error: a message with its place, or else a complete line of output.
#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub(crate) place: Option<Excerpt>,
    pub(crate) message: BString,
    /// LLVM prints an empty line after errors in names, expressions and `-D` definitions.
    pub(crate) spaced: bool,
}

impl Diagnostic {
    pub(crate) fn at(place: Excerpt, message: BString) -> Self {
        Self { place: Some(place), message, spaced: false }
    }

    pub(crate) fn plain(message: impl Into<BString>) -> Self {
        Self { place: None, message: message.into(), spaced: false }
    }
}

/// Why checking could not start: a malformed directive, a bad option or an unreadable file.
#[derive(Clone, Debug)]
pub struct Error {
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) exit_code: u8,
    pub(crate) has_unused_prefix: bool,
}

impl Error {
    pub(crate) fn new(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics, exit_code: 2, has_unused_prefix: false }
    }

    pub(crate) fn plain(message: impl Into<BString>) -> Self {
        Self::new(vec![Diagnostic::plain(message)])
    }

    /// Whether all that is wrong is that a prefix has no directive.
    pub fn is_unused_prefix(&self) -> bool {
        self.has_unused_prefix
    }

    /// The line of the check file that is at fault, if one is.
    pub fn line(&self) -> Option<usize> {
        let mut places = self.diagnostics.iter().filter_map(|diagnostic| diagnostic.place.as_ref());
        places.find(|place| place.source == Source::CheckFile).map(|place| place.line)
    }
}

/// The messages, one a line, without their places.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Diagnostic { message, .. }) in self.diagnostics.iter().enumerate() {
            let separator = if index == 0 { "" } else { "\n" };
            write!(
                f,
                "{separator}{}",
                message.strip_prefix(b"error: ").unwrap_or(message).as_bstr()
            )?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
