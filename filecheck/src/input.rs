//! The text that is checked.

use std::fmt;

use crate::diagnostic::count_newlines;
use crate::{Options, whitespace};

/// Input as FileCheck sees it: CRLF is LF and, without [`Options::strict_whitespace`], each run of
/// spaces and tabs is one space. Ranges of input refer to this text. Line numbers are the original's.
pub struct Input {
    text: Vec<u8>,
}

impl Input {
    /// Prepares `text` in place, so that a large input is never held twice.
    pub fn new(text: impl Into<Vec<u8>>, options: &Options) -> Self {
        let mut text = text.into();
        whitespace::unify_line_ends(&mut text);
        if !options.strict_whitespace {
            whitespace::collapse_blanks(&mut text, 0);
        }
        Self { text }
    }

    /// The prepared text.
    pub fn text(&self) -> &[u8] {
        &self.text
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Input({} bytes)", self.text.len())
    }
}

/// Numbers lines by counting from the last offset asked about, which is usually near.
pub(crate) struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    pub(crate) fn line_of(&mut self, offset: usize) -> usize {
        if offset >= self.offset {
            self.line += count_newlines(&self.text[self.offset..offset]);
        } else {
            self.line -= count_newlines(&self.text[offset..self.offset]);
        }
        self.offset = offset;
        self.line
    }
}
