//! The record of what a job's commands did. Logs, explanations and updates are all made from it.

use std::path::{Path, PathBuf};

use alight_filecheck::FailureKind;
use alight_filecheck::command::Call;
use alight_process::Stop;
use alight_test_text::RunLine;
use alight_test_text::command::{Join, outline};

use crate::Job;

/// What happened when RUN lines were executed.
#[derive(Default)]
#[non_exhaustive]
pub struct Trace {
    /// The RUN lines that were reached, in order.
    pub lines: Vec<LineTrace>,
    /// Warnings that do not change the verdict, such as a process that was left running.
    pub notes: Vec<String>,
    /// Why the commands were cut short or never began.
    pub halt: Option<Halt>,
    /// How many commands were started warm.
    pub warm_commands: usize,
    /// The process that ran all the RUN lines as one script, if there was one.
    pub bash: Option<CommandTrace>,
}

impl Trace {
    /// The exit code of the first RUN line that failed, or 0.
    pub fn exit_code(&self) -> i32 {
        let failure = self.lines.iter().map(|line| line.exit_code).find(|code| *code != 0);
        failure.unwrap_or(i32::from(self.halt.is_some()))
    }

    /// The kind of the [`halt`](Self::halt).
    pub fn stop(&self) -> Option<&Stop> {
        self.halt.as_ref().map(|halt| &halt.stop)
    }

    /// Why the commands were cut short or never began: a timeout, an interrupt, a limit or a syntax error.
    pub fn stop_cause(&self) -> Option<&str> {
        self.halt.as_ref().map(|halt| &*halt.message)
    }

    /// Every command, in order.
    pub fn commands(&self) -> impl Iterator<Item = &CommandTrace> {
        self.lines.iter().flat_map(|line| &line.commands)
    }

    /// Finds the mismatches of the FileCheck call that ended the job, which the call then remembers.
    pub fn prepare_explanation(&self) {
        let failed = self.lines.iter().find(|line| line.exit_code != 0 && self.halt.is_none());
        let last = failed.and_then(|line| line.commands.last()?.check.as_ref());
        last.inspect(|check| drop(check.call.explain()));
    }
}

/// A timeout, an interrupt, a passed limit or a malformed command. It is never an exit status.
#[derive(Clone, Debug)]
pub struct Halt {
    /// What happened, without the place.
    pub stop: Stop,
    /// The line at fault, if one is.
    pub line: Option<usize>,
    /// Both, for people.
    message: String,
}

impl Halt {
    pub(crate) fn at_line(job: &Job, line: &RunLine, heading: &str, cause: String) -> Self {
        let message = heading.to_owned() + &job.located(line.line, &cause);
        Self { stop: Stop::Fault(cause), line: Some(line.line).filter(|line| *line > 0), message }
    }
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self { message: stop.cause().to_owned(), stop, line: None }
    }
}

impl From<Stop> for Trace {
    fn from(stop: Stop) -> Self {
        Self { halt: Some(stop.into()), ..Self::default() }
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

impl LineTrace {
    /// The absolute paths that the line names: as words, as values of options, or in redirections.
    pub fn named_paths(&self) -> Vec<PathBuf> {
        let stages = outline::stages(&self.run_line.command).into_iter();
        let words = stages.flat_map(|it| it.words.into_iter().chain(it.input).chain(it.outputs));
        let paths = words.filter_map(|word| word.text.rsplit('=').next().map(PathBuf::from));
        paths.filter(|path| path.has_root()).collect()
    }

    /// Whether an `||` follows `command`, whether or not it was reached.
    pub fn has_fallback_after(&self, command: &CommandTrace) -> bool {
        let stages = outline::stages(&self.run_line.command);
        stages.iter().any(|it| it.pipeline > command.pipeline && it.join == Join::OnFailure)
    }

    /// Whether one of the line's commands is FileCheck, whether or not it was reached.
    pub fn names_filecheck(&self) -> bool {
        outline::stages(&self.run_line.command).iter().any(outline::Stage::is_filecheck)
    }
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
    /// When that pipeline runs, given how the one before it ended.
    pub join: Join,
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
    /// Set for the built-in FileCheck. A normal run keeps it only for a call that failed, or that has a `-NOT` next to a `-DAG` group.
    pub check: Option<CheckRecord>,
    /// For a failed command, the name and text of each file that its output was sent to.
    pub redirected: Vec<(String, String)>,
    /// It was still running when the test was stopped.
    pub was_stopped: bool,
    /// The programs that built-ins ran in place of.
    pub stood_in_for: Vec<&'static str>,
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
pub(crate) fn require_verdict(call: &Call) -> Result<(), Stop> {
    let last = call.report().and_then(|report| report.failures().last());
    let abandoned = last.filter(|failure| failure.kind == FailureKind::Abandoned);
    let (Some(failure), Some(file)) = (abandoned, call.check_file()) else { return Ok(()) };
    let name = call.arguments().check_path().unwrap_or(Path::new("")).display();
    let line = file.directive(failure.directive).line();
    Err(Stop::Fault(format!("{name}:{line}: FileCheck gave up on this pattern")))
}
