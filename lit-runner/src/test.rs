//! A test and the suite that it belongs to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::Config;

/// A tree of tests under one root configuration.
pub(crate) struct Suite {
    pub name: String,
    pub source_root: PathBuf,
    /// Mirrors `source_root`; commands run, and temporary files go, here.
    pub exec_root: PathBuf,
    pub config: Arc<Config>,
}

/// One test. Cloning is cheap.
#[derive(Clone)]
pub struct Test {
    pub(crate) suite: Arc<Suite>,
    pub(crate) path_in_suite: PathBuf,
    /// The settings of the test's folder.
    pub(crate) config: Arc<Config>,
}

impl Test {
    pub(crate) fn new(suite: &Arc<Suite>, path_in_suite: PathBuf, config: &Arc<Config>) -> Self {
        Self { suite: Arc::clone(suite), path_in_suite, config: Arc::clone(config) }
    }

    /// The name in results and filters: `SUITE :: folder/file`.
    pub fn full_name(&self) -> String {
        format!("{} :: {}", self.suite.name, self.path_in_suite.display())
    }

    /// The name of the test's suite.
    pub fn suite_name(&self) -> &str {
        &self.suite.name
    }

    /// The test's path below its suite's source root.
    pub fn path_in_suite(&self) -> &Path {
        &self.path_in_suite
    }

    /// The test's file, which `%s` stands for.
    pub fn source_path(&self) -> PathBuf {
        self.suite.source_root.join(&self.path_in_suite)
    }

    /// The folder that the test's commands start in.
    pub fn exec_folder(&self) -> PathBuf {
        let mut path = self.suite.exec_root.join(&self.path_in_suite);
        path.pop();
        path
    }

    /// The folder for temporary files, which `%T` stands for.
    pub(crate) fn output_folder(&self) -> PathBuf {
        self.exec_folder().join("Output")
    }

    /// A file of this test's own in the output folder; `%t` has the suffix `.tmp`.
    pub(crate) fn output_path(&self, suffix: &str) -> PathBuf {
        let mut name = self.path_in_suite.file_name().unwrap_or_default().to_owned();
        name.push(suffix);
        self.output_folder().join(name)
    }
}
