//! What running a test came to.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use alight_process::lock;
use alight_shell::Trace;

use crate::suite::expectations::Unsupported;
use crate::suite::{Error, Options, Test};

/// A verdict, named as in lit. Configurations may define more than the constants here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ResultCode {
    name: &'static str,
    label: &'static str,
    is_failure: bool,
}

impl ResultCode {
    /// Left out by a filter.
    pub const EXCLUDED: Self = Self::new("EXCLUDED", "Excluded", false);
    /// Not run to its end, because the run stopped early.
    pub const SKIPPED: Self = Self::new("SKIPPED", "Skipped", false);
    /// Not meant for this configuration.
    pub const UNSUPPORTED: Self = Self::new("UNSUPPORTED", "Unsupported", false);
    /// Every command succeeded.
    pub const PASS: Self = Self::new("PASS", "Passed", false);
    /// Passed on a retry.
    pub const FLAKYPASS: Self = Self::new("FLAKYPASS", "Passed With Retry", false);
    /// Passed once its checks had been updated.
    pub const FIXED: Self = Self::new("FIXED", "Passed After Update", false);
    /// Failed, as it says that it should.
    pub const XFAIL: Self = Self::new("XFAIL", "Expectedly Failed", false);
    /// Could not be judged: the test is malformed, or went past a limit.
    pub const UNRESOLVED: Self = Self::new("UNRESOLVED", "Unresolved", true);
    /// Ran out of time.
    pub const TIMEOUT: Self = Self::new("TIMEOUT", "Timed Out", true);
    /// A command failed.
    pub const FAIL: Self = Self::new("FAIL", "Failed", true);
    /// Passed, although it says that it should fail.
    pub const XPASS: Self = Self::new("XPASS", "Unexpectedly Passed", true);
    /// Not run, since it passed before and nothing that it depends on has changed. lit has no such code.
    pub const UNAFFECTED: Self = Self::new("UNAFFECTED", "Unaffected", false);

    /// lit's codes, in the order of its summary.
    pub(crate) const STANDARD: [Self; 11] = [
        Self::EXCLUDED,
        Self::SKIPPED,
        Self::UNSUPPORTED,
        Self::PASS,
        Self::FLAKYPASS,
        Self::FIXED,
        Self::XFAIL,
        Self::UNRESOLVED,
        Self::TIMEOUT,
        Self::FAIL,
        Self::XPASS,
    ];

    pub(crate) const fn new(name: &'static str, label: &'static str, is_failure: bool) -> Self {
        Self { name, label, is_failure }
    }

    /// The code of this name, which a Python format may have made up.
    pub(crate) fn defined(name: &str, label: &str, is_failure: bool) -> Self {
        static CUSTOM: Mutex<Vec<ResultCode>> = Mutex::new(Vec::new());
        let mut custom = lock(&CUSTOM);
        if let Some(known) = Self::STANDARD
            .iter()
            .chain(&*custom)
            .find(|code| code.name == name && code.is_failure == is_failure)
        {
            return *known;
        }
        // Leaked once for each code, so that codes stay `Copy`.
        let code = Self::new(name.to_owned().leak(), label.to_owned().leak(), is_failure);
        custom.push(code);
        code
    }

    /// The word on a result line, such as `XFAIL`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The words in the summary, such as `Expectedly Failed`.
    pub fn label(self) -> &'static str {
        self.label
    }

    /// Whether this verdict fails the run.
    pub fn is_failure(self) -> bool {
        self.is_failure
    }

    /// The verdict for a test that is expected to fail.
    pub(crate) fn expecting_failure(self) -> Self {
        match self {
            Self::PASS => Self::XPASS,
            Self::FAIL => Self::XFAIL,
            other => other,
        }
    }
}

