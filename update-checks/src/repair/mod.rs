//! Repair: changes only the hand-written directives that no longer match, whatever the tool.
//!
//! It takes one failure at a time. The failing directive and those after it are aligned with the
//! output, the first step of that alignment becomes an edit, and FileCheck is asked again.

mod alignment;
mod block;
mod edit;
mod fit;
mod spelling;

use std::ops::Range;

use alight_filecheck::{CheckFile, Directive, Failure, FailureKind, Kind, Outcome, Report};
use bstr::ByteSlice;

use self::alignment::Step;
pub(crate) use self::block::needing_prefixes;
pub(crate) use self::edit::without_directives;
pub(crate) use self::spelling::Spelling;
use self::spelling::Variables;
use crate::comment::LIT_KEYWORDS;
use crate::problem::{Findings, Problem, run_lines};
use crate::verify::Check;

/// `text`, with checks that pass for each of `calls`.
pub(crate) fn repair(
    text: &[u8],
    calls: &[&Check],
    spelling: &Spelling,
    should_stop: &dyn Fn() -> bool,
    findings: &mut Findings,
) -> Result<Vec<u8>, Problem> {
    let mut draft = block::add_missing(text, calls, spelling)?;
    let mut history = History::default();
    for (done, check) in calls.iter().enumerate().filter(|(_, check)| !check.must_fail) {
        let before = history.edits;
        draft = repair_call(draft, check, spelling, should_stop, &mut history)?;
        let earlier = calls[..done].iter().filter(|_| history.edits > before);
        if let Some((broken, fault)) =
            earlier.into_iter().find_map(|other| Some((other, other.fault(&draft)?)))
        {
            let lines = run_lines([broken.line, check.line]);
            let message = format!(
                "{lines} share a prefix but now disagree; give them prefixes of their own\nwith the checks that the second needs, under the first {fault}"
            );
            return Err(Problem::at(check.line, message));
        }
    }
    findings.warnings.append(&mut history.losses);
    Ok(draft)
}

/// What has been done to the text, so that messages can name lines of the file on disk.
#[derive(Default)]
struct History {
    edits: usize,
    /// Each insertion or deletion: its line in the text of the time, and the lines gained.
    shifts: Vec<(usize, isize)>,
    losses: Vec<Problem>,
}

impl History {
    fn original_line(&self, line: usize) -> usize {
        let undo = |line: usize, &(at, gained): &(usize, isize)| match line >= at {
            true => line.saturating_add_signed(-gained).max(at),
            false => line,
        };
        self.shifts.iter().rev().fold(line, undo)
    }
}

fn repair_call(
    mut text: Vec<u8>,
    check: &Check,
    spelling: &Spelling,
    should_stop: &dyn Fn() -> bool,
    history: &mut History,
) -> Result<Vec<u8>, Problem> {
    let unreadable = |error: alight_filecheck::Error, history: &History| {
        let line = error.line().map_or(check.line, |line| history.original_line(line));
        Problem::at(line, error.to_string())
    };
    let (mut file, mut report) = check.run(&text).map_err(|error| unreadable(error, history))?;
    while let Some(failure) = report.failures().first() {
        if should_stop() {
            return Err(Problem::new("the update was interrupted"));
        }
        let site = Site::new(&file, &report, failure, check, spelling);
        let line = if site.directive.is_implicit() {
            check.line
        } else {
            history.original_line(site.directive.line())
        };
        let refuse = |cause: &str| {
            let (name, pattern) = (site.directive.name(), site.directive.pattern().as_bstr());
            Problem::at(
                line,
                format!("under {}, '{name}: {pattern}' {cause}", run_lines([check.line])),
            )
        };
        let outstanding = Site::outstanding(&file, &report);
        let attempts = site.edits().map_err(refuse)?.into_iter();
        let mut outcomes = attempts.filter_map(|edited| Some((check.run(&edited).ok()?, edited)));
        let Some(((new_file, new_report), edited)) =
            outcomes.find(|((file, report), _)| Site::outstanding(file, report) < outstanding)
        else {
            return Err(refuse("does not match, and no small change makes it"));
        };
        let count_lines = |text: &[u8]| text.lines().count().cast_signed();
        history.shifts.push((site.directive.line(), count_lines(&edited) - count_lines(&text)));
        history.losses.extend(site.loss(&new_file).map(|loss| Problem::at(line, loss)));
        history.edits += 1;
        (text, file, report) = (edited, new_file, new_report);
    }
    Ok(text)
}

/// A failing directive, and the output that it and the rest of its block may match.
struct Site<'a> {
    file: &'a CheckFile,
    directive: Directive<'a>,
    kind: FailureKind,
    check: &'a Check,
    /// From the end of the last match to the start of the next label's line.
    region: Range<usize>,
    variables: Variables,
    spelling: &'a Spelling,
}

impl<'a> Site<'a> {
    fn new(
        file: &'a CheckFile,
        report: &Report,
        failure: &Failure,
        check: &'a Check,
        spelling: &'a Spelling,
    ) -> Self {
        let input = check.input().text();
        let directive = file.directive(failure.directive);
        let matched = |other: Directive| match &report.outcomes()[other.index()] {
            Outcome::Matched(range) => Some(range.clone()),
            _ => None,
        };
        // A -DAG may match anywhere that its group may.
        let earlier = file.directives().take(directive.index()).rev();
        let earlier =
            earlier.skip_while(|other| directive.kind() == Kind::Dag && other.kind() == Kind::Dag);
        let mut start = 0;
        for other in earlier {
            start = start.max(matched(other).map_or(0, |range| range.end));
            if !matches!(other.kind(), Kind::Dag | Kind::Not) {
                break;
            }
        }
        let next_label =
            file.directives().skip(directive.index()).find(|other| other.kind() == Kind::Label);
        let end = next_label.and_then(matched).map_or(input.len(), |label| {
            input[..label.start].rfind_byte(b'\n').map_or(label.start, |end| end + 1).max(start)
        });
        Site {
            file,
            directive,
            kind: failure.kind,
            check,
            region: start..end,
            variables: Variables::before(file, directive, check),
            spelling,
        }
    }

