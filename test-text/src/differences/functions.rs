//! Compares what a function was checked for with what it is now, and both with its input.

use std::collections::{HashSet, VecDeque};
use std::sync::LazyLock;

use alight_filecheck::{Kind as DirectiveKind, WrittenVariable};
use indexmap::IndexMap;
use regex::Regex;
use similar::DiffTag;

use super::edits::{self, RENAMED, Renaming};
use super::instructions::{are_equal, have_same_operations, instruction, operation, split_result};
use super::tokens::Speller;
use super::{Finding, Kind, assembly};

const NEGATIVE: &str = "named or described as a negative test";
const OTHER_OPERATIONS: &str = "with other operations";
const OTHER_OPERANDS: &str = "with the same operations on other operands or types";

/// How names and comments say that nothing should happen. `neg` and `not` are operations too.
static FORBIDS: LazyLock<Regex> = LazyLock::new(|| {
    let in_name = r"(?:^|[_.])(?:fail|negative|no_?fold|do_?no?t|cant|cannot|wrong|invalid|bad)";
    let in_comment = r"negative (?:test|case)|(?:should|must|do|can) ?(?:not|n't)|can't";
    Regex::new(&format!(r"(?i-u){in_name}(?:$|[_.0-9])|{in_comment}")).expect("a valid regex")
});

/// Groups of one kind are ordered by this before their size.
pub(super) fn urgency(kind: Kind, symptom: &str) -> usize {
    match symptom {
        NEGATIVE => 0,
        OTHER_OPERATIONS => 1,
        // Instructions vanish in any fold, but debug records should not.
        _ if kind == Kind::Vanished && symptom.starts_with("`#") => 0,
        _ => 2,
    }
}

/// What a check is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A line that may be an instruction.
    Body,
    /// Something else, such as a function's name.
    Heading,
    /// More of the line before.
    Continuation,
}

impl Role {
    /// That of a directive of this kind.
    pub fn of(kind: DirectiveKind) -> Self {
        match kind {
            DirectiveKind::Label | DirectiveKind::Not => Self::Heading,
            DirectiveKind::Same => Self::Continuation,
            _ => Self::Body,
        }
    }
}

/// A directive's pattern, or a line of output.
#[derive(Clone, Copy)]
pub struct Expectation<'a> {
    /// Its line in its own text.
    pub line: usize,
    /// The pattern.
    pub pattern: &'a str,
    /// What it is for.
    pub role: Role,
}

/// A function of a test.
pub struct TestedFunction<'a> {
    name: &'a str,
    line: Option<usize>,
    /// The comments just above it.
    comments: Vec<&'a str>,
    /// The lines of its body that are not comments.
    pub(super) input: Vec<&'a str>,
    /// The line that starts its definition.
    header: &'a str,
}