impl fmt::Display for ResultCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// One test's verdict and the evidence for it.
#[non_exhaustive]
pub struct TestResult {
    /// The verdict.
    pub code: ResultCode,
    /// The log of the last attempt, or why the test did not run.
    pub output: String,
    /// The logs of the failed attempts before the last one.
    pub earlier_attempts: Vec<String>,
    /// How many attempts the test was allowed.
    pub allowed_attempts: usize,
    /// When the test began.
    pub start: SystemTime,
    /// How long it took, over all attempts.
    pub elapsed: Duration,
    /// The commands of the last attempt, for a test made of RUN lines.
    pub trace: Option<Trace>,
    /// What a Python format measured.
    pub metrics: Vec<Metric>,
    /// Named parts of the test with results of their own, from a Python format.
    pub micro_results: Vec<(String, TestResult)>,
    /// What an updater says that it changed, under [`Options::update_tests`](crate::Options::update_tests).
    pub update: Option<String>,
    /// How often it failed, under [`Options::repeat`](crate::Options::repeat).
    pub runs: Option<Runs>,
    /// The cases that a GoogleTest shard ran.
    pub(crate) cases: Option<Vec<(Test, TestResult)>>,
    /// For a failure, the options that it came under, which further commands must repeat.
    pub(crate) options: Option<Arc<Options>>,
    /// Why the test could not be read or run.
    pub(crate) error: Option<Error>,
    /// For an unsupported test, the conditions of its REQUIRES lines that are not met.
    pub(crate) missing_features: Vec<String>,
}

/// How a test fared when it was run more than once. Stored reports hold these.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Runs {
    /// How many of the runs failed.
    pub failed: usize,
    /// How many there were, retries included.
    pub total: usize,
}

impl Runs {
    /// Those of a test that got `code` after some `earlier_attempts`.
    pub(crate) fn of(code: ResultCode, earlier_attempts: usize) -> Self {
        Self {
            failed: earlier_attempts + usize::from(code.is_failure()),
            total: earlier_attempts + 1,
        }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            failed: self.failed.saturating_add(other.failed),
            total: self.total.saturating_add(other.total),
        }
    }

    /// Whether some runs failed and some did not.
    pub fn is_flaky(self) -> bool {
        (1..self.total).contains(&self.failed)
    }
}

impl fmt::Display for Runs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = 100.0 * self.failed as f64 / self.total as f64;
        write!(f, "failed {} of {} runs ({percent:.0}%)", self.failed, self.total)
    }
}

/// A measurement attached to a result.
#[non_exhaustive]
pub struct Metric {
    /// What was measured.
    pub name: String,
    /// The value, for people to read.
    pub text: String,
    /// The value, for the JSON report.
    pub value: serde_json::Value,
}

impl TestResult {
    pub(crate) fn new(code: ResultCode, output: impl Into<String>) -> Self {
        Self {
            code,
            output: output.into(),
            earlier_attempts: Vec::new(),
            allowed_attempts: 1,
            start: SystemTime::now(),
            elapsed: Duration::ZERO,
            trace: None,
            metrics: Vec::new(),
            micro_results: Vec::new(),
            update: None,
            runs: None,
            cases: None,
            options: None,
            error: None,
            missing_features: Vec::new(),
        }
    }

    /// What summaries and reports count for `test`: this result, or the cases of a GoogleTest shard.
    pub fn reported<'a>(
        &'a self,
        test: &'a Test,
    ) -> impl Iterator<Item = (&'a Test, &'a TestResult)> {
        let cases = self.cases.iter().flatten().map(|(test, result)| (test, result));
        cases.chain(self.cases.is_none().then_some((test, self)))
    }

    /// How many times the test ran.
    pub fn attempts(&self) -> usize {
        self.earlier_attempts.len() + 1
    }
}

impl From<Error> for TestResult {
    fn from(error: Error) -> Self {
        let log = error.to_string();
        Self { error: Some(error), ..Self::new(ResultCode::UNRESOLVED, log) }
    }
}

impl From<Unsupported> for TestResult {
    fn from(reason: Unsupported) -> Self {
        let mut result = Self::new(ResultCode::UNSUPPORTED, reason.to_string());
        if let Unsupported::Requires(features) = reason {
            result.missing_features = features;
        }
        result
    }
}
