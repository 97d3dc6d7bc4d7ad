//! The failures of one RUN line: one for each label's block, or for each error of a tool.

use std::collections::HashMap;

use alight_filecheck::command::Call;
use alight_filecheck::explain::{Explanation, Mismatch, MismatchKind};
use alight_filecheck::{CheckFile, FailureKind, Kind};
use alight_test_text::chunks::Chunks;
use alight_test_text::false_leads::{Cause, false_leads};
use alight_test_text::functions::{named_by, names};
use serde::Serialize;

use super::meaning::Meaning;
use super::passes::Divergence;
use super::prefixes::Subsets;
use super::reading::{Fault, Reading, line_start};
use crate::diagnose::explain::{Ending, ToolFailure};
use crate::suite::Test;
use crate::suite::short_path;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Sort {
    #[default]
    Mismatch,
    /// FileCheck could not read its directives, options or input.
    BadCheck,
    ToolError,
    Crash,
    Timeout,
}

/// An entry of the JSON report's `failures`. `docs/bisecting.md` describes the fields.
#[derive(Default, Serialize)]
pub(super) struct Failure {
    pub kind: Sort,
    pub run_line: usize,
    pub check_file: Option<String>,
    pub check_line: Option<usize>,
    pub prefix: Option<String>,
    pub label: Option<String>,
    pub directive: Option<String>,
    pub message: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub smallest_prefixes: Vec<String>,
    pub meaning: Option<Meaning>,
    pub chunk_line: Option<usize>,
    #[serde(flatten)]
    pub divergence: Option<Divergence>,
    pub shortest_pipeline: Option<String>,
    pub rerun: String,
    /// Why `--good` names no pass.
    pub pass_note: Option<String>,
    /// The meaning, in words.
    #[serde(skip)]
    pub diagnosis: Option<String>,
    /// What the output has in place of the pattern, when that is beyond doubt.
    #[serde(skip)]
    pub symptom: Option<Vec<Vec<u8>>>,
    #[serde(skip)]
    pub function: Option<String>,
    /// Which of the RUN line's readings, and which of its faults.
    #[serde(skip)]
    pub origin: Option<(usize, usize)>,
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The failures of the `number`th reading of the RUN line that starts on `run_line`.
pub(super) fn of_reading(
    test: &Test,
    run_line: usize,
    number: usize,
    reading: &Reading,
) -> Vec<Failure> {
    let explanation = (!reading.faults.is_empty()).then(|| reading.call.explain()).flatten();
    let mut mismatches = HashMap::new();
    for mismatch in explanation.iter().flat_map(Explanation::mismatches) {
        mismatches.entry(mismatch.directive).or_insert(mismatch);
    }
    let mut subsets = Subsets::new(reading);
    let faults = reading.faults.iter().enumerate();
    let leads = false_leads(reading.call, &test.source_path().to_string_lossy());
    let failure = |(index, fault): (usize, &Fault)| {
        let lead = leads.iter().find(|lead| lead.directive == fault.directive);
        Failure {
            smallest_prefixes: subsets.smallest(fault),
            origin: Some((number, index)),
            meaning: lead.map(|lead| {
                if lead.cause == Cause::OwnPath { Meaning::OwnPath } else { Meaning::EarlyLabel }
            }),
            diagnosis: lead.map(|lead| lead.message.clone()),
            ..of_fault(run_line, reading, fault, mismatches.get(&fault.directive).copied())
        }
    };
    faults.map(failure).collect()
}

fn of_fault(
    run_line: usize,
    reading: &Reading,
    fault: &Fault,
    mismatch: Option<&Mismatch>,
) -> Failure {
    let directive = reading.file.directive(fault.directive);
    let label = fault.label.map(|label| lossy(reading.file.directive(label).pattern()));
    let text = match directive.is_implicit() {
        true => format!("--implicit-check-not={}", lossy(directive.pattern())),
        false => lossy(&reading.file.text()[Reading::span(directive)]),
    };
    Failure {
        run_line,
        check_file: reading.call.arguments().check_path().map(short_path),
        check_line: Some(if directive.is_implicit() { run_line } else { directive.line() }),
        prefix: Some(directive.prefix().to_owned()),
        directive: Some(text),
        message: mismatch
            .map_or_else(|| describe(fault.kind).to_owned(), |m| m.description.clone()),
        expected: mismatch.map(|mismatch| lossy(&mismatch.expected)),
        actual: mismatch
            .map(|mismatch| lossy(&mismatch.actual))
            .filter(|actual| !actual.is_empty()),
        symptom: mismatch.filter(|_| directive.kind() == Kind::Next).and_then(symptom),
        function: function_of(reading, fault, label.as_deref()),
        label,
        ..Failure::default()
    }
}

fn describe(kind: FailureKind) -> &'static str {
    match kind {
        FailureKind::Excluded => "must not match, but does",
        FailureKind::WrongLine => "matches, but on the wrong line",
        FailureKind::BadSubstitution => "has a variable or expression with no value",
        FailureKind::Abandoned => "could not be checked to the end",
        _ => "matches nothing",
    }
}