impl<'a> TestedFunction<'a> {
    /// The function whose definition starts at line `number` of `lines`, counted from 1, and whose
    /// body ends with line `last`.
    pub fn at(name: &'a str, number: usize, lines: &[&'a str], last: usize) -> Self {
        let is_comment = |line: &str| {
            [";", "//", "# "].iter().any(|marker| line.trim_start().starts_with(marker))
        };
        let (above, below) = lines.split_at(number);
        let header = above.last().copied().unwrap_or_default();
        let above = above.iter().copied().rev().skip(1).skip_while(|line| line.is_empty());
        let body = below.iter().copied().take(last.saturating_sub(number));
        Self {
            name,
            line: Some(number),
            header,
            comments: above.take_while(|line| is_comment(line)).collect(),
            input: body.filter(|line| !is_comment(line)).collect(),
        }
    }

    /// A function that the test checks but does not define.
    pub fn undefined(name: &'a str, line: Option<usize>) -> Self {
        Self { name, line, comments: Vec::new(), input: Vec::new(), header: "" }
    }

    /// How the checks of one RUN line changed.
    pub fn compare(&self, old: &[Expectation], new: &[Expectation]) -> Vec<Finding> {
        let (old, new) = (spelt(old), spelt(new));
        let mut findings = self.restructuring(&old, &new);
        // Where instructions came or went, operands differ as a matter of course.
        findings.extend(line_edits(&old, &new, !findings.is_empty(), self.line.unwrap_or(1)));
        findings.into_iter().map(|finding| self.own(finding)).collect()
    }

    /// How a function in assembly changed, given the pattern of each of its lines before and after.
    /// None if they are no assembly that is known, or have variables.
    pub fn compare_assembly(&self, old: &[&str], new: &[&str]) -> Option<Vec<Finding>> {
        let squeezed = |line: &&str| Vec::from_iter(line.split_whitespace()).join(" ");
        let [old, new] = [old, new].map(|lines| Vec::from_iter(lines.iter().map(squeezed)));
        let [old, new] = [&old, &new].map(|lines| Vec::from_iter(lines.iter().map(String::as_str)));
        self.compare_printed(&old, &new, &new)
    }

    pub(super) fn compare_printed(
        &self,
        old: &[&str],
        new: &[&str],
        printed: &[&str],
    ) -> Option<Vec<Finding>> {
        if old.iter().any(|line| {
            line.match_indices("[[").any(|(at, _)| WrittenVariable::at(line, at).is_some())
        }) {
            return None;
        }
        let source = [&[self.header], &self.input[..]].concat();
        let findings = assembly::compare(old, new, printed, &source)?;
        Some(findings.into_iter().map(|finding| self.own(finding)).collect())
    }

    /// The findings that are about the function as a whole.
    pub(super) fn compare_whole(&self, old: &[Expectation], new: &[Expectation]) -> Vec<Finding> {
        let findings = self.restructuring(&spelt(old), &spelt(new));
        findings.into_iter().map(|finding| self.own(finding)).collect()
    }

    /// `finding`, placed in this function.
    pub fn own(&self, finding: Finding) -> Finding {
        Finding {
            function: Some(self.name.to_owned()),
            line: finding.line.or(self.line),
            ..finding
        }
    }

    fn restructuring(&self, old: &[Line], new: &[Line]) -> Vec<Finding> {
        let [old, new] = [old, new].map(|lines| {
            let body = lines.iter().filter(|line| !line.is_heading).map(|line| &*line.text);
            Vec::from_iter(body.filter(|line| instruction(line).is_some()))
        });
        let input = self.input.iter().map(|line| line.split(';').next().unwrap_or(line).trim());
        let input = Vec::from_iter(input.filter(|line| instruction(line).is_some()));
        let how = match have_same_operations(&old, &new) {
            true => OTHER_OPERANDS,
            false => OTHER_OPERATIONS,
        };
        let found = |kind, symptom: &str| vec![Finding::new(kind, symptom, None)];
        let is_input = |lines: &[&str]| !input.is_empty() && are_equal(lines, &input);
        match (is_input(&old), is_input(&new)) {
            (true, false) if self.is_negative_test() => found(Kind::NowTransformed, NEGATIVE),
            (true, false) => found(Kind::NowTransformed, how),
            (false, true) => found(Kind::NoLongerTransformed, how),
            _ if new.len() > old.len() => found(Kind::Grew, &exchange(&old, &new)),
            _ if new.len() < old.len() => found(Kind::Shrank, &exchange(&old, &new)),
            _ => Vec::new(),
        }
    }

    fn is_negative_test(&self) -> bool {
        FORBIDS.is_match(self.name) || self.comments.iter().any(|text| FORBIDS.is_match(text))
    }
}

/// The edits that turn checks that are in no function into `new`. `place` is where they are.
pub fn in_lines(old: &[Expectation], new: &[Expectation], place: usize) -> Vec<Finding> {
    line_edits(&spelt(old), &spelt(new), false, place)
}

/// A finding for each operation that some of the patterns `lost` have, and none of `remaining`.
pub fn vanished_operations<'a>(
    lost: impl Iterator<Item = Expectation<'a>>,
    remaining: impl Iterator<Item = &'a str>,
) -> Vec<Finding> {
    let mut suspects = IndexMap::new();
    for check in lost.filter(|check| check.role == Role::Body) {
        let record = operation(check.pattern).filter(|word| word.starts_with('#'));
        if let Some(name) = record.or_else(|| instruction(check.pattern)) {
            suspects.entry(name).or_insert(check.line);
        }
    }
    let mut remaining = remaining.filter_map(operation);
    while let Some(name) = remaining.next().filter(|_| !suspects.is_empty()) {
        suspects.shift_remove(name);
    }
    let finding = |(name, line)| Finding::new(Kind::Vanished, &format!("`{name}`"), Some(line));
    suspects.into_iter().map(finding).collect()
}

/// A check as the output that it stands for.
struct Line {
    number: usize,
    text: String,
    is_heading: bool,
}

fn spelt(checks: &[Expectation]) -> Vec<Line> {
    let mut speller = Speller::default();
    let mut lines: Vec<Line> = Vec::new();
    for &Expectation { line: number, pattern, role } in checks {
        let text = speller.spell(pattern);
        match lines.last_mut().filter(|_| role == Role::Continuation) {
            Some(last) if last.text.ends_with('(') || text.starts_with('(') => last.text += &text,
            Some(last) => last.text.extend([" ", &text]),
            None => lines.push(Line { number, text, is_heading: role != Role::Body }),
        }
    }
    lines
}

