//! A test file as lines, and the text that will replace it.
//!
//! Lines are examined as text but copied as bytes, so a Latin-1 comment survives an update.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::io::Write as _;

pub(crate) use alight_test_text::{BYTE_ORDER_MARK as BOM, line_end};
use bstr::ByteSlice;

/// One line, without its end or trailing blanks.
pub(crate) struct Line<'a> {
    pub bytes: &'a [u8],
    pub text: Cow<'a, str>,
    /// Where it starts in the file.
    start: usize,
}

pub(crate) struct Source<'a> {
    pub lines: Vec<Line<'a>>,
    bom: bool,
    line_end: &'static str,
    comment_marker: OnceCell<Option<String>>,
}

impl<'a> Source<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        let body = file.strip_prefix(BOM);
        let lines = body.unwrap_or(file).lines().map(|line| {
            let bytes = line.trim_ascii_end();
            let text = bytes.to_str_lossy();
            Line { bytes, text, start: line.as_ptr().addr() - file.as_ptr().addr() }
        });
        let (bom, comment_marker) = (body.is_some(), OnceCell::new());
        Source { lines: lines.collect(), bom, line_end: line_end(file), comment_marker }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(|line| &*line.text)
    }

    pub fn first_line(&self) -> &str {
        self.texts().next().unwrap_or("")
    }

    /// What comes before the first RUN line, if that starts a comment which ends with its line. It is
    /// empty in a test that has no comments.
    pub fn comment_marker(&self) -> Option<&str> {
        let find = || {
            let at = self.texts().position(|line| line.contains("RUN:"))?;
            let marker = self.lines[at].text.split("RUN:").next()?.trim_ascii();
            let opens_block = |line: &str| ["/*", "(*", "<!--"].iter().any(|it| line.contains(it));
            let is_in_block = marker.is_empty() && self.texts().take(at).any(opens_block);
            let is_mark = |byte| b";#/%!@-'".contains(&byte);
            (marker.bytes().all(is_mark) && !is_in_block).then(|| marker.to_owned())
        };
        self.comment_marker.get_or_init(find).as_deref()
    }

    /// The index of the line that holds this offset of the file, and its bytes from there on.
    pub fn at_offset(&self, offset: usize) -> Option<(usize, &'a [u8])> {
        let index = self.lines.partition_point(|line| line.start <= offset).checked_sub(1)?;
        Some((index, self.lines[index].bytes.get(offset - self.lines[index].start..)?))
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

    /// Takes back the last lines, as long as they hold only `text`.
    pub fn drop_trailing(&mut self, text: &str) {
        let length = |line: &[u8]| (line.trim_ascii() == text.as_bytes()).then_some(line.len());
        while let Some(length) = self.bytes.lines_with_terminator().next_back().and_then(length) {
            self.bytes.truncate(self.bytes.len() - length);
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
