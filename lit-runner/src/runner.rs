//! The [`Runner`]: options, and what all the tests of a run share.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tempfile::TempDir;

use crate::groups::ParallelismGroups;
use crate::os::{Environment, Interrupt, Orphans, Watch};
use crate::python::Host;
use crate::shell::{Mode, Setting, Trace};
use crate::shims::{self, Shims};
use crate::warm::{Warm, WarmState};
use crate::{Error, Launcher, Order, Overrides, RunLine, Test, limits};

pub(crate) const TEST_NAME_VARIABLE: &str = "LIT_CURRENT_TESTCASE";
const TEMPORARY_FOLDER_VARIABLES: [&str; 4] = ["TMPDIR", "TMP", "TEMP", "TEMPDIR"];

/// The least serious kind of message that is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DiagnosticLevel {
    /// Errors only.
    Error,
    /// Warnings too.
    Warning,
    /// Everything.
    Note,
}

/// How to run tests. Start from `Options::default()` and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How many tests run at once.
    pub workers: usize,
    /// The run stops once this many tests have failed.
    pub max_failures: Option<usize>,
    /// The run stops after this long.
    pub max_time: Option<Duration>,
    /// Retries for a test whose configuration and ALLOW_RETRIES line say nothing of them.
    pub max_retries: Option<usize>,
    /// Parse the tests, and take those that would run to have passed.
    pub no_execute: bool,
    /// Run only the RUN lines on these lines of each test, and those that prepare for them.
    pub run_lines: Vec<usize>,
    /// Gives each RUN line an `LLVM_PROFILE_FILE` of its own.
    pub per_test_coverage: bool,
    /// Runs bash scripts and GoogleTest programs under Valgrind, with these extra arguments.
    pub valgrind: Option<Vec<String>>,
    /// Whether Valgrind also looks for leaks.
    pub valgrind_leak_check: bool,
    /// Tests that are expected to fail, or unsupported, in spite of what they say.
    pub overrides: Overrides,
    /// The order that tests are run in. Configurations may read it; [`Runner::run`] does not sort.
    pub order: Order,
    /// Which of the configurations' messages are printed.
    pub diagnostics: DiagnosticLevel,
    /// The name that those messages start with.
    pub program_name: String,
    /// Whether FileCheck, `not`, `count` and `split-file` run inside the runner.
    pub builtins: bool,
    /// Makes [`Runner::run`] also end the daemons that tests start. It takes over the process's orphans,
    /// so it suits only a program that does nothing else meanwhile.
    pub ends_daemons: bool,
    /// Whether tools are loaded once and forked for each command.
    pub warm: Warm,
    /// Names of programs to start warm, besides LLVM's own.
    pub warm_tools: Vec<String>,
    /// The `alight` binary, which `lit.toml` tools and bash scripts may call. By default, whichever is on PATH.
    pub alight: Option<PathBuf>,
    /// Folders to search for programs first.
    pub path: Vec<PathBuf>,
    /// Each test's time limit, overriding the configuration's. Zero is no limit.
    pub timeout: Option<Duration>,
    /// `-D` parameters, as names and values.
    pub parameters: Vec<(String, String)>,
    /// What the names of Python configuration files start with.
    pub config_prefix: String,
    /// Whether to say which Python configurations are loaded.
    pub debug: bool,
    /// Whether a GoogleTest program's cases are split among several processes.
    pub gtest_sharding: bool,
    /// The script in whose process to evaluate Python configurations.
    pub launcher: Option<Launcher>,
    /// What suggested commands start with in place of `alight`. It supplies the suite's options itself.
    #[doc(hidden)]
    pub hint_command: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            workers: std::thread::available_parallelism().map_or(1, usize::from),
            max_failures: None,
            max_time: None,
            max_retries: None,
            no_execute: false,
            run_lines: Vec::new(),
            per_test_coverage: false,
            valgrind: None,
            valgrind_leak_check: false,
            overrides: Overrides::default(),
            order: Order::default(),
            diagnostics: DiagnosticLevel::Note,
            program_name: "alight".to_owned(),
            builtins: true,
            ends_daemons: false,
            warm: Warm::default(),
            warm_tools: Vec::new(),
            alight: None,
            path: Vec::new(),
            timeout: None,
            parameters: Vec::new(),
            config_prefix: "lit".to_owned(),
            debug: false,
            gtest_sharding: true,
            launcher: None,
            hint_command: None,
        }
    }
}

