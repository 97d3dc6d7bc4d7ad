//! Decides what became of each directive's line: still there, changed, pushed down or gone.
//!
//! What a directive matches depends on what earlier ones captured, and a wrong choice may show only
//! some directives later. So a few readings of the output are followed side by side, and a choice is
//! settled once it is [`LAG`] directives old.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::rc::Rc;

use alight_filecheck::{CheckFile, Directive, Input, Kind, Matcher, Options};

use super::elements::elements;
use super::good::Meant;
use super::output::Output;
use super::placement::{Fate, Footing, Placement, Placer};
use super::successor::Successor;

const BEAM_WIDTH: usize = 6;
/// A reading that costs this much more than the best is dropped.
const MARGIN: u32 = 260;
const LAG: usize = 24;

/// What aligning needs to know of one FileCheck call.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub file: &'a CheckFile,
    pub options: &'a Options,
    pub input: &'a Input,
    pub output: &'a Output<'a>,
    /// What the directive with this index meant, if the good tools' output has told.
    pub meant: &'a dyn Fn(usize) -> Option<Meant>,
    /// The lines that the good tools print too.
    pub old_lines: &'a HashSet<usize>,
    pub should_stop: &'a dyn Fn() -> bool,
}

impl Scene<'_> {
    pub fn successor(&self, directive: usize) -> Option<Successor> {
        match (self.meant)(directive)? {
            Meant::Now(successor) => Some(successor),
            Meant::Gone => None,
        }
    }

    pub fn meant_line(&self, directive: usize) -> Option<usize> {
        self.successor(directive).map(|successor| successor.line())
    }
}

/// A placement for each directive but the `-NOT`s, in order. It stops short if it is told to.
pub(super) fn align(scene: Scene<'_>) -> Vec<Rc<Placement<'_>>> {
    let mut aligner = Aligner {
        scene,
        matcher: scene.file.matcher(scene.input),
        settled: Vec::new(),
        values: HashMap::new(),
        taken: BTreeSet::new(),
        reserved: BTreeSet::new(),
        failures: 0,
    };
    let (mut first, mut at) = (0, 0);
    for label in aligner.labels() {
        aligner.block(first..label.directive, at..label.range.start);
        (first, at) = (label.directive + 1, label.range.end);
        aligner.settle(Rc::new(label));
    }
    aligner.block(first..scene.file.directives().len(), at..scene.output.text.len());
    aligner.settled
}

/// One way to read the output so far.
#[derive(Clone)]
struct Reading<'a> {
    cost: u32,
    /// Where the last ordered match ended.
    at: usize,
    /// The same, counting those of the current group of `-DAG`s.
    furthest: usize,
    footing: Footing,
    recent: VecDeque<Rc<Placement<'a>>>,
}

impl Reading<'_> {
    fn has_same_future(&self, other: &Self, text: &[u8]) -> bool {
        let values = |reading: &Self| {
            let captures = reading.recent.iter().flat_map(|placement| &placement.captures);
            Vec::from_iter(captures.map(|(_, range)| &text[range.clone()]))
        };
        (self.at, self.furthest, self.footing) == (other.at, other.furthest, other.footing)
            && values(self) == values(other)
    }
}

/// Matches as `(end, start)`.
pub(super) type Spans = BTreeSet<(usize, usize)>;

/// The end of the one of `spans` that overlaps `range`.
pub(super) fn overlapping(spans: &Spans, range: &Range<usize>) -> Option<usize> {
    let &(end, start) = spans.range((range.start + 1, 0)..).next()?;
    (start < range.end).then_some(end)
}

struct Aligner<'a> {
    scene: Scene<'a>,
    matcher: Matcher<'a>,
    settled: Vec<Rc<Placement<'a>>>,
    /// The variables that settled directives define; none where the definition is missing.
    values: HashMap<&'a str, Option<Range<usize>>>,
    /// What the settled `-DAG`s match.
    taken: Spans,
    /// What the current group of `-DAG`s matches as it stands, which is no other's line.
    reserved: Spans,
    failures: usize,
}

