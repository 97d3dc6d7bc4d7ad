//! Describes an update as the findings that a summary or a review groups it by.
//!
//! Only the old text and the new are compared, so it serves every generator and repair alike.

use std::collections::BTreeSet;
use std::ops::Range;

use alight_test_text::differences::{
    Expectation, FIRST_CHECKS, Finding, Kind, Role, TestedFunction, in_lines, once_each,
    vanished_operations, without_particulars,
};
use similar::DiffTag;

use crate::comment::{BANNER, CheckLine, UNUSED_PREFIXES, comment_text};
use crate::conflicts::Conflicted;
use crate::generate::{Generator, IR};
use crate::index::{self, Index, Placed};
use crate::problem::{Doubt, Problem};
use crate::source::Source;
use crate::{diagnostics, diff, verify};

/// What was seen while a test's RUN lines ran.
#[derive(Default)]
pub(crate) struct Observations {
    /// The tools' failures and warnings.
    said: Vec<Finding>,
    generator: Option<&'static dyn Generator>,
    /// The prefixes of each FileCheck call.
    calls: BTreeSet<Vec<String>>,
}

impl Observations {
    pub fn new(said: Vec<Finding>, generator: Option<&'static dyn Generator>) -> Self {
        Self { said, generator, calls: BTreeSet::new() }
    }

    /// `checks` must have the prefixes that the update leaves them with.
    pub fn note_calls(&mut self, checks: &[verify::Check]) {
        self.calls = checks.iter().map(verify::Check::prefixes).collect();
    }

    pub fn tool_warnings(&self) -> Vec<Finding> {
        self.said
            .iter()
            .filter(|found| found.kind == Kind::Warning)
            .cloned()
            .map(Finding::narrowed)
            .collect()
    }

    pub fn of_refusal(&self, refusal: &Problem) -> Finding {
        let failure = self.said.iter().find(|found| found.kind != Kind::Warning);
        failure.cloned().unwrap_or_else(|| general(Kind::Other, refusal))
    }

    /// At least one finding, so that no change goes unreviewed.
    pub fn of_change(&self, old: &[u8], new: &[u8], warnings: &[Problem]) -> Vec<Finding> {
        let mut findings = match Conflicted::parse(old) {
            Ok(None) => self.compare(&Source::new(old), &Source::new(new)),
            _ => vec![edit("a merge conflict in generated checks is resolved", None)],
        };
        if findings.is_empty() {
            findings.push(edit("only the layout of checks changed", None));
        }
        let mut warned =
            warnings.iter().map(|warning| general(Kind::Warning, warning).narrowed()).collect();
        once_each(&mut warned);
        findings.extend(warned);
        findings
    }

    fn prefixes(&self) -> BTreeSet<&str> {
        self.calls.iter().flatten().map(String::as_str).collect()
    }

    fn compare(&self, old: &Source, new: &Source) -> Vec<Finding> {
        // Hand-written checks are most often of IR.
        let generator = self.generator.unwrap_or(IR);
        let [before, after] =
            [old, new].map(|source| Index::with_prefixes(source, generator, &self.prefixes()));
        let lines = Vec::from_iter(old.texts());
        let ends = |line: &str| {
            generator.ends_function(line) || generator.defined_function(line).is_some()
        };
        let (mut findings, mut lost) = (Vec::new(), Vec::new());
        let (changed, absent) = (index::changes(&before, &after), index::FunctionChecks::default());
        for name in &changed {
            let [was, is] =
                [&before, &after].map(|index| index.functions.get(&**name).unwrap_or(&absent));
            let function = match was.line {
                Some(line) => {
                    let length = lines[line..].iter().take_while(|line| !ends(line)).count();
                    TestedFunction::at(name, line, &lines, line + length)
                }
                None => TestedFunction::undefined(name, was.first_line()),
            };
            let found = self.in_function(&function, &was.checks, &is.checks);
            // A listing shows what became of each instruction.
            if found.iter().all(|found| found.listing.is_empty()) {
                lost.extend(was.checks.iter().map(check));
            }
            findings
                .extend(found.into_iter().map(|found| Finding { extent: extent(was), ..found }));
        }
        let remaining = after.checks().map(|(_, check)| check.pattern);
        findings.extend(
            vanished_operations(lost.into_iter(), remaining).into_iter().map(Finding::narrowed),
        );
        if findings.is_empty() || before.checks().next().is_some() {
            findings.extend(self.outside_functions(&outside(old, &before), &outside(new, &after)));
        }
        findings
    }