    /// The directives from the first failure on. Every accepted edit lowers this, so repair ends.
    fn outstanding(file: &CheckFile, report: &Report) -> usize {
        let written = |failure: &Failure| match file.directive(failure.directive).is_implicit() {
            true => 0,
            false => file.directives().len() - failure.directive,
        };
        report.failures().first().map_or(0, written)
    }

    /// What the directive checked and, once the test is `edited`, no longer does.
    fn loss(&self, edited: &CheckFile) -> Option<String> {
        let Some(added) = edited.directives().len().checked_sub(self.file.directives().len())
        else {
            return Some("this check is removed: its line is gone from the output".to_owned());
        };
        let new = edited.directive(self.directive.index() + added);
        let is_dropped = |name: &&str| !new.pieces().any(|piece| piece.uses.contains(name));
        let dropped = self.directive.pieces().flat_map(|piece| piece.uses).find(is_dropped)?;
        Some(format!("this check no longer uses the variable {dropped}"))
    }

    /// New texts to try, the best first.
    fn edits(&self) -> Result<Vec<Vec<u8>>, &'static str> {
        match (self.directive.kind(), self.kind) {
            (Kind::Not, _) => return Err("finds what it forbids; a -NOT is never loosened"),
            (Kind::Label, _) => return Err("is not in the output; a -LABEL is never changed"),
            (_, FailureKind::Abandoned) => return Err("takes too long to match"),
            _ => {}
        }
        let region = self.check.input().text()[self.region.clone()].to_str_lossy();
        // The first is what is left of the line of the last match.
        let lines: Vec<&str> = region.lines().collect();
        let steps = alignment::first_steps(
            self.file,
            self.directive,
            &lines,
            self.region.start == 0,
            &self.variables,
        );
        let mut edits: Vec<Vec<u8>> = self.lower_count().into_iter().collect();
        edits.extend(steps.iter().flat_map(|step| self.apply(step, &lines)));
        if edits.is_empty() {
            return Err("does not match, and no line of the output is like it");
        }
        // Kept words and new ones may add up to an `XFAIL:`, and a `{LITERAL}` cannot disguise one.
        let keywords = lit_keywords(self.file.text());
        edits.retain(|edited| lit_keywords(edited) <= keywords);
        Ok(edits)
    }

    /// For a `-COUNT` whose pattern is there, but less often: the text with the highest count that holds.
    fn lower_count(&self) -> Option<Vec<u8>> {
        let with_count = |count: usize| edit::with_count(self.file, self.directive, count);
        let holds = |count: &usize| {
            let outcome = self.check.run(&with_count(*count));
            outcome.is_ok_and(|(_, report)| {
                matches!(report.outcomes()[self.directive.index()], Outcome::Matched(_))
            })
        };
        let counts: Vec<usize> = (1..self.directive.count().min(self.region.len() + 1)).collect();
        counts[..counts.partition_point(holds)].last().map(|&count| with_count(count))
    }

    fn apply(&self, step: &Step, lines: &[&str]) -> Vec<Vec<u8>> {
        let (file, directive) = (self.file, self.directive);
        let whole = |line: &str| whole_line(line, self.check, self.spelling, &self.variables);
        let words = |text: &str| self.spelling.words(text, &self.variables);
        match step {
            Step::Remove => vec![edit::without(file, directive)],
            Step::Match { inserted, line } => {
                let new_lines: Vec<String> =
                    lines[inserted.clone()].iter().map(|line| whole(line)).collect();
                let text = trimmed(lines[*line], self.check);
                let patterns = if text.is_empty() || directive.kind() == Kind::Empty {
                    vec![whole(lines[*line]).into_bytes()]
                } else {
                    fit::patterns(
                        file,
                        directive,
                        text,
                        &self.check.options,
                        &self.variables,
                        &words,
                    )
                };
                let unchanged = (!new_lines.is_empty())
                    .then(|| file.text()[directive.pattern_range()].to_vec());
                let patterns = unchanged.into_iter().chain(patterns);
                patterns
                    .map(|pattern| {
                        edit::rewritten(file, directive, &new_lines, &pattern, &self.check.options)
                    })
                    .collect()
            }
        }
    }
}

/// The part of an output line that a pattern has to account for.
fn trimmed<'l>(line: &'l str, check: &Check) -> &'l str {
    if check.options.keeps_outer_blanks() { line } else { line.trim_ascii() }
}

/// The pattern for a line that has no check yet.
fn whole_line(line: &str, check: &Check, spelling: &Spelling, variables: &Variables) -> String {
    match trimmed(line, check) {
        // -EMPTY does not match a line of blanks.
        "" if !line.is_empty() => "{{^[[:blank:]]+$}}".to_owned(),
        text => spelling.line(text, variables),
    }
}

/// How many words of `text` lit would act on.
fn lit_keywords(text: &[u8]) -> usize {
    let words = LIT_KEYWORDS.iter().map(|word| format!("{word}:")).chain(["END.".to_owned()]);
    words.map(|word| text.find_iter(&word).count()).sum()
}
