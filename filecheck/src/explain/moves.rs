//! The ways to account for one directive from one place in the input, and what each costs.

use std::ops::Range;

use super::likeness::Sketch;
use super::lines::{line_end, lines_after, lines_from};
use crate::check_file::VariableId;
use crate::matching::{Retry, Searcher, Taken, Value, line_starts};
use crate::{CheckFile, Kind};

/// How far ahead to look for anything but the match that FileCheck itself would make.
const LOOKAHEAD: usize = 32 << 10;
const SHORTEST_LOOKAHEAD: usize = 2 << 10;
/// In haste, a directive with a line this much like it nearby is not sought further on.
const VERY_SIMILAR: usize = 70;
/// How many inserted lines may come before a changed one.
const LINES_BEFORE_CHANGE: usize = 12;
/// How many similar lines to try for a directive that could match anywhere.
const CANDIDATES: usize = 3;
/// The least likeness of such a line.
const SIMILAR: usize = 35;

/// Costs. A line that changed a little is cheaper than a missing one, and one that changed entirely
/// is cheaper than a missing and an inserted one. Runs of missing or inserted lines get a discount.
mod cost {
    pub(super) const MISSING: usize = 150;
    pub(super) const MISSING_TOO: usize = 90;
    pub(super) const MISSING_BLOCK: usize = 200;
    pub(super) const OTHER: usize = 110;

    pub(super) fn changed(likeness: usize) -> usize {
        160 - likeness * 11 / 10
    }

    pub(super) fn inserted(lines: usize) -> usize {
        if lines == 0 { 0 } else { 40 + 16 * lines.min(10) + 4 * lines }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Fate {
    Matched,
    Changed,
    Missing,
    /// It is a label, and its whole block is missing with it.
    BlockMissing,
    /// It is in such a block.
    Skipped,
    TooFew(usize),
    Taken,
    Misplaced,
    /// It matches the given range too, which FileCheck would take.
    Shadowed(Range<usize>),
}

/// What the next directive can rely on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Footing {
    Firm,
    /// The last directive was a missing `-NEXT`.
    AfterGap,
    /// The last directive could have been anywhere and is missing, so the next may be anywhere.
    Lost,
    /// The label is missing.
    Skipping,
}

#[derive(Clone, Debug)]
pub(super) struct Step<'a> {
    pub(super) directive: usize,
    pub(super) fate: Fate,
    /// The match, or the line that stands for one. Empty, where the search began, if there is neither.
    pub(super) range: Range<usize>,
    /// The lines between the previous match and this one are unaccounted for.
    pub(super) follows_insertion: bool,
    pub(super) bindings: Vec<(VariableId, Value<'a>)>,
    pub(super) cost: usize,
}

impl Step<'_> {
    pub(super) fn is_placed(&self) -> bool {
        !matches!(
            self.fate,
            Fate::Missing | Fate::BlockMissing | Fate::Skipped | Fate::Taken | Fate::TooFew(0)
        )
    }
}

pub(super) struct Moves<'a, 's> {
    pub(super) file: &'a CheckFile,
    pub(super) input: &'a [u8],
    /// Holds the variables that the directive uses.
    pub(super) searcher: &'s mut Searcher<'a>,
    pub(super) index: usize,
    /// From the previous match to the end of the block.
    pub(super) region: Range<usize>,
    pub(super) footing: Footing,
    /// By how much to shorten searches.
    pub(super) haste: usize,
}

