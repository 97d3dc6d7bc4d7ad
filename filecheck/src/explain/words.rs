//! Lines up a pattern with a line that it does not match, word by word.
//!
//! A text diff would not do: a regex or a capture stands for whatever it still matches.

use std::borrow::Cow;
use std::ops::Range;

use super::Edit;
use super::lines::trimmed;
use crate::check_file::{FragmentId, NumberValue, Part, Role, VariableId};
use crate::matching::{Searcher, Value};
use crate::regex::{Query, starts_with};
use crate::whitespace::{self, is_blank};
use crate::{CheckFile, Kind};

/// Past this many cells in the table, the whole line counts as one edit.
const LARGEST_TABLE: usize = 1 << 20;
/// What each byte of the line costs that lies between two matched words.
const SKIP_COST: i32 = 5;

pub(super) struct Comparison<'a> {
    pub(super) expected: Vec<u8>,
    /// Their `actual` ranges are in the input.
    pub(super) edits: Vec<Edit>,
    pub(super) bindings: Vec<(VariableId, Value<'a>)>,
}

/// A word, a mark, a blank, or a whole regex or variable.
struct Token<'a> {
    /// In [`CheckFile::patterns`].
    span: Range<usize>,
    demand: Demand<'a>,
    part: &'a Part,
}

enum Demand<'a> {
    Text(Cow<'a, [u8]>),
    Regex(FragmentId),
    /// A variable whose value is not known.
    Word,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_.%@$".contains(&byte)
}

fn word_length(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| is_word_byte(byte)).count().max(1).min(text.len())
}

/// Whether a `-SAME` goes on where directive `index` stops.
pub(super) fn is_continued(file: &CheckFile, index: usize) -> bool {
    file.entries[index + 1..]
        .iter()
        .find(|entry| entry.kind != Kind::Not)
        .is_some_and(|entry| entry.kind == Kind::Same)
}

/// Compares directive `index`, whose variables `searcher` holds, with the `line` of `input`.
pub(super) fn compare<'a>(
    file: &'a CheckFile,
    index: usize,
    searcher: &Searcher<'a>,
    input: &'a [u8],
    line: Range<usize>,
) -> Comparison<'a> {
    let exact_blanks = file.options.keeps_outer_blanks();
    let line = if exact_blanks { line } else { trimmed(input, line) };
    let table = Table { file, tokens: tokenize(file, index, searcher), line: &input[line.clone()] };
    let mut places = table.best_places();
    let mut bindings = Vec::new();
    for (token, place) in table.tokens.iter().zip(&mut places) {
        let Some(text) = place.clone().map(|place| &table.line[place]) else { continue };
        match token.part.role {
            Role::Repeat { variable, .. } if !bindings.contains(&(variable, Value::Text(text))) => {
                *place = None
            }
            Role::Define { variable, .. } => bindings.push((variable, Value::Text(text))),
            Role::Number(number) => bindings.extend(
                file.tables.numbers[number as usize].defines.map(|id| (id, Value::Digits(text))),
            ),
            _ => {}
        }
    }
    let (expected, mut edits) = table.edits(index, &places);
    for edit in &mut edits {
        edit.actual = line.start + edit.actual.start..line.start + edit.actual.end;
    }
    Comparison { expected, edits, bindings }
}

fn tokenize<'a>(file: &'a CheckFile, index: usize, searcher: &Searcher<'a>) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    for part in file.parts(index) {
        let mut span = part.span.range();
        let demand = match (part.role, searcher.substitution(part)) {
            (Role::Text, _) => {
                while !span.is_empty() {
                    let word = span.start..span.start + word_length(&file.patterns[span.clone()]);
                    span.start = word.end;
                    tokens.push(Token {
                        demand: Demand::Text(file.patterns[word.clone()].into()),
                        span: word,
                        part,
                    });
                }
                continue;
            }
            (_, Some(Ok(value))) => Demand::Text(value),
            (Role::Regex { fragment, .. } | Role::Define { fragment: Some(fragment), .. }, _) => {
                Demand::Regex(fragment)
            }
            (Role::Define { .. }, _) => Demand::Text(Cow::default()),
            (Role::Number(number), _) => match file.tables.numbers[number as usize].value {
                NumberValue::Any(fragment) => Demand::Regex(fragment),
                NumberValue::Equal(_) => Demand::Word,
            },
            _ => Demand::Word,
        };
        tokens.push(Token { span, demand, part });
    }
    tokens
}

