//! Divides the directives and the input at the labels that can be found.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::matching::Searcher;
use crate::{CheckFile, Kind};

pub(super) struct Block {
    /// The label that opens it, and its match. Only the first block has none.
    pub(super) label: Option<(usize, Range<usize>)>,
    /// What follows that label, up to the next that was placed. Labels that were not are among them.
    pub(super) directives: Range<usize>,
    /// The input between the two labels.
    pub(super) region: Range<usize>,
}

pub(super) fn split(file: &CheckFile, input: &[u8]) -> Vec<Block> {
    let whole = |label: Option<(usize, Range<usize>)>| {
        let (first, start) = label
            .as_ref()
            .map_or((file.implicit_checks().end, 0), |(index, found)| (index + 1, found.end));
        Block { label, directives: first..file.entries.len(), region: start..input.len() }
    };
    let mut blocks = Vec::new();
    let mut block = whole(None);
    for (index, found) in ordered_labels(file, input) {
        if found.start >= block.region.start {
            (block.directives.end, block.region.end) = (index, found.start);
            blocks.push(std::mem::replace(&mut block, whole(Some((index, found)))));
        }
    }
    blocks.push(block);
    blocks
}

/// The most labels that are in the input in their order, so that one moved function costs one label.
fn ordered_labels(file: &CheckFile, input: &[u8]) -> Vec<(usize, Range<usize>)> {
    let mut searcher = Searcher::new(file, input);
    let mut labels = Vec::new();
    let mut at = 0;
    let wanted: Vec<usize> =
        (0..file.entries.len()).filter(|&index| file.entries[index].kind == Kind::Label).collect();
    for (position, &index) in wanted.iter().enumerate() {
        searcher.look_ahead(wanted[position..].iter().copied());
        let mut search = |range| searcher.search(index, range).ok().flatten();
        if let Some(found) = search(at..input.len()).or_else(|| search(0..input.len())) {
            at = found.end;
            labels.push((index, found));
        }
    }
    let starts: Vec<usize> = labels.iter().map(|(_, found)| found.start).collect();
    let mut sorted = starts.clone();
    sorted.sort_unstable();
    sorted.dedup();
    let common = capture_diff_slices(Algorithm::Myers, &starts, &sorted)
        .into_iter()
        .filter(|op| op.tag() == DiffTag::Equal);
    common.flat_map(|op| labels[op.old_range()].to_vec()).collect()
}
