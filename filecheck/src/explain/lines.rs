//! Lines of the input, as ranges without their newlines.

use std::ops::Range;

use crate::whitespace;

pub(super) fn line_end(input: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &input[at..]).map_or(input.len(), |found| at + found)
}

pub(super) fn line_at(input: &[u8], at: usize) -> Range<usize> {
    memchr::memrchr(b'\n', &input[..at]).map_or(0, |found| found + 1)..line_end(input, at)
}

/// The lines that start after the one that `range` starts in, and end within it.
pub(super) fn lines_after(input: &[u8], range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut end = line_end(input, range.start);
    std::iter::from_fn(move || {
        let start = Some(end + 1).filter(|&start| start < range.end)?;
        end = line_end(input, start);
        (end <= range.end).then_some(start..end)
    })
}

/// The rest of the line that `range` starts in, then [`lines_after`].
pub(super) fn lines_from(input: &[u8], range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let first = range.start..line_end(input, range.start);
    Some(first)
        .filter(|first| !first.is_empty() && first.end <= range.end)
        .into_iter()
        .chain(lines_after(input, range))
}

pub(super) fn trimmed(input: &[u8], range: Range<usize>) -> Range<usize> {
    let start = range.start + whitespace::leading_blanks(&input[range.clone()]);
    start..start + whitespace::trim_end(&input[start..range.end]).len()
}
