//! The places that one directive might have in the output, and what each costs.

use std::cmp::Reverse;
use std::ops::Range;

use alight_filecheck::{Directive, Kind, Match, Matcher};

use super::alignment::Scene;
use super::elements::{Demand, Element, Sketch};
use super::fit::{Fit, Fitter, Part};
use super::good::Meant;
use super::output::may_span_lines;

/// How many lines are fitted, of those that look most like a pattern.
const CANDIDATES: usize = 6;
/// Fewer are if that would fill more cells than this.
const MOST_CELLS: usize = 200_000;
/// The first failure reads this many lines and each later one fewer, so that all take linear time.
const MOST_LINES_READ: usize = 20_000;
const FEWEST_LINES_READ: usize = 32;
/// How many new lines may come before a `-NEXT` that still matches, and before one that changed too.
const MOST_NEW_LINES: usize = 200;
const MOST_NEW_LINES_BEFORE_CHANGE: usize = 8;
/// A match this many lines on may have passed over those of the next directives.
const FAR: usize = 12;

/// A line that changed entirely is cheaper than a missing one and a new one.
const MISSING: u32 = 130;
const MISSING_BLOCK: u32 = 200;
const TOO_FEW: u32 = 100;

fn cost_of_change(fit: &Fit, elements: &[Element]) -> u32 {
    let cost = 20 + (100 - fit.likeness) * 3 / 4 + fit.cost.min(40) + fit.cost.min(400) / 20;
    // It is likelier that a variable was bound to the wrong value than that its use has gone.
    let is_kept =
        |at| fit.parts.iter().any(|part| matches!(part, Part::Kept(own, _) if *own == at));
    let loses_use = (0..elements.len())
        .any(|at| matches!(elements[at].demand, Demand::Value(Some(_))) && !is_kept(at));
    if loses_use { cost.max((cost + 45).min(MISSING - 5)) } else { cost }
}

fn cost_of_new_lines(lines: usize) -> u32 {
    if lines == 0 { 0 } else { 40 + 16 * lines.min(10) as u32 + 4 * lines as u32 }
}

#[derive(Clone)]
pub(super) enum Fate {
    Matched,
    Changed(Fit),
    /// A `-NEXT` is now at an empty line, or an `-EMPTY` at one that is not.
    Emptiness,
    /// A `-COUNT` matches only this often.
    TooFew(usize),
    Missing,
    /// Its label is missing.
    Skipped,
}

/// What the next directive can rely on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Footing {
    Firm,
    /// The head of its chain is missing, so it may be anywhere.
    Lost,
    /// Its label is missing.
    Skipping,
}

#[derive(Clone)]
pub(super) struct Placement<'a> {
    pub directive: usize,
    pub fate: Fate,
    /// In the output. If it has no place, this is empty and where the search began.
    pub range: Range<usize>,
    /// The lines just above, which a chain of `-NEXT`s does not account for.
    pub new_lines: Range<usize>,
    pub captures: Vec<(&'a str, Range<usize>)>,
    pub cost: u32,
}

impl<'a> Placement<'a> {
    pub fn matched(directive: usize, Match { range, captures, .. }: Match<'a>) -> Self {
        Self { directive, fate: Fate::Matched, range, new_lines: 0..0, captures, cost: 0 }
    }

    pub fn is_placed(&self) -> bool {
        !matches!(self.fate, Fate::Missing | Fate::Skipped)
    }

    pub fn value_of(&self, name: &str) -> Option<Range<usize>> {
        self.captures.iter().rfind(|(own, _)| *own == name).map(|(_, range)| range.clone())
    }

    fn after_new_lines(self, new_lines: Range<usize>) -> Self {
        Self { cost: self.cost + cost_of_new_lines(new_lines.len()), new_lines, ..self }
    }
}

