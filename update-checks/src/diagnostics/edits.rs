//! Writes changes to expected diagnostics into a test's text.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::Dialect;
use super::changes::{Action, Change};
use super::comments::{self, Expectation, NONE_EXPECTED};
use super::wording::Wording;
use crate::source::line_end;

/// Marks where something was removed, until the comment around it has been tidied.
const GAP: &str = "\0";

#[derive(Default)]
struct LineEdit {
    /// Comments for lines of their own above it.
    above: Vec<String>,
    replacements: Vec<(Range<usize>, String)>,
    /// Comments for its end.
    appended: Vec<String>,
}

pub(super) fn apply<'a>(
    text: &[u8],
    dialect: Dialect,
    comments: &[Expectation],
    changes: impl Iterator<Item = &'a Change>,
) -> Vec<u8> {
    let lines = Vec::from_iter(text.lines_with_terminator());
    let mut edits = by_line(&lines, dialect, comments, changes);
    // Each new line, with the number of the old one that it comes from.
    let mut new = Vec::<(Option<usize>, Vec<u8>)>::new();
    for (number, line) in (1..).zip(lines.iter().chain([&&b""[..]])) {
        let Some(edit) = edits.remove(&number) else {
            new.push((Some(number), line.to_vec()));
            continue;
        };
        let (code, end) = line.split_at(line.trim_end_with(|it| matches!(it, '\r' | '\n')).len());
        let indent = &code[..code.len() - code.trim_ascii_start().len()];
        for comment in &edit.above {
            let open_line = new.last_mut().filter(|(_, last)| !last.ends_with(b"\n"));
            open_line.into_iter().for_each(|(_, last)| last.extend(line_end(text).bytes()));
            new.push((
                None,
                [indent, b"// ", comment.as_bytes(), line_end(text).as_bytes()].concat(),
            ));
        }
        let edited = edit.applied(code);
        let continued = new.last_mut().filter(|(_, last)| last.trim_ascii_end().ends_with(b"\\"));
        match (edited.trim_ascii(), continued) {
            _ if edited == code => new.push((Some(number), line.to_vec())),
            (b"\\" | b"// \\", Some(_)) | (b"", None) => {}
            // The comment above would go on into the next line.
            (b"", Some((_, last))) if last.contains_str("//") => {
                let kept = last.trim_ascii_end().trim_end_with(|it| matches!(it, '\\' | ' '));
                *last = [kept.strip_suffix(b"//").unwrap_or(kept).trim_ascii_end(), end].concat();
            }
            _ => new.push((Some(number), [&edited, end].concat())),
        }
    }
    with_targets_kept(new, dialect)
}

fn by_line<'a>(
    lines: &[&[u8]],
    dialect: Dialect,
    comments: &[Expectation],
    changes: impl Iterator<Item = &'a Change>,
) -> HashMap<usize, LineEdit> {
    let mut edits = HashMap::<usize, LineEdit>::new();
    let after_run_lines =
        lines.iter().rposition(|line| line.contains_str("RUN:")).map_or(1, |at| at + 2);
    let changes = Vec::from_iter(changes.map(|change| &change.action));
    let adds = changes.iter().any(|action| matches!(action, Action::Add { .. }));
    let mut expecting = Vec::new();
    for action in changes {
        let mut replace = |at: usize, span: Range<usize>, new: &str| {
            edits.entry(comments[at].line).or_default().replacements.push((span, new.to_owned()));
        };
        match action {
            Action::Reword(at, wording) => {
                let (comment, end) = (&comments[*at], comments[*at].severity.span.end);
                replace(*at, comment.text_span.clone(), &wording.text);
                replace(
                    *at,
                    end..end,
                    if wording.is_regex && !comment.is_regex { "-re" } else { "" },
                );
            }
            Action::SetSeverity(at, new) => replace(*at, comments[*at].severity.span.clone(), new),
            Action::SetCount(at, count) => {
                match comments[*at].count.as_ref().filter(|_| *count > 0) {
                    Some(old) => {
                        let most = old.text.trim_start_matches(|it: char| it.is_ascii_digit());
                        replace(*at, old.span.clone(), &format!("{count}{most}"));
                    }
                    None => replace(*at, comments[*at].whole.clone(), GAP),
                }
            }
            Action::Add { line, name, count, wording } => {
                let comment = |place| spelt(name, place, *count, wording);
                match line.filter(|line| (1..=lines.len()).contains(line)) {
                    Some(line) if dialect == Dialect::Mlir => {
                        edits.entry(line).or_default().above.push(comment(" @below"));
                    }
                    Some(line) => edits.entry(line).or_default().appended.push(comment("")),
                    None => edits.entry(after_run_lines).or_default().above.push(comment("@*:*")),
                }
            }
            Action::ExpectSome(prefixes) => expecting.extend(prefixes.iter().map(String::as_bytes)),
            Action::ExpectNone(prefix) => {
                edits
                    .entry(after_run_lines)
                    .or_default()
                    .above
                    .push(format!("{prefix}-no-diagnostics"));
            }
        }
    }
    for (number, line) in (1..).zip(lines).filter(|_| adds) {
        for found in
            NONE_EXPECTED.captures_iter(line).filter(|it| expecting.contains(&&it["prefix"]))
        {
            edits
                .entry(number)
                .or_default()
                .replacements
                .push((found.get_match().range(), GAP.to_owned()));
        }
    }
    edits
}

