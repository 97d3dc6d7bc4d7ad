//! Formats that run in Python: a suite's own, and GoogleTest and ExecutableTest, which suites extend.

use std::path::Path;
use std::sync::Arc;

use super::{Format, Site};
use crate::python::protocol::{Request, TestData};
use crate::test::Listing;
use crate::{Error, ResultCode, Runner, Test, TestResult, python};

pub(crate) struct PythonFormat;

impl Format for PythonFormat {
    fn tests_in_folder(&self, site: &Site) -> Result<Option<Vec<Test>>, Error> {
        list(site, true).map(Some)
    }

    fn tests_in_file(&self, site: &Site) -> Result<Vec<Test>, Error> {
        list(site, false)
    }

    fn execute(&self, test: &Test, runner: &Runner) -> TestResult {
        match (runner.python(&test.source_path()), &test.listing) {
            (Ok(host), Some(listing)) => python::run_test(host, runner, test, listing),
            (Ok(_), None) => TestResult::new(
                ResultCode::UNRESOLVED,
                "the suite's format does not take this file for a test",
            ),
            (Err(error), _) => TestResult::new(ResultCode::UNRESOLVED, error.to_string()),
        }
    }
}

fn list(site: &Site, is_folder: bool) -> Result<Vec<Test>, Error> {
    let source = site.suite.source_root.join(site.path);
    let Some(ids) = site.config.python else { return Ok(Vec::new()) };
    let request = Request::ListTests {
        suite: ids.suite,
        config: ids.config,
        path: site.path.iter().map(Path::new).collect(),
        is_folder,
    };
    let found: Vec<TestData> = site
        .runner
        .python(&source)?
        .ask(site.runner, &request)
        .map_err(|failure| failure.in_file(&source))?;
    let test = |data: TestData| {
        let TestData { id, name, path, file, parallelism_group, timeout, is_shard } = data;
        let listing =
            Listing { id, file, parallelism_group, timeout: timeout.duration(), is_shard };
        Test {
            given_name: Some(Arc::new(name)),
            listing: Some(Arc::new(listing)),
            ..Test::new(site.suite, path, site.config)
        }
    };
    Ok(found.into_iter().map(test).collect())
}

/// What a configuration that sets no `test_format` has: a file is a test only when it is named.
pub(crate) struct NoFormat;

impl Format for NoFormat {
    fn tests_in_folder(&self, _: &Site) -> Result<Option<Vec<Test>>, Error> {
        Ok(Some(Vec::new()))
    }

    fn tests_in_file(&self, site: &Site) -> Result<Vec<Test>, Error> {
        Ok(vec![site.test()])
    }

    fn execute(&self, _: &Test, _: &Runner) -> TestResult {
        TestResult::new(
            ResultCode::UNRESOLVED,
            "the suite's configuration does not set config.test_format",
        )
    }
}
