//! Compares a test's text before and after an edit.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use alight_test_text::keywords::{Keyword, keyword_lines};
use bstr::ByteSlice;
use regex::bytes::Regex;

use super::Edit;
use crate::comment::{ANYTHING, BANNER, CheckLine, UNUSED_PREFIXES, UNUSED_PREFIXES_IN_MLIR};
use crate::problem::Problem;
use crate::source::BOM;

static OFFSET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("@[+-][0-9]+").expect("a valid regex"));

/// The first line that is no check, and that the edit changes, adds or removes.
pub(crate) fn changed_input(edit: &Edit) -> Option<Problem> {
    let prefixes = BTreeSet::from_iter(edit.checks.iter().flat_map(|it| it.options.prefixes()));
    let [mut old, mut new] =
        [edit.old, edit.new].map(|text| without_checks(text, &prefixes, edit.changes_run_lines));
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
                added.as_bstr()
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
                [BANNER, UNUSED_PREFIXES, UNUSED_PREFIXES_IN_MLIR]
                    .iter()
                    .any(|note| line.contains(note))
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
        (!matches!(&*kept, b"" | b";" | b";." | b"#" | b"//")).then_some((number, kept))
    })
}
