//! A suite as the `main` of one of a Cargo package's test programs.

mod program;
mod trials;

use std::error::Error;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use alight_lit_runner::{Options, Runner};

use self::program::TestProgram;
use crate::shared::{exit_status, say};

/// What follows this on a test program's command line is a command line of `alight`.
const ALIGHT_FLAG: &str = "--alight";

/// The subcommands that load configurations, and so must be told of the suite's settings.
const SUITE_COMMANDS: [&str; 4] = ["run", "update", "bisect", "lint"];

/// A lit suite, to be run by a test target that has `harness = false`.
///
/// ```
/// let suite = alight::Suite::new("tests/lit")
///     .path("tools/bin")
///     .param("asserts", cfg!(debug_assertions));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Suite {
    folder: PathBuf,
    tool_folders: Vec<PathBuf>,
    parameters: Vec<(String, String)>,
}

impl Suite {
    /// The tests in `folder`, which has a `lit.toml` or one of lit's Python configurations.
    /// Relative paths start at the package's folder.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), tool_folders: Vec::new(), parameters: Vec::new() }
    }

    /// Searches `folder` for programs, after the package's own binaries, as `--path` does.
    pub fn path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.tool_folders.push(folder.into());
        self
    }

    /// Sets a parameter that Python configurations can read, as `-D` does.
    pub fn param(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.parameters.push((name.into(), value.to_string()));
        self
    }

    /// Lists or runs the tests, as the process's arguments say. Return the status from `main`.
    ///
    /// The same program is started again whenever a test needs `alight` or `FileCheck` as a
    /// process, in that test's folder and environment. So do nothing in `main` before this call
    /// that is slow, prints, or may fail.
    #[must_use]
    pub fn run(self) -> ExitCode {
        match TestProgram::current() {
            Ok(program) if program.is_alight() => crate::main(),
            Ok(program) => self.run_in(&program).unwrap_or_else(|error| {
                say(format_args!("error: {error}"));
                ExitCode::from(2)
            }),
            Err(error) => exit_status(Err(error)),
        }
    }

    fn run_in(self, program: &TestProgram) -> Result<ExitCode, Box<dyn Error>> {
        let mut options = Options::default();
        options.parameters = self.parameters;
        options.path = program::binary_folders()?;
        for folder in self.tool_folders {
            options.path.push(std::path::absolute(folder)?);
        }
        let alight = program.link_as_alight()?;
        let words: Vec<OsString> = std::env::args_os().skip(1).collect();
        if let [flag, words @ ..] = &words[..]
            && flag == ALIGHT_FLAG
        {
            return Err(alight_process::become_program(&mut alight_command(
                &alight, words, &options,
            ))
            .into());
        }
        options.alight = Some(alight);
        options.hint_command =
            program.cargo_command().map(|command| format!("{command} -- {ALIGHT_FLAG}"));
        trials::run(Runner::new(options)?, &self.folder)
    }
}

fn alight_command(alight: &Path, words: &[OsString], options: &Options) -> Command {
    let mut command = Command::new(alight);
    let (subcommand, rest) = words.split_at(words.len().min(1));
    command.args(subcommand);
    if SUITE_COMMANDS.iter().any(|name| subcommand == [*name]) {
        for folder in &options.path {
            command.arg("--path").arg(folder);
        }
        command.args(options.parameters.iter().map(|(name, value)| format!("-D{name}={value}")));
    }
    command.args(rest);
    command
}
