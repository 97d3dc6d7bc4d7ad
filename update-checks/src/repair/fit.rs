//! Changes a pattern as little as possible to make it match somewhere in a given line.

use std::ops::Range;

use alight_filecheck::{Matcher, Options};

use super::brackets::{Brackets, is_bracket};
use super::elements::{Demand, Element, SIGILS, is_blank, is_word, token_length};
use crate::scan::is_name;

/// With more elements times bytes than this, a line is not fitted.
const LARGEST_TABLE: usize = 1 << 21;
/// Added for each place where words come or go, so that one change is preferred to two.
const OPENING: u32 = 4;
/// A way that has fallen this far behind the best is not followed.
const HOPELESS: u32 = 100;
const NEVER: u32 = u32::MAX / 2;

/// One part of a new pattern. Ranges are in the output.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Part {
    /// The element with this index, and what it matches.
    Kept(usize, Range<usize>),
    /// Text in place of the element with this index.
    Replaced(usize, Range<usize>),
    Added(Range<usize>),
}

impl Part {
    pub fn range(&self) -> Range<usize> {
        let (Self::Kept(_, range) | Self::Replaced(_, range) | Self::Added(range)) = self;
        range.clone()
    }
}

/// The least change that makes a pattern match in one line.
#[derive(Clone)]
pub(super) struct Fit {
    pub parts: Vec<Part>,
    /// What the new pattern covers.
    pub range: Range<usize>,
    pub cost: u32,
    /// How much of the pattern's fixed text is there, from 0 to 100.
    pub likeness: u32,
}

impl Fit {
    pub fn kept(&self) -> usize {
        self.parts.iter().filter(|part| matches!(part, Part::Kept(..))).count()
    }
}

/// A directive's elements, and what is needed to try them.
pub(super) struct Fitter<'a, 'm> {
    pub directive: usize,
    pub elements: &'m [Element<'a>],
    pub matcher: &'m mut Matcher<'a>,
    pub options: &'m Options,
    pub output: &'a [u8],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Move {
    Start,
    Keep,
    Replace,
    Drop,
    Insert,
}

/// The cheapest way to account for the first elements within the first bytes, and where it came from.
#[derive(Clone, Copy)]
struct Cell {
    cost: u32,
    last: Move,
    from: u32,
}

impl Cell {
    fn gap_cost(self) -> u32 {
        self.cost + if matches!(self.last, Move::Start | Move::Keep) { OPENING } else { 0 }
    }

    fn improve(&mut self, cost: u32, last: Move, from: usize) {
        if cost < self.cost {
            *self = Cell { cost, last, from: from as u32 };
        }
    }
}

impl Fitter<'_, '_> {
    /// `line` is a line of the output, or a part of one. The new pattern reaches the `ends` that are
    /// known, and may go on as far as `limit` to close its brackets.
    pub fn fit(
        &mut self,
        line: Range<usize>,
        ends: [Option<usize>; 2],
        limit: usize,
    ) -> Option<Fit> {
        if self.elements.len() * line.len() > LARGEST_TABLE {
            return None;
        }
        let text = &self.output[line.clone()];
        let mut row = vec![Cell { cost: NEVER, last: Move::Start, from: 0 }; text.len() + 1];
        let indent = text.iter().take_while(|byte| is_blank(**byte)).count();
        let indent = if self.options.keeps_outer_blanks() { 0 } else { indent };
        let starts = if self.options.match_full_lines { indent..=indent } else { 0..=text.len() };
        starts.for_each(|at| row[at].cost = if splits(text, at, is_word) { 6 } else { 0 });
        let mut rows = Vec::with_capacity(self.elements.len() + 1);
        for element in 0..=self.elements.len() {
            let bound = row.iter().map(|cell| cell.cost).min().unwrap_or(0) + HOPELESS;
            row.iter_mut().filter(|cell| cell.cost > bound).for_each(|cell| cell.cost = NEVER);
            self.insert_into(&mut row, element, text, bound);
            let next = self.next_row(&row, element, &line);
            rows.push(std::mem::replace(&mut row, next));
        }
        let last = &rows[self.elements.len()];
        let ends_in_variable = self.elements.last().is_some_and(|last| !last.is_text());
        let cost = |at: usize| match at {
            _ if self.options.match_full_lines && at < text.trim_ascii_end().len() => NEVER,
            _ if splits(text, at, is_name) && ends_in_variable => last[at].cost + 50,
            // Most checks are written to the end of their line, so of two fits that one is the likelier.
            _ => {
                last[at].cost
                    + 6 * u32::from(splits(text, at, is_word))
                    + u32::from(at < text.len())
            }
        };
        let end = (0..=text.len()).min_by_key(|at| cost(*at)).filter(|at| cost(*at) < NEVER)?;
        let parts = rounded(path(&rows, end, line.start), self.output, &line);
        let parts =
            self.stretched(parts, ends.map(|at| at.map(|at| at.clamp(line.start, line.end))))?;
        let parts = self.closed(parts, limit);
        let range = parts.first()?.range().start..parts.last()?.range().end;
        Some(Fit { cost: last[end].cost, likeness: self.likeness(&parts), range, parts })
    }