fn symptom(mismatch: &Mismatch) -> Option<Vec<Vec<u8>>> {
    let words = mismatch.edits.iter().map(|edit| mismatch.actual[edit.actual.clone()].to_vec());
    // Values are named afresh in each configuration, and still match one pattern.
    let words = words.map(|words| {
        let unnamed = words.split(|byte| *byte == b' ').filter(|word| !word.starts_with(b"%"));
        unnamed.collect::<Vec<_>>().join(&b' ')
    });
    (mismatch.kind == MismatchKind::Changed).then(|| words.collect())
}

/// The function whose output `fault` is about: its label's, or else the last one defined before it.
fn function_of(reading: &Reading, fault: &Fault, label: Option<&str>) -> Option<String> {
    let input = reading.call.input()?.text();
    let line_at = |at: usize| {
        let start = line_start(input, at);
        lossy(input[start..].split(|byte| *byte == b'\n').next().unwrap_or_default())
    };
    let matched =
        fault.label.and_then(|label| reading.matched(label)).map(|range| line_at(range.start));
    let defined = || {
        memchr::memmem::rfind(&input[..fault.range.start], b"\ndefine ").map(|at| line_at(at + 1))
    };
    match (matched, label) {
        (Some(line), Some(label)) => names(&line).next().or(named_by(label)).map(str::to_owned),
        (_, Some(label)) => named_by(label).map(str::to_owned),
        (_, None) => names(&defined()?).next().map(str::to_owned),
    }
}

/// A call that never got as far as checking.
pub(super) fn of_bad_call(run_line: usize, call: &Call) -> Failure {
    let line = call.error().and_then(|error| error.line());
    let text = line
        .zip(call.check_text())
        .and_then(|(line, text)| text.split(|byte| *byte == b'\n').nth(line - 1));
    let text = text.map(|text| lossy(text.trim_ascii()));
    let prefixes = call.options().prefixes().into_iter();
    let prefix = prefixes.filter(|prefix| text.as_ref().is_some_and(|text| text.contains(prefix)));
    Failure {
        kind: Sort::BadCheck,
        run_line,
        check_file: call.arguments().check_path().map(short_path),
        check_line: line,
        prefix: prefix.max_by_key(|prefix| prefix.len()).map(str::to_owned),
        message: call
            .error()
            .map(ToString::to_string)
            .unwrap_or_default()
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned(),
        label: line
            .filter(|_| !text.iter().any(|text| text.contains("-LABEL")))
            .and_then(|line| label_above(call, line)),
        directive: text,
        ..Failure::default()
    }
}

/// The last label before `line`, the first of the check file that does not parse.
fn label_above(call: &Call, line: usize) -> Option<String> {
    let above = call.check_text()?.split_inclusive(|byte| *byte == b'\n').take(line - 1);
    let mut options = call.options().clone();
    options.allow_unused_prefixes = true;
    let file = CheckFile::parse(above.collect::<Vec<_>>().concat(), &options).ok()?;
    Some(lossy(file.directives().next_back()?.label()?.pattern()))
}

/// One failure for each line that the tool complains of, or else one for all.
pub(super) fn of_tool(
    run_line: usize,
    tool: &ToolFailure,
    chunks: Option<&Chunks>,
) -> Vec<Failure> {
    let kind = match tool.ending {
        Ending::Crashed(_) => Sort::Crash,
        Ending::Stopped => Sort::Timeout,
        _ => Sort::ToolError,
    };
    let failure = |line: Option<usize>, detail: Option<&str>| Failure {
        kind,
        run_line,
        check_line: line,
        message: tool.summary(),
        actual: detail.map(str::to_owned),
        chunk_line: line.zip(chunks).map(|(line, chunks)| chunks.start_of(line)),
        ..Failure::default()
    };
    match kind {
        Sort::ToolError if !tool.unmet.is_empty() => {
            let unmet = tool.unmet.iter().map(|each| Failure {
                message: format!("-verify: the {} is not as expected", each.severity),
                expected: Some(
                    each.expected.clone().unwrap_or_else(|| format!("no {}", each.severity)),
                ),
                ..failure(each.line, Some(each.actual.as_deref().unwrap_or("nothing")))
            });
            unmet.collect()
        }
        Sort::ToolError if !tool.errors.is_empty() => {
            tool.errors.iter().map(|(line, message)| failure(Some(*line), Some(message))).collect()
        }
        _ => vec![failure(None, tool.headline())],
    }
}
