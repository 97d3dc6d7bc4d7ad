//! Where each function's checks go in an MLIR test.

use std::ops::Range;

use alight_test_text::chunks::CHUNK_MARKER;

use super::patterns::FunctionPatterns;
use super::syntax::defined_symbol;
use crate::generate::placement::{Placement, in_output_order};

/// A slot for each function of one RUN line's output, in ascending order.
pub(super) fn slots(placement: &Placement, output: &[Vec<FunctionPatterns>]) -> Vec<usize> {
    let all = 0..placement.length();
    let is_marker = |at: &usize| placement.text(*at).trim_ascii_start().starts_with(CHUNK_MARKER);
    let mut start = 0;
    let ends = all.clone().filter(is_marker).chain([all.end]);
    let chunks = Vec::from_iter(ends.map(|end| std::mem::replace(&mut start, end + 1)..end));
    if output.len() != chunks.len() {
        return within(placement, all, output.iter().flatten());
    }
    let pairs = chunks.into_iter().zip(output);
    pairs.flat_map(|(lines, functions)| within(placement, lines, functions.iter())).collect()
}

fn within<'f>(
    placement: &Placement,
    lines: Range<usize>,
    functions: impl Iterator<Item = &'f FunctionPatterns>,
) -> Vec<usize> {
    let wanted: Vec<&str> = functions.map(|function| function.name.as_str()).collect();
    let definition = |at| {
        let symbol = defined_symbol(placement.text(at).trim_ascii_start())?;
        Some((placement.above(at), symbol.name))
    };
    let mut slots = in_output_order(&Vec::from_iter(lines.clone().filter_map(definition)), &wanted);
    let is_code = |at: &usize| !placement.is_blank(*at) && !placement.is_comment(*at);
    let start =
        lines.clone().find(is_code).filter(|_| slots.is_empty()).map(|at| placement.above(at));
    let end =
        lines.clone().rfind(|at| !placement.is_blank(*at)).map_or(lines.start, |last| last + 1);
    slots.resize(wanted.len(), start.unwrap_or(end));
    slots
}
