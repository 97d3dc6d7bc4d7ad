//! Test formats: which files are tests, and how one is run.

mod shell_test;

use std::path::Path;
use std::sync::Arc;

pub(crate) use shell_test::ShellTest;

use crate::config::Config;
use crate::test::Suite;
use crate::{Error, Runner, Test, TestResult};

pub(crate) trait Format: Send + Sync {
    /// Adds the tests that the file at `path` in `suite` holds.
    fn tests_in_file(
        &self,
        suite: &Arc<Suite>,
        path: &Path,
        config: &Arc<Config>,
        tests: &mut Vec<Test>,
    ) -> Result<(), Error> {
        if config.is_test_name(&path.file_name().unwrap_or_default().to_string_lossy()) {
            tests.push(Test::new(suite, path.to_owned(), config));
        }
        Ok(())
    }

    /// The final verdict, with any expectation of failure taken into account.
    fn execute(&self, test: &Test, runner: &Runner) -> TestResult;
}