/// The operations of which there are now fewer, and those of which there are more.
fn exchange(old: &[&str], new: &[&str]) -> String {
    let mut gains: IndexMap<&str, isize> = IndexMap::new();
    for (lines, gain) in [(old, -1), (new, 1)] {
        for name in lines.iter().filter_map(|line| operation(line)) {
            *gains.entry(name).or_default() += gain;
        }
    }
    gains.sort_keys();
    let with = |sign| {
        Vec::from_iter(gains.iter().filter(|(_, gain)| gain.signum() == sign).map(|(name, _)| name))
    };
    edits::change(&with(-1), &with(1))
}

/// Old lines with the new ones that take their places, and the lines that are left over.
#[derive(Default)]
struct Alignment<'a> {
    pairs: Vec<(&'a Line, &'a Line)>,
    moved: Option<&'a Line>,
    gone: Vec<&'a Line>,
    added: Vec<&'a Line>,
}

impl<'a> Alignment<'a> {
    fn new(old: &'a [Line], new: &'a [Line]) -> Self {
        let key =
            |line: &'a Line| (line.is_heading, operation(&line.text).filter(|_| !line.is_heading));
        let mut alignment = Self::default();
        let mut unplaced: IndexMap<_, VecDeque<&Line>> = IndexMap::new();
        let mut left = Vec::new();
        for step in edits::diff(old, new, key) {
            let (old, new) = (&old[step.old_range()], &new[step.new_range()]);
            if step.tag() == DiffTag::Equal {
                alignment.pairs.extend(old.iter().zip(new));
            } else {
                left.extend(old);
                new.iter().for_each(|line| unplaced.entry(key(line)).or_default().push_back(line));
            }
        }
        for line in left {
            match unplaced.get_mut(&key(line)).and_then(VecDeque::pop_front) {
                Some(moved) => {
                    alignment.pairs.push((line, moved));
                    alignment.moved.get_or_insert(line);
                }
                None => alignment.gone.push(line),
            }
        }
        alignment.added.extend(unplaced.into_values().flatten());
        alignment.added.sort_by_key(|line| line.number);
        if alignment.gone.len() == alignment.added.len() {
            alignment.pairs.extend(alignment.gone.drain(..).zip(alignment.added.drain(..)));
        }
        alignment
    }

    fn renaming(&self) -> Renaming<'a> {
        let result = |line: &'a Line| split_result(&line.text).0;
        self.pairs.iter().filter_map(|(old, new)| result(old).zip(result(new))).collect()
    }
}

/// Each sort of edit once. `place` is the line to give for one that has none among the old lines.
fn line_edits(old: &[Line], new: &[Line], slight_only: bool, place: usize) -> Vec<Finding> {
    let alignment = Alignment::new(old, new);
    let renaming = alignment.renaming();
    let is_renamed = renaming.iter().any(|(old, new)| old != new);
    let (mut findings, mut seen) = (Vec::new(), HashSet::new());
    let mut note = |symptom: String, line: usize, old: &str, new: &str| {
        if !seen.contains(&symptom) {
            findings.push(Finding::edit(&symptom, line, old, new));
            seen.insert(symptom);
        }
    };
    for (old, new) in alignment.pairs.iter().filter(|(old, new)| is_renamed || old.text != new.text)
    {
        let found = edits::between(&old.text, &new.text, &renaming);
        for edit in found.into_iter().filter(|edit| edit.is_slight || !slight_only) {
            note(edit.symptom, old.number, &old.text, &new.text);
        }
    }
    let is_news = |line: &&&Line| !slight_only || line.text.starts_with('#');
    for line in alignment.gone.iter().filter(is_news) {
        note(edits::of_line(&line.text, "is gone"), line.number, &line.text, "");
    }
    for line in alignment.added.iter().filter(is_news) {
        note(edits::of_line(&line.text, "was added"), place, "", &line.text);
    }
    if let Some(line) = alignment.moved.filter(|_| !slight_only) {
        note("lines changed places".to_owned(), line.number, "", "");
    }
    let differing = alignment.pairs.iter().find(|(old, new)| old.text != new.text);
    if let Some((old, new)) = differing.filter(|_| findings.is_empty() && !slight_only) {
        let symptom = if is_renamed { RENAMED } else { "the spacing changed" };
        findings.push(Finding::edit(symptom, old.number, &old.text, &new.text));
    }
    findings
}
