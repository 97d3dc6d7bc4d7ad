//! Finds the directives in a check file and collects their patterns' text.

use bstr::BString;
use memchr::memmem::Finder;

use crate::check_file::{Entry, Span};
use crate::diagnostic::{Diagnostic, count_newlines, message};
use crate::{CheckFile, Error, Kind, whitespace};

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

/// Appends an entry for each directive, up to the first that is malformed.
pub(super) fn scan(file: &mut CheckFile) -> Result<(), Error> {
    let (source, options) = (&file.source[..], &file.options);
    let mut names = options.prefixes();
    let check_prefixes = names.len();
    names.extend(options.comment_prefixes());
    let mut finder = PrefixFinder::new(&names, source);

    let (mut at, mut line, mut counted_to) = (0, 1, 0);
    while let Some((start, prefix)) = finder.next_from(at) {
        let after = start + names[prefix].len();
        let starts_word = start == 0 || !is_word_byte(source[start - 1]);
        if starts_word && prefix >= check_prefixes && source[after..].starts_with(b":") {
            at = line_end(source, after);
            continue;
        }
        let is_candidate = starts_word && prefix < check_prefixes;
        let Some((suffix, rest)) = is_candidate.then(|| read_suffix(&source[after..])).flatten()
        else {
            at = after + source[after..].iter().take_while(|&&byte| is_word_byte(byte)).count();
            continue;
        };
        line += count_newlines(&source[counted_to..start]);
        counted_to = start;
        let head = start..source.len() - rest.len();
        let Suffix::Good { kind, count, literal } = suffix else {
            let (offset, message) =
                suffix.complaint(&source[head.clone()], names[prefix], rest.is_empty());
            let place = file.source_excerpt(line, start + offset);
            return Err(Error::new(vec![Diagnostic::at(place, message)]));
        };

        // LLVM takes the suffix for the pattern when the colon is the file's last byte. Tests that
        // pass by that accident still do, and `-EMPTY`, which would be refused, works as meant.
        let mut begin = if rest.is_empty() && kind != Kind::Empty { after } else { head.end };
        at = line_end(source, begin);
        let mut written = &source[begin..at];
        if !options.keeps_outer_blanks() {
            begin += whitespace::leading_blanks(written);
            written = whitespace::trim_end(&source[begin..at]);
        }
        let pattern_start = file.patterns.len();
        // Collapsing needs a little room of its own.
        file.patterns.reserve(written.len() + 8);
        file.patterns.extend_from_slice(written);
        if !options.strict_whitespace {
            whitespace::collapse_blanks(&mut file.patterns, pattern_start);
        }
        file.entries.push(Entry {
            kind,
            literal,
            count,
            prefix: prefix as u32,
            line: line as u32,
            head: head.into(),
            written: (begin..begin + written.len()).into(),
            pattern: (pattern_start..file.patterns.len()).into(),
            parts: Span::default(),
        });
    }
    file.scanned_to = at;
    Ok(())
}

fn line_end(source: &[u8], from: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &source[from..]).map_or(source.len(), |found| from + found)
}

/// Searches for each prefix on its own, and only when its last occurrence has been passed.
struct PrefixFinder<'a> {
    source: &'a [u8],
    finders: Vec<(Finder<'a>, Option<usize>)>,
}

