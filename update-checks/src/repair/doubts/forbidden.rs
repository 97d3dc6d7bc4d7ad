//! Whether a repair puts text out of a `-NOT`'s reach.

use std::ops::Range;

use alight_filecheck::{Directive, Kind};
use bstr::ByteSlice;

use super::{Judge, MOST_CLAIMS};

impl<'a> Judge<'a, '_> {
    /// Whether a match now takes in text that a `-NOT` forbids, which the `old` pattern did not spell.
    pub(super) fn covers_forbidden(&mut self, at: usize, range: Range<usize>, old: &[u8]) -> bool {
        let (output, is_wild) =
            (self.scene.output, old.contains_str("{{") || old.contains_str("[["));
        self.nots_around(at).into_iter().any(|not| {
            let found = self.matchers[1].find(not.index(), range.clone());
            found.is_some_and(|found| {
                let text = &output.text[found.range];
                !old.contains_str(text)
                    && (!is_wild || self.entries[at].new.pattern().contains_str(text))
            })
        })
    }

    /// Whether a `-NOT` beside the directive would match, were the directive elsewhere in its `gap`.
    pub(super) fn passes_forbidden(&mut self, at: usize, gap: Range<usize>) -> bool {
        let (output, own) = (self.scene.output, self.entries[at].placement.range.clone());
        let nots = self.nots_around(at).into_iter().filter(|not| !not.is_implicit());
        let mut pairs = nots.flat_map(|not| [(not, gap.start..own.start), (not, own.end..gap.end)]);
        pairs.any(|(not, range)| output.find(&mut self.matchers[1], not, range).is_some())
    }

    /// The `-NOT`s whose range the directive bounds.
    fn nots_around(&self, at: usize) -> Vec<Directive<'a>> {
        let (file, index) = (self.scene.file, self.entries[at].new.index());
        let is_unordered =
            |it: &Directive| matches!(it.kind(), Kind::Not | Kind::Dag) && !it.is_implicit();
        let before = (0..index)
            .rev()
            .map(|at| file.directive(at))
            .take(MOST_CLAIMS)
            .take_while(is_unordered);
        let after = (index + 1..file.directives().len())
            .map(|at| file.directive(at))
            .take(MOST_CLAIMS)
            .take_while(is_unordered);
        let implicit = file.directives().take_while(|it| it.is_implicit());
        before.chain(after).chain(implicit).filter(|it| it.kind() == Kind::Not).collect()
    }
}