    fn in_function(
        &self,
        function: &TestedFunction,
        old: &[Placed],
        new: &[Placed],
    ) -> Vec<Finding> {
        let whole = |symptom| function.own(edit(symptom, None));
        let mut findings = Vec::new();
        for prefixes in &self.calls {
            let is_seen = |placed: &&Placed| prefixes.iter().any(|own| own == placed.1.prefix);
            let [was, is] = [old, new].map(|all| every_line(all.iter().filter(is_seen)));
            let [old, new] =
                [old, new].map(|all| Vec::from_iter(all.iter().filter(is_seen).map(check)));
            match (&old[..], &new[..]) {
                _ if patterns(&old).eq(patterns(&new)) => {}
                ([], _) => findings.push(whole(FIRST_CHECKS)),
                (_, []) => findings.push(whole("a function's checks were removed")),
                _ => {
                    let in_assembly =
                        was.zip(is).and_then(|(was, is)| function.compare_assembly(&was, &is));
                    findings.extend(in_assembly.unwrap_or_else(|| function.compare(&old, &new)));
                }
            }
        }
        if findings.is_empty() {
            findings.push(whole("checks changed only in their prefixes, kinds, regexes or layout"));
        }
        once_each(&mut findings);
        findings
    }

    /// Globals, checks of text that has no functions, the banner and RUN lines.
    fn outside_functions(&self, old: &[(usize, &str)], new: &[(usize, &str)]) -> Vec<Finding> {
        let [before, after] =
            [old, new].map(|lines| Vec::from_iter(lines.iter().map(|line| line.1)));
        let (prefixes, mut findings) = (self.prefixes(), Vec::<Finding>::new());
        let steps = diff::steps(&before, &after).into_iter();
        for step in steps.filter(|step| step.tag() != DiffTag::Equal) {
            let sides = [&old[step.old_range()], &new[step.new_range()]];
            let near = old.get(step.old_range().start).or(old.last()).map_or(1, |line| line.0);
            let end = sides[0].last().map_or(near, |line| line.0) + 1;
            for found in in_hunk(sides, &prefixes, near) {
                match findings.iter_mut().find(|known| known.symptom == found.symptom) {
                    Some(known) => known.extent.iter_mut().for_each(|extent| extent.end = end),
                    None => findings.push(Finding { extent: Some(near..end), ..found }),
                }
            }
        }
        findings
    }
}

fn in_hunk(sides: [&[(usize, &str)]; 2], prefixes: &BTreeSet<&str>, near: usize) -> Vec<Finding> {
    let [old, new] = sides.map(|lines| {
        Vec::from_iter(lines.iter().filter_map(|&(line, text)| {
            Some(Expectation { line, pattern: pattern(text, prefixes)?, role: Role::Body })
        }))
    });
    let mut findings = match (&old[..], &new[..]) {
        ([], [_, _, ..]) => vec![edit("several checks were added", Some(near))],
        _ => in_lines(&old, &new, near),
    };
    for (_, text) in sides.into_iter().flatten().filter(|line| pattern(line.1, prefixes).is_none())
    {
        let symptom = match text {
            _ if text.contains(BANNER) => "the banner changed",
            _ if text.contains(UNUSED_PREFIXES) => "the list of unused prefixes changed",
            _ => "a line that is not a check changed",
        };
        findings.push(edit(symptom, Some(near)));
    }
    findings
}