impl<'a> PrefixFinder<'a> {
    fn new(prefixes: &[&'a str], source: &'a [u8]) -> Self {
        let finders = prefixes.iter().map(|&prefix| {
            let finder = Finder::new(prefix);
            let first = finder.find(source);
            (finder, first)
        });
        Self { source, finders: finders.collect() }
    }

    /// The position and index of the earliest prefix, and of those there the longest.
    fn next_from(&mut self, from: usize) -> Option<(usize, usize)> {
        let mut best: Option<(usize, usize)> = None;
        let mut best_length = 0;
        for (index, (finder, next)) in self.finders.iter_mut().enumerate() {
            if next.is_some_and(|at| at < from) {
                *next = finder.find(&self.source[from..]).map(|found| from + found);
            }
            let length = finder.needle().len();
            if let Some(at) = *next
                && best.is_none_or(|(earliest, _)| {
                    at < earliest || (at == earliest && length > best_length)
                })
            {
                (best, best_length) = (Some((at, index)), length);
            }
        }
        best
    }
}

#[derive(Clone, Copy)]
enum Suffix {
    Good {
        kind: Kind,
        count: u32,
        literal: bool,
    },
    /// Joined to its prefix by `_`.
    Misspelled,
    CombinedWithNot,
    BadCount,
}

impl Suffix {
    /// The message for a bad suffix, and its offset in `head`, the part of the directive that was read.
    fn complaint(self, head: &[u8], prefix: &str, ends_file: bool) -> (usize, BString) {
        let offset = if ends_file { prefix.len() } else { head.len() };
        match self {
            Self::CombinedWithNot => {
                (offset, message!("unsupported -NOT combo on prefix '", prefix, "'"))
            }
            Self::BadCount => {
                (offset, message!("invalid count in -COUNT specification on prefix '", prefix, "'"))
            }
            _ => (0, message!("misspelled directive '", head, "'")),
        }
    }
}

/// Reads what follows a prefix and returns the rest. None if this is no directive.
fn read_suffix(text: &[u8]) -> Option<(Suffix, &[u8])> {
    match text.split_first()? {
        (b'-', rest) => read_keyword(rest),
        (b'_', rest) => read_keyword(rest).map(|(_, rest)| (Suffix::Misspelled, rest)),
        _ => read_modifiers(text, Kind::Plain, 1),
    }
}

fn read_keyword(text: &[u8]) -> Option<(Suffix, &[u8])> {
    if let Some(rest) = text.strip_prefix(b"COUNT-") {
        return read_count(rest);
    }
    let keyword = |text: &[u8]| {
        let kinds = [Kind::Next, Kind::Label, Kind::Same, Kind::Not, Kind::Dag, Kind::Empty];
        let kind =
            kinds.into_iter().find(|kind| text.starts_with(&kind.suffix().as_bytes()[1..]))?;
        Some((kind, kind.suffix().len() - 1))
    };
    let (kind, length) = keyword(text)?;
    let rest = &text[length..];
    if let Some(second) = rest.strip_prefix(b"-")
        && let Some((other, length)) = keyword(second)
        && second[length..].starts_with(b":")
        && (kind == Kind::Not) != (other == Kind::Not)
        && ![kind, other].contains(&Kind::Label)
    {
        return Some((Suffix::CombinedWithNot, text));
    }
    read_modifiers(rest, kind, 1)
}

fn read_count(text: &[u8]) -> Option<(Suffix, &[u8])> {
    let sign = usize::from(text.starts_with(b"-"));
    let (digits, rest) =
        text.split_at(sign + text[sign..].iter().take_while(|b| b.is_ascii_digit()).count());
    let Some(count) = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<i64>().ok())
    else {
        return Some((Suffix::BadCount, text));
    };
    match (i32::try_from(count), rest) {
        (Ok(count @ 1..), [b':' | b'{', ..]) => {
            read_modifiers(rest, Kind::Plain, count.cast_unsigned())
        }
        _ => Some((Suffix::BadCount, rest)),
    }
}

/// Reads `:` or `{LITERAL}:`.
fn read_modifiers(text: &[u8], kind: Kind, count: u32) -> Option<(Suffix, &[u8])> {
    if let Some(rest) = text.strip_prefix(b":") {
        return Some((Suffix::Good { kind, count, literal: false }, rest));
    }
    let mut rest = text.strip_prefix(b"{")?;
    loop {
        rest = rest.trim_ascii_start().strip_prefix(b"LITERAL")?.trim_ascii_start();
        match rest.strip_prefix(b",") {
            Some(more) => rest = more,
            None => {
                return Some((
                    Suffix::Good { kind, count, literal: true },
                    rest.strip_prefix(b"}:")?,
                ));
            }
        }
    }
}
