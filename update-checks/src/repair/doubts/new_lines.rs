//! Whether a directive that a repair has added to a chain is in doubt.

use alight_filecheck::Kind;
use bstr::ByteSlice;

use super::Judge;
use crate::repair::change::{SEVERITIES, value_numbers};
use crate::repair::elements::{elements, words};
use crate::repair::reason::Reason;

/// More new lines than this in a chain may be a way of reaching another line.
const MOST_NEW_LINES: usize = 4;

impl Judge<'_, '_> {
    pub(super) fn about_new_line(&mut self, at: usize) -> Option<Reason> {
        let entry = &self.entries[at];
        let elements = elements(self.scene.file, entry.new, &mut self.matchers[1]);
        let added = self.entries[at..]
            .iter()
            .take_while(|it| it.old.is_none())
            .take(MOST_NEW_LINES + 1)
            .count();
        let own = (at + added).min(self.entries.len() - 1);
        let output = self.scene.output;
        let [first, last] = [at - 1, own].map(|at| output.function_at(self.line_of(at)));
        let is_vague =
            self.anchors[own].is_none() && words(self.entries[own].new.pattern()).next().is_none();
        if self.uses_variables && value_numbers(&elements) > 0 {
            Some(Reason::ValueNumber)
        } else if output.is_echo(self.line_of(at)) {
            Some(Reason::Echo)
        } else if self.covers_forbidden(at, entry.placement.range.clone(), b"") {
            Some(Reason::NarrowsNot)
        } else if SEVERITIES
            .iter()
            .any(|word| output.line_text(self.line_of(at)).contains_str(word))
        {
            Some(Reason::NewMessage)
        } else if self.is_settled(own) {
            None
        } else {
            (added > MOST_NEW_LINES
                || first != last
                || is_vague
                || self.has_twin_above(own, at)
                || self.fits_neighbour(at))
            .then_some(Reason::FarDown)
        }
    }

    /// Whether a directive nearby matches the new line too, which may so be one that has moved.
    fn fits_neighbour(&mut self, at: usize) -> bool {
        let line = self.scene.output.line(self.line_of(at));
        let mut nearby =
            self.entries[at.saturating_sub(MOST_NEW_LINES)..].iter().take(3 * MOST_NEW_LINES);
        nearby.any(|it| {
            it.is_same
                && it.new.kind() != Kind::Empty
                && self.matchers[1].find(it.new.index(), line.clone()).is_some()
        })
    }

    /// Whether the new line `added` is of the same sort as the chain's last, which may so be a later one.
    fn has_twin_above(&self, own: usize, added: usize) -> bool {
        self.anchors[own].is_none()
            && self.operation_at(self.line_of(own)) == self.operation_at(self.line_of(added))
    }
}