/// Finds and runs tests. Its methods may be called from many threads at once.
pub struct Runner {
    options: Options,
    pub(crate) interrupt: Interrupt,
    scratch: OnceLock<io::Result<TempDir>>,
    shims: Shims,
    pub(crate) orphans: Orphans,
    pub(crate) python: OnceLock<Result<Arc<Host>, Error>>,
    pub(crate) groups: ParallelismGroups,
    pub(crate) warm: WarmState,
}

impl Runner {
    /// Fails only if the process has no descriptors left.
    pub fn new(options: Options) -> io::Result<Self> {
        Ok(Self {
            options,
            interrupt: Interrupt::new()?,
            scratch: OnceLock::new(),
            shims: Shims::default(),
            orphans: Orphans::default(),
            python: OnceLock::new(),
            groups: ParallelismGroups::default(),
            warm: WarmState::default(),
        })
    }

    /// Makes Ctrl-C, SIGTERM, SIGQUIT and SIGHUP [`interrupt`](Self::interrupt) this runner instead of ending the process.
    pub fn interrupt_on_signals(&self) -> io::Result<()> {
        self.interrupt.raise_on_signals()
    }

    /// Ends the running tests and their processes, and starts no more.
    pub fn interrupt(&self) {
        self.interrupt.raise();
    }

    /// Whether the runner has been interrupted.
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.is_raised()
    }

    /// The number of the signal that interrupted the runner, if one did.
    pub fn interrupting_signal(&self) -> Option<u8> {
        self.interrupt.signal()
    }

    /// Executes `lines` in `test`'s folder, shell and environment, with no regard to REQUIRES or XFAIL.
    pub fn execute(&self, test: &Test, lines: &[RunLine], mode: Mode) -> Trace {
        self.execute_warm(Setting::new(self, test, mode), lines)
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    pub(crate) fn timeout(&self, test: &Test) -> Option<Duration> {
        self.options.timeout.or(test.config.timeout).filter(|timeout| !timeout.is_zero())
    }

    /// Starts `test`'s clock.
    pub(crate) fn watch(&self, test: &Test) -> Watch<'_> {
        Watch::new(&self.interrupt, self.timeout(test))
    }

    pub(crate) fn shown_output(&self) -> usize {
        let setting = self.options.parameters.iter().rev().find(|(name, _)| name == "output_limit");
        setting.and_then(|(_, bytes)| bytes.parse().ok()).unwrap_or(limits::SHOWN_OUTPUT)
    }

    /// A folder that is removed when the runner is dropped.
    pub(crate) fn scratch_folder(&self) -> io::Result<&Path> {
        match self.scratch.get_or_init(|| TempDir::with_prefix("lit-tmp-")) {
            Ok(folder) => Ok(folder.path()),
            Err(error) => Err(io::Error::new(
                error.kind(),
                format!("cannot make a temporary folder: {error}"),
            )),
        }
    }

    /// The environment of `test`'s commands.
    pub(crate) fn environment(&self, test: &Test) -> io::Result<Environment> {
        let mut environment = test.config.environment.clone();
        environment.insert(TEST_NAME_VARIABLE.to_owned(), test.full_name().into());
        // Temporary files that tools forget go away with the run.
        if std::env::var_os("LIT_PRESERVES_TMP").is_none() {
            let scratch = self.scratch_folder()?;
            environment
                .extend(TEMPORARY_FOLDER_VARIABLES.map(|name| (name.to_owned(), scratch.into())));
        }
        if test.config.relies_on_stand_ins {
            self.add_shims(test, &mut environment)?;
        }
        Ok(environment)
    }

    /// Kills what `test` started that escaped its process group, and returns the command lines.
    pub(crate) fn end_daemons(&self, test: &Test) -> Vec<String> {
        self.orphans.end_those_with(&format!("{TEST_NAME_VARIABLE}={}", test.full_name()))
    }

    /// Puts the configured tools and the stand-ins on PATH, for programs that start programs.
    pub(crate) fn add_shims(&self, test: &Test, environment: &mut Environment) -> io::Result<()> {
        self.shims.add_to_path(self, &test.config, environment)
    }

    pub(crate) fn is_shim_folder(&self, folder: &Path) -> bool {
        self.scratch.get().is_some_and(|scratch| {
            scratch
                .as_ref()
                .is_ok_and(|scratch| folder.starts_with(scratch.path().join(shims::FOLDER)))
        })
    }

    /// A configured tool's command, with `alight` as the running binary.
    pub(crate) fn tool_words(&self, tool: &[String]) -> Vec<String> {
        let mut words = tool.to_vec();
        if let (Some(program), Some(alight)) =
            (words.first_mut().filter(|program| *program == "alight"), &self.options.alight)
        {
            *program = alight.to_string_lossy().into_owned();
        }
        words
    }
}
