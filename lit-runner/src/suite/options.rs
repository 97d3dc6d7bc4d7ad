//! How to run tests.

use std::path::PathBuf;
use std::time::Duration;

use super::{Launcher, Order, Overrides};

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

/// Whether tools are loaded once and forked for each command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warm {
    /// Every command starts cold.
    Off,
    /// LLVM's tools once a run is long enough to gain, and the tools that were asked for.
    #[default]
    On,
    /// Each test that starts a tool warm also runs cold, and any difference is reported.
    Verify,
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
    /// How often each test is run, to find those that fail only sometimes.
    pub repeat: usize,
    /// Parse the tests, and take those that would run to have passed.
    pub no_execute: bool,
    /// Run only the RUN lines on these lines of each test, and those that prepare for them.
    pub run_lines: Vec<usize>,
    /// Lets lit's updaters mend what a test that fails expects. See [`TestResult::update`](crate::TestResult::update).
    pub update_tests: bool,
    /// Gives each RUN line an `LLVM_PROFILE_FILE` of its own.
    pub per_test_coverage: bool,
    /// Runs bash scripts and GoogleTest programs under Valgrind, with these extra arguments.
    pub valgrind: Option<Vec<String>>,
    /// Whether Valgrind also looks for leaks.
    pub valgrind_leak_check: bool,
    /// Tests that are expected to fail, or unsupported, in spite of what they say.
    pub overrides: Overrides,
    /// The order that tests are run in. Configurations may read it; [`Runner::run`](crate::Runner::run) does not sort.
    pub order: Order,
    /// Which of the configurations' messages are printed.
    pub diagnostics: DiagnosticLevel,
    /// The name that those messages start with.
    pub program_name: String,
    /// Whether FileCheck, `not`, `count` and `split-file` run inside the runner.
    pub builtins: bool,
    /// Makes [`Runner::run`](crate::Runner::run) also end the daemons that tests start. It takes over the process's orphans,
    /// so it suits only a program that does nothing else meanwhile.
    pub ends_daemons: bool,
    /// Has each worker find a failed test's mismatches, which the reports would find one test at a time.
    pub explains_ahead: bool,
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
    /// Whether this process's `GTEST_SHARD_INDEX` and `GTEST_TOTAL_SHARDS` choose which cases of
    /// GoogleTest programs run. In one shard of a larger run, that would lose the others.
    pub inherits_gtest_shard: bool,
    /// The script in whose process to evaluate Python configurations.
    pub launcher: Option<Launcher>,
    /// What suggested commands start with in place of `alight`. It supplies the suite's options itself.
    pub hint_command: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            workers: std::thread::available_parallelism().map_or(1, usize::from),
            max_failures: None,
            max_time: None,
            max_retries: None,
            repeat: 1,
            no_execute: false,
            run_lines: Vec::new(),
            update_tests: false,
            per_test_coverage: false,
            valgrind: None,
            valgrind_leak_check: false,
            overrides: Overrides::default(),
            order: Order::default(),
            diagnostics: DiagnosticLevel::Note,
            program_name: "alight".to_owned(),
            builtins: true,
            ends_daemons: false,
            explains_ahead: false,
            warm: Warm::default(),
            warm_tools: Vec::new(),
            alight: None,
            path: Vec::new(),
            timeout: None,
            parameters: Vec::new(),
            config_prefix: "lit".to_owned(),
            debug: false,
            gtest_sharding: true,
            inherits_gtest_shard: false,
            launcher: None,
            hint_command: None,
        }
    }
}

impl Options {
    /// The words to put before a program that is to run under Valgrind, if any is.
    pub(crate) fn valgrind_command(&self) -> Vec<String> {
        let Some(extra) = &self.valgrind else { return Vec::new() };
        let fixed = "valgrind -q --run-libc-freeres=no --tool=memcheck --trace-children=yes --error-exitcode=123";
        let leaks = if self.valgrind_leak_check { "--leak-check=full" } else { "--leak-check=no" };
        fixed.split(' ').chain([leaks]).map(str::to_owned).chain(extra.iter().cloned()).collect()
    }
}
