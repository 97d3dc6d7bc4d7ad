//! Whether a repaired directive checks less than it did.

use alight_filecheck::{Directive, Kind};
use bstr::ByteSlice;

use super::Judge;
use crate::repair::alignment::overlapping;
use crate::repair::change::{Change, line_numbers};
use crate::repair::elements::Demand;
use crate::repair::reason::Reason;

impl<'a> Judge<'a, '_> {
    /// The ways of checking less, which no knowledge of the line excuses.
    pub(super) fn about_loss(
        &mut self,
        at: usize,
        old: Directive<'a>,
        change: &Change<'a>,
    ) -> Option<Reason> {
        let new = self.entries[at].new;
        if let Some(lost) = change.lost().filter(|lost| !lost.is_attribute()) {
            return Some(match (lost.defines, lost.uses.first()) {
                (Some(name), _) => Reason::LostCapture(name.to_owned()),
                (_, Some(name)) => Reason::LostUse((*name).to_owned()),
                _ => Reason::LostRegex,
            });
        }
        let output = self.scene.output;
        let is_renamed = |word: &&[u8]| {
            self.forbidden.contains(word)
                && !word[0].is_ascii_digit()
                && output.lines_with(word).is_empty()
        };
        if new.count() < old.count() {
            Some(Reason::LowerCount)
        } else if new.kind() != old.kind() && new.kind() == Kind::Plain {
            Some(Reason::FollowsDoubt)
        } else if (self.uses_variables || output.starts_function(self.line_of(at)))
            && change.adds_value_number()
        {
            Some(Reason::ValueNumber)
        } else if line_numbers(new.pattern()) > line_numbers(old.pattern()) {
            Some(Reason::LineNumber)
        } else if at > 0 && self.entries[at].has_become_like(&self.entries[at - 1]) {
            Some(Reason::Alike)
        } else if output.is_echo(self.line_of(at)) {
            Some(Reason::Echo)
        } else if let Some(word) = change.removed_words().find(is_renamed) {
            Some(Reason::StaleNot(word.to_str_lossy().into_owned()))
        } else if self.covers_forbidden(at, self.entries[at].placement.range.clone(), old.pattern())
        {
            Some(Reason::NarrowsNot)
        } else {
            (self.is_cut_short(at, change) || self.has_yielded_its_start(at, old))
                .then_some(Reason::CutShort)
        }
    }

    /// Whether the `old` pattern still matches here, but for a start that the directive before has
    /// taken. That one's own line may be gone.
    fn has_yielded_its_start(&mut self, at: usize, old: Directive<'a>) -> bool {
        let (output, own) = (self.scene.output, self.entries[at].placement.range.clone());
        let start = own.start.saturating_sub(old.pattern().len());
        let around = start.max(output.line(self.line_of(at)).start)..own.end;
        let found = output.find(&mut self.matchers[0], old, around);
        found.is_some_and(|found| found.range.start < own.start && own.start < found.range.end)
    }

    /// Whether the pattern has lost words at an end, unless its line has plainly lost them.
    fn is_cut_short(&self, at: usize, change: &Change<'a>) -> bool {
        let (output, line) = (self.scene.output, self.line_of(at));
        let (whole, own) = (output.line(line), &self.entries[at].placement.range);
        let rests = [whole.start..own.start, own.end.min(whole.end)..whole.end];
        let words = change.old.iter().filter(|it| it.demand == Demand::Word).count();
        let is_free = |line: &&usize| overlapping(&self.claimed, &output.line(**line)).is_none();
        // The line may have been split.
        let is_nearby = |word: &&[u8]| {
            let lines = output.lines_with_in(word, line.saturating_sub(2)..line + 3);
            lines
                .iter()
                .filter(is_free)
                .any(|other| *other != line && !self.is_neighbours(at, *other))
        };
        let is_known = self.is_settled(at) || self.is_routine(change) || self.anchors[at].is_some();
        change.cut_off().into_iter().zip(rests).any(|(cut, rest)| {
            !cut.is_empty()
                && (!is_known
                    || !output.text[rest].trim_ascii().is_empty()
                    || 2 * cut.len() > words
                    || cut.iter().any(is_nearby))
        })
    }

    /// Whether `line` is that of one of the directives around `at`.
    fn is_neighbours(&self, at: usize, line: usize) -> bool {
        (at.saturating_sub(2)..self.entries.len().min(at + 3))
            .any(|near| self.line_of(near) == line)
    }
}
