//! Finds the cheapest account of a block's directives, by a beam search.
//!
//! What a directive matches depends on what earlier ones captured, so this is no plain diff: each
//! reading of the input carries its own variables.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::blocks::Block;
use super::budget::Budget;
use super::moves::{Fate, Footing, Moves, Step};
use super::words;
use crate::check_file::VariableId;
use crate::matching::{Searcher, Taken, Value};
use crate::{CheckFile, Kind};

/// The readings kept at once. A long block gets fewer, so that the work stays within bounds.
const WIDEST_BEAM: usize = 24;
const NARROWEST_BEAM: usize = 3;
const BEAM_AREA: usize = 40_000;
/// A reading that costs this much more than the best is dropped.
const MARGIN: usize = 700;
/// The rest of a block is given up once its best reading costs as much as a few thousand changes.
const HOPELESS: usize = 300_000;

pub(super) struct Alignment<'a> {
    /// A step for each directive but the `-NOT`s, which do not bear on where the others match.
    pub(super) steps: Vec<Step<'a>>,
    pub(super) is_complete: bool,
}

/// The variables as they are before a block, and a searcher to try things out with.
pub(super) struct Variables<'a, 's> {
    pub(super) settled: &'s Searcher<'a>,
    pub(super) scratch: &'s mut Searcher<'a>,
}

pub(super) fn align<'a>(
    file: &'a CheckFile,
    input: &'a [u8],
    block: &Block,
    variables: Variables<'a, '_>,
    budget: &mut Budget,
) -> Alignment<'a> {
    let last_uses = block
        .directives
        .clone()
        .flat_map(|index| file.uses(index).map(move |id| (id, index)))
        .collect();
    let mut aligner =
        Aligner { file, input, block, variables, last_uses, trail: Vec::new(), budget };
    aligner.budget.enter_block();
    aligner.search(None).unwrap_or_else(|| {
        let width = (BEAM_AREA / block.directives.len()).clamp(NARROWEST_BEAM, WIDEST_BEAM);
        aligner.search(Some(width)).expect("a directive can always be taken as missing")
    })
}

/// One way to read the input so far.
#[derive(Clone)]
struct Reading<'a> {
    cost: usize,
    at: usize,
    footing: Footing,
    /// What the block has captured and will use again.
    live: Rc<Vec<(VariableId, Value<'a>)>>,
    /// Its latest step in [`Aligner::trail`].
    last: Option<usize>,
}

impl Reading<'_> {
    fn has_same_future(&self, other: &Self) -> bool {
        (self.at, self.footing, &self.live) == (other.at, other.footing, &other.live)
    }
}

struct Aligner<'a, 's, 'b> {
    file: &'a CheckFile,
    input: &'a [u8],
    block: &'b Block,
    variables: Variables<'a, 's>,
    last_uses: HashMap<VariableId, usize>,
    /// The steps of all readings, each with the one before it.
    trail: Vec<(Option<usize>, Step<'a>)>,
    budget: &'b mut Budget,
}

