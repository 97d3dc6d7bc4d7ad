//! Edits to a check file that keep its comment syntax, indentation and alignment.

use std::ops::Range;

use alight_filecheck::{CheckFile, Directive, Kind, Options};
use alight_test_text::padded;
use bstr::ByteSlice;

use super::draft::Edit;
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

/// What stands before the comment whose directive starts at `offset` of `line`.
pub(crate) fn code_before(line: &[u8], offset: usize) -> &[u8] {
    let leader = Leader::before(line, offset);
    if leader.is_trailing { &line[..offset - leader.marker.len()] } else { &[] }
}

/// How wide `head` has to be for its pattern to start where that of `directive` does.
fn width(directive: Directive, head: &str, options: &Options) -> usize {
    match (options.keeps_outer_blanks(), directive.kind()) {
        (true, _) => 0,
        (false, Kind::Empty) => head.len() + 1,
        _ => (directive.pattern_range().start - directive.head_range().start).max(head.len() + 1),
    }
}

/// A `-NEXT` or `-EMPTY` for each of `patterns`, above `directive`.
pub(super) fn above(
    file: &CheckFile,
    directive: Directive,
    patterns: &[String],
    options: &Options,
) -> Option<Edit> {
    let leader =
        patterns.first().map(|_| Leader::before(file.text(), directive.head_range().start))?;
    let lines = patterns.iter().flat_map(|pattern| {
        let head = head(directive, if pattern.is_empty() { Kind::Empty } else { Kind::Next });
        leader.line(&head, width(directive, &head, options), pattern, line_end(file.text()))
    });
    Some(Edit { range: leader.line_start..leader.line_start, text: lines.collect() })
}

/// `directive` with another pattern. An empty one makes it an `-EMPTY`.
pub(super) fn with_pattern(directive: Directive, pattern: &[u8], options: &Options) -> Edit {
    let (old_head, old_pattern) = (directive.head_range(), directive.pattern_range());
    let head = match (directive.kind(), pattern) {
        (_, []) => head(directive, Kind::Empty),
        (Kind::Empty, _) => {
            let head = head(directive, Kind::Next);
            padded(&head, width(directive, &head, options))
        }
        _ => return Edit { range: old_pattern, text: pattern.to_vec() },
    };
    Edit {
        range: old_head.start..old_pattern.end.max(old_head.end),
        text: [head.as_bytes(), pattern].concat(),
    }
}

/// Removes `directive`. If it heads a chain of `-NEXT`s, the first of those takes over.
pub(super) fn without(file: &CheckFile, directive: Directive) -> Vec<Edit> {
    let heir = (directive.index() + 1..file.directives().len()).next().map(|at| file.directive(at));
    let heir = heir.filter(|heir| {
        directive.kind() == Kind::Plain && heir.kind() == Kind::Next && !heir.is_literal()
    });
    let promotion = heir.map(|heir| Edit {
        range: heir.head_range(),
        text: padded(&head(heir, Kind::Plain), heir.head_range().len()).into_bytes(),
    });
    promotion
        .into_iter()
        .chain([Edit { range: extent(file, directive), text: Vec::new() }])
        .collect()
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

/// A `-COUNT` with another number.
pub(super) fn with_count(directive: Directive, count: usize) -> Edit {
    let modifier = if directive.is_literal() { "{LITERAL}" } else { "" };
    let head = format!("{}-COUNT-{count}{modifier}:", directive.prefix());
    Edit { range: directive.head_range(), text: head.into_bytes() }
}