    /// Lets text come between `element` and the one before it.
    fn insert_into(&self, row: &mut [Cell], element: usize, text: &[u8], bound: u32) {
        let follows_variable = element > 0 && !self.elements[element - 1].is_text();
        for at in 0..text.len() {
            let breaks_name =
                follows_variable && row[at].last == Move::Keep && splits(text, at, is_name);
            if row[at].cost <= bound + HOPELESS && !breaks_name && !splits(text, at, is_word) {
                let cost = row[at].gap_cost() + if is_word(text[at]) { 4 } else { 1 };
                row[at + token_length(&text[at..])].improve(cost, Move::Insert, at);
            }
        }
    }

    fn next_row(&mut self, above: &[Cell], index: usize, line: &Range<usize>) -> Vec<Cell> {
        let Some(element) = self.elements.get(index) else { return Vec::new() };
        let text = &self.output[line.clone()];
        let dropped = |(at, cell): (usize, &Cell)| Cell {
            cost: (cell.gap_cost() + element.loss()).min(NEVER),
            last: Move::Drop,
            from: at as u32,
        };
        let mut row = Vec::from_iter(above.iter().enumerate().map(dropped));
        // No regex matches before this.
        let mut first_match = 0;
        for (at, cell) in above.iter().enumerate().filter(|(_, cell)| cell.cost < NEVER) {
            // Only what the old pattern had side by side may share a name.
            let is_joined = matches!(cell.last, Move::Keep | Move::Replace) && index > 0;
            let joins_variable =
                is_joined && !(element.is_text() && self.elements[index - 1].is_text());
            let is_inside = splits(text, at, if element.is_text() { is_word } else { is_in_name });
            if is_inside && !joins_variable && index > 0 {
                continue;
            }
            let start = at + usize::from(element.sigil.is_some());
            if element.sigil.is_none_or(|sigil| text.get(at) == Some(&sigil)) {
                if let Demand::Regex(piece) = element.demand {
                    if start >= first_match && !(is_inside && index == 0) {
                        first_match =
                            self.keep_regex(&mut row, (index, piece), line, at, cell.cost);
                    }
                } else if let Some(length) = self.length_at(element, &text[start..]) {
                    let rest = &text[start + length..];
                    let goes_on =
                        |next: &Element| !next.is_text() || rest.starts_with(&next.written[..1]);
                    if element.is_text()
                        || !splits(text, start + length, is_name)
                        || self.elements.get(index + 1).is_none_or(goes_on)
                    {
                        row[start + length].improve(cell.cost, Move::Keep, at);
                    }
                }
            }
            if !is_inside || joins_variable {
                let may_stop_inside = self.elements.get(index + 1).is_some_and(|it| !it.is_text());
                replacements(element, &text[at..], may_stop_inside, |length, cost| {
                    row[at + length].improve(
                        cell.cost + cost + 8 * u32::from(is_inside),
                        Move::Replace,
                        at,
                    );
                });
            }
        }
        row
    }

    /// How much of the start of `text` an element that is no regex matches.
    fn length_at(&self, element: &Element, text: &[u8]) -> Option<usize> {
        let wanted = match &element.demand {
            Demand::Blank if !self.options.strict_whitespace => b" ",
            Demand::Value(value) => value.as_deref()?,
            Demand::Repeat => return Some(name_length(text)).filter(|length| *length > 0),
            _ => element.written,
        };
        let found = text.get(..wanted.len())?;
        (found == wanted || self.options.ignore_case && found.eq_ignore_ascii_case(wanted))
            .then_some(wanted.len())
    }

