//! Divides a tool's output into units, and finds each one's place in the test.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use alight_filecheck::Kind;
use alight_test_text::output_format::{Boundary, OutputFormat};

use super::patterns::{LineNumbers, Patterns, labelled_name};
use crate::comment::BANNER;
use crate::generate::placement::{Placement, matching_definitions};
use crate::generate::sharing::Listing;
use crate::generate::{Job, Run};
use crate::problem::Problem;
use crate::scan::split_indent;

/// A part of the output whose checks stand together.
pub(super) struct Unit {
    /// Its name, then a line that tells it from others of that name.
    pub key: String,
    pub slot: usize,
    pub checks: Vec<(Kind, String)>,
    pub names_lines: bool,
}

impl Listing for Unit {
    fn name(&self) -> &str {
        &self.key
    }

    fn is_blank(&self) -> bool {
        false
    }

    fn equals(&self, other: &Self) -> bool {
        self.checks == other.checks
    }

    fn length(&self) -> usize {
        self.checks.len()
    }
}

/// The slot for checks that belong to no line. The end of a test that is split into files is part of
/// the last of them.
pub(super) fn last_slot(job: &Job) -> usize {
    let lines = &job.source.lines;
    match lines.iter().any(|line| line.text.contains("split-file")) {
        true => lines.iter().rposition(|line| line.text.contains("RUN:")).map_or(0, |at| at + 1),
        false => lines.len(),
    }
}

pub(super) fn read(job: &Job, run: &Run, placement: &Placement) -> Result<Vec<Unit>, Problem> {
    let (undescribed, mut lines) = (OutputFormat::default(), Vec::from_iter(run.output.lines()));
    let format = run.format.as_deref().unwrap_or(&undescribed);
    let owned = job.source.texts().filter(|line| job.owns(line) || line.contains(BANNER));
    let reader = Reader {
        job,
        placement,
        format,
        patterns: Patterns::new(job, run, format),
        old_checks: owned.map(str::trim_ascii).collect(),
    };
    while lines.pop_if(|line| line.trim_ascii().is_empty() || reader.is_echo(line)).is_some() {}
    let mut units = reader.described(&lines).map_err(|cause| Problem::at(run.line, cause))?;
    if units.is_empty() {
        units = reader.by_diagnostic(&lines).map_err(|cause| Problem::at(run.line, cause))?;
    }
    let mut seen = HashMap::new();
    for unit in &mut units {
        let count =
            seen.entry((unit.key.clone(), unit.slot)).and_modify(|it| *it += 1).or_insert(0);
        unit.key += &format!("\n{} {count}", unit.slot);
    }
    Ok(units)
}

struct Reader<'a> {
    job: &'a Job<'a>,
    placement: &'a Placement<'a>,
    format: &'a OutputFormat,
    patterns: Patterns<'a>,
    old_checks: HashSet<&'a str>,
}

/// The index of each line at which a unit starts, and where its name is in that line.
fn starts(boundary: &Boundary, lines: &[&str]) -> Result<Vec<(usize, Range<usize>)>, String> {
    let start =
        |(at, line): (usize, &&str)| boundary.name_in(line).map(|it| Some((at, it?))).transpose();
    lines.iter().enumerate().filter_map(start).collect()
}

/// How many of `lines` reach to the first that `end` matches.
fn length_to(end: Option<&Boundary>, lines: &[&str]) -> Result<Option<usize>, String> {
    let ends = end.map(|end| starts(end, lines)).transpose()?;
    Ok(ends.and_then(|ends| Some(ends.first()?.0 + 1)))
}

