//! Compares a test's text before and after an edit.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use alight_test_text::keywords::{Keyword, keyword_lines};
use bstr::ByteSlice;
use regex::bytes::Regex;

use super::Edit;
use crate::comment::{ANYTHING, BANNER, CheckLine, UNNEEDED_PREFIXES, UNUSED_PREFIXES};
use crate::diagnostics::without_expectations;
use crate::problem::Problem;
use crate::source::BOM;

static OFFSET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("@[+-][0-9]+").expect("a valid regex"));

/// The first line that is no check, and that the edit changes, adds or removes.
pub(crate) fn changed_input(edit: &Edit) -> Option<Problem> {
    let old_prefixes = edit.leeway.old_prefixes.iter().flatten().map(String::as_str);
    let prefixes =
        edit.checks.iter().flat_map(|it| it.options.prefixes()).chain(old_prefixes).collect();
    let [old, new] = [edit.old, edit.new]
        .map(|text| without_checks(text, &prefixes, edit.leeway.old_prefixes.is_some()));
    if !edit.leeway.order {
        return first_difference(old, new);
    }
    let [old, new] =
        [old, new].map(|lines| BTreeMap::from_iter(lines.map(|(at, line)| (line, at))));
    first_difference(
        old.iter().map(|(line, at)| (*at, line)),
        new.iter().map(|(line, at)| (*at, line)),
    )
}

/// The first line that an edit of expected diagnostics changes in any other way.
pub(super) fn changed_code(old: &[u8], new: &[u8]) -> Option<Problem> {
    let [old, new] = [old, new].map(|text| {
        (1..).zip(text.lines().map(without_expectations)).filter(|(_, line)| !line.is_empty())
    });
    first_difference(old, new)
}

fn first_difference<L: AsRef<[u8]> + PartialEq>(
    mut old: impl Iterator<Item = (usize, L)>,
    mut new: impl Iterator<Item = (usize, L)>,
) -> Option<Problem> {
    loop {
        return match (old.next(), new.next()) {
            (None, None) => None,
            (Some((_, was)), Some((_, is))) if was == is => continue,
            (Some((line, _)), _) => Some(Problem::at(
                line,
                "the update would remove or change this line, which is no check",
            )),
            (None, Some((_, added))) => Some(Problem::new(format!(
                "the update would add a line that is no check: {}",
                added.as_ref().as_bstr()
            ))),
        };
    }
}

/// What each line of `text` holds apart from a check and the layout of checks, if anything.
fn without_checks<'a>(
    text: &'a [u8],
    prefixes: &BTreeSet<&str>,
    skips_run_lines: bool,
) -> impl Iterator<Item = (usize, Cow<'a, [u8]>)> {
    let lines = (1..).zip(text.strip_prefix(BOM).unwrap_or(text).lines());
    lines.filter_map(move |(number, bytes)| {
        let line = bytes.to_str_lossy();
        let mut kept = Cow::Borrowed(bytes.trim_ascii());
        if line.contains(':') {
            let is_whole_check = CheckLine::generated(&line)
                .is_some_and(|it| prefixes.contains(it.prefix) || it.pattern == ANYTHING);
            let is_note = || {
                [BANNER, UNUSED_PREFIXES, UNNEEDED_PREFIXES].iter().any(|note| line.contains(note))
            };
            let keyword = || keyword_lines(bytes).next();
            if is_whole_check
                || is_note()
                || skips_run_lines && keyword().is_some_and(|it| it.keyword == Keyword::Run)
            {
                return None;
            }
            let starts =
                prefixes.iter().filter_map(|prefix| Some(CheckLine::with_prefix(&line, prefix)?.0));
            if let Some(start) =
                starts.min().filter(|start| keyword().is_none_or(|it| it.start > *start))
            {
                kept = Cow::Owned(
                    crate::repair::code_before(line.as_bytes(), start).trim_ascii().to_vec(),
                );
            }
        }
        // An `expected-error @+2` has to follow its line.
        if line.contains("expected-") {
            kept = Cow::Owned(OFFSET.replace_all(&kept, &b"@"[..]).into_owned());
        }
        (!matches!(&*kept, b"" | b";" | b";." | b"#" | b"//" | b"//.")).then_some((number, kept))
    })
}
