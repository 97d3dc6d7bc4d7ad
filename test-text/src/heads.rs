//! The word that starts a line or a comment: where a directive or a keyword would be.
//!
//! Unlike FileCheck, these readers need no list of prefixes, and do not mind a malformed pattern.

use std::borrow::Cow;
use std::ops::Range;

use alight_filecheck::Kind;
use memchr::{memchr, memchr3_iter};

use crate::BYTE_ORDER_MARK;

/// What may follow a prefix and a hyphen, apart from `COUNT-n`.
pub const SUFFIXES: [&str; 6] = ["NEXT", "LABEL", "SAME", "NOT", "DAG", "EMPTY"];

/// A directive's prefix and its suffix, such as `-NEXT` or `-COUNT-2`, which may be empty.
pub fn split(word: &str) -> (&str, &str) {
    let prefix = match word.rsplit_once('-') {
        Some((prefix, last)) if SUFFIXES.contains(&last) => Some(prefix),
        Some((rest, last))
            if !last.is_empty() && last.bytes().all(|byte| byte.is_ascii_digit()) =>
        {
            rest.strip_suffix("-COUNT")
        }
        _ => None,
    };
    word.split_at(prefix.map_or(word.len(), str::len))
}

/// What follows the comment mark, if the whole of `line` is a comment after `;`, `#` or `//`.
pub fn comment_text(line: &str) -> Option<&str> {
    let line = line.trim_ascii_start();
    let text = line.strip_prefix([';', '#']).or_else(|| line.strip_prefix("//"))?;
    Some(text.trim_ascii_start())
}

/// A line that reads `PREFIX-SUFFIX: pattern`, whether or not a RUN line enables the prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CheckLine<'a> {
    /// What comes before the suffix.
    pub prefix: &'a str,
    /// What the suffix demands.
    pub kind: Kind,
    /// Whether it has a `-COUNT-n` or a `{LITERAL}`, which no generator writes.
    pub is_modified: bool,
    /// Without the blanks around it.
    pub pattern: &'a str,
}

impl<'a> CheckLine<'a> {
    /// The one that `text` starts with.
    pub fn starting(text: &'a str) -> Option<Self> {
        let (head, pattern) = text.split_once(':')?;
        let plain = head.strip_suffix("{LITERAL}");
        let (prefix, suffix) = split(plain.unwrap_or(head));
        let kinds = [Kind::Plain, Kind::Next, Kind::Label, Kind::Same, Kind::Not, Kind::Dag];
        let kind = kinds.into_iter().chain([Kind::Empty]).find(|kind| kind.suffix() == suffix);
        let is_modified = plain.is_some() || kind.is_none();
        let kind = kind.unwrap_or(Kind::Plain);
        Some(Self { prefix, kind, is_modified, pattern: pattern.trim_ascii() })
    }

    /// The one that is all of a comment line, as generators write them.
    pub fn generated(line: &'a str) -> Option<Self> {
        Self::starting(comment_text(line)?).filter(|check| !check.is_modified)
    }

    /// The one with `prefix` anywhere in `line`, and where it starts.
    pub fn with_prefix(line: &'a str, prefix: &str) -> Option<(usize, Self)> {
        line.match_indices(prefix).find_map(|(at, _)| {
            let starts_word = !line[..at].bytes().next_back().is_some_and(is_word_byte);
            let check = Self::starting(&line[at..])?;
            (starts_word && check.prefix == prefix).then_some((at, check))
        })
    }
}

/// The first word of a line or of a comment.
#[derive(Clone, Copy)]
pub struct Head<'a> {
    /// Counted from 1.
    pub line: usize,
    /// Where the word starts in the file.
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
    /// The word itself.
    pub fn word(&self) -> &'a str {
        str::from_utf8(self.word).unwrap_or_default()
    }

    /// Whether it is `word`.
    pub fn is(&self, word: &str) -> bool {
        self.word == word.as_bytes()
    }

    /// Whether it has no capital.
    pub fn is_lower_case(&self) -> bool {
        !self.word.iter().any(u8::is_ascii_uppercase)
    }

    /// Where the word is in the file.
    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// Where it ends.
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

/// Whether a prefix may hold `byte`.
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

/// Calls `visit` for each head in `text`. It says whether the rest of that line is accounted for.
pub fn scan<'a>(text: &'a [u8], mut visit: impl FnMut(Head<'a>) -> bool) {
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
