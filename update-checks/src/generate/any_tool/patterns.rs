//! Turns lines of any tool's output into patterns.

use std::collections::HashMap;
use std::ops::Range;

use alight_filecheck::Kind;
use alight_test_text::output_format::{OutputFormat, Wildcard};

use crate::generate::placement::line_mention;
use crate::generate::{Job, Run};
use crate::repair::Spelling;
use crate::scan::{digits, is_word};

/// Keeps `add` from matching `vadd`.
const LINE_START: &str = "{{^ *}}";
/// Keeps `1` from matching `12`.
const LINE_END: &str = "{{$}}";
const BLANK: &str = "{{ }}";
const NUMBER: &str = "[0-9]+";

/// The name at the end of a label's pattern.
pub(super) fn labelled_name(pattern: &str) -> &str {
    let pattern = pattern.strip_prefix(LINE_START).unwrap_or(pattern);
    let head = pattern.strip_suffix(BLANK).or(pattern.strip_suffix(LINE_END)).unwrap_or(pattern);
    let word = head.rsplit(' ').next().unwrap_or(head);
    let name = word.trim_matches(|sign: char| sign.is_ascii_punctuation() && sign != '_');
    if name.is_empty() { pattern } else { name }
}

/// How a pattern matches the number of one of the test's own lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LineNumbers {
    Any,
    /// By its distance from the check.
    Relative,
}

/// A part of a line that is not matched letter for letter.
enum Hole<'a> {
    /// A line of the test, counted from 0.
    Line(usize),
    Regex(&'a str),
    /// With the stem of its variable's name.
    Value(&'a str, &'a Wildcard),
}

pub(super) struct Patterns<'a> {
    run: &'a Run,
    format: &'a OutputFormat,
    spelling: Spelling,
    /// What the output calls the test, each with a colon.
    test_names: Vec<String>,
    test_length: usize,
}

impl<'a> Patterns<'a> {
    pub fn new(job: &Job, run: &'a Run, format: &'a OutputFormat) -> Self {
        let mut test_names = vec![format!("{}:", job.path.display())];
        if run.written.replace(' ', "").contains("<%s") {
            test_names.push("<stdin>:".to_owned());
        }
        let spelling = Spelling::new(&[job.folder()], job.prefixes());
        Patterns { run, format, spelling, test_names, test_length: job.source.lines.len() }
    }

    /// A fresh set of variables.
    pub fn values(&'a self, line_numbers: LineNumbers) -> Values<'a> {
        let (names, counts) = Default::default();
        Values { patterns: self, line_numbers, names, counts, has_excerpts: false }
    }

    /// The first line of the test that `line` names, counted from 0.
    pub fn named_line(&self, line: &str) -> Option<usize> {
        self.named_lines(line).next().map(|(_, index)| index)
    }

    fn named_lines<'l>(
        &'l self,
        line: &'l str,
    ) -> impl Iterator<Item = (Range<usize>, usize)> + 'l {
        let mentions = self.test_names.iter().flat_map(|name| line.match_indices(name));
        mentions.filter_map(|(at, name)| {
            let (number, _) = digits(&line[at + name.len()..])?;
            let index = number.parse::<usize>().ok()?.checked_sub(1)?;
            let start = at + name.len();
            (index < self.test_length).then_some((start..start + number.len(), index))
        })
    }

    fn keeps_blanks(&self) -> bool {
        self.run.matches_full_lines && self.run.has_strict_blanks
    }

    /// Undescribed output is left as easy to read as it can be.
    fn anchors(&self) -> bool {
        self.run.format.is_some() && !self.run.matches_full_lines
    }
}

pub(super) struct Values<'a> {
    patterns: &'a Patterns<'a>,
    line_numbers: LineNumbers,
    /// By the text that each holds.
    names: HashMap<String, String>,
    counts: HashMap<&'a str, usize>,
    /// Whether a diagnostic has come, so that lines may start with their numbers in the test.
    has_excerpts: bool,
}

impl<'a> Values<'a> {
    /// A `-LABEL` for `line` as far as the name that ends at `name_end`, and a `-SAME` for the rest,
    /// since a label can hold no variable.
    pub fn label(&mut self, line: &str, name_end: usize) -> Result<Vec<(Kind, String)>, String> {
        let (start, end) = self.extent(line);
        let holes = self.holes(line)?;
        if self.patterns.run.matches_full_lines {
            return Ok(vec![(Kind::Label, self.pattern(line, start..end, &holes, false))]);
        }
        let name_end = name_end.clamp(start, end);
        let spelt = holes.iter().filter(|(span, _)| span.end < name_end).count();
        let (cut, ending) = match line[name_end..end].chars().next() {
            None => (end, LINE_END),
            Some(' ') => (name_end, BLANK),
            Some(next) => (name_end + next.len_utf8(), ""),
        };
        let head = self.pattern(line, start..cut, &holes[..spelt], false);
        let mut checks =
            vec![(Kind::Label, joined(self.start_anchor(line), &joined(&head, ending)))];
        let rest = end - line[cut..end].trim_ascii_start().len();
        if rest < end {
            let lead =
                if rest == cut + usize::from(ending == BLANK) { "{{^}}" } else { LINE_START };
            let pattern = joined(lead, &self.pattern(line, rest..end, &holes, true));
            checks.push((Kind::Same, joined(&pattern, end_anchor(&line[..end]))));
        }
        Ok(checks)
    }

