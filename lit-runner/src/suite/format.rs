//! Test formats, and which files each takes for tests.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use super::config::Config;
use super::python::protocol::{Request, TestData};
use super::test::{Listing, Suite};
use super::{Context, Error, Test};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Format {
    /// Exactly lit's `ShTest`: a file whose RUN lines must all succeed.
    ShTest,
    /// A suite's own, or GoogleTest or ExecutableTest, which suites extend.
    Python,
    /// The configuration sets no `test_format`, so a file is a test only when it is named.
    None,
}

/// A file or folder to look for tests in.
pub(super) struct Site<'a> {
    pub context: &'a Context,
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

    /// The tests directly in the folder, or nothing if each file must be asked about in turn.
    pub fn tests_in_folder(&self) -> Result<Option<Vec<Test>>, Error> {
        match self.config.format {
            Format::ShTest => Ok(None),
            Format::Python => self.listed_by_python(true).map(Some),
            Format::None => Ok(Some(Vec::new())),
        }
    }

    pub fn tests_in_file(&self) -> Result<Vec<Test>, Error> {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let is_test = match self.config.format {
            Format::ShTest => self.config.standalone_tests || self.config.is_test_name(&name),
            Format::Python => return self.listed_by_python(false),
            Format::None => true,
        };
        Ok(Vec::from_iter(is_test.then(|| self.test())))
    }

    fn listed_by_python(&self, is_folder: bool) -> Result<Vec<Test>, Error> {
        let Some(ids) = self.config.python else { return Ok(Vec::new()) };
        let path = self.path.iter().map(Path::new).collect();
        let request = Request::ListTests { suite: ids.suite, config: ids.config, path, is_folder };
        let found: Vec<TestData> =
            self.context.ask(&self.suite.source_root.join(self.path), &request)?;
        let test = |data: TestData| {
            let TestData { id, name, path, file, parallelism_group, timeout, is_shard } = data;
            let listing =
                Listing { id, file, parallelism_group, timeout: timeout.duration(), is_shard };
            Test {
                given_name: Some(Arc::new(name)),
                listing: Some(Arc::new(listing)),
                ..Test::new(self.suite, path, self.config)
            }
        };
        Ok(found.into_iter().map(test).collect())
    }
}