impl<'a> Aligner<'a, '_, '_> {
    /// Without a `width`, takes only FileCheck's own steps, and so may find nothing.
    fn search(&mut self, width: Option<usize>) -> Option<Alignment<'a>> {
        self.trail.clear();
        let start = Reading {
            cost: 0,
            at: self.block.region.start,
            footing: Footing::Firm,
            live: Rc::default(),
            last: None,
        };
        let mut beam = vec![start];
        let Range { start: mut index, end } = self.block.directives;
        while index < end && beam.first()?.cost < HOPELESS && self.budget.allows_step() {
            let dags =
                self.file.entries[index..end].iter().take_while(|entry| entry.kind == Kind::Dag);
            let group = index..index + dags.count();
            if !group.is_empty() {
                beam.truncate((WIDEST_BEAM * WIDEST_BEAM).div_ceil(group.len()));
                beam = beam
                    .into_iter()
                    .map(|reading| self.through_dags(reading, group.clone()))
                    .collect();
                beam.retain(|reading| width.is_some() || reading.cost == 0);
                beam.sort_by_key(|reading| reading.cost);
            } else if self.file.entries[index].kind != Kind::Not {
                let width = width.map(|width| (width / self.budget.haste()).max(NARROWEST_BEAM));
                beam = self.advance(&beam, index, width);
            }
            index = group.end.max(index + 1);
        }
        let path = std::iter::successors(beam.first()?.last, |&step| self.trail[step].0);
        let mut steps: Vec<_> = path.map(|step| self.trail[step].1.clone()).collect();
        steps.reverse();
        Some(Alignment {
            steps,
            is_complete: index == end && beam[0].cost < HOPELESS && !self.budget.has_run_out,
        })
    }

    /// The best readings of one more directive. `beam` and the result are sorted by cost.
    fn advance(
        &mut self,
        beam: &[Reading<'a>],
        index: usize,
        width: Option<usize>,
    ) -> Vec<Reading<'a>> {
        let mut options = Vec::new();
        for reading in beam {
            let mut moves = self.moves(reading, index);
            let exact = moves.exact();
            let inexact = if width.is_some() { moves.inexact(exact.as_ref()) } else { vec![] };
            if exact.is_none() && width.is_some() && std::ptr::eq(reading, &beam[0]) {
                self.budget.note_miss();
            }
            let steps = exact.into_iter().chain(inexact);
            options.extend(steps.map(|step| (reading.cost + step.cost, reading, step)));
        }
        options.sort_by_key(|&(cost, ..)| cost);
        let mut next: Vec<Reading<'a>> = Vec::new();
        for (cost, reading, step) in options {
            if Some(next.len()) == width
                || next.first().is_some_and(|best| cost > best.cost + MARGIN)
            {
                break;
            }
            let mut child = reading.clone();
            (child.at, child.footing) = self.after(reading, &step);
            self.take(&mut child, step);
            if next.iter().any(|kept| kept.has_same_future(&child)) {
                self.trail.pop();
            } else {
                next.push(child);
            }
        }
        next
    }

    /// Where `step` leaves a reading.
    fn after(&self, reading: &Reading<'a>, step: &Step<'a>) -> (usize, Footing) {
        let kind = self.file.entries[step.directive].kind;
        let footing = match (&step.fate, kind) {
            _ if step.is_placed() => Footing::Firm,
            (Fate::Skipped | Fate::BlockMissing, _) => Footing::Skipping,
            (_, Kind::Next | Kind::Empty | Kind::Same) if reading.footing != Footing::Lost => {
                Footing::AfterGap
            }
            _ => Footing::Lost,
        };
        let shares_line =
            step.fate == Fate::Changed && words::is_continued(self.file, step.directive);
        (if shares_line { step.range.start } else { step.range.end }, footing)
    }

    fn through_dags(&mut self, mut reading: Reading<'a>, group: Range<usize>) -> Reading<'a> {
        let mut taken = Taken::default();
        let mut unplaced = Vec::new();
        let mut end = reading.at;
        self.variables.scratch.begin_run(reading.at);
        for index in group.clone() {
            self.variables.scratch.look_ahead(index..group.end);
            let step = self.moves(&reading, index).dag(&mut taken);
            if step.is_placed() {
                end = end.max(step.range.end);
                if !self.file.options.allow_deprecated_dag_overlap {
                    taken.insert(&step.range);
                }
            } else if step.fate != Fate::Skipped {
                unplaced.push((self.trail.len(), Rc::clone(&reading.live)));
            }
            self.take(&mut reading, step);
            if reading.cost >= HOPELESS || !self.budget.allows_step() {
                break;
            }
        }
        if reading.footing != Footing::Skipping {
            reading.footing = if unplaced.is_empty() { Footing::Firm } else { Footing::Lost };
        }
        // Only now is it known which lines no directive has claimed.
        for (place, live) in unplaced {
            if !self.budget.allows_step() {
                break;
            }
            self.budget.note_miss();
            let index = self.trail[place].1.directive;
            if let Some(changed) =
                self.moves(&Reading { live, ..reading.clone() }, index).changed_dag(&taken)
            {
                taken.insert(&changed.range);
                let step = &mut self.trail[place].1;
                (step.fate, step.range) = (changed.fate, changed.range);
            }
        }
        Reading { at: end, ..reading }
    }

    fn moves(&mut self, reading: &Reading<'a>, index: usize) -> Moves<'a, '_> {
        self.load_variables(reading, index);
        let region = reading.at..self.block.region.end;
        self.variables.scratch.set_line(index);
        Moves {
            file: self.file,
            input: self.input,
            searcher: self.variables.scratch,
            index,
            region,
            footing: reading.footing,
            haste: self.budget.haste(),
        }
    }

    fn load_variables(&mut self, reading: &Reading<'a>, index: usize) {
        for id in self.file.uses(index) {
            let own =
                reading.live.iter().rev().find(|(known, _)| *known == id).map(|&(_, value)| value);
            self.variables.scratch.assign(id, own.unwrap_or(self.variables.settled.value(id)));
        }
    }

    /// Adds `step` to `reading`, with whatever it captures.
    fn take(&mut self, reading: &mut Reading<'a>, mut step: Step<'a>) {
        let index = step.directive;
        if step.bindings.is_empty() {
            step.bindings = self.file.definitions(index).map(|id| (id, Value::Unknown)).collect();
        }
        if step.fate == Fate::Changed && !step.bindings.is_empty() {
            self.load_variables(reading, index);
            step.bindings.extend(
                words::compare(
                    self.file,
                    index,
                    self.variables.scratch,
                    self.input,
                    step.range.clone(),
                )
                .bindings,
            );
        }
        let is_live = |id: &VariableId| self.last_uses.get(id).is_some_and(|&last| last > index);
        if step.bindings.iter().any(|(id, _)| is_live(id))
            || self.file.uses(index).any(|id| !is_live(&id))
        {
            let live = Rc::make_mut(&mut reading.live);
            live.extend(&step.bindings);
            live.retain(|(id, _)| is_live(id));
        }
        reading.cost += step.cost;
        self.trail.push((reading.last.replace(self.trail.len()), step));
    }
}
