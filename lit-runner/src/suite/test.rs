//! A test and the suite that it belongs to.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::suite::bazel;
use crate::suite::config::Config;

/// A tree of tests under one root configuration.
pub(crate) struct Suite {
    pub name: String,
    /// Where its configuration is. A path below this names a test on the command line.
    pub folder: PathBuf,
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
    pub(crate) given_name: Option<Arc<GivenName>>,
    pub(crate) listing: Option<Arc<Listing>>,
    /// A file that stands in for its own.
    pub(crate) copy: Option<Arc<Path>>,
    pub(crate) placement: Option<Arc<Placement>>,
    /// None of its commands may start warm.
    pub(crate) is_cold: bool,
}

/// What a Python format calls a test. Several tests may have one path, each under its own name.
#[derive(Deserialize)]
pub(crate) struct GivenName {
    pub full: String,
    pub parts: NameParts,
}

/// Where a JUnit-style report files a test. Stored reports hold these.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct NameParts {
    pub suite: String,
    pub folder: String,
    /// The last component of the path, in which a format may have put slashes.
    pub leaf: String,
}

/// What a Python format said about a test that it found. The test need not be a file of its own.
pub(crate) struct Listing {
    /// Python's number for the test.
    pub id: usize,
    pub file: PathBuf,
    pub parallelism_group: Option<String>,
    pub timeout: Option<Duration>,
    pub is_shard: bool,
}

/// Where a Python format wants a script to run, in place of the test's own folders.
pub(crate) struct Placement {
    pub exec_folder: PathBuf,
    /// What the names of temporary files start with.
    pub output_base: PathBuf,
}

impl Test {
    pub(crate) fn new(suite: &Arc<Suite>, path_in_suite: PathBuf, config: &Arc<Config>) -> Self {
        Self {
            suite: Arc::clone(suite),
            // Python and the command line may have joined its parts with `/`.
            path_in_suite: if cfg!(windows) {
                path_in_suite.iter().collect()
            } else {
                path_in_suite
            },
            config: Arc::clone(config),
            given_name: None,
            listing: None,
            copy: None,
            placement: None,
            is_cold: false,
        }
    }

    /// The name in results and filters: `SUITE :: folder/file`, unless a Python format gave another.
    pub fn full_name(&self) -> String {
        match &self.given_name {
            Some(name) => name.full.clone(),
            None => format!("{} :: {}", self.suite.name, self.path_as_name()),
        }
    }

    /// The name in a times file: the full name without the suite's, which for most tests is the path.
    pub(crate) fn name_in_suite(&self) -> Cow<'_, str> {
        match &self.given_name {
            Some(name) => name.full.split_once(" :: ").map_or(&*name.full, |(_, rest)| rest).into(),
            None => self.path_as_name().into(),
        }
    }

    /// The path in the suite as it is in names, which have `/` on every system.
    pub fn path_as_name(&self) -> String {
        alight_process::with_slashes(&self.path_in_suite.to_string_lossy()).into_owned()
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
        match (&self.copy, &self.listing) {
            (Some(copy), _) => copy.to_path_buf(),
            (None, Some(listing)) => listing.file.clone(),
            (None, None) => self.suite.source_root.join(&self.path_in_suite),
        }
    }

    /// Whether this is a share of a GoogleTest program's cases, which reports list in its place.
    pub(crate) fn is_shard(&self) -> bool {
        self.listing.as_ref().is_some_and(|listing| listing.is_shard)
    }

    pub(crate) fn parallelism_group(&self) -> Option<&str> {
        self.listing
            .as_ref()
            .map_or(&self.config.parallelism_group, |listing| &listing.parallelism_group)
            .as_deref()
    }

    /// The folder that the test's commands start in.
    pub fn exec_folder(&self) -> PathBuf {
        bazel::existing_or_writable(self.configured_exec_folder())
    }

    fn configured_exec_folder(&self) -> PathBuf {
        if let Some(placement) = &self.placement {
            return placement.exec_folder.clone();
        }
        let mut path = self.suite.exec_root.join(&self.path_in_suite);
        path.pop();
        path
    }

    /// The folder for temporary files, which `%T` stands for.
    pub fn output_folder(&self) -> PathBuf {
        let mut path = self.output_path(".tmp");
        path.pop();
        path
    }

    /// A file of this test's own in the output folder; `%t` has the suffix `.tmp`.
    pub(crate) fn output_path(&self, suffix: &str) -> PathBuf {
        let mut path = match &self.placement {
            Some(placement) => placement.output_base.clone(),
            None => bazel::writable(self.configured_exec_folder())
                .join("Output")
                .join(self.path_in_suite.file_name().unwrap_or_default()),
        };
        path.as_mut_os_string().push(suffix);
        path
    }
}