    /// A check for each of `lines` but those that are `skipped`. `follows` says whether the line
    /// before them has one.
    pub fn lines(
        &mut self,
        lines: &[&str],
        mut follows: bool,
        is_skipped: impl Fn(&str) -> bool,
    ) -> Result<Vec<(Kind, String)>, String> {
        let mut checks = Vec::new();
        for line in lines {
            if is_skipped(line) || !follows && line.trim_ascii().is_empty() {
                follows = false;
                continue;
            }
            let kind = if std::mem::replace(&mut follows, true) { Kind::Next } else { Kind::Plain };
            checks.push(match self.extent(line) {
                _ if line.is_empty() => (Kind::Empty, String::new()),
                (start, end) if start == end => (kind, "{{^[[:blank:]]+$}}".to_owned()),
                (start, end) => (kind, self.line(line, start..end)?),
            });
        }
        Ok(checks)
    }

    fn line(&mut self, line: &str, extent: Range<usize>) -> Result<String, String> {
        let holes = self.holes(line)?;
        let pattern = self.pattern(line, extent.clone(), &holes, true);
        if !self.patterns.anchors() {
            return Ok(pattern);
        }
        let starts_with_word = pattern.bytes().next().is_some_and(is_word);
        let start = if starts_with_word { self.start_anchor(line) } else { "" };
        Ok(joined(&joined(start, &pattern), end_anchor(&line[extent])))
    }

    fn start_anchor(&self, line: &str) -> &'static str {
        match self.patterns.run.has_strict_blanks && line.contains('\t') {
            true => "{{^[[:blank:]]*}}",
            false => LINE_START,
        }
    }

    /// The offsets between which `line` is matched.
    fn extent(&self, line: &str) -> (usize, usize) {
        let text = if self.patterns.keeps_blanks() { line } else { line.trim_ascii_start() };
        let start = line.len() - text.len();
        (
            start,
            start + if self.patterns.keeps_blanks() { text } else { text.trim_ascii_end() }.len(),
        )
    }

    /// In order. Where two overlap, the earlier is taken, and a scrub rather than a value.
    fn holes(&mut self, line: &str) -> Result<Vec<(Range<usize>, Hole<'a>)>, String> {
        let (format, mut holes) = (self.patterns.format, Vec::new());
        for (span, index) in self.patterns.named_lines(line) {
            self.has_excerpts = true;
            let after_column = line[span.end..].strip_prefix(':').and_then(digits).map(|it| it.1);
            // rustc ends a span as in `a.rs:3:1: 5:2`.
            let last_line = after_column.and_then(|rest| digits(rest.strip_prefix(": ")?));
            let is_relative = self.line_numbers == LineNumbers::Relative;
            holes.push((span, if is_relative { Hole::Line(index) } else { Hole::Regex(NUMBER) }));
            if let Some((number, rest)) = last_line.filter(|(_, rest)| rest.starts_with(':')) {
                let end = line.len() - rest.len();
                holes.push((end - number.len()..end, Hole::Regex(NUMBER)));
            }
        }
        let margin = digits(line.trim_ascii_start()).filter(|(_, rest)| {
            self.has_excerpts && [" |", " - ", " + ", " ~ "].iter().any(|it| rest.starts_with(it))
        });
        if let Some((number, rest)) = margin {
            let end = line.len() - rest.len();
            holes.push((end - number.len()..end, Hole::Regex(NUMBER)));
        }
        for scrub in &format.scrub {
            let spans = scrub.find_all(line)?.into_iter();
            holes.extend(spans.map(|span| (span, Hole::Regex(&scrub.for_filecheck))));
        }
        let splits_word = |at: usize| {
            at > 0
                && line
                    .as_bytes()
                    .get(at - 1..=at)
                    .is_some_and(|it| it.iter().all(|it| is_word(*it)))
        };
        for (stem, value) in &format.values {
            let spans = value.find_all(line)?.into_iter();
            let words = spans.filter(|span| !splits_word(span.start) && !splits_word(span.end));
            holes.extend(words.map(|span| (span, Hole::Value(&stem.0, value))));
        }
        holes.sort_by_key(|(span, _)| span.start);
        holes.dedup_by(|(later, _), (span, _)| later.start < span.end);
        Ok(holes)
    }

    fn pattern(
        &mut self,
        line: &str,
        part: Range<usize>,
        holes: &[(Range<usize>, Hole<'a>)],
        captures: bool,
    ) -> String {
        let (spelling, mut pattern, mut done) =
            (&self.patterns.spelling, String::new(), part.start);
        let is_inside = |span: &Range<usize>| part.start <= span.start && span.end <= part.end;
        for (span, hole) in holes.iter().filter(|(span, _)| is_inside(span)) {
            let filling = match hole {
                Hole::Line(index) => line_mention(*index),
                Hole::Value(stem, value) if captures => {
                    self.variable(&line[span.clone()], stem, value)
                }
                Hole::Value(_, value) => ["{{", &value.for_filecheck, "}}"].concat(),
                Hole::Regex(regex) => ["{{", regex, "}}"].concat(),
            };
            pattern += &joined(&spelling.fresh_text(&line[done..span.start]), &filling);
            done = span.end;
        }
        pattern + &spelling.fresh_text(&line[done..part.end])
    }

    fn variable(&mut self, text: &str, stem: &'a str, value: &Wildcard) -> String {
        if let Some(name) = self.names.get(text) {
            return format!("[[{name}]]");
        }
        let count = self.counts.entry(stem).and_modify(|count| *count += 1).or_default();
        let name = self.names.entry(text.to_owned()).or_insert(format!("{stem}{count}"));
        format!("[[{name}:{}]]", value.for_filecheck)
    }
}

fn end_anchor(text: &str) -> &'static str {
    if text.bytes().next_back().is_some_and(is_word) { LINE_END } else { "" }
}

/// A brace just before a regex would open it early.
fn joined(first: &str, second: &str) -> String {
    match first.strip_suffix('{').filter(|_| second.starts_with("{{")) {
        Some(rest) => [rest, "{{[{]}}", second].concat(),
        None => [first, second].concat(),
    }
}