fn spelt(name: &str, place: &str, count: usize, wording: &Wording) -> String {
    let count = if count > 1 { format!(" {count}") } else { String::new() };
    let regex = if wording.is_regex { "-re" } else { "" };
    [name, regex, place, &count, " {{", &wording.text, "}}"].concat()
}

impl LineEdit {
    fn applied(mut self, code: &[u8]) -> Vec<u8> {
        static EMPTIED: LazyLock<Regex> = LazyLock::new(|| {
            let comments = r"/\*\s*\x00[\s\x00]*\*/\s*|//+\s*\x00[\s\x00]*(?<next>//|$)";
            Regex::new(&format!(r"(?-u){comments}|\x00\s*")).expect("a valid regex")
        });
        let mut line = code.to_vec();
        self.replacements.sort_by_key(|(span, _)| (span.start, span.end));
        for (span, new) in self.replacements.iter().rev() {
            line.splice(span.clone(), new.bytes());
        }
        if self.replacements.iter().any(|(_, new)| new == GAP) {
            let line_comments = line.replace("\0 // \0", GAP);
            line = EMPTIED.replace_all(&line_comments, &b"$next"[..]).trim_ascii_end().to_vec();
        }
        for comment in self.appended {
            let text = line.trim_ascii_end();
            line = match text.strip_suffix(b"\\").map(<[u8]>::trim_ascii_end) {
                Some(rest) if rest.contains_str("//") => {
                    [rest, b" ", comment.as_bytes(), b" \\"].concat()
                }
                Some(rest) => [rest, b" /* ", comment.as_bytes(), b" */ \\"].concat(),
                None if text.ends_with(b"}}") && text.contains_str("//") => {
                    [text, b" ", comment.as_bytes()].concat()
                }
                None => [text, b" // ", comment.as_bytes()].concat(),
            };
        }
        line
    }
}

/// The text of `lines`, in which each `@+2` or `@14` is about the line that it was about before.
fn with_targets_kept(mut lines: Vec<(Option<usize>, Vec<u8>)>, dialect: Dialect) -> Vec<u8> {
    let text = bstr::concat(lines.iter().map(|(_, line)| line));
    let moved = (1_usize..).zip(&lines).filter_map(|(new, (old, _))| Some(((*old)?, new)));
    let moved = HashMap::<usize, usize>::from_iter(moved);
    for comment in comments::find(&text, dialect).iter().rev() {
        let Some(place) = &comment.place else { continue };
        let renewed = || {
            if !place.text.starts_with(['+', '-']) {
                return moved.get(&place.text.parse().ok()?).map(usize::to_string);
            }
            let offset = place.text.parse().ok()?;
            let target = moved.get(&lines[comment.origin - 1].0?.checked_add_signed(offset)?)?;
            let new = target.cast_signed() - comment.origin.cast_signed();
            (new != offset).then(|| format!("{new:+}"))
        };
        if let Some(new) = renewed() {
            lines[comment.line - 1].1.splice(place.span.clone(), new.into_bytes());
        }
    }
    bstr::concat(lines.iter().map(|(_, line)| line))
}
