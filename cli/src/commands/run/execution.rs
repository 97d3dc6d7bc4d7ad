//! The flags for how tests are run.

use std::time::Duration;

use alight_lit_runner::{Options, Warm};
use clap::Args;

use super::command_line::{non_negative, positive};

#[derive(Args)]
pub struct ExecutionArguments {
    /// Tests to run at once [default: one for each core]
    #[arg(short = 'j', long, alias = "threads", env = "LIT_MAX_WORKERS", value_name = "N", value_parser = positive)]
    workers: Option<usize>,
    /// Seconds that each test may take; 0 for no limit
    #[arg(long, value_name = "SECONDS", value_parser = non_negative)]
    timeout: Option<u64>,
    /// Stop the run after this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = positive)]
    max_time: Option<usize>,
    /// Stop the run after this many failures
    #[arg(long, value_name = "N", value_parser = positive)]
    max_failures: Option<usize>,
    /// Retry a failed test, unless it or its suite sets a number of its own
    #[arg(long, value_name = "N", value_parser = positive)]
    max_retries_per_test: Option<usize>,
    /// Run each test N times, and name those that fail only sometimes
    #[arg(long, value_name = "N", value_parser = positive, conflicts_with = "update_tests", help_heading = "Known and flaky failures")]
    repeat: Option<usize>,
    /// Stay, and rerun the tests that each change can affect
    #[arg(long, group = "recording")]
    pub watch: bool,
    /// Exit with 0 even if tests fail
    #[arg(long)]
    pub ignore_fail: bool,
    /// Read the tests, and count those that would run as passed
    #[arg(long)]
    pub no_execute: bool,
    /// Afterwards, update what the tests that failed expect, as `alight update` and lit's updaters do
    #[arg(long)]
    pub update_tests: bool,
    /// Print each test's commands after substitution, and run nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Run only the RUN line on line N of the file, after any that prepare for it
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = positive)]
    run_line: Vec<usize>,
    /// List what `alight lint` finds in the tests, and exit with 1 if there is anything
    #[arg(long)]
    pub strict: bool,
    /// Run the real FileCheck, not, count and split-file
    #[arg(long)]
    no_builtins: bool,
    /// Run each test both warm and cold, and report any difference
    #[arg(long, overrides_with = "no_warm")]
    warm_verify: bool,
    /// Give each RUN line an LLVM_PROFILE_FILE of its own
    #[arg(long)]
    per_test_coverage: bool,
    /// Split each GoogleTest program's cases over several processes (the default)
    #[arg(long, overrides_with = "no_gtest_sharding")]
    gtest_sharding: bool,
    /// Run each GoogleTest program as one process
    #[arg(long)]
    no_gtest_sharding: bool,
    /// Run bash scripts and GoogleTest programs under Valgrind
    #[arg(long)]
    vg: bool,
    /// Have Valgrind look for leaks too
    #[arg(long)]
    vg_leak: bool,
    /// Pass an argument to Valgrind
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    vg_arg: Vec<String>,
}

impl ExecutionArguments {
    /// Whether tests take the time that they usually do.
    pub fn runs_whole_tests(&self) -> bool {
        !self.no_execute && self.run_line.is_empty()
    }

    pub fn apply(&self, options: &mut Options) {
        options.run_lines.clone_from(&self.run_line);
        options.workers = self.workers.unwrap_or(options.workers);
        options.timeout = self.timeout.map(Duration::from_secs);
        options.max_time = self.max_time.map(|seconds| Duration::from_secs(seconds as u64));
        options.max_failures = self.max_failures;
        options.max_retries = self.max_retries_per_test;
        options.repeat = self.repeat.unwrap_or(1);
        options.update_tests = self.update_tests;
        options.no_execute = self.no_execute;
        options.builtins = !self.no_builtins;
        if self.warm_verify {
            options.warm = Warm::Verify;
        }
        options.per_test_coverage = self.per_test_coverage;
        options.gtest_sharding = !self.no_gtest_sharding;
        options.valgrind = self.vg.then(|| self.vg_arg.clone());
        options.valgrind_leak_check = self.vg_leak;
    }
}