impl<'a> Aligner<'a> {
    /// The labels that are in the output, in their order.
    fn labels(&mut self) -> Vec<Placement<'a>> {
        let (file, output) = (self.scene.file, self.scene.output);
        let mut placed: Vec<Placement> = Vec::new();
        for label in file.directives().filter(|directive| directive.kind() == Kind::Label) {
            let end = |count: usize| placed[..count].last().map_or(0, |it| it.range.end);
            let (at, before) = (end(placed.len()), end(placed.len().saturating_sub(1)));
            let found = output.find(&mut self.matcher, label, at..output.text.len());
            // The last label may have lost its own line, and matched this one's or a later one.
            let found = found.or_else(|| {
                output.find(&mut self.matcher, label, before..at).inspect(|_| drop(placed.pop()))
            });
            placed.extend(found.map(|found| Placement::matched(label.index(), found)));
        }
        placed
    }

    fn block(&mut self, directives: Range<usize>, region: Range<usize>) {
        let file = self.scene.file;
        let positive =
            directives.map(|index| file.directive(index)).filter(|it| it.kind() != Kind::Not);
        let positive = Vec::from_iter(positive);
        let count = self.settled.len();
        self.taken.clear();
        let defined = positive.iter().flat_map(|it| it.pieces()).filter_map(|piece| piece.defines);
        let before = Vec::from_iter(defined.map(|name| (name, self.values.get(name).cloned())));
        if !self.search(&positive, &region, false) {
            self.settled.truncate(count);
            self.taken.clear();
            for (name, value) in before {
                match value {
                    Some(value) => self.values.insert(name, value),
                    None => self.values.remove(name),
                };
            }
            self.search(&positive, &region, true);
        }
    }

    /// Unless it `guesses`, takes only FileCheck's own steps, and says whether they all succeed.
    fn search(
        &mut self,
        directives: &[Directive<'a>],
        region: &Range<usize>,
        guesses: bool,
    ) -> bool {
        let (at, recent) = (region.start, VecDeque::new());
        let mut beam = vec![Reading { cost: 0, at, furthest: at, footing: Footing::Firm, recent }];
        let continues_group = |pair: &[Directive]| {
            pair.iter().all(|it| it.kind() == Kind::Dag) && pair[0].index() + 1 == pair[1].index()
        };
        for group in directives.chunk_by(|one, other| continues_group(&[*one, *other])) {
            beam.iter_mut().for_each(|reading| reading.at = reading.furthest);
            if guesses && group[0].kind() == Kind::Dag {
                self.reserve(group, &beam[0], region.end);
            }
            for &directive in group {
                if (self.scene.should_stop)() {
                    return true;
                }
                beam = self.advance(&beam, directive, region.end, guesses);
                let Some(best) = beam.first().filter(|best| best.recent.len() > LAG) else {
                    if beam.is_empty() {
                        return false;
                    }
                    continue;
                };
                let oldest = Rc::clone(&best.recent[0]);
                beam.retain_mut(|it| {
                    it.recent.pop_front().is_some_and(|it| Rc::ptr_eq(&it, &oldest))
                });
                self.settle(oldest);
            }
        }
        beam.swap_remove(0).recent.into_iter().for_each(|placement| self.settle(placement));
        true
    }

    fn reserve(&mut self, group: &[Directive<'a>], reading: &Reading<'a>, end: usize) {
        self.reserved.clear();
        let mut own: HashMap<&str, Range<usize>> = HashMap::new();
        for &directive in group {
            self.load_variables(directive, reading);
            for name in directive.pieces().flat_map(|piece| piece.uses) {
                own.get(name).inspect(|value| self.matcher.set(name, Some((*value).clone())));
            }
            let mut from = reading.at;
            while let Some(found) = self.scene.output.find(&mut self.matcher, directive, from..end)
            {
                let Some(after) = overlapping(&self.reserved, &found.range) else {
                    self.reserved.insert((found.range.end, found.range.start));
                    own.extend(found.captures);
                    break;
                };
                from = after;
            }
        }
    }

    fn settle(&mut self, placement: Rc<Placement<'a>>) {
        let directive = self.scene.file.directive(placement.directive);
        for name in directive.pieces().filter_map(|piece| piece.defines) {
            self.values.insert(name, placement.value_of(name));
        }
        if directive.kind() == Kind::Dag && placement.is_placed() {
            self.taken.insert((placement.range.end, placement.range.start));
        }
        self.settled.push(placement);
    }

    fn load_variables(&mut self, directive: Directive<'a>, reading: &Reading<'a>) {
        for name in directive.pieces().flat_map(|piece| piece.uses) {
            let recent = reading.recent.iter().rev().find_map(|placement| placement.value_of(name));
            if let Some(value) = recent.map(Some).or_else(|| self.values.get(name).cloned()) {
                self.matcher.set(name, value);
            }
        }
    }

    /// The best readings of one more directive. `beam` and the result are sorted by cost.
    fn advance(
        &mut self,
        beam: &[Reading<'a>],
        directive: Directive<'a>,
        end: usize,
        guesses: bool,
    ) -> Vec<Reading<'a>> {
        let is_dag = directive.kind() == Kind::Dag;
        let mut options = Vec::new();
        for (rank, reading) in beam.iter().enumerate() {
            self.load_variables(directive, reading);
            let taken = |range: &Range<usize>| {
                let mut recent = reading.recent.iter().map(|placement| &placement.range);
                let recent =
                    recent.find(|other| other.start < range.end && range.start < other.end);
                recent
                    .map(|other| other.end)
                    .or_else(|| overlapping(&self.taken, range))
                    .filter(|_| is_dag && !self.scene.options.allow_deprecated_dag_overlap)
            };
            let is_reserved =
                |range: &Range<usize>| is_dag && overlapping(&self.reserved, range).is_some();
            let mut placer = Placer {
                scene: self.scene,
                directive,
                matcher: &mut self.matcher,
                region: reading.at..end.max(reading.at),
                footing: reading.footing,
                taken: &taken,
                is_reserved: &is_reserved,
                is_best: rank == 0,
                failures: self.failures,
            };
            let exact = placer.exact();
            if guesses {
                self.failures += usize::from(rank == 0 && exact.is_none());
                let elements = elements(self.scene.file, directive, placer.matcher);
                options.extend(
                    placer.guesses(exact.as_ref(), &elements).into_iter().map(|it| (reading, it)),
                );
            }
            options.extend(exact.map(|placement| (reading, placement)));
        }
        let meant = self.scene.meant_line(directive.index());
        let total = |(reading, placement): &(&Reading, Placement)| {
            let is_meant = |line| {
                placement.is_placed() && line == self.scene.output.line_of(placement.range.start)
            };
            let strays = meant.is_some_and(|line| !is_meant(line));
            reading.cost + placement.cost + if strays { 80 } else { 0 }
        };
        options.sort_by_key(total);
        let mut next: Vec<Reading> = Vec::new();
        for option in options {
            let cost = total(&option);
            if next.len() == BEAM_WIDTH
                || next.first().is_some_and(|best| cost > best.cost + MARGIN)
            {
                break;
            }
            let (reading, placement) = option;
            let mut child = Reading { cost, ..reading.clone() };
            child.furthest = child.furthest.max(placement.range.end);
            child.footing = match (&placement.fate, directive.kind()) {
                _ if placement.is_placed() => Footing::Firm,
                (Fate::Skipped, _) | (_, Kind::Label) => Footing::Skipping,
                (_, Kind::Plain) => Footing::Lost,
                _ => reading.footing,
            };
            child.recent.push_back(Rc::new(placement));
            child.at = if is_dag { child.at } else { child.furthest };
            if !next.iter().any(|kept| kept.has_same_future(&child, self.scene.output.text)) {
                next.push(child);
            }
        }
        next
    }
}
