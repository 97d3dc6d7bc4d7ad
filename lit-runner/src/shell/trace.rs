//! The record of what a test's commands did. Logs, explanations and updates are all made from it.

use std::path::{Path, PathBuf};

use alight_filecheck::FailureKind;
use alight_filecheck::command::Call;

use crate::RunLine;
use crate::os::Stop;
use alight_test_text::command::outline;

/// What happened when RUN lines were executed.
#[derive(Default)]
#[non_exhaustive]
pub struct Trace {
    /// The RUN lines that were reached, in order.
    pub lines: Vec<LineTrace>,
    /// Warnings that do not change the verdict, such as a process that was left running.
    pub notes: Vec<String>,
    pub(crate) stop: Option<Stop>,
    pub(crate) warm_commands: usize,
    /// The process that ran all the RUN lines as one script, if there was one.
    pub(crate) bash: Option<CommandTrace>,
}

impl Trace {
    /// The exit code of the first RUN line that failed, or 0.
    pub fn exit_code(&self) -> i32 {
        let failure = self.lines.iter().map(|line| line.exit_code).find(|code| *code != 0);
        failure.unwrap_or(i32::from(self.stop.is_some()))
    }

    pub(crate) fn passed(&self) -> bool {
        self.exit_code() == 0
    }

    /// Why the commands were cut short or never began: a timeout, an interrupt, a limit or a syntax error.
    pub fn stop_cause(&self) -> Option<&str> {
        self.stop.as_ref().map(|stop| match stop {
            Stop::Timeout => "the test timed out",
            Stop::Interrupted => "the run was interrupted",
            Stop::Fault(cause) => cause,
        })
    }

    /// Every command, in order.
    pub fn commands(&self) -> impl Iterator<Item = &CommandTrace> {
        self.lines.iter().flat_map(|line| &line.commands)
    }
}

/// One RUN line's part of a [`Trace`].
#[non_exhaustive]
pub struct LineTrace {
    /// The line.
    pub run_line: RunLine,
    /// Its exit code; a signal is its number negated.
    pub exit_code: i32,
    /// The commands that ran.
    pub commands: Vec<CommandTrace>,
}

/// One command's part of a [`Trace`].
#[derive(Default)]
#[non_exhaustive]
pub struct CommandTrace {
    /// The command's words, `env` and `not` included, without quotes or redirections.
    pub words: Vec<String>,
    /// The program and its arguments: the words after `env` and `not`, with globs expanded.
    pub args: Vec<String>,
    /// Which of the RUN line's pipelines it is in, counted from 0.
    pub pipeline: usize,
    /// The folder that it ran in.
    pub cwd: PathBuf,
    /// The exit code after any `not`; a signal is its number negated.
    pub exit_code: i32,
    /// The signal that ended the program, whatever `not` made of that.
    pub signal: Option<i32>,
    /// Standard output that went to no file or other command. The middle of a long one is left out.
    pub stdout: String,
    /// Standard error, likewise.
    pub stderr: String,
    /// Set for the built-in FileCheck. A normal run keeps it only for a call that failed.
    pub check: Option<CheckRecord>,
    /// For a failed command, the name and text of each file that its output was sent to.
    pub(crate) redirected: Vec<(String, String)>,
    /// It was still running when the test was stopped.
    pub(crate) was_stopped: bool,
    /// The programs that built-ins ran in place of.
    pub(crate) stood_in_for: Vec<&'static str>,
}

impl CommandTrace {
    /// The command as the test names it: its [`words`](Self::words) after any `env` and `not`.
    pub fn program_words(&self) -> &[String] {
        &self.words[outline::program_start(&self.words)..]
    }

    /// Whether it is under `not` or `!`, so that its program is meant to fail.
    pub fn is_negated(&self) -> bool {
        outline::is_negated(&self.words)
    }
}

/// A FileCheck call.
#[non_exhaustive]
pub struct CheckRecord {
    /// The options, the check file, the input and the outcome.
    pub call: Call,
    /// Under [`Mode::Capture`](crate::Mode::Capture), the input as it came, even if the call never read it.
    pub input: Option<Vec<u8>>,
}

/// A call that gave up has no verdict, which no `not` or XFAIL may turn into a success.
pub(super) fn require_verdict(call: &Call) -> Result<(), Stop> {
    let last = call.report().and_then(|report| report.failures().last());
    let abandoned = last.filter(|failure| failure.kind == FailureKind::Abandoned);
    let (Some(failure), Some(file)) = (abandoned, call.check_file()) else { return Ok(()) };
    let name = call.arguments().check_path().unwrap_or(Path::new("")).display();
    let line = file.directive(failure.directive).line();
    Err(Stop::Fault(format!("{name}:{line}: FileCheck gave up on this pattern")))
}
