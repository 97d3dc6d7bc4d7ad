//! First checks for FileCheck calls that have none: the whole output, line by line.

use std::collections::BTreeSet;

use alight_test_text::keywords::keyword_lines;
use bstr::ByteSlice;

use super::edit::{Leader, is_in_block_comment};
use super::spelling::{Spelling, Variables, whole_line};
use crate::comment::ANYTHING;
use crate::problem::{Problem, run_lines};
use crate::source::{end_of_line, line_end};
use crate::verify::Check;

/// `text` with a block of checks for each of `calls` that has no directive in it.
pub(super) fn add_missing(
    text: &[u8],
    calls: &[&Check],
    spelling: &Spelling,
) -> Result<Vec<u8>, Problem> {
    let bare: Vec<&Check> = calls
        .iter()
        .copied()
        .filter(|check| !check.must_fail && check.has_no_directives(text))
        .collect();
    let Some(last) = bare.last() else { return Ok(text.to_vec()) };
    let blocks: Vec<Vec<String>> = bare.iter().map(|check| patterns(check, spelling)).collect();
    let keyword = keyword_lines(text).find(|it| it.line >= last.line).map_or(0, |it| it.start);
    let leader = Leader::before(text, keyword);
    let end = line_end(text);
    let mut added = Vec::new();
    let mut written: Vec<String> = Vec::new();
    for (check, block) in bare.iter().zip(&blocks) {
        if check.prefixes().iter().any(|prefix| written.contains(prefix)) {
            continue;
        }
        let prefix = choose_prefix(check, block, &bare, &blocks)?;
        added.extend(end.bytes());
        for (index, pattern) in block.iter().enumerate() {
            let suffix = if pattern.is_empty() {
                "-EMPTY"
            } else if index > 0 {
                "-NEXT"
            } else {
                ""
            };
            let width =
                if check.options.keeps_outer_blanks() { 0 } else { prefix.len() + "-NEXT: ".len() };
            let width = if block.len() == 1 { width.min(prefix.len() + ": ".len()) } else { width };
            added.extend(leader.line(&format!("{prefix}{suffix}:"), width, pattern, end));
        }
        written.push(prefix);
    }
    // FileCheck rejects a prefix that has no directive.
    for prefix in bare
        .iter()
        .filter(|check| !check.options.allow_unused_prefixes)
        .flat_map(|check| check.prefixes())
    {
        if !written.contains(&prefix) {
            added.extend(leader.line(&format!("{prefix}: "), 0, ANYTHING, end));
            written.push(prefix);
        }
    }
    // The end of a test that is split into files is part of the last of them.
    let place = if text.contains_str("split-file") || is_in_block_comment(text, keyword) {
        end_of_line(text, last.last_line)
    } else {
        text.len()
    };
    let (before, after) = text.split_at(place);
    let missing_end = if before.ends_with(b"\n") { "" } else { end };
    Ok([before, missing_end.as_bytes(), &added, after].concat())
}

/// The calls with no directives yet that share every prefix with a call whose output differs.
pub(crate) fn needing_prefixes(text: &[u8], checks: &[Check]) -> BTreeSet<usize> {
    let is_contested = |check: &Check, prefix: &String| {
        checks.iter().any(|other| other.output != check.output && other.prefixes().contains(prefix))
    };
    let is_needy = |check: &Check| {
        check.has_no_directives(text)
            && check.prefixes().iter().all(|prefix| is_contested(check, prefix))
    };
    (0..checks.len()).filter(|&call| is_needy(&checks[call])).collect()
}

fn patterns(check: &Check, spelling: &Spelling) -> Vec<String> {
    let output = check.output.to_str_lossy();
    let lines = output
        .trim_end_matches(['\r', '\n'])
        .lines()
        .skip_while(|line| line.trim_ascii().is_empty());
    lines.map(|line| whole_line(line, &check.options, spelling, &Variables::default())).collect()
}

/// The call's first prefix that only calls with the same output use.
fn choose_prefix(
    check: &Check,
    block: &[String],
    calls: &[&Check],
    blocks: &[Vec<String>],
) -> Result<String, Problem> {
    if block.is_empty() {
        return Err(Problem::at(
            check.line,
            "this RUN line gives FileCheck no output to write checks for",
        ));
    }
    let dissenters = |prefix: &String| -> Vec<usize> {
        let others = calls
            .iter()
            .zip(blocks)
            .filter(|(other, lines)| other.prefixes().contains(prefix) && *lines != block);
        others.map(|(other, _)| other.line).collect()
    };
    let prefixes = check.prefixes();
    prefixes.iter().find(|prefix| dissenters(prefix).is_empty()).cloned().ok_or_else(|| {
        let lines = run_lines(std::iter::once(check.line).chain(prefixes.last().map(dissenters).unwrap_or_default()));
        Problem::at(check.line, format!("{lines} share every prefix but print different output; --split-prefixes adds the prefixes needed"))
    })
}
