//! Why a test failed, in one line, and the place to look.

use std::path::Path;
use std::sync::LazyLock;

use alight_filecheck::command::Call;
use alight_filecheck::explain::Mismatch;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::explain::{self, ToolFailure};
use crate::os::Stop;
use crate::{LineTrace, ResultCode, Test, TestResult, Trace};

const LONGEST_MESSAGE: usize = 300;

/// The parts of a message that differ between tests with one fault: paths, and numbers on their own.
static PARTICULARS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[^\s'`]*/[^\s'`]+|\b[0-9]+\b").expect("a valid regex"));

/// Stored reports hold these: fields may be added, never changed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Cause {
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
    /// The same for tests that failed in the same way.
    #[serde(default)]
    pub symptom: String,
}

impl Cause {
    /// Nothing for a test that did not fail, or whose format gave only a log.
    pub fn of(test: &Test, result: &TestResult) -> Option<Self> {
        if !result.code.is_failure() {
            return None;
        }
        let source = test.source_path();
        match &result.trace {
            _ if result.code == ResultCode::XPASS => {
                Some(Self::new(&source, None, "the test passed, but is expected to fail"))
            }
            Some(trace) => Some(Self::in_trace(test, trace)),
            None => Self::in_error(&source, &result.output),
        }
    }

    /// Like [`of`](Self::of), falling back on the start of the log.
    pub fn or_first_line(test: &Test, result: &TestResult) -> Self {
        Self::of(test, result)
            .unwrap_or_else(|| Self::new(&test.source_path(), None, &result.output))
    }

    fn new(file: &Path, line: Option<usize>, message: &str) -> Self {
        let message = one_line(message);
        Self {
            file: file.display().to_string(),
            line: line.filter(|line| *line > 0),
            symptom: PARTICULARS.replace_all(&message, "…").into_owned(),
            message,
        }
    }

    /// Finds an [`Error`](crate::Error) about the test's own file in `text`.
    fn in_error(source: &Path, text: &str) -> Option<Self> {
        let prefix = format!("{}:", source.display());
        let (line, message) =
            text.lines().find_map(|line| line.strip_prefix(&prefix))?.split_once(' ')?;
        Some(Self::new(source, line.trim_end_matches(':').parse().ok(), message))
    }

    fn in_trace(test: &Test, trace: &Trace) -> Self {
        let source = test.source_path();
        let failed = trace.lines.iter().find(|line| line.exit_code != 0);
        let found = match (&trace.stop, failed) {
            (Some(Stop::Fault(cause)), _) => Self::in_error(&source, cause),
            (None, Some(line)) => Self::in_line(test, line),
            _ => None,
        };
        let line = failed.map(|failed| failed.run_line.line);
        found.unwrap_or_else(|| {
            Self::new(&source, line, trace.stop_cause().unwrap_or("the test failed"))
        })
    }

    fn in_line(test: &Test, line: &LineTrace) -> Option<Self> {
        match explain::Cause::of(test, line) {
            explain::Cause { tool: Some(tool), .. } => Some(Self::in_tool(test, line, &tool)),
            explain::Cause { call, .. } => Self::in_check(test, line, call?),
        }
    }

    fn in_tool(test: &Test, line: &LineTrace, tool: &ToolFailure) -> Self {
        let number = tool.errors.first().map_or(line.run_line.line, |(number, _)| *number);
        let (summary, headline) = (tool.summary(), tool.headline().map(|text| format!(": {text}")));
        let headline = headline.unwrap_or_default();
        let cause = Self::new(&test.source_path(), Some(number), &format!("{summary}{headline}"));
        Self { symptom: one_line(&(summary + &PARTICULARS.replace_all(&headline, "…"))), ..cause }
    }

    fn in_check(test: &Test, line: &LineTrace, call: &Call) -> Option<Self> {
        let at_run_line =
            |message: &str| Self::new(&test.source_path(), Some(line.run_line.line), message);
        let file = line
            .commands
            .last()?
            .cwd
            .join(call.arguments().check_path().unwrap_or(&test.source_path()));
        if let Some(error) = call.error() {
            let message = format!("FileCheck: {error}");
            return Some(
                error.line().map_or_else(
                    || at_run_line(&message),
                    |at| Self::new(&file, Some(at), &message),
                ),
            );
        }
        let explanation = call.explain()?;
        let mismatch = explanation.mismatches().first()?;
        let directive = call.check_file()?.directive(mismatch.directive);
        let expected = String::from_utf8_lossy(&mismatch.expected);
        let message = format!("{} `{expected}`: {}", directive.name(), mismatch.description);
        let cause = match directive.is_implicit() {
            true => at_run_line(&message),
            false => Self::new(&file, Some(mismatch.line), &message),
        };
        let symptom = changed_words(mismatch).unwrap_or_else(|| {
            format!(
                "CHECK{}: {}",
                directive.kind().suffix(),
                PARTICULARS.replace_all(&mismatch.description, "…")
            )
        });
        Some(Self { symptom: one_line(&symptom), ..cause })
    }
}

fn changed_words(mismatch: &Mismatch) -> Option<String> {
    let edit = mismatch.edits.first()?;
    let old = String::from_utf8_lossy(mismatch.expected.get(edit.expected.clone())?);
    let new = String::from_utf8_lossy(mismatch.actual.get(edit.actual.clone())?);
    Some(match (old.trim(), new.trim()) {
        ("", new) => format!("`{new}` was added"),
        (old, "") => format!("`{old}` is gone"),
        (old, new) => format!("`{old}` became `{new}`"),
    })
}

fn one_line(text: &str) -> String {
    text.trim_start().lines().next().unwrap_or_default().chars().take(LONGEST_MESSAGE).collect()
}