/// The pattern of a directive in any comment syntax, or the text of expected diagnostics.
fn pattern<'a>(line: &'a str, prefixes: &BTreeSet<&str>) -> Option<&'a str> {
    let directive = |prefix: &&str| Some(CheckLine::with_prefix(line, prefix)?.1.pattern);
    prefixes.iter().find_map(directive).or_else(|| diagnostics::expected_text(line))
}

/// The lines that are neither a function's checks nor the blanks and empty comments around them.
fn outside<'a>(source: &'a Source, index: &Index) -> Vec<(usize, &'a str)> {
    let mut is_inside = vec![false; source.lines.len() + 1];
    let checks = index.functions.values().flat_map(|function| &function.checks);
    checks.for_each(|(line, _)| is_inside[*line] = true);
    let is_filler = |text| matches!(comment_text(text).unwrap_or(text), "" | ".");
    (1..).zip(source.texts()).filter(|(line, text)| !is_inside[*line] && !is_filler(text)).collect()
}

fn check<'a>((line, directive): &Placed<'a>) -> Expectation<'a> {
    let is_attributes = directive.pattern.starts_with("Function Attrs:");
    let role = if is_attributes { Role::Heading } else { Role::of(directive.kind) };
    Expectation { line: *line, pattern: directive.pattern, role }
}

/// The patterns after a function's label, if they skip none of its lines.
fn every_line<'a, 'b: 'a>(checks: impl Iterator<Item = &'a Placed<'b>>) -> Option<Vec<&'b str>> {
    use alight_filecheck::Kind::{Empty, Label, Next};
    let checks = Vec::from_iter(checks.map(|(_, check)| check).filter(|check| check.kind != Empty));
    let [label, _, rest @ ..] = &checks[..] else { return None };
    let is_whole = label.kind == Label
        && label.pattern.ends_with(':')
        && rest.iter().all(|check| check.kind == Next);
    is_whole.then(|| checks[1..].iter().map(|check| check.pattern).collect())
}

fn patterns<'a>(checks: &[Expectation<'a>]) -> impl Iterator<Item = &'a str> {
    checks.iter().map(|check| check.pattern)
}

fn extent(function: &index::FunctionChecks) -> Option<Range<usize>> {
    let lines = || function.checks.iter().map(|check| check.0).chain(function.line);
    Some(lines().min()?..lines().max()? + 1)
}

fn edit(symptom: &str, line: Option<usize>) -> Finding {
    Finding::new(Kind::Edit, symptom, line)
}

/// Doubts share a group if they have one reason and one edit, as a rename has wherever it is.
pub(crate) fn of_doubt(Doubt { problem, patterns: [old, new] }: &Doubt) -> Finding {
    let (line, reason) = (problem.line.unwrap_or(1), general(Kind::Doubtful, problem).symptom);
    let [before, after] =
        [old, new].map(|pattern| [Expectation { line, pattern, role: Role::Body }]);
    let edits =
        if old.is_empty() || new.is_empty() { Vec::new() } else { in_lines(&before, &after, line) };
    let symptom = match Vec::from_iter(edits.iter().map(|edit| &*edit.symptom)).join(", ") {
        edits if edits.is_empty() => reason,
        edits => format!("{edits}; {reason}"),
    };
    Finding { kind: Kind::Doubtful, ..Finding::edit(&symptom, line, old, new) }.narrowed()
}

/// The start of one of the updater's own messages, which go on to name lines and patterns.
fn general(kind: Kind, problem: &Problem) -> Finding {
    let first = problem.message.lines().next().unwrap_or_default();
    let first = first
        .strip_prefix("under ")
        .and_then(|text| text.split_once(", "))
        .map_or(first, |(_, rest)| rest);
    let start = [" under the RUN line", ", like ", ": '"]
        .iter()
        .fold(first, |text, detail| text.split(detail).next().unwrap_or(text));
    let is_about_check = start.starts_with('\'');
    let unquoted = match start.rsplit_once("' ").filter(|_| is_about_check) {
        Some((_, rest)) => format!("a check {rest}"),
        None => start.to_owned(),
    };
    Finding::new(kind, &without_particulars(&unquoted), problem.line)
}