    /// Tries the regex at `at`, and returns the first place from there on where it can match.
    fn keep_regex(
        &mut self,
        row: &mut [Cell],
        (index, piece): (usize, usize),
        line: &Range<usize>,
        at: usize,
        cost: u32,
    ) -> usize {
        let (element, text) = (&self.elements[index], &self.output[line.clone()]);
        let start = at + usize::from(element.sigil.is_some());
        if element.piece().starts_with(b"{{^") && start > 0 {
            return usize::MAX;
        }
        let mut find = |end: usize| {
            let found = self.matcher.find_piece(
                self.directive,
                piece,
                line.start + start..line.start + end,
            )?;
            Some(found.start - line.start..found.end - line.start)
        };
        let Some(longest) = find(text.len()) else { return usize::MAX };
        if longest.start > start {
            return longest.start;
        }
        let next = self.elements.get(index + 1);
        let is_anchored = element.piece().ends_with(b"$}}");
        let mut cost = cost;
        for end in start..=longest.end {
            // A capture is seldom meant to take several words.
            cost +=
                8 * u32::from(element.defines.is_some() && end > start && is_blank(text[end - 1]));
            let could_go_on = !splits(text, end, is_in_name)
                || next.is_some_and(|next| {
                    !next.is_text() || text[end..].starts_with(&next.written[..1])
                });
            let is_wanted =
                cost < row[end].cost && (end == longest.end || could_go_on && !is_anchored);
            if is_wanted && (end == longest.end || find(end) == Some(start..end)) {
                row[end].improve(cost, Move::Keep, at);
            }
        }
        start
    }

    /// Adds the text between a pattern's fixed text and its `ends`.
    fn stretched(
        &self,
        mut parts: Vec<Part>,
        [start, end]: [Option<usize>; 2],
    ) -> Option<Vec<Part>> {
        let covered = parts.first()?.range().start..parts.last()?.range().end;
        // A vector whose lanes are all the same is printed as `splat (i8 5)`.
        let before_splat = self.output[..covered.start].strip_suffix(b"splat ").map(<[u8]>::len);
        let start = before_splat.filter(|_| self.elements[0].written == b"<").or(start);
        if let Some(start) = start.filter(|it| *it < covered.start && self.elements[0].is_text()) {
            parts.insert(0, Part::Added(start..covered.start));
        }
        let ends_in_text = self.elements.last()?.is_text();
        parts.extend(
            end.filter(|it| *it > covered.end && ends_in_text)
                .map(|it| Part::Added(covered.end..it)),
        );
        Some(parts)
    }

    /// A pattern may not stop inside brackets that the old one closed, and so leave their rest unchecked.
    fn closed(&self, mut parts: Vec<Part>, limit: usize) -> Vec<Part> {
        let is_spelt =
            |part: &&Part| !matches!(part, Part::Kept(at, _) if !self.elements[*at].is_text());
        let mut new =
            Brackets::of(parts.iter().filter(is_spelt).flat_map(|part| &self.output[part.range()]));
        let old = Brackets::of_pattern(self.elements);
        if let Some(end) =
            parts.last().map(|it| it.range().end).filter(|_| new.leaves_more_open(&old))
        {
            let closes = |at: &usize| {
                new.add(self.output[*at]);
                !new.leaves_more_open(&old)
            };
            parts.extend(
                (end..limit.min(end + 400)).find(closes).map(|at| Part::Added(end..at + 1)),
            );
        }
        parts
    }

    fn likeness(&self, parts: &[Part]) -> u32 {
        // A regex matches most lines, so it says little.
        let weight = |it: &Element| match it.demand {
            _ if it.is_repeated => 0,
            Demand::Regex(_) => 4,
            _ => it.weight().min(36),
        };
        let kept = parts.iter().map(|part| match part {
            Part::Kept(at, _) => weight(&self.elements[*at]),
            Part::Replaced(at, range) if self.elements[*at].demand == Demand::Word => {
                let element = &self.elements[*at];
                weight(element).saturating_sub(word_cost(element, &self.output[range.clone()]))
            }
            // A variable whose definition is missing says nothing against the line.
            Part::Replaced(at, _) if self.elements[*at].demand == Demand::Value(None) => {
                weight(&self.elements[*at])
            }
            _ => 0,
        });
        100 * kept.sum::<u32>() / self.elements.iter().map(weight).sum::<u32>().max(1)
    }
}

