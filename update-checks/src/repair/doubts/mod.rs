//! Tells the repairs that only follow the output from those that may check less, or something else.
//!
//! It compares the old directives with the new and with where those match, so it does not matter how
//! the repair was arrived at.

mod forbidden;
mod new_lines;
mod weakening;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use alight_filecheck::{CheckFile, Directive, Kind, Matcher};
use alight_test_text::differences::operation;
use bstr::ByteSlice;

use super::alignment::{Scene, Spans, overlapping};
use super::change::Change;
use super::draft::Draft;
use super::elements::{Demand, elements, words};
use super::fit::Part;
use super::placement::{Fate, Footing, Placement, Placer};
use super::reason::Reason;

/// A line that costs no more than this above the chosen one is about as likely.
const AS_LIKELY: u32 = 18;
/// How many of other directives' matches a search for the old text passes over.
const MOST_CLAIMS: usize = 64;

/// The doubts about one call's repairs, each with its line of the file.
pub(super) fn judge<'a>(
    scene: Scene<'a>,
    old: &'a CheckFile,
    draft: &Draft,
    placements: &[Rc<Placement<'a>>],
) -> Vec<(usize, Reason)> {
    let written = old.directives().filter(|it| !it.is_implicit() && it.kind() != Kind::Not);
    let mut by_line: HashMap<usize, Directive> = written.map(|it| (it.line(), it)).collect();
    let entry = |placement: &Rc<Placement<'a>>| {
        let new = scene.file.directive(placement.directive);
        let line = draft.line_of(new);
        let old = (!draft.is_new(new)).then(|| by_line.remove(&line)).flatten();
        let is_same = old.is_some_and(|old| {
            (old.name(), old.count(), old.pattern()) == (new.name(), new.count(), new.pattern())
        });
        Entry { line, old, new, is_same, placement: Rc::clone(placement) }
    };
    let entries = Vec::from_iter(placements.iter().map(entry));
    let mut doubts = Vec::from_iter(by_line.into_keys().map(|line| (line, Reason::Removed)));
    if entries.iter().any(|entry| !entry.is_same) {
        doubts.extend(Judge::new(scene, old, &entries).all());
    }
    doubts.sort_by_key(|(line, _)| *line);
    doubts.dedup_by_key(|(line, _)| *line);
    doubts
}

/// A directive of the repaired test.
struct Entry<'a> {
    line: usize,
    /// None if the repair has added it.
    old: Option<Directive<'a>>,
    new: Directive<'a>,
    is_same: bool,
    placement: Rc<Placement<'a>>,
}

impl Entry<'_> {
    fn is_chained(&self) -> bool {
        matches!(self.new.kind(), Kind::Next | Kind::Empty | Kind::Same)
    }

    /// Whether both were repaired, from different patterns to the same one.
    fn has_become_like(&self, other: &Entry) -> bool {
        let differed = self
            .old
            .zip(other.old)
            .is_some_and(|(own, other)| words(own.pattern()).ne(words(other.pattern())));
        differed && !self.is_same && !other.is_same && self.new.pattern() == other.new.pattern()
    }

    fn holds(&self) -> bool {
        matches!(self.placement.fate, Fate::Matched) && self.placement.new_lines.is_empty()
    }
}