impl Reader<'_> {
    /// Whether the tool only repeats one of the test's checks, perhaps in an excerpt of the source.
    fn is_echo(&self, line: &str) -> bool {
        let excerpt =
            line.split_once('|').map_or(line, |(_, text)| text.trim_start_matches([' ', '|']));
        [line, excerpt].iter().any(|text| self.old_checks.contains(text.trim_ascii()))
    }

    fn described(&self, lines: &[&str]) -> Result<Vec<Unit>, String> {
        let Some(start) = &self.format.start else { return Ok(Vec::new()) };
        let mut starts = starts(start, lines)?;
        starts.retain(|(at, _)| !self.is_echo(lines[*at]));
        let names = Vec::from_iter(starts.iter().map(|(at, name)| &lines[*at][name.clone()]));
        let slots = self.slots(self.format.source_start.as_ref().unwrap_or(start), &names)?;
        let ends = starts.iter().skip(1).map(|(at, _)| *at).chain([lines.len()]);
        let mut units = Vec::new();
        for (((at, name), end), slot) in starts.iter().zip(ends).zip(slots) {
            let lines = &lines[*at..end];
            let indent = |line: &str| split_indent(line).0.len();
            let is_outside =
                |line: &&str| !line.trim_ascii().is_empty() && indent(line) < indent(lines[0]);
            let length = length_to(self.format.end.as_ref(), lines)?;
            let length = length.or(lines.iter().position(is_outside)).unwrap_or(lines.len());
            let last = lines[..length].iter().rposition(|line| !line.trim_ascii().is_empty());
            let mut values = self.patterns.values(LineNumbers::Any);
            let mut checks = values.label(lines[0], name.end)?;
            let body = lines.get(1..=last.unwrap_or(0)).unwrap_or_default();
            checks.extend(values.lines(body, true, |line| self.is_echo(line))?);
            let key = labelled_name(&checks[0].1).to_owned();
            units.push(Unit { key, slot, checks, names_lines: false });
        }
        Ok(units)
    }

    /// A slot for each of the `printed` units. One that the source lacks, or has out of order, goes after
    /// the one before it if the source's ends are known, and otherwise above the next.
    fn slots(&self, start: &Boundary, printed: &[&str]) -> Result<Vec<usize>, String> {
        let is_comment = |line: &str| {
            let marker = self.placement.marker;
            self.job.owns(line) || !marker.is_empty() && line.trim_ascii_start().starts_with(marker)
        };
        let lines = self.job.source.texts().map(|line| if is_comment(line) { "" } else { line });
        let lines = Vec::from_iter(lines);
        let defined = starts(start, &lines)?;
        let names = Vec::from_iter(defined.iter().map(|(at, name)| &lines[*at][name.clone()]));
        let (mut slots, mut after_last) = (Vec::new(), None);
        for definition in matching_definitions(&names, printed) {
            let Some(index) = definition else {
                slots.push(after_last);
                continue;
            };
            let (at, next) =
                (defined[index].0, defined.get(index + 1).map_or(lines.len(), |it| it.0));
            slots.push(Some(self.placement.above(at)));
            after_last =
                length_to(self.format.source_end.as_ref(), &lines[at..next])?.map(|it| at + it);
        }
        let last =
            if slots.iter().any(Option::is_some) { lines.len() } else { last_slot(self.job) };
        Ok(ascending(&slots, last))
    }

    /// The whole output, cut before each diagnostic about a line of the test, whose checks go above that line.
    fn by_diagnostic(&self, lines: &[&str]) -> Result<Vec<Unit>, String> {
        let first =
            lines.iter().position(|line| !line.trim_ascii().is_empty() && !self.is_echo(line));
        let lines = &lines[first.unwrap_or(lines.len())..];
        let mut cuts = Vec::<(usize, Option<usize>)>::new();
        for (at, line) in lines.iter().enumerate() {
            let Some(named) = self.patterns.named_line(line) else { continue };
            // rustc gives the place below the message.
            let start = at - usize::from(at > 0 && line.trim_ascii_start().starts_with("-->"));
            let slot = Some(self.placement.above(named)).max(cuts.last().and_then(|cut| cut.1));
            cuts.extend(cuts.last().is_none_or(|cut| cut.0 < start).then_some((start, slot)));
        }
        if cuts.first().is_none_or(|cut| cut.0 > 0) {
            cuts.insert(0, (0, None));
        }
        let slots = ascending(&Vec::from_iter(cuts.iter().map(|cut| cut.1)), last_slot(self.job));
        let ends = cuts.iter().skip(1).map(|cut| cut.0).chain([lines.len()]);
        let mut values = self.patterns.values(LineNumbers::Relative);
        let mut units = Vec::new();
        for ((&(start, named), end), slot) in cuts.iter().zip(ends).zip(slots) {
            let follows = start > 0 && !self.is_echo(lines[start - 1]);
            let checks = values.lines(&lines[start..end], follows, |line| self.is_echo(line))?;
            units.push(Unit { key: String::new(), slot, checks, names_lines: named.is_some() });
        }
        Ok(units)
    }
}

/// `slots`, with each that is missing taking the next one.
fn ascending(slots: &[Option<usize>], mut next: usize) -> Vec<usize> {
    let mut filled = Vec::from_iter(slots.iter().rev().map(|slot| {
        next = slot.unwrap_or(next);
        next
    }));
    filled.reverse();
    filled
}
