//! Matches a group of `-DAG` directives, in any order but without overlap.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Checker, Failed, Happening, Outcome, Searcher};
use crate::CheckFile;
use crate::regex::Signature;

/// With fewer matches than this, passing over each is quicker than remembering how.
const FEW_MATCHES: usize = 16;

/// The matches of a group so far.
#[derive(Default)]
pub(crate) struct Taken {
    /// As `(end, start)`.
    ranges: BTreeSet<(usize, usize)>,
    /// The furthest that a pattern has retried from. Equal patterns would each get there too, by
    /// passing over all the earlier ones' matches.
    retries: FxHashMap<Signature, usize>,
}

/// One directive's progress past the matches that are taken.
pub(crate) struct Retry {
    /// Where to search next.
    pub(crate) from: usize,
    /// Whether any later directive with the same pattern is sure to have come the same way.
    is_repeatable: bool,
}

impl Retry {
    pub(crate) fn new(file: &CheckFile, index: usize, from: usize) -> Self {
        let rewrites_itself =
            file.uses(index).any(|used| file.definitions(index).any(|id| id == used));
        Self { from, is_repeatable: !rewrites_itself }
    }
}

impl Taken {
    pub(crate) fn overlapping(&self, found: &Range<usize>) -> Option<Range<usize>> {
        let &(end, start) = self.ranges.range((found.start + 1, 0)..).next()?;
        (start < found.end).then_some(start..end)
    }

    pub(crate) fn insert(&mut self, found: &Range<usize>) {
        self.ranges.insert((found.end, found.start));
    }

    /// Moves on after `searcher` has `found` a match that overlaps the `earlier` one.
    pub(crate) fn pass_over(
        &mut self,
        retry: &mut Retry,
        searcher: &Searcher<'_>,
        found: &Range<usize>,
        earlier: &Range<usize>,
    ) {
        // A match that sticks out could run into a different one next time.
        retry.is_repeatable &= earlier.start <= found.start && found.end <= earlier.end;
        let from = std::mem::replace(&mut retry.from, earlier.end);
        if retry.is_repeatable && self.ranges.len() >= FEW_MATCHES {
            let furthest = self.retries.entry(searcher.signature()).or_default();
            *furthest = from.max(*furthest);
            retry.from = retry.from.max(*furthest);
        }
    }
}

impl Checker<'_> {
    /// Returns the range from the group's first match in the input to its last.
    pub(super) fn check_dag_group(
        &mut self,
        group: Range<usize>,
        region: Range<usize>,
    ) -> Result<Range<usize>, Failed> {
        let mut taken = Taken::default();
        let (mut start, mut end) = (region.end, region.start);
        self.searcher.begin_run(region.start);
        for index in group.clone() {
            if self.takes_shortcuts() {
                self.searcher.look_ahead(index..group.end);
            }
            let found = self.find_untaken(index, region.clone(), &mut taken)?;
            if !self.file.options.allow_deprecated_dag_overlap {
                taken.insert(&found);
            }
            (start, end) = (start.min(found.start), end.max(found.end));
            self.report.outcomes[index] = Outcome::Matched(found);
        }
        self.searcher.begin_run(end);
        Ok(start..end)
    }

    fn find_untaken(
        &mut self,
        index: usize,
        region: Range<usize>,
        taken: &mut Taken,
    ) -> Result<Range<usize>, Failed> {
        let mut retry = Retry::new(self.file, index, region.start);
        retry.is_repeatable &= self.takes_shortcuts();
        loop {
            let Some(found) = self.search(index, 1, retry.from..region.end)? else {
                return Err(self.not_found(index, 1, retry.from..region.end));
            };
            let earlier = taken.overlapping(&found);
            if earlier.is_none() || !self.takes_shortcuts() {
                self.note(index, 1, Happening::Found, found.clone());
            }
            let Some(earlier) = earlier else { return Ok(found) };
            taken.pass_over(&mut retry, &self.searcher, &found, &earlier);
            self.note(index, 1, Happening::Discarded, earlier);
        }
    }
}
