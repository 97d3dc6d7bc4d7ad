//! Why a test failed, in one line, and the place to look.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::os::Stop;
use crate::{CommandTrace, LineTrace, ResultCode, Test, TestResult, Trace};

const LONGEST_MESSAGE: usize = 300;

/// `file:line:column: error: message`, as FileCheck and compilers write it, maybe after a program's name.
static LOCATED_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^(?:[^\s:]+: )?(.+?):([0-9]+):[0-9]+: (?:fatal )?error: (.+)").expect("valid")
});

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Cause {
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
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
            Some(trace) => Some(Self::in_trace(&source, trace)),
            None => Self::in_error(&source, &result.output),
        }
    }

    /// Like [`of`](Self::of), falling back on the start of the log.
    pub fn or_first_line(test: &Test, result: &TestResult) -> Self {
        Self::of(test, result)
            .unwrap_or_else(|| Self::new(&test.source_path(), None, &result.output))
    }

    fn new(file: &Path, line: Option<usize>, message: &str) -> Self {
        let first_line = message.trim_start().lines().next().unwrap_or_default();
        Self {
            file: file.display().to_string(),
            line: line.filter(|line| *line > 0),
            message: first_line.chars().take(LONGEST_MESSAGE).collect(),
        }
    }

    /// Finds an [`Error`](crate::Error) about the test's own file in `text`.
    fn in_error(source: &Path, text: &str) -> Option<Self> {
        let prefix = format!("{}:", source.display());
        let (line, message) =
            text.lines().find_map(|line| line.strip_prefix(&prefix))?.split_once(' ')?;
        Some(Self::new(source, line.trim_end_matches(':').parse().ok(), message))
    }

    fn in_trace(source: &Path, trace: &Trace) -> Self {
        let failed = trace.lines.iter().find(|line| line.exit_code != 0).or(trace.lines.last());
        let command = failed.and_then(culprit);
        let line = failed.map(|failed| failed.run_line.line);
        let here = |message: &str| Self::new(source, line, message);
        match (&trace.stop, command) {
            (Some(Stop::Fault(cause)), _) => {
                Self::in_error(source, cause).unwrap_or_else(|| here(cause))
            }
            (None, Some(command)) => (Self::in_diagnostics(&command.stderr, &command.cwd))
                .unwrap_or_else(|| here(&describe(command))),
            _ => here(trace.stop_cause().unwrap_or("the test failed")),
        }
    }

    fn in_diagnostics(stderr: &str, cwd: &Path) -> Option<Self> {
        LOCATED_ERROR.captures_iter(stderr).find_map(|found| {
            let file: PathBuf = cwd.join(&found[1]);
            file.is_file().then(|| Self::new(&file, found[2].parse().ok(), &found[3]))
        })
    }
}

/// The first command of the last pipeline to fail for a reason of its own. A crash explains a failed check.
fn culprit(line: &LineTrace) -> Option<&CommandTrace> {
    let last = line.commands.last()?;
    let is_to_blame = |command: &&CommandTrace| {
        command.pipeline == last.pipeline
            && command.exit_code != 0
            && command.signal != Some(libc::SIGPIPE)
    };
    line.commands.iter().find(is_to_blame).or(Some(last))
}

fn describe(command: &CommandTrace) -> String {
    let program = (command.words.first())
        .and_then(|word| Path::new(word).file_name())
        .map_or("the RUN line".to_owned(), |name| format!("'{}'", name.display()));
    let outcome = match command.exit_code {
        code if code < 0 => format!("{program} was ended by signal {}", -code),
        code => format!("{program} failed with exit status {code}"),
    };
    match command.stderr.lines().find(|line| !line.trim().is_empty()) {
        Some(complaint) => format!("{outcome}: {complaint}"),
        None => outcome,
    }
}
