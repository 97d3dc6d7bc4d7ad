//! Edits to a check file that keep its comment syntax, indentation and alignment.

use std::ops::Range;

use alight_filecheck::{CheckFile, Directive, Kind, Options};
use alight_test_text::padded;
use bstr::ByteSlice;

use crate::source::{BOM, line_end};
use crate::verify::Check;

/// What the comment markers of common languages are made of.
const MARKS: &[u8] = b";#/*%!@-'";
const BLOCK_COMMENTS: [(&str, &str); 3] = [("/*", "*/"), ("(*", "*)"), ("<!--", "-->")];

/// How a comment starts on one line of a test.
pub(super) struct Leader<'a> {
    line_start: usize,
    indent: &'a [u8],
    /// The comment marker and the blanks after it.
    marker: &'a [u8],
    /// Whether the comment follows code on its line.
    is_trailing: bool,
}

impl<'a> Leader<'a> {
    /// For the comment whose text starts at `offset`.
    pub fn before(text: &'a [u8], offset: usize) -> Self {
        let after_bom = if text.starts_with(BOM) { BOM.len() } else { 0 };
        let line_start = text[..offset].rfind_byte(b'\n').map_or(after_bom, |end| end + 1);
        let (indent, rest) = text[line_start..offset].split_at(
            text[line_start..offset].len() - text[line_start..offset].trim_ascii_start().len(),
        );
        let start = marker_start(rest);
        let is_trailing =
            rest[..start].iter().any(|byte| !byte.is_ascii_whitespace() && !MARKS.contains(byte));
        Leader {
            line_start,
            indent,
            marker: &rest[if is_trailing { start } else { 0 }..],
            is_trailing,
        }
    }

    /// A comment line like this one, with `head` padded to `width`.
    pub fn line(&self, head: &str, width: usize, pattern: &str, line_end: &str) -> Vec<u8> {
        let width = if pattern.is_empty() { 0 } else { width };
        [self.indent, self.marker, (padded(head, width) + pattern + line_end).as_bytes()].concat()
    }
}

/// Where the last comment marker in `text` starts, even if it touches code. 0 if there is none.
fn marker_start(text: &[u8]) -> usize {
    let ends_marker = |&at: &usize| {
        MARKS.contains(&text[at]) && text.get(at + 1).is_none_or(u8::is_ascii_whitespace)
    };
    let Some(last) = (0..text.len()).rfind(ends_marker) else { return 0 };
    let mixed = BLOCK_COMMENTS
        .map(|marks| marks.0)
        .into_iter()
        .find(|marker| text[..=last].ends_with_str(marker));
    let repeated = || text[..=last].iter().rev().take_while(|&&byte| byte == text[last]).count();
    last + 1 - mixed.map_or_else(repeated, str::len)
}

pub(super) fn is_in_block_comment(text: &[u8], offset: usize) -> bool {
    let (before, after) = text.split_at(offset);
    BLOCK_COMMENTS
        .iter()
        .any(|(open, close)| before.rfind(open) > before.rfind(close) && after.contains_str(close))
}

fn head(directive: Directive, kind: Kind) -> String {
    format!("{}{}:", directive.prefix(), kind.suffix())
}

/// `directive` with a new pattern, after a `-NEXT` or `-EMPTY` for each of `inserted`.
pub(super) fn rewritten(
    file: &CheckFile,
    directive: Directive,
    inserted: &[String],
    pattern: &[u8],
    options: &Options,
) -> Vec<u8> {
    let text = file.text();
    let (old_head, old_pattern) = (directive.head_range(), directive.pattern_range());
    let leader = Leader::before(text, old_head.start);
    let is_empty = directive.kind() == Kind::Empty;
    let gap = usize::from(!options.keeps_outer_blanks());
    let column = if is_empty || gap == 0 { 0 } else { old_pattern.start - old_head.start };
    let width = |head: &str| column.max(head.len() + gap);
    let mut edited = text[..leader.line_start].to_vec();
    for line in inserted {
        let head = head(directive, if line.is_empty() { Kind::Empty } else { Kind::Next });
        edited.extend(leader.line(&head, width(&head), line, line_end(text)));
    }
    let new_head = match (is_empty, pattern.is_empty()) {
        (false, true) => head(directive, Kind::Empty).into_bytes(),
        (true, false) => {
            let head = head(directive, Kind::Next);
            padded(&head, width(&head)).into_bytes()
        }
        _ => text[old_head.start..old_pattern.start.max(old_head.end)].to_vec(),
    };
    let rest = &text[old_pattern.end.max(old_head.end)..];
    [&edited, &text[leader.line_start..old_head.start], &new_head, pattern, rest].concat()
}

/// The file without `directive`. If it heads a chain of `-NEXT`s, the first of those takes over.
pub(super) fn without(file: &CheckFile, directive: Directive) -> Vec<u8> {
    let mut text = file.text().to_vec();
    let heir = file.directives().nth(directive.index() + 1);
    if let Some(heir) = heir.filter(|heir| {
        directive.kind() == Kind::Plain && heir.kind() == Kind::Next && !heir.is_literal()
    }) {
        text.splice(
            heir.head_range(),
            padded(&head(heir, Kind::Plain), heir.head_range().len()).into_bytes(),
        );
    }
    text.drain(extent(file, directive));
    text
}

/// `text` without any directive of `check`'s prefixes.
pub(crate) fn without_directives(text: Vec<u8>, check: &Check) -> Vec<u8> {
    let Ok(file) = check.parse_leniently(&text) else { return text };
    let mut kept = Vec::with_capacity(text.len());
    let mut done = 0;
    for removed in file
        .directives()
        .filter(|directive| !directive.is_implicit())
        .map(|directive| extent(&file, directive))
    {
        kept.extend(&text[done..removed.start.max(done)]);
        done = removed.end;
    }
    [&kept, &text[done..]].concat()
}

/// The directive's line, or only its comment if that follows code.
fn extent(file: &CheckFile, directive: Directive) -> Range<usize> {
    let (text, start) = (file.text(), directive.head_range().start);
    let leader = Leader::before(text, start);
    let line = text[start..].lines_with_terminator().next().unwrap_or_default();
    match leader.is_trailing {
        true => {
            text[..start - leader.marker.len()].trim_ascii_end().len()
                ..start + line.trim_ascii_end().len()
        }
        false => leader.line_start..start + line.len(),
    }
}

/// The file with a lower number on `directive`, if it is a `-COUNT`.
pub(super) fn with_count(file: &CheckFile, directive: Directive, count: usize) -> Vec<u8> {
    let modifier = if directive.is_literal() { "{LITERAL}" } else { "" };
    let mut text = file.text().to_vec();
    text.splice(
        directive.head_range(),
        format!("{}-COUNT-{count}{modifier}:", directive.prefix()).into_bytes(),
    );
    text
}
