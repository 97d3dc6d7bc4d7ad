//! A quick measure of how much a line resembles a pattern, by the pairs of bytes that they share.

use crate::CheckFile;
use crate::check_file::Role;
use crate::matching::Searcher;

/// Each byte of a line that the pattern lacks counts this many times less than one that it has.
const SURPLUS_DISCOUNT: usize = 8;

pub(super) struct Sketch {
    pairs: [u64; 32],
    count: usize,
}

fn slot(pair: &[u8]) -> (usize, u64) {
    let hash =
        usize::from(pair[0].to_ascii_lowercase()) * 97 + usize::from(pair[1].to_ascii_lowercase());
    (hash / 64 % 32, 1 << (hash % 64))
}

impl Sketch {
    /// The literal text of directive `index`, with the values that `searcher` has for its variables.
    pub(super) fn new(file: &CheckFile, index: usize, searcher: &Searcher<'_>) -> Self {
        let mut pairs = [0; 32];
        for part in file.parts(index) {
            let text = match part.role {
                Role::Text => file.patterns[part.span.range()].into(),
                _ => searcher.substitution(part).and_then(Result::ok).unwrap_or_default(),
            };
            for (word, bit) in text.windows(2).map(slot) {
                pairs[word] |= bit;
            }
        }
        Self { pairs, count: pairs.iter().map(|word| word.count_ones() as usize).sum() }
    }

    /// From 0 to 100.
    pub(super) fn likeness(&self, line: &[u8]) -> usize {
        let mut unseen = self.pairs;
        let (mut shared, mut surplus) = (0, 0);
        for (word, bit) in line.windows(2).map(slot) {
            shared += usize::from(unseen[word] & bit != 0);
            surplus += usize::from(self.pairs[word] & bit == 0);
            unseen[word] &= !bit;
        }
        100 * shared / (self.count + (surplus / SURPLUS_DISCOUNT).min(self.count / 2)).max(1)
    }
}