/// Places one directive, whose variables `matcher` holds.
pub(super) struct Placer<'a, 'm> {
    pub scene: Scene<'a>,
    pub directive: Directive<'a>,
    pub matcher: &'m mut Matcher<'a>,
    /// From the last match to the next label.
    pub region: Range<usize>,
    pub footing: Footing,
    /// For a `-DAG`: the end of another's match that overlaps a range.
    pub taken: &'m dyn Fn(&Range<usize>) -> Option<usize>,
    /// Whether a later `-DAG` of the group will want that range.
    pub is_reserved: &'m dyn Fn(&Range<usize>) -> bool,
    /// Whether this is for the best reading so far, which gets the widest search.
    pub is_best: bool,
    /// How many directives have failed so far.
    pub failures: usize,
}

impl<'a> Placer<'a, '_> {
    /// Where FileCheck would put it.
    pub fn exact(&mut self) -> Option<Placement<'a>> {
        if self.skips() {
            return None;
        }
        let Some(line) = self.wanted_line() else {
            let (count, placement) = self.repeated()?;
            return (count == self.directive.count()).then_some(placement);
        };
        let output = self.scene.output;
        let end = if may_span_lines(self.directive) {
            self.region.end
        } else {
            output.line(line).end + 1
        };
        let found = self.find(self.region.start..end.min(self.region.end))?;
        (output.line_of(found.range.start) == line).then_some(found)
    }

    /// The other places. Even a directive that matches may be matching the wrong line.
    pub fn guesses(
        &mut self,
        exact: Option<&Placement>,
        elements: &[Element<'a>],
    ) -> Vec<Placement<'a>> {
        if self.skips() {
            return vec![self.unplaced(Fate::Skipped, 0)];
        }
        let mut guesses = match (self.wanted_line(), self.directive.kind(), exact) {
            (Some(_), Kind::Same, Some(_)) | (None, Kind::Dag, Some(_)) => return Vec::new(),
            (Some(line), Kind::Same, None) => Vec::from_iter(self.changed(line, elements)),
            (Some(line), ..) => self.further_down(line, exact.is_some(), elements),
            (None, _, Some(_)) if !self.is_best => return Vec::new(),
            (None, _, Some(exact)) => {
                let guesses = self.anywhere(exact.range.start, 70, elements);
                if !self.may_be_anothers(exact) {
                    return guesses;
                }
                guesses
            }
            (None, _, None) => {
                let too_few = self.repeated().map(|(count, placement)| Placement {
                    fate: Fate::TooFew(count),
                    cost: TOO_FEW,
                    ..placement
                });
                match too_few {
                    Some(too_few) => vec![too_few],
                    None => self.anywhere(self.region.end, 0, elements),
                }
            }
        };
        let is_label = self.directive.kind() == Kind::Label;
        guesses.push(self.unplaced(Fate::Missing, if is_label { MISSING_BLOCK } else { MISSING }));
        guesses
    }

    /// Whether a match is so far on that the directive's own line may be gone, and this be a later one's.
    fn may_be_anothers(&self, exact: &Placement) -> bool {
        let output = self.scene.output;
        let [from, to] = [self.region.start, exact.range.start].map(|at| output.line_of(at));
        match (self.scene.meant)(exact.directive) {
            Some(Meant::Gone) => true,
            Some(Meant::Now(successor)) => successor.line() != to,
            None => to > from + FAR,
        }
    }

    fn skips(&self) -> bool {
        self.footing == Footing::Skipping && self.directive.kind() != Kind::Label
    }

    /// The line that the directive has to be on, if it knows its line by position.
    fn wanted_line(&self) -> Option<usize> {
        let last = self.scene.output.line_of(self.region.start);
        match self.directive.kind() {
            _ if self.footing == Footing::Lost => None,
            Kind::Same => Some(last),
            Kind::Next | Kind::Empty => Some(last + 1),
            _ => None,
        }
    }

    fn find(&mut self, mut range: Range<usize>) -> Option<Placement<'a>> {
        loop {
            let found = self.scene.output.find(self.matcher, self.directive, range.clone())?;
            match (self.taken)(&found.range) {
                Some(end) => range.start = end,
                None => return Some(Placement::matched(self.directive.index(), found)),
            }
        }
    }

    /// As many matches as there are, up to the directive's count.
    fn repeated(&mut self) -> Option<(usize, Placement<'a>)> {
        let (mut count, mut all) = (1, self.find(self.region.clone())?);
        while count < self.directive.count()
            && let Some(next) = self.find(all.range.end..self.region.end)
        {
            count =
                if next.range.end == all.range.end { self.directive.count() } else { count + 1 };
            all = Placement { range: all.range.start..next.range.end, ..next };
        }
        Some((count, all))
    }

    /// The lines most like the pattern that start before `end`, with at least this `likeness`.
    pub fn anywhere(
        &mut self,
        end: usize,
        likeness: u32,
        elements: &[Element<'a>],
    ) -> Vec<Placement<'a>> {
        let output = self.scene.output;
        let is_whole = end == output.text.len();
        let all = output.line_of(self.region.start)..if is_whole {
            output.line_count()
        } else {
            output.line_of(end)
        };
        let reach = (MOST_LINES_READ / (self.failures + 1)).max(FEWEST_LINES_READ);
        let mut lines = Vec::from_iter(all.clone().take(reach));
        if all.len() > reach {
            let words = elements.iter().filter(|element| element.demand == Demand::Word);
            let far =
                words.map(|word| output.lines_with_in(word.written, all.start + reach..all.end));
            lines.extend(far.filter(|lines| lines.len() <= CANDIDATES).take(CANDIDATES).flatten());
        }
        let sketch = Sketch::of_pattern(elements);
        let shares = lines.into_iter().map(|line| (line, self.within_region(line)));
        let shares = shares.filter(|(line, range)| {
            !range.is_empty() && !output.is_echo(*line) && !self.is_anothers(*line)
        });
        let shares =
            shares.map(|(line, range)| (Reverse(sketch.share_in(&output.text[range])), line));
        let mut shares = Vec::from_iter(shares.filter(|(share, _)| share.0 + 10 >= likeness));
        // The nearest is tried as well as the best, since taking a far one strands what follows.
        let nearest = shares.first().map(|(_, line)| *line);
        shares.sort_unstable();
        let count = match (self.is_best, likeness, self.failures) {
            (true, 0, ..FEWEST_LINES_READ) => 2 * CANDIDATES,
            (true, ..50, _) => CANDIDATES,
            _ => 2,
        };
        let (mut cells, best) = (0, shares.first().map_or(0, |(share, _)| share.0));
        let likely = shares.iter().take(count).take_while(|(share, line)| {
            let is_affordable = cells < MOST_CELLS;
            cells += elements.len() * output.line(*line).len();
            is_affordable && (share.0 + 35 >= best || count > CANDIDATES)
        });
        let mut lines = Vec::from_iter(likely.map(|(_, line)| *line).chain(nearest));
        lines.extend(
            self.scene.meant_line(self.directive.index()).filter(|line| all.contains(line)),
        );
        if self.directive.kind() == Kind::Label {
            let starts = all.clone().take(reach).filter(|line| output.starts_function(*line));
            lines.extend(starts.take(CANDIDATES));
        }
        lines.sort_unstable();
        lines.dedup();
        let changes = lines.into_iter().filter_map(|line| self.changed(line, elements));
        changes
            .filter(|it| matches!(&it.fate, Fate::Changed(fit) if fit.likeness >= likeness))
            .collect()
    }

    /// Whether other `-DAG`s have all of a line.
    fn is_anothers(&self, line: usize) -> bool {
        let range = self.scene.output.line(line);
        let ends = [range.start + range.len() / 4, range.end - range.len().div_ceil(4)];
        range.len() < 80 && ends.iter().all(|&at| (self.is_reserved)(&(at..at + 1)))
    }

    /// For a `-NEXT` or `-EMPTY` that should be on `line`.
    fn further_down(
        &mut self,
        line: usize,
        matches: bool,
        elements: &[Element<'a>],
    ) -> Vec<Placement<'a>> {
        let output = self.scene.output;
        let last = output.line_of(self.region.end).min(output.line_count());
        let (from, end) = (output.line(line).end, output.line(line + MOST_NEW_LINES).end);
        let later = self.find(from..end.min(self.region.end)).filter(|_| line < last);
        let later = later.map(|found| (line..output.line_of(found.range.start), found));
        let mut guesses = Vec::from_iter(later.map(|(lines, found)| found.after_new_lines(lines)));
        if !matches {
            let sketch = Sketch::of_pattern(elements);
            let below = line + 1..last.min(line + 1 + MOST_NEW_LINES_BEFORE_CHANGE);
            let best = below.rev().max_by_key(|line| sketch.share_in(output.line_text(*line)));
            let meant = self.scene.meant_line(self.directive.index());
            let meant =
                meant.filter(|meant| (line..last.min(line + MOST_NEW_LINES)).contains(meant));
            for own in [Some(line).filter(|line| *line < last), best, meant].into_iter().flatten() {
                let changed = self.changed(own, elements).filter(|_| !output.is_echo(own));
                guesses.extend(changed.map(|changed| changed.after_new_lines(line..own)));
            }
        }
        guesses
    }

    fn within_region(&self, line: usize) -> Range<usize> {
        let line = self.scene.output.line(line);
        let start = line.start.max(self.region.start);
        start..line.end.min(self.region.end).max(start)
    }

    /// Its place if `line` is its line.
    pub fn changed(&mut self, line: usize, elements: &[Element<'a>]) -> Option<Placement<'a>> {
        let (output, range) = (self.scene.output, self.within_region(line));
        let is_blank = output.text[range.clone()].trim_ascii().is_empty();
        if is_blank || self.directive.kind() == Kind::Empty {
            let is_chained = matches!(self.directive.kind(), Kind::Next | Kind::Empty);
            return is_chained
                .then(|| Placement { range, ..self.unplaced(Fate::Emptiness, MISSING + 10) });
        }
        let (directive, options) = (self.directive.index(), self.scene.options);
        let mut fitter =
            Fitter { directive, elements, matcher: self.matcher, options, output: output.text };
        let successor = self.scene.successor(directive);
        let successor = successor.filter(|it| it.line() == line && !options.match_full_lines);
        let allowed = successor.as_ref().map_or(range.clone(), |it| it.allowed.clone());
        let [start, end] = [allowed.start, allowed.end].map(|at| at.clamp(range.start, range.end));
        let ends = successor.map_or([None; 2], |it| it.ends);
        let (mut fit, range) = (fitter.fit(start..end, ends, range.end)?, start..end);
        // Several `-DAG`s may share a long line.
        while let Some(end) =
            (self.taken)(&fit.range).or((self.is_reserved)(&fit.range).then_some(fit.range.end))
        {
            let rest = end.max(fit.range.start + 1).min(range.end)..range.end;
            fit = fitter.fit(rest, [None; 2], range.end)?;
            if fit.range.is_empty() {
                return None;
            }
        }
        let captures = fit.parts.iter().filter_map(|part| {
            let (Part::Kept(at, range) | Part::Replaced(at, range)) = part else { return None };
            let Element { defines, sigil, .. } = &elements[*at];
            let has_sigil = sigil.is_some_and(|sigil| output.text[range.start] == sigil);
            Some(((*defines)?, range.start + usize::from(has_sigil)..range.end))
        });
        Some(Placement {
            range: fit.range.clone(),
            captures: captures.collect(),
            ..self.unplaced(Fate::Changed(fit.clone()), cost_of_change(&fit, elements))
        })
    }

    fn unplaced(&self, fate: Fate, cost: u32) -> Placement<'a> {
        let (directive, range) = (self.directive.index(), self.region.start..self.region.start);
        Placement { directive, fate, range, new_lines: 0..0, captures: Vec::new(), cost }
    }
}
