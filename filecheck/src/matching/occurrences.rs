//! Keeps a long run of `-DAG`s or `-NOT`s from reading the same input once for each of them.
//!
//! Once their searches have cost as much as an index would, one pass finds the first occurrence of
//! every literal that the remaining ones need, and each search then starts near its match.

use std::ops::Range;

use aho_corasick::Input;
use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::noncontiguous::NFA;
use rustc_hash::FxHashMap;

/// What indexing costs, in bytes of an ordinary search: for each byte read, and for each directive.
const COST_PER_BYTE: usize = 40;
const COST_PER_DIRECTIVE: usize = 4000;
/// A shorter run is never worth it.
const FEWEST_DIRECTIVES: usize = 100;

#[derive(Default)]
pub(super) struct Occurrences {
    /// No occurrence of the text lies between [`Self::start`] and this position.
    earliest: FxHashMap<Box<[u8]>, usize>,
    start: usize,
    /// How many bytes the searches since the last index have read, and how far they got.
    bytes_read: usize,
    furthest: usize,
}

impl Occurrences {
    /// Begins a run whose searches start at `start` or later.
    pub(super) fn begin(&mut self, start: usize) {
        *self = Self { start, furthest: start, ..Self::default() };
    }

    pub(super) fn note_search(&mut self, read: Range<usize>) {
        self.bytes_read = self.bytes_read.saturating_add(read.len());
        self.furthest = self.furthest.max(read.end);
    }

    pub(super) fn is_worth_indexing(&self, directives: usize) -> bool {
        directives >= FEWEST_DIRECTIVES
            && self.bytes_read
                > COST_PER_BYTE * self.reach().len() + COST_PER_DIRECTIVE * directives
    }

    /// The input may go on for far longer than the run's matches do.
    fn reach(&self) -> Range<usize> {
        self.start..self.start + 4 * (self.furthest - self.start)
    }

    pub(super) fn index(&mut self, mut texts: Vec<Box<[u8]>>, input: &[u8], ignore_case: bool) {
        self.bytes_read = 0;
        self.earliest = FxHashMap::default();
        texts.sort_unstable();
        texts.dedup();
        let span = self.start..self.reach().end.min(input.len());
        let mut earliest: Vec<usize> =
            texts.iter().map(|text| (span.end + 1).saturating_sub(text.len())).collect();
        // Without an index the searches are slower, but no less right.
        let Ok(automaton) =
            NFA::builder().ascii_case_insensitive(ignore_case).prefilter(false).build(&texts)
        else {
            return;
        };
        let Ok(matches) = automaton.try_find_overlapping_iter(Input::new(input).span(span)) else {
            return;
        };
        for found in matches {
            let first = &mut earliest[found.pattern()];
            *first = found.start().min(*first);
        }
        drop(automaton);
        self.earliest = texts.into_iter().zip(earliest).collect();
    }

    /// A position before which one of `texts` does not occur, for a search from `start`.
    pub(super) fn earliest<'t>(
        &self,
        texts: impl Iterator<Item = &'t [u8]>,
        start: usize,
    ) -> Option<usize> {
        if self.earliest.is_empty() || start < self.start {
            return None;
        }
        texts.filter_map(|text| self.earliest.get(text).copied()).max().filter(|&at| at > start)
    }
}
