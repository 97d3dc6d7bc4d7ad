//! Test formats: which files are tests, and how one is run.

mod python;
mod shell_test;

use std::path::Path;
use std::sync::Arc;

pub(crate) use python::{NoFormat, PythonFormat};
pub(crate) use shell_test::{ShellTest, judge_lines, unsupported_because};

use crate::config::Config;
use crate::test::Suite;
use crate::{Error, Runner, Test, TestResult};

/// A file or folder to look for tests in.
pub(crate) struct Site<'a> {
    pub runner: &'a Runner,
    pub suite: &'a Arc<Suite>,
    /// Within the suite.
    pub path: &'a Path,
    pub config: &'a Arc<Config>,
}

impl Site<'_> {
    /// The file as a test.
    pub fn test(&self) -> Test {
        Test::new(self.suite, self.path.to_owned(), self.config)
    }
}

pub(crate) trait Format: Send + Sync {
    /// The tests directly in a folder, or nothing to be asked about each file in turn.
    fn tests_in_folder(&self, _site: &Site) -> Result<Option<Vec<Test>>, Error> {
        Ok(None)
    }

    fn tests_in_file(&self, site: &Site) -> Result<Vec<Test>, Error> {
        let name = site.path.file_name().unwrap_or_default().to_string_lossy();
        let is_test = site.config.standalone_tests || site.config.is_test_name(&name);
        Ok(Vec::from_iter(is_test.then(|| site.test())))
    }

    /// Whether its tests are just RUN lines, which Alight runs itself.
    fn is_shell_test(&self) -> bool {
        false
    }

    /// The final verdict, with any expectation of failure taken into account.
    fn execute(&self, test: &Test, runner: &Runner) -> TestResult;
}