impl<'a> Moves<'a, '_> {
    /// The step that FileCheck takes, if it succeeds.
    pub(super) fn exact(&mut self) -> Option<Step<'a>> {
        let entry = &self.file.entries[self.index];
        if self.skips() || entry.kind == Kind::Label {
            return None;
        }
        let wanted = self.lines_wanted();
        let is_near = || {
            let sketch = self.sketch();
            lines_from(self.input, self.nearby())
                .any(|line| sketch.likeness(&self.input[line]) >= VERY_SIMILAR)
        };
        let stays_near = wanted.is_some() || self.haste > 2 && is_near();
        let mut step =
            self.matched(if stays_near { self.nearby() } else { self.region.clone() })?;
        for _ in 1..entry.count {
            let next = self.matched(step.range.end..self.region.end)?;
            if next.range.end == step.range.end {
                break;
            }
            step = Step { range: step.range.start..next.range.end, ..next };
        }
        wanted.is_none_or(|wanted| self.lines_to(step.range.start) == wanted).then_some(step)
    }

    /// The other steps. Even a directive that matches may be matching the wrong line.
    pub(super) fn inexact(&mut self, exact: Option<&Step<'a>>) -> Vec<Step<'a>> {
        let entry = &self.file.entries[self.index];
        if self.skips() {
            return vec![self.unplaced(Fate::Skipped, 0)];
        } else if entry.count > 1 {
            return exact.is_none().then(|| self.too_few()).into_iter().collect();
        }
        let mut steps = match self.lines_wanted() {
            None => self.anywhere(exact),
            Some(0) if exact.is_some() => return vec![],
            Some(0) => self.on_same_line(),
            Some(_) => self.on_next_line(exact.is_some()),
        };
        let cost = match self.footing {
            Footing::AfterGap | Footing::Lost => cost::MISSING_TOO,
            _ => cost::MISSING,
        };
        steps.push(self.unplaced(Fate::Missing, cost));
        if entry.kind == Kind::Label {
            steps.push(self.unplaced(Fate::BlockMissing, cost::MISSING_BLOCK));
        }
        steps
    }

    /// The one step for a `-DAG`, which avoids what its group has `taken`.
    pub(super) fn dag(&mut self, taken: &mut Taken) -> Step<'a> {
        if self.skips() {
            return self.unplaced(Fate::Skipped, 0);
        }
        let mut retry = Retry::new(self.file, self.index, self.region.start);
        let mut rival = None;
        while let Some(step) = self.matched(retry.from..self.region.end) {
            let Some(earlier) = taken.overlapping(&step.range) else { return step };
            taken.pass_over(&mut retry, self.searcher, &step.range, &earlier);
            rival = Some(earlier);
        }
        match rival {
            Some(range) => Step { range, ..self.unplaced(Fate::Taken, cost::MISSING) },
            None => self.unplaced(Fate::Missing, cost::MISSING),
        }
    }

    /// For a `-DAG` with no match, the most similar line that its group has left alone.
    pub(super) fn changed_dag(&self, taken: &Taken) -> Option<Step<'a>> {
        let free =
            lines_from(self.input, self.nearby()).filter(|line| taken.overlapping(line).is_none());
        self.similar(free).into_iter().next()
    }

    fn anywhere(&mut self, exact: Option<&Step<'a>>) -> Vec<Step<'a>> {
        let mut nearby = self.nearby();
        let Some(exact) = exact else {
            let mut steps = self.similar(lines_from(self.input, nearby.clone()));
            // With a single line to choose from, that is the one meant, however unlike it is.
            let mut lines = lines_from(self.input, nearby);
            if let (true, Some(only), None) = (steps.is_empty(), lines.next(), lines.next()) {
                steps.push(Step { cost: cost::MISSING - 1, ..self.changed(only, 0) });
            }
            return steps;
        };
        let later = self.matched(exact.range.end..nearby.end.max(exact.range.end));
        nearby.end = nearby.end.min(exact.range.start);
        let mut steps = self.similar(lines_from(self.input, nearby));
        steps.extend(later.map(|step| Step {
            fate: Fate::Shadowed(exact.range.clone()),
            cost: cost::OTHER,
            ..step
        }));
        steps
    }

    fn on_same_line(&mut self) -> Vec<Step<'a>> {
        let rest = self.region.start..line_end(self.input, self.region.start).min(self.region.end);
        let mut steps = Vec::new();
        if !rest.is_empty() {
            let likeness = self.sketch().likeness(&self.input[rest.clone()]);
            steps.push(self.changed(rest, likeness));
        }
        steps.extend(self.matched(self.nearby()).map(|step| Step {
            fate: Fate::Misplaced,
            cost: cost::OTHER,
            ..step
        }));
        steps
    }

    fn on_next_line(&mut self, matches: bool) -> Vec<Step<'a>> {
        let nearby = self.nearby();
        let end_of_this_line = line_end(self.input, nearby.start).min(nearby.end);
        let mut steps = Vec::new();
        let early = self.matched(nearby.start..end_of_this_line).map(|step| {
            let range = step.range.clone();
            steps.push(Step { fate: Fate::Misplaced, cost: cost::OTHER, ..step });
            range
        });
        let from = if matches {
            line_end(self.input, nearby.end.min(end_of_this_line + 1))
        } else {
            end_of_this_line
        };
        if let Some(step) = self.matched(from.min(nearby.end)..nearby.end) {
            let skipped = self.lines_to(step.range.start).saturating_sub(1);
            steps.push(match early {
                Some(early) if skipped == 0 => {
                    Step { fate: Fate::Shadowed(early), cost: cost::OTHER, ..step }
                }
                _ => Step {
                    follows_insertion: skipped > 0,
                    cost: cost::inserted(skipped.max(1)),
                    ..step
                },
            });
        }
        if !matches && self.file.entries[self.index].kind == Kind::Next {
            let sketch = self.sketch();
            let lines = lines_after(self.input, nearby).take(LINES_BEFORE_CHANGE + 1);
            let mut changes = lines.enumerate().map(|(skipped, line)| {
                let step = self.changed(line.clone(), sketch.likeness(&self.input[line]));
                Step {
                    follows_insertion: skipped > 0,
                    cost: step.cost + cost::inserted(skipped),
                    ..step
                }
            });
            steps.extend(changes.next());
            steps.extend(changes.min_by_key(|step| step.cost));
        }
        steps
    }

    fn too_few(&mut self) -> Step<'a> {
        let mut step = self.unplaced(Fate::TooFew(0), cost::OTHER);
        let mut found = 0;
        while let Some(next) = self.matched(step.range.end..self.region.end) {
            let start = if found == 0 { next.range.start } else { step.range.start };
            found += 1;
            step = Step {
                fate: Fate::TooFew(found),
                range: start..next.range.end,
                cost: cost::OTHER,
                ..next
            };
        }
        step
    }

    fn similar(&self, lines: impl Iterator<Item = Range<usize>>) -> Vec<Step<'a>> {
        let sketch = self.sketch();
        let rated = lines.map(|line| (sketch.likeness(&self.input[line.clone()]), line));
        let mut rated: Vec<_> = rated.filter(|(likeness, _)| *likeness >= SIMILAR).collect();
        // The nearest is kept as well as the best, since taking a far one strands what follows.
        let nearest = rated.first().cloned();
        rated.sort_by_key(|(likeness, _)| std::cmp::Reverse(*likeness));
        rated.truncate(CANDIDATES);
        rated.extend(nearest.filter(|nearest| !rated.contains(nearest)));
        rated.into_iter().map(|(likeness, line)| self.changed(line, likeness)).collect()
    }

    fn skips(&self) -> bool {
        self.footing == Footing::Skipping && self.file.entries[self.index].kind != Kind::Label
    }

    /// How many lines after the previous match this one must be. None if it may be anywhere.
    fn lines_wanted(&self) -> Option<usize> {
        self.file.entries[self.index]
            .kind
            .lines_after_previous()
            .filter(|_| self.footing != Footing::Lost)
    }

    fn lines_to(&self, at: usize) -> usize {
        line_starts(&self.input[self.region.start..at]).count()
    }

    /// The start of the region: at least the next line, and whole lines.
    fn nearby(&self) -> Range<usize> {
        let far = line_end(self.input, self.region.start)
            + (LOOKAHEAD / self.haste.pow(2)).max(SHORTEST_LOOKAHEAD);
        self.region.start..if far < self.region.end {
            line_end(self.input, far).min(self.region.end)
        } else {
            self.region.end
        }
    }

    fn sketch(&self) -> Sketch {
        Sketch::new(self.file, self.index, self.searcher)
    }

    fn matched(&mut self, range: Range<usize>) -> Option<Step<'a>> {
        let range = self.searcher.find(self.index, range).ok()??;
        Some(Step {
            range,
            bindings: self.searcher.bindings().collect(),
            ..self.unplaced(Fate::Matched, 0)
        })
    }

    fn changed(&self, line: Range<usize>, likeness: usize) -> Step<'a> {
        Step { range: line, ..self.unplaced(Fate::Changed, cost::changed(likeness)) }
    }

    fn unplaced(&self, fate: Fate, cost: usize) -> Step<'a> {
        let range = self.region.start..self.region.start;
        Step {
            directive: self.index,
            fate,
            range,
            follows_insertion: false,
            bindings: vec![],
            cost,
        }
    }
}
