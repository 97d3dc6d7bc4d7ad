//! Reads the comments that expect diagnostics.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::Dialect;

static HEAD: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"\b(?<prefix>[A-Za-z][\w-]*)-(?<severity>error|warning|remark|note)(?<regex>-re)?";
    let place = r"(?:@(?<place>[^\s:{]+:(?:\d+|\*)|[+-]?\d+|[^\s{]+))?";
    let count = r"(?<count>\d+(?:\+|-\d+)?|\+)?";
    Regex::new(&format!(r"(?-u){name}\s*{place}\s*{count}\s*\{{\{{")).expect("a valid regex")
});
pub(super) static NONE_EXPECTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\b(?<prefix>[A-Za-z][\w-]*)-no-diagnostics\b").expect("a valid regex")
});

/// One `expected-error {{text}}` or the like. The ranges are in its line.
pub(super) struct Expectation<'a> {
    /// Counted from 1.
    pub line: usize,
    /// The first line of its comment, from which Clang counts.
    pub origin: usize,
    pub whole: Range<usize>,
    pub prefix: &'a str,
    pub severity: Part<'a>,
    pub is_regex: bool,
    /// What follows `@`.
    pub place: Option<Part<'a>>,
    pub count: Option<Part<'a>>,
    pub text: Cow<'a, str>,
    pub text_span: Range<usize>,
    /// How many diagnostics it needs.
    pub least: usize,
    /// Whether it takes more than that.
    pub is_open: bool,
}

pub(super) struct Part<'a> {
    pub text: &'a str,
    pub span: Range<usize>,
}

pub(super) fn find(text: &[u8], dialect: Dialect) -> Vec<Expectation<'_>> {
    let mut found = Vec::new();
    // Where a comment started that goes on, and whether `*/` or the lack of a backslash ends it.
    let mut open: Option<(usize, bool)> = None;
    for (number, line) in (1..).zip(text.lines()) {
        let origin = open.filter(|_| dialect == Dialect::Clang).map_or(number, |(start, _)| start);
        found.extend(in_line(line, dialect).map(|it| Expectation { line: number, origin, ..it }));
        open = comment_left_open(line, number, open);
    }
    found
}

fn comment_left_open(
    line: &[u8],
    number: usize,
    open: Option<(usize, bool)>,
) -> Option<(usize, bool)> {
    let is_continued = line.trim_ascii_end().ends_with(b"\\");
    let mut rest = match open {
        Some((_, false)) => return open.filter(|_| is_continued),
        Some((_, true)) => match line.split_once_str("*/") {
            Some((_, rest)) => rest,
            None => return open,
        },
        None => line,
    };
    loop {
        let start = rest.windows(2).position(|pair| pair == b"//" || pair == b"/*")?;
        match rest[start + 2..].split_once_str("*/") {
            _ if rest[start + 1] == b'/' => return is_continued.then_some((number, false)),
            Some((_, after)) => rest = after,
            None => return Some((number, true)),
        }
    }
}

fn in_line(line: &[u8], dialect: Dialect) -> impl Iterator<Item = Expectation<'_>> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let head = HEAD.captures_at(line, done)?;
        let part = |name| {
            let found = head.name(name)?;
            Some(Part { text: found.as_bytes().to_str().unwrap_or_default(), span: found.range() })
        };
        let (is_regex, after) = (head.name("regex").is_some(), head.get_match().end());
        let extra = line[after..].iter().take_while(|byte| **byte == b'{').count();
        let extra = if is_regex || dialect == Dialect::Mlir { 0 } else { extra };
        let start = after + extra;
        let length = match dialect {
            Dialect::Clang => balanced_length(&line[start..], 2 + extra)?,
            Dialect::Mlir => line[start..].rfind("}}")?,
        };
        done = start + length + 2 + extra;
        let count = part("count");
        let written = count.as_ref().map_or("1", |count| count.text);
        Some(Expectation {
            line: 0,
            origin: 0,
            whole: head.get_match().start()..done,
            prefix: part("prefix")?.text,
            severity: part("severity")?,
            is_regex,
            place: part("place"),
            text: line[start..start + length].to_str_lossy(),
            text_span: start..start + length,
            least: written.split(['+', '-']).next().and_then(|it| it.parse().ok()).unwrap_or(1),
            is_open: dialect == Dialect::Mlir || written.contains(['+', '-']),
            count,
        })
    })
}

/// How much of `text` comes before the `width` closing braces that no opening ones in it account for.
fn balanced_length(text: &[u8], width: usize) -> Option<usize> {
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        let next = text.get(at..at + width)?;
        at += if next.iter().all(|byte| *byte == b'{') {
            depth += 1;
            width
        } else if next.iter().all(|byte| *byte == b'}') {
            let Some(left) = depth.checked_sub(1) else { return Some(at) };
            depth = left;
            width
        } else {
            1
        };
    }
}

/// The text of all that `line` expects.
pub(crate) fn expected_text(line: &str) -> Option<&str> {
    let all = Vec::from_iter(in_line(line.as_bytes(), Dialect::Clang));
    line.get(all.first()?.text_span.start..all.last()?.text_span.end)
}

/// What else `line` holds, with no blanks, comment marks or backslashes.
pub(crate) fn without_expectations(line: &[u8]) -> Vec<u8> {
    let (mut rest, mut done) = (Vec::new(), 0);
    for found in in_line(line, Dialect::Clang) {
        rest.extend_from_slice(&line[done..found.whole.start]);
        done =
            found.whole.end + line[found.whole.end..].iter().take_while(|it| **it == b'}').count();
    }
    rest.extend_from_slice(&line[done..]);
    let mut rest = NONE_EXPECTED.replace_all(&rest, &b""[..]).into_owned();
    rest.retain(|byte| !byte.is_ascii_whitespace() && *byte != b'\\');
    rest.replace("/**/", "").replace("//", "")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::texts;

    #[test]
    fn every_form_is_read() {
        let text = "a; // expected-error{{one}} cxx-20-note@#m 2 {{{t {w}} o}}} \\\n\
            // expected-warning-re@h.h:* 0+ {{x {{.*}}}}\n/* a\n expected-remark@-1{{r}} */\n";
        let found = find(text.as_bytes(), Dialect::Clang);
        let facts = found.iter().map(|it| {
            (
                it.origin,
                it.prefix,
                it.place.as_ref().map(|it| it.text),
                it.least,
                it.is_open,
                &*it.text,
            )
        });
        let wanted = [
            (1, "expected", None, 1, false, "one"),
            (1, "cxx-20", Some("#m"), 2, false, "t {w}} o"),
            (1, "expected", Some("h.h:*"), 0, true, "x {{.*}}"),
            (3, "expected", Some("-1"), 1, false, "r"),
        ];
        assert_eq!(Vec::from_iter(facts), wanted);
        let mlir = find(b"// expected-error @below {{a {b}}}", Dialect::Mlir);
        assert_eq!(mlir[0].text, "a {b}");
    }

    #[test]
    fn the_ranges_of_any_text_are_in_their_lines() {
        let pieces = [
            "a-error", "-re", "@+1", " 2 ", "{{", "}}", "{", "}", "//", "/*", "*/", "\\", "\n", "é",
        ];
        for text in texts(&pieces) {
            for found in
                [Dialect::Clang, Dialect::Mlir].into_iter().flat_map(|it| find(text.as_bytes(), it))
            {
                let line = text.lines().nth(found.line - 1).unwrap();
                assert!(line[found.whole].ends_with("}}") && line[found.text_span] == found.text);
                without_expectations(line.as_bytes());
            }
        }
    }
}
