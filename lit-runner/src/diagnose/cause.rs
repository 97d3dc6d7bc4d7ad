//! Why a test failed: one line, the place to look, and the findings that it is grouped by.

use std::path::Path;

use alight_filecheck::command::Call;
use alight_process::Stop;
use alight_shell::{Halt, LineTrace, Trace};
use alight_test_text::differences::{self, Finding, Kind, one_line, without_particulars};
use serde::{Deserialize, Serialize};

use super::tool_findings;
use super::true_cause::TrueCause;
use crate::diagnose::explain::{Culprit, ToolFailure};
use crate::run::{ResultCode, TestResult};
use crate::suite::Test;

/// Stored reports hold these: fields may be added, never changed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cause {
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
    /// That of the first finding.
    #[serde(default)]
    pub symptom: String,
    /// Each thing that went wrong, once.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// Equal for failures that are alike in all but their lines, paths and addresses.
    #[serde(default)]
    pub fingerprint: String,
}

impl TestResult {
    /// If `test` failed with this result: why in one line, and the line of its file to look at.
    pub fn failure(&self, test: &Test) -> Option<(Option<usize>, String)> {
        let logged = || Cause::new(&test.source_path(), None, &self.output);
        let cause = self.code.is_failure().then(|| Cause::of(test, self).unwrap_or_else(logged))?;
        Some((cause.line.filter(|_| Path::new(&cause.file) == test.source_path()), cause.message))
    }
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
            None if let Some(error) = result.error.as_ref().filter(|it| it.path() == source) => {
                Some(Self::new(&source, error.line(), error.cause()))
            }
            None if test.is_shard() => Self::in_google_test(&result.output),
            None => Self::in_python_log(&source, &result.output),
        }
    }

    pub fn new(file: &Path, line: Option<usize>, message: &str) -> Self {
        let (message, line) = (one_line(message), line.filter(|line| *line > 0));
        let symptom = without_particulars(&message);
        let findings = vec![Finding::new(Kind::Other, &symptom, line)];
        Self {
            file: file.display().to_string(),
            line,
            message,
            symptom,
            findings,
            fingerprint: String::new(),
        }
    }

    fn with(self, mut findings: Vec<Finding>) -> Self {
        differences::once_each(&mut findings);
        let Some(first) = findings.first() else { return self };
        Self { symptom: first.symptom.clone(), findings, ..self }
    }

    /// A Python format gives only text, which may quote an error about the test's own file.
    fn in_python_log(source: &Path, text: &str) -> Option<Self> {
        let prefix = format!("{}:", source.display());
        let (line, message) =
            text.lines().find_map(|line| line.strip_prefix(&prefix))?.split_once(' ')?;
        Some(Self::new(source, line.trim_end_matches(':').parse().ok(), message))
    }

    /// GoogleTest gives a failed assertion's `FILE:LINE` a line of its own, above the message.
    fn in_google_test(log: &str) -> Option<Self> {
        log.lines().zip(log.lines().skip(1)).find_map(|(place, message)| {
            let (file, line) = place.split_once(':').filter(|(file, _)| file.contains('.'))?;
            Some(Self::new(Path::new(file), Some(line.parse().ok()?), message))
        })
    }

    fn in_trace(test: &Test, trace: &Trace) -> Self {
        let source = test.source_path();
        let failed = trace.lines.iter().find(|line| line.exit_code != 0);
        let found = match (&trace.halt, failed) {
            (Some(Halt { stop: Stop::Fault(cause), line: line @ Some(_), .. }), _) => {
                Some(Self::new(&source, *line, cause))
            }
            (None, Some(line)) => Self::in_line(test, line),
            _ => None,
        };
        let line = failed.map(|failed| failed.run_line.line);
        let mut cause = found.unwrap_or_else(|| {
            Self::new(&source, line, trace.stop_cause().unwrap_or("the test failed"))
        });
        // One whose text differs is another RUN line, wherever it is in the file.
        let command = failed.map_or("", |failed| &failed.run_line.written);
        let details =
            if cause.fingerprint.is_empty() { &cause.symptom } else { &cause.fingerprint };
        cause.fingerprint = differences::fingerprint([command, details]);
        cause.findings.extend(tool_findings::in_warnings(test, &trace.lines));
        cause
    }

    fn in_line(test: &Test, line: &LineTrace) -> Option<Self> {
        let Culprit { tool, call } = Culprit::of(test, line);
        let cause = match &tool {
            Some(tool) => Self::in_tool(test, line, tool),
            None => Self::in_check(test, line, call?)?,
        };
        let Some(real) = TrueCause::of(test, line, call.filter(|_| tool.is_none())) else {
            return Some(cause);
        };
        let (file, number) = match real.check_line {
            Some(number) => (cause.file.into(), number),
            None => (test.source_path(), line.run_line.line),
        };
        let named = Self::new(&file, Some(number), &real.message).with(vec![Finding::new(
            Kind::Other,
            real.symptom,
            Some(number),
        )]);
        Some(Self { fingerprint: cause.fingerprint, ..named })
    }

    fn in_tool(test: &Test, line: &LineTrace, tool: &ToolFailure) -> Self {
        let finding = tool_findings::in_tool(test, line, tool);
        let (summary, headline) = (tool.summary(), tool.headline().map(|text| format!(": {text}")));
        let headline = headline.unwrap_or_default();
        let cause = Self::new(&test.source_path(), finding.line, &format!("{summary}{headline}"));
        let errors = tool.errors.iter().map(|(_, message)| &**message);
        let fingerprint = differences::fingerprint(errors.chain([&*summary, &*headline]));
        let findings = if tool.unmet.is_empty() {
            vec![finding]
        } else {
            tool.unmet.iter().map(Finding::from).collect()
        };
        Self { fingerprint, ..cause.with(findings) }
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
        let mut findings =
            differences::in_call(call.check_file()?, call.input()?, explanation.mismatches());
        for finding in &mut findings {
            finding.line = finding.line.filter(|line| *line > 0);
        }
        let file = call.check_file()?;
        let texts = explanation.mismatches().iter().flat_map(|found| {
            let label = found.label.map_or(&[][..], |label| file.directive(label).pattern());
            [label, file.directive(found.directive).pattern(), &found.actual]
                .map(String::from_utf8_lossy)
        });
        Some(Self { fingerprint: differences::fingerprint(texts), ..cause.with(findings) })
    }
}