struct Judge<'a, 'j> {
    scene: Scene<'a>,
    old: &'a CheckFile,
    entries: &'j [Entry<'a>],
    /// For the old file and the new, with the variables as the walk has left them.
    matchers: [Matcher<'a>; 2],
    /// What the directives that did not change match.
    claimed: Spans,
    /// How many directives have had these words, or none, replaced by those.
    edits: HashMap<[Vec<&'a [u8]>; 2], usize>,
    /// The words of the `-NOT`s.
    forbidden: BTreeSet<&'a [u8]>,
    uses_variables: bool,
    /// The entries that are labels.
    labels: Vec<usize>,
    /// For each entry, the next of its chain that did not change.
    anchors: Vec<Option<usize>>,
    judged: usize,
}

impl<'a, 'j> Judge<'a, 'j> {
    fn new(scene: Scene<'a>, old: &'a CheckFile, entries: &'j [Entry<'a>]) -> Self {
        let same = entries.iter().filter(|entry| entry.is_same && entry.placement.is_placed());
        let nots = old.directives().filter(|it| it.kind() == Kind::Not);
        let mut anchors = vec![None; entries.len()];
        for at in
            (1..entries.len()).rev().filter(|at| entries[*at].is_chained() && entries[*at].holds())
        {
            anchors[at - 1] = if entries[at].is_same { Some(at) } else { anchors[at] };
        }
        let mut judge = Judge {
            scene,
            old,
            entries,
            matchers: [old, scene.file].map(|file| file.matcher(scene.input)),
            claimed: same.map(|it| (it.placement.range.end, it.placement.range.start)).collect(),
            edits: HashMap::new(),
            forbidden: nots.flat_map(|it| words(it.pattern())).collect(),
            uses_variables: old
                .directives()
                .flat_map(Directive::pieces)
                .any(|it| it.defines.is_some()),
            labels: (0..entries.len())
                .filter(|at| entries[*at].new.kind() == Kind::Label)
                .collect(),
            anchors,
            judged: 0,
        };
        for entry in entries.iter().filter(|entry| !entry.is_same) {
            let change = entry.old.map(|old| judge.change(old, entry.new));
            for edit in BTreeSet::from_iter(change.iter().flat_map(Change::edits)) {
                *judge.edits.entry(edit).or_default() += 1;
            }
        }
        judge
    }

    fn change(&mut self, old: Directive<'a>, new: Directive<'a>) -> Change<'a> {
        let [before, after] = &mut self.matchers;
        Change::new(elements(self.old, old, before), elements(self.scene.file, new, after))
    }

    fn all(mut self) -> Vec<(usize, Reason)> {
        let mut doubts = Vec::new();
        // The changed directives that define each variable.
        let mut rebound: HashMap<&str, usize> = HashMap::new();
        let mut follows_doubt = false;
        for (at, entry) in self.entries.iter().enumerate() {
            if (self.scene.should_stop)() {
                break;
            }
            let reason = match entry.old {
                _ if entry.is_same => None,
                None => self.about_new_line(at),
                Some(old) => {
                    let change = self.change(old, entry.new);
                    let dropped = change.lost().into_iter().flat_map(|lost| &lost.uses);
                    doubts.extend(dropped.filter_map(|name| {
                        Some((*rebound.get(name)?, Reason::Rebound((*name).to_owned())))
                    }));
                    self.judged += 1;
                    self.about_loss(at, old, &change)
                        .or_else(|| self.about_line(at, old, &change))
                        .or_else(|| change.is_ragged().then_some(Reason::Ragged))
                        .or_else(|| change.misuses_regex().then_some(Reason::MisusedRegex))
                }
            };
            follows_doubt &= entry.is_chained();
            let reason =
                reason.or((follows_doubt && !entry.is_same).then_some(Reason::FollowsDoubt));
            follows_doubt = !entry.is_same && reason.is_some()
                || !entry.placement.is_placed()
                || follows_doubt && !entry.is_same;
            doubts.extend(reason.map(|reason| (entry.line, reason)));
            for (name, range) in &entry.placement.captures {
                self.matchers.iter_mut().for_each(|matcher| matcher.set(name, Some(range.clone())));
                match entry.is_same {
                    true => rebound.remove(name),
                    false => rebound.insert(name, entry.line),
                };
            }
        }
        doubts
    }

    fn line_of(&self, at: usize) -> usize {
        self.scene.output.line_of(self.entries[at].placement.range.start)
    }

    /// Whether the good tools' output has shown that this is the line that the directive meant.
    fn is_settled(&self, at: usize) -> bool {
        self.scene.meant_line(self.entries[at].new.index()) == Some(self.line_of(at))
    }

    /// The same, and the pattern has gained only what that line has. Otherwise it has been pointed at
    /// another part of the line.
    fn follows_its_line(&self, at: usize, change: &Change) -> bool {
        let successor = self.scene.successor(self.entries[at].new.index());
        let was_there = |word: &[u8]| change.old.iter().any(|element| element.written == word);
        let is_explained = |word: &[u8]| {
            was_there(word) || successor.as_ref().is_some_and(|it| it.has_gained(word))
        };
        let widens = change.removed_words().next().is_none();
        self.is_settled(at) && (widens || change.added_words().all(is_explained))
    }

    /// Whether other directives have had each of its edits too. One line that went missing does not cause that.
    fn is_routine(&self, change: &Change<'a>) -> bool {
        change.edits().next().is_some() && change.edits().all(|edit| self.edits[&edit] > 1)
    }

    /// The signs that the directive has been pointed at a line that it did not mean.
    fn about_line(&mut self, at: usize, old: Directive<'a>, change: &Change<'a>) -> Option<Reason> {
        let is_long = change.added_words().count()
            > change.old.iter().filter(|it| it.demand != Demand::Blank).count().max(8) + 4;
        if self.follows_its_line(at, change) {
            return is_long.then_some(Reason::Longer);
        }
        let (entry, line) = (&self.entries[at], self.line_of(at));
        if self.scene.old_lines.contains(&line) {
            return Some(Reason::WasThere);
        }
        // Among new lines, a position no longer says which line was whose.
        let is_among_new = [at.wrapping_sub(1), at + 1]
            .iter()
            .any(|at| self.entries.get(*at).is_some_and(|it| it.old.is_none()));
        let is_pinned = self.anchors[at].is_some() && !is_among_new;
        if let Some(found) = self.old_text(at, old) {
            return Some(Reason::StillThere(self.scene.output.line_of(found) + 1));
        }
        let identity = change.identity(self.scene.output.line_text(line)).map(Reason::Another);
        match entry.new.kind() {
            _ if self.fits_next(at) => Some(Reason::SeveralLines),
            _ if is_long => Some(Reason::Longer),
            _ if self.is_only_definition(at, change) => None,
            Kind::Next | Kind::Empty
                if is_pinned && self.entries[self.anchors[at]?].new.kind() != Kind::Same =>
            {
                None
            }
            Kind::Same => {
                identity.filter(|it| matches!(it, Reason::Another("flag" | "callee or symbol")))
            }
            Kind::Next | Kind::Empty => identity.or_else(|| {
                let sort = self.operation_at(line);
                let has_sibling =
                    [line - 1, line + 1].iter().any(|line| self.operation_at(*line) == sort);
                let places = self.unexplained(change);
                (entry.new.kind() != old.kind() || places > 1 || places > 0 && has_sibling)
                    .then_some(Reason::MayBeNextLine)
            }),
            _ => identity.or_else(|| self.about_plain(at, old, change)),
        }
    }

    /// Whether the line defines what the old pattern's did, and no -NOT depends on where that is.
    fn is_only_definition(&mut self, at: usize, change: &Change) -> bool {
        change.keeps_subject(self.scene.output.line_text(self.line_of(at)))
            && !self.passes_forbidden(at, self.gap(at))
    }

    fn about_plain(
        &mut self,
        at: usize,
        old: Directive<'a>,
        change: &Change<'a>,
    ) -> Option<Reason> {
        let (output, line) = (self.scene.output, self.line_of(at));
        let gap = self.gap(at);
        let [above, below] =
            [gap.start, gap.end].map(|offset| output.function_at(output.line_of(offset)));
        let own = output.function_at(line);
        let is_routine = self.is_routine(change);
        let names_function = output.starts_function(line);
        let lost_word = change.removed_keywords().find(|word| !self.is_respelt(change, word));
        if !names_function && own != above && (gap.start > 0 && !is_routine || own != below) {
            Some(Reason::Another("function"))
        } else if self.passes_forbidden(at, gap.clone()) {
            Some(Reason::NarrowsNot)
        } else if self.anchors[at].is_some() {
            None
        } else if let Some(word) = lost_word {
            Some(Reason::LostWord(word.to_str_lossy().into_owned()))
        } else if self.has_rival(at, old, change, gap) {
            Some(Reason::SeveralLines)
        } else {
            let sort = self.operation_at(line);
            let kin = sort
                .and_then(|sort| words(sort.as_bytes()).last())
                .map_or(&[][..], |word| output.lines_with(word));
            let has_kin = kin
                .iter()
                .take(MOST_CLAIMS)
                .any(|other| *other != line && self.operation_at(*other) == sort);
            let places = self.unexplained(change);
            (places > 1 || places > 0 && has_kin && !self.is_hemmed_in(at))
                .then_some(Reason::SeveralLines)
        }
    }

    fn operation_at(&self, line: usize) -> Option<&'a str> {
        let text = str::from_utf8(self.scene.output.line_text(line)).ok()?.trim_ascii();
        operation(text).or_else(|| text.split_ascii_whitespace().next())
    }

    /// Whether the lines just above and below are those of the directives before and after, so that
    /// there is one line for each of a run of changed directives.
    fn is_hemmed_in(&self, at: usize) -> bool {
        let follows = |at: usize| {
            self.line_of(at) == at.checked_sub(1).map_or(0, |before| self.line_of(before) + 1)
        };
        let is_last = at + 1 == self.entries.len();
        follows(at)
            && if is_last {
                self.line_of(at) + 1 == self.scene.output.line_count()
            } else {
                follows(at + 1)
            }
    }

    /// Whether other directives have had the same words replaced by the same, or have lost `word` too and
    /// the output has it nowhere. A line that went missing leaves no such trace.
    fn is_respelt(&self, change: &Change<'a>, word: &[u8]) -> bool {
        let mut places = change.replacements().filter(|[old, _]| old.contains(&word));
        let is_gone = self.scene.output.lines_with(word).is_empty();
        places.all(|place| self.is_systematic(&place) && (is_gone || !place[1].is_empty()))
    }

    /// Whether other directives have this replacement too, or it respells one keyword that the output
    /// no longer has, as `captures(none)` does `nocapture`.
    fn is_systematic(&self, place: &[Vec<&'a [u8]>; 2]) -> bool {
        const STEM: usize = 7;
        let is_respelt = |old: &[u8]| {
            let has_stem = |new: &&[u8]| old.windows(STEM).any(|stem| new.contains_str(stem));
            old.iter().all(u8::is_ascii_lowercase)
                && place[1].iter().any(has_stem)
                && self.scene.output.lines_with(old).is_empty()
        };
        self.edits[place] > 1 || matches!(place[0][..], [old] if is_respelt(old))
    }

    /// At how many places words were replaced that might be what tells one line from its like.
    fn unexplained(&self, change: &Change<'a>) -> usize {
        let is_kept = |word: &&[u8]| change.new.iter().any(|element| element.written == *word);
        let is_systematic =
            |place: &[Vec<&'a [u8]>; 2]| self.is_systematic(place) || place[0].iter().all(is_kept);
        BTreeSet::from_iter(change.replacements().filter(|place| !is_systematic(place))).len()
    }

    /// What lies between the matches of the directives around it; for a `-DAG`, around its group.
    fn gap(&self, at: usize) -> Range<usize> {
        let is_dag = self.entries[at].new.kind() == Kind::Dag;
        let bounds =
            |it: &&Entry| it.placement.is_placed() && !(is_dag && it.new.kind() == Kind::Dag);
        let own = &self.entries[at].placement.range;
        let start =
            self.entries[..at].iter().rev().find(bounds).map_or(0, |it| it.placement.range.end);
        let end = self.entries[at + 1..]
            .iter()
            .find(bounds)
            .map_or(self.scene.output.text.len(), |it| it.placement.range.start);
        start.min(own.start)..end.max(own.end)
    }

    /// Where the old pattern still matches, other than in what an unchanged directive matches.
    fn old_text(&mut self, at: usize, old: Directive<'a>) -> Option<usize> {
        let (output, entries) = (self.scene.output, self.entries);
        let next = self.labels.partition_point(|label| *label <= at);
        let start = |label: Option<&usize>| label.map(|at| entries[*at].placement.range.start);
        let block = start(self.labels[..next].last()).unwrap_or(0)
            ..start(self.labels.get(next)).unwrap_or(output.text.len());
        let ranges = match (old.kind(), self.anchors[at]) {
            (Kind::Empty, _) => vec![],
            (Kind::Same, _) => vec![output.line(self.line_of(at))],
            (Kind::Next, Some(_)) => {
                let line = self.line_of(at);
                let start = output.line(line.saturating_sub(MOST_CLAIMS)).start.max(block.start);
                let around = start..output.line(line + MOST_CLAIMS).end.min(block.end);
                vec![around]
            }
            (Kind::Next, None) => vec![block],
            _ => vec![block, 0..output.text.len()],
        };
        ranges.into_iter().find_map(|mut range| {
            for _ in 0..MOST_CLAIMS {
                let found = output.find(&mut self.matchers[0], old, range.clone())?.range;
                let line = output.line_of(found.start);
                range.start = match overlapping(&self.claimed, &found) {
                    _ if output.is_echo(line) => output.line(line + 1).start,
                    Some(end) => end,
                    None => return Some(found.start),
                };
            }
            None
        })
    }

    /// Whether the next directive of the chain matches this one's line too, so that this one's may be gone.
    fn fits_next(&mut self, at: usize) -> bool {
        let next =
            self.entries.get(at + 1).filter(|next| next.is_same && next.new.kind() == Kind::Next);
        let line = self.scene.output.line(self.line_of(at));
        next.is_some_and(|next| {
            words(next.new.pattern()).next().is_some()
                && self.matchers[1].find(next.new.index(), line).is_some()
        }) && self.entries.get(at + 2).is_none_or(|after| !after.is_chained())
    }

    /// Whether another line in `gap` is about as like the old pattern, and would need another repair.
    fn has_rival(
        &mut self,
        at: usize,
        old: Directive<'a>,
        change: &Change<'a>,
        gap: Range<usize>,
    ) -> bool {
        let (elements, is_routine) = (&change.old, self.is_routine(change));
        let (output, own_line) = (self.scene.output, self.line_of(at));
        let is_claimed = |range: &Range<usize>| overlapping(&self.claimed, range).is_some();
        let mut placer = Placer {
            scene: Scene { file: self.old, meant: &|_| None, ..self.scene },
            directive: old,
            matcher: &mut self.matchers[0],
            region: gap.clone(),
            footing: Footing::Firm,
            taken: &|_| None,
            is_reserved: &is_claimed,
            is_best: true,
            failures: self.judged,
        };
        let Some(own) = placer.changed(own_line, elements) else { return true };
        let repair = |placement: &Placement| {
            let Fate::Changed(fit) = &placement.fate else { return Vec::new() };
            Vec::from_iter(fit.parts.iter().map(|part| match part {
                Part::Kept(at, _) => Ok(*at),
                _ => Err(&output.text[part.range()]),
            }))
        };
        let kept = |placement: &Placement| repair(placement).iter().flatten().count();
        // Beside a line that has all of the pattern, or all that such lines now have, one with less is no rival.
        let least = if is_routine || kept(&own) == elements.len() { kept(&own) } else { 0 };
        placer.anywhere(gap.end, 40, elements).iter().any(|other| {
            other.cost <= own.cost + AS_LIKELY
                && repair(other) != repair(&own)
                && kept(other) >= least
        })
    }
}
