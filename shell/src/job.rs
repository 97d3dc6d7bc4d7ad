//! What the shell is asked to run, as plain data.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use alight_process::Environment;
use alight_test_text::RunLine;
use alight_test_text::command::Dialect;

use crate::Warming;

/// What command words stand for: a program and its first arguments. `alight` is the running binary.
pub type Tools = BTreeMap<String, Vec<String>>;

/// What RUN lines are being executed for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// A verdict: stop at the first line that fails.
    #[default]
    Test,
    /// Every line's outcome: go on after a failure, and keep every FileCheck call.
    KeepGoing,
    /// The tools' output: like `KeepGoing`, but FileCheck always counts as passing and its input is kept.
    Capture,
}

/// The commands of a job.
#[derive(Clone, Copy)]
pub enum Work<'a> {
    /// RUN lines, in the job's dialect.
    Lines(&'a [RunLine]),
    /// One program and its arguments, with its errors mixed into its output.
    Program(&'a [String]),
}

/// Where and how some commands run.
#[derive(Default)]
pub struct Job<'a> {
    /// Commands find it in [`NAME_VARIABLE`](crate::NAME_VARIABLE).
    pub name: String,
    /// The file that the RUN lines come from, for messages.
    pub source: PathBuf,
    /// The folder that the commands start in.
    pub folder: PathBuf,
    /// What the paths of the shell's own files start with, such as its scripts and long logs.
    pub output_base: PathBuf,
    /// The variables that the commands start with.
    pub environment: Environment,
    /// What the commands are run for.
    pub mode: Mode,
    /// Whose behaviour the lines expect.
    pub dialect: Dialect,
    /// The real bash runs the lines even where the internal shell would do the same.
    pub needs_real_bash: bool,
    /// On Windows without bash, `cmd.exe` runs the lines that ask for bash, as under lit.
    pub accepts_cmd: bool,
    /// A program to run bash under, and its arguments.
    pub bash_wrapper: Vec<String>,
    /// Whether any stage's failure fails a pipeline, or only the last one's.
    pub pipefail: bool,
    /// How long the commands may take in all.
    pub timeout: Option<Duration>,
    /// Bytes of each stream to keep in the trace.
    pub shown_output: usize,
    /// How many attempts came before, whose saved output must stay.
    pub retry: usize,
    /// Command words that stand for other commands.
    pub tools: Tools,
    /// The commands count on Alight's FileCheck and its kin, so other programs find them first on PATH.
    pub relies_on_stand_ins: bool,
    /// Names of programs that the commands are a test of. No built-in stands in for those.
    pub tested_programs: Vec<&'a str>,
    /// The values of the suite's substitutions. A built-in stands in for a missing program that is
    /// named by its path only if the path comes from these, or from PATH.
    pub configured_text: Vec<&'a str>,
    /// Absent if every command is to start cold.
    pub warming: Option<Warming<'a>>,
}

impl Job<'_> {
    pub(crate) fn output_path(&self, suffix: &str) -> PathBuf {
        let mut path = self.output_base.clone();
        path.as_mut_os_string().push(suffix);
        path
    }

    pub(crate) fn output_folder(&self) -> &Path {
        self.output_base.parent().unwrap_or(&self.folder)
    }

    /// Whether the command word `program` is a bare name, or a path that the configuration gave.
    pub(crate) fn expects_program(&self, program: &str) -> bool {
        let path = Path::new(program);
        let mut folders = alight_process::search_path(&self.environment);
        !alight_process::is_path(program)
            || path.is_absolute()
                && (folders.any(|folder| Some(&*folder) == path.parent())
                    || self.configured_text.iter().any(|text| text.contains(program)))
    }

    /// `cause` with the file and line in front. Line 0, of a command that a configuration adds, is no line.
    pub(crate) fn located(&self, line: usize, cause: &str) -> String {
        let line = if line > 0 { format!(":{line}") } else { String::new() };
        format!("{}{line}: {cause}", self.source.display())
    }
}
