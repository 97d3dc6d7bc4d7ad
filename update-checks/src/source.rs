//! A test file as lines, and the text that will replace it.
//!
//! Lines are examined as text but copied as bytes, so a Latin-1 comment survives an update.

use std::borrow::Cow;
use std::io::Write as _;

pub(crate) use alight_test_text::{BYTE_ORDER_MARK as BOM, line_end};
use bstr::ByteSlice;

/// One line, without its end or trailing blanks.
pub(crate) struct Line<'a> {
    pub bytes: &'a [u8],
    pub text: Cow<'a, str>,
}

pub(crate) struct Source<'a> {
    pub lines: Vec<Line<'a>>,
    bom: bool,
    line_end: &'static str,
}

impl<'a> Source<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        let body = file.strip_prefix(BOM);
        let lines = body.unwrap_or(file).lines().map(|line| {
            let bytes = line.trim_ascii_end();
            let text = bytes.to_str_lossy();
            Line { bytes, text }
        });
        Source { lines: lines.collect(), bom: body.is_some(), line_end: line_end(file) }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(|line| &*line.text)
    }

    pub fn first_line(&self) -> &str {
        self.texts().next().unwrap_or("")
    }

    /// An empty text with this file's byte order mark and line ends.
    pub fn draft(&self) -> Draft {
        Draft { bytes: if self.bom { BOM.to_vec() } else { Vec::new() }, line_end: self.line_end }
    }
}

/// The offset after line `number` of `file`, counted from 1.
pub(crate) fn end_of_line(file: &[u8], number: usize) -> usize {
    file.lines_with_terminator().take(number).map(<[u8]>::len).sum()
}

/// The new text of a test, written a line at a time.
pub(crate) struct Draft {
    bytes: Vec<u8>,
    line_end: &'static str,
}

impl Draft {
    pub fn line(&mut self, text: impl std::fmt::Display) {
        write!(self.bytes, "{text}{}", self.line_end).expect("writing to memory succeeds");
    }

    pub fn copy(&mut self, indent: &str, bytes: &[u8]) {
        for part in [indent.as_bytes(), bytes, self.line_end.as_bytes()] {
            self.bytes.extend_from_slice(part);
        }
    }

    /// The number of spaces that the last line starts with.
    pub fn last_indent(&self) -> usize {
        let last = self.bytes.lines().next_back().unwrap_or_default();
        last.iter().take_while(|&&byte| byte == b' ').count()
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }
}