fn is_in_name(byte: u8) -> bool {
    is_name(byte) || SIGILS.contains(&byte)
}

/// Whether there are bytes of `class` on both sides of `at`.
fn splits(text: &[u8], at: usize, class: fn(u8) -> bool) -> bool {
    at > 0 && at < text.len() && class(text[at - 1]) && class(text[at])
}

/// Of the name that `text` starts with, with its sigil.
fn name_length(text: &[u8]) -> usize {
    let sigil = usize::from(text.first().is_some_and(|first| SIGILS.contains(first)));
    match text[sigil..].iter().take_while(|byte| is_name(**byte) || is_word(**byte)).count() {
        0 => 0,
        length => sigil + length,
    }
}

/// Calls `offer` with each length of `text` that could take the place of `element`, and its cost.
fn replacements(
    element: &Element,
    text: &[u8],
    may_stop_inside: bool,
    mut offer: impl FnMut(usize, u32),
) {
    let Some(&first) = text.first() else { return };
    let token = token_length(text);
    let may_be_name = !element.is_text() || SIGILS.contains(&first) || first == b'-';
    let name = if may_be_name { name_length(text) } else { 0 };
    match element.demand {
        Demand::Blank if is_blank(first) => offer(token, 2),
        Demand::Mark if !is_blank(first) && !is_word(first) => {
            offer(1, if is_bracket(first) == is_bracket(element.written[0]) { 7 } else { 12 });
        }
        Demand::Word if is_word(first) => {
            let shortest = if may_stop_inside { 1 } else { token };
            let cost = |end| word_cost(element, &text[..end]) + 8 * u32::from(end < token);
            (shortest..=token).for_each(|end| offer(end, cost(end)));
        }
        Demand::Word
            if name > 0
                && (SIGILS.contains(&first)
                    || first == b'-' && text[1..].first().is_some_and(u8::is_ascii_digit)) =>
        {
            offer(name, element.weight() + 1);
        }
        Demand::Blank | Demand::Mark | Demand::Word => {}
        _ if name > 0 => offer(name, element.weight()),
        _ => {}
    }
}

/// Of putting `new` in place of a word: little for another number, or a word that is much the same.
fn word_cost(element: &Element, new: &[u8]) -> u32 {
    let old = element.written;
    let is_number = |word: &[u8]| word[0].is_ascii_digit();
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let end = old[start..]
        .iter()
        .rev()
        .zip(new[start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let unlike = |shared: usize, of: usize| (of - shared) as u32 * 100 / of as u32;
    let share = unlike(start + end, old.len().max(new.len()))
        .midpoint(unlike(start + end, old.len().min(new.len())));
    let differs_in_digits =
        [old, new].iter().all(|word| word[start..word.len() - end].iter().all(u8::is_ascii_digit));
    match (is_number(old), is_number(new)) {
        (true, true) => 6 + share / 40,
        _ if differs_in_digits && start > 0 => 6 + share / 20,
        _ => 5 + (element.weight() - 5) * share / 100,
    }
}

fn path(rows: &[Vec<Cell>], end: usize, origin: usize) -> Vec<Part> {
    let (mut element, mut at, mut parts) = (rows.len() - 1, end, Vec::new());
    loop {
        let Cell { last, from, .. } = rows[element][at];
        let range = origin + from as usize..origin + at;
        match last {
            Move::Start => break,
            Move::Keep => parts.push(Part::Kept(element - 1, range)),
            Move::Replace => parts.push(Part::Replaced(element - 1, range)),
            Move::Insert => parts.push(Part::Added(range)),
            Move::Drop => {}
        }
        (element, at) = (element - usize::from(last != Move::Insert), from as usize);
    }
    parts.reverse();
    parts
}

/// A pattern that has gained a name at its end takes all of it.
fn rounded(mut parts: Vec<Part>, output: &[u8], line: &Range<usize>) -> Vec<Part> {
    let mut new = parts.iter().rev().take_while(|part| !matches!(part, Part::Kept(..)));
    let gains_sigil = new.any(|part| SIGILS.contains(&output[part.range().start]));
    if let Some(end) = parts.last().map(|part| part.range().end).filter(|_| gains_sigil) {
        let rest = output[end..line.end].iter().take_while(|byte| is_name(**byte)).count();
        parts.extend((rest > 0).then_some(Part::Added(end..end + rest)));
    }
    parts
}