struct Table<'a> {
    file: &'a CheckFile,
    tokens: Vec<Token<'a>>,
    line: &'a [u8],
}

/// The best score for the first tokens within the first bytes, and the cell that it came from.
#[derive(Clone, Copy, Default)]
struct Cell {
    score: i32,
    /// Where the latest token's match starts. None if it has none, or if a byte was skipped since.
    matched_from: Option<usize>,
    skipped_byte: bool,
}

impl Table<'_> {
    /// Where in the line each token is, if anywhere.
    fn best_places(&self) -> Vec<Option<Range<usize>>> {
        let mut places = vec![None; self.tokens.len()];
        if self.tokens.len() * self.line.len() > LARGEST_TABLE {
            return places;
        }
        let mut rows = vec![vec![Cell::default(); self.line.len() + 1]];
        for token in 0..self.tokens.len() {
            rows.push(self.next_row(token, &rows[token]));
        }
        let last = &rows[self.tokens.len()];
        let mut at = (0..last.len()).rev().max_by_key(|&at| last[at].score).unwrap_or(0);
        for token in (0..self.tokens.len()).rev() {
            while rows[token + 1][at].skipped_byte {
                at -= 1;
            }
            if let Some(start) = rows[token + 1][at].matched_from {
                places[token] = Some(start..at);
                at = start;
            }
        }
        places
    }

    fn next_row(&self, token: usize, above: &[Cell]) -> Vec<Cell> {
        let mut row: Vec<Cell> =
            above.iter().map(|cell| Cell { score: cell.score, ..Cell::default() }).collect();
        let (mut query, mut ends) = (Query::default(), Vec::new());
        if let Demand::Regex(fragment) = self.tokens[token].demand {
            query.reset(self.file.options.ignore_case);
            query.push_fragment(&self.file.tables.fragments[fragment as usize]);
        }
        for at in 0..row.len() {
            if at > 0 && row[at - 1].score - SKIP_COST > row[at].score {
                row[at] = Cell {
                    score: row[at - 1].score - SKIP_COST,
                    matched_from: None,
                    skipped_byte: true,
                };
            }
            // A token may start inside a word only where the one before it has just ended.
            if self.splits_word(at) && token > 0 && above[at].matched_from.is_none() {
                continue;
            }
            self.add_ends(token, at, &mut query, &mut ends);
            for end in ends.drain(..) {
                let score = above[at].score + self.worth(token, at..end);
                if score > row[end].score {
                    row[end] = Cell { score, matched_from: Some(at), skipped_byte: false };
                }
            }
        }
        row
    }

    fn splits_word(&self, at: usize) -> bool {
        at > 0
            && at < self.line.len()
            && is_word_byte(self.line[at - 1])
            && is_word_byte(self.line[at])
    }

    /// Adds where a match of `token` from `at` could usefully end.
    fn add_ends(&self, token: usize, at: usize, query: &mut Query<'_>, ends: &mut Vec<usize>) {
        let (rest, ignore_case) = (&self.line[at..], self.file.options.ignore_case);
        let next_fits = |end: usize| match self.tokens.get(token + 1).map(|next| &next.demand) {
            Some(Demand::Text(text)) => starts_with(&self.line[end..], text, ignore_case),
            _ => false,
        };
        let is_followed_by_text =
            matches!(self.tokens.get(token + 1), Some(Token { demand: Demand::Text(_), .. }));
        match &self.tokens[token].demand {
            Demand::Text(text) if starts_with(rest, text, ignore_case) => {
                let end = at + text.len();
                let is_whole = !self.splits_word(end) || !is_followed_by_text || next_fits(end);
                ends.extend(is_whole.then_some(end));
            }
            Demand::Text(_) => {}
            Demand::Word => ends.push(at + word_length(rest)),
            Demand::Regex(_) => {
                let mut longest_in = |text| {
                    query
                        .find(text)
                        .ok()
                        .flatten()
                        .filter(|found| found.start == 0)
                        .map(|found| at + found.end)
                };
                let Some(longest) = longest_in(rest) else { return };
                let word_end = at + word_length(rest);
                let shorter = (at..longest).filter(|&end| end == word_end || next_fits(end));
                ends.extend(shorter.filter(|&end| longest_in(&self.line[at..end]) == Some(end)));
                ends.push(longest);
            }
        }
    }

    /// Words count most. A regex takes what it can, but never at a word's expense.
    fn worth(&self, token: usize, place: Range<usize>) -> i32 {
        let split =
            i32::from(self.splits_word(place.start)) + i32::from(self.splits_word(place.end));
        match &self.tokens[token].demand {
            Demand::Text(text) if text.iter().all(|&byte| is_blank(byte)) => 100,
            Demand::Text(text) if text.len() == 1 && !is_word_byte(text[0]) => 400,
            Demand::Text(text) => 1000 + 100 * text.len().min(8) as i32 - 50 * split,
            _ => 300 + place.len().min(50) as i32,
        }
    }

    /// The pattern's text as matched, and the edits between the tokens that have `places`.
    fn edits(&self, index: usize, places: &[Option<Range<usize>>]) -> (Vec<u8>, Vec<Edit>) {
        let pattern = self.file.entries[index].pattern.range();
        let mut expected = Vec::new();
        let mut gaps = Vec::new();
        let mut gap = Edit { pattern: pattern.start..pattern.start, expected: 0..0, actual: 0..0 };
        for (token, place) in self.tokens.iter().zip(places) {
            expected.extend(match (place, &token.demand) {
                (_, Demand::Text(text)) => text,
                (Some(place), _) => &self.line[place.clone()],
                (None, _) => &self.file.patterns[token.span.clone()],
            });
            if let Some(place) = place {
                let (after, length) = (token.span.end, expected.len());
                gap.actual.end = place.start;
                gaps.push(std::mem::replace(
                    &mut gap,
                    Edit {
                        pattern: after..after,
                        expected: length..length,
                        actual: place.end..place.end,
                    },
                ));
            } else {
                (gap.pattern.end, gap.expected.end) = (token.span.end, expected.len());
            }
        }
        gap.actual.end = self.line.len();
        gaps.push(gap);
        self.narrow_ends(index, &expected, &mut gaps);

        let mut edits: Vec<Edit> = Vec::new();
        for gap in gaps.into_iter().filter(|gap| !gap.pattern.is_empty() || !gap.actual.is_empty())
        {
            match edits.last_mut() {
                // A shared blank is no reason to keep two edits apart.
                Some(last)
                    if self.file.patterns[last.pattern.end..gap.pattern.start]
                        .iter()
                        .all(|&b| is_blank(b)) =>
                {
                    (last.pattern.end, last.expected.end, last.actual.end) =
                        (gap.pattern.end, gap.expected.end, gap.actual.end);
                }
                _ => edits.push(gap),
            }
        }
        if edits.is_empty() {
            edits.push(Edit {
                pattern: pattern.clone(),
                expected: 0..expected.len(),
                actual: 0..self.line.len(),
            });
        }
        for edit in &mut edits {
            edit.pattern =
                self.written(index, edit.pattern.start)..self.written(index, edit.pattern.end);
        }
        (expected, edits)
    }

    /// A pattern need not cover its line, so what lies beyond its ends is no difference. Words that
    /// are lost at an end stand for the rest of a `-NEXT`'s line, and otherwise for as many words.
    fn narrow_ends(&self, index: usize, expected: &[u8], gaps: &mut [Edit]) {
        let [first, .., last] = gaps else { return };
        if self.file.covers_lines(index) {
            return;
        }
        let is_whole_line =
            self.file.entries[index].kind == Kind::Next && !is_continued(self.file, index);
        let words = |gap: &Edit| match &expected[gap.expected.clone()] {
            _ if gap.pattern.is_empty() => 0,
            _ if is_whole_line => usize::MAX,
            lost => lost.split(|&byte| is_blank(byte)).count(),
        };
        let before =
            self.line[first.actual.clone()].rsplit(|&byte| is_blank(byte)).take(words(first));
        first.actual.start =
            first.actual.end - before.map(|word| word.len() + 1).sum::<usize>().saturating_sub(1);
        let after = self.line[last.actual.clone()].split(|&byte| is_blank(byte)).take(words(last));
        last.actual.end =
            last.actual.start + after.map(|word| word.len() + 1).sum::<usize>().saturating_sub(1);
    }

    /// Where `offset` in the patterns is written in the check file.
    fn written(&self, index: usize, offset: usize) -> usize {
        let entry = &self.file.entries[index];
        let (written, offset) = (entry.written.range(), offset - entry.pattern.range().start);
        if self.file.options.strict_whitespace {
            return written.start + offset;
        }
        written.start + whitespace::original_offset(&self.file.source[written], offset)
    }
}
