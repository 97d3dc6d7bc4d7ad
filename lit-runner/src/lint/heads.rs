//! Finds the word that starts each line or trailing comment: where a directive or keyword would be.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr3_iter};

use alight_test_text::BYTE_ORDER_MARK;

/// The first word of a line or of a comment.
#[derive(Clone, Copy)]
pub(super) struct Head<'a> {
    pub line: usize,
    /// Where the word is in the file.
    pub start: usize,
    word: &'a [u8],
    /// The rest of the line.
    pub after: &'a [u8],
    /// The last character of the comment mark before it, if there is one.
    pub mark: Option<u8>,
    /// There is code before it on the line.
    pub is_trailing: bool,
}

impl<'a> Head<'a> {
    pub fn word(&self) -> &'a str {
        str::from_utf8(self.word).unwrap_or_default()
    }

    pub fn is(&self, word: &str) -> bool {
        self.word == word.as_bytes()
    }

    pub fn is_lower_case(&self) -> bool {
        !self.word.iter().any(u8::is_ascii_uppercase)
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn end(&self) -> usize {
        self.start + self.word.len()
    }

    /// What follows the colon, if the word has one where FileCheck wants it.
    pub fn pattern(&self) -> Option<&'a [u8]> {
        self.after.strip_prefix(b":").or_else(|| self.after.strip_prefix(b"{LITERAL}:"))
    }

    /// What follows the word and any colon.
    pub fn text(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.pattern().unwrap_or(self.after).trim_ascii())
    }
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

/// Calls `visit` for each head in `text`. It says whether the rest of that line is accounted for.
pub(super) fn scan<'a>(text: &'a [u8], mut visit: impl FnMut(Head<'a>) -> bool) {
    let mut start = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let mut line = 1;
    while start < text.len() {
        let end = memchr(b'\n', &text[start..]).map_or(text.len(), |length| start + length);
        let first = head(text, line, start..end, false);
        if !first.is_some_and(|first| visit(first) || first.mark.is_some()) {
            let marks = memchr3_iter(b';', b'#', b'/', &text[start..end]);
            let mut comments = marks.filter_map(|at| head(text, line, start + at..end, true));
            if let Some(comment) = comments.find(|head| head.word[0].is_ascii_uppercase()) {
                visit(comment);
            }
        }
        (start, line) = (end + 1, line + 1);
    }
}

fn head(text: &[u8], line: usize, range: Range<usize>, is_trailing: bool) -> Option<Head<'_>> {
    let (mut rest, mut mark) = (&text[range.clone()], None);
    loop {
        match rest {
            [b' ' | b'\t', ..] => {}
            // One slash is more often in a path than a comment mark.
            [b'/', next, ..] if is_trailing && mark.is_none() && !b"/*".contains(next) => {
                return None;
            }
            [first @ (b';' | b'#' | b'/' | b'*' | b'@' | b'!'), ..]
            | [first @ (b'%' | b'-'), b' ' | b'\t', ..]
            | [first @ b'-', b'-', b' ' | b'\t', ..] => mark = Some(*first),
            _ => break,
        }
        rest = &rest[1..];
    }
    let length = rest.iter().take_while(|byte| is_word_byte(**byte)).count();
    let (word, after) = rest.split_at(length);
    let after = after.strip_suffix(b"\r").unwrap_or(after);
    let start = range.end - rest.len();
    (length > 0).then_some(Head { line, start, word, after, mark, is_trailing })
}
