//! Matches a group of `-DAG` directives, in any order but without overlap.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Checker, Failed, Happening, Outcome, Verbosity};

/// The matches of a group so far, as `(end, start)`.
#[derive(Default)]
pub(crate) struct Taken(BTreeSet<(usize, usize)>);

impl Taken {
    pub(crate) fn overlapping(&self, found: &Range<usize>) -> Option<Range<usize>> {
        let &(end, start) = self.0.range((found.start + 1, 0)..).next()?;
        (start < found.end).then_some(start..end)
    }

    pub(crate) fn insert(&mut self, found: &Range<usize>) {
        self.0.insert((found.end, found.start));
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
        for index in group {
            let found = self.find_untaken(index, region.clone(), &taken)?;
            if !self.file.options.allow_deprecated_dag_overlap {
                taken.insert(&found);
            }
            (start, end) = (start.min(found.start), end.max(found.end));
            self.report.outcomes[index] = Outcome::Matched(found);
        }
        Ok(start..end)
    }

    fn find_untaken(
        &mut self,
        index: usize,
        mut range: Range<usize>,
        taken: &Taken,
    ) -> Result<Range<usize>, Failed> {
        let shows_discards =
            self.trace.as_ref().is_some_and(|trace| trace.verbosity == Verbosity::Everything);
        loop {
            let Some(found) = self.search(index, 1, range.clone())? else {
                return Err(self.not_found(index, 1, range));
            };
            let earlier = taken.overlapping(&found);
            if earlier.is_none() || shows_discards {
                self.note(index, 1, Happening::Found, found.clone());
            }
            let Some(earlier) = earlier else { return Ok(found) };
            range.start = earlier.end;
            self.note(index, 1, Happening::Discarded, earlier);
        }
    }
}
