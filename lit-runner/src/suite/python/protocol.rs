//! What the runner and Python say to each other. `lit/_alight/host.py` and `describe.py` are the other side.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use alight_process::{self as process, Environment};
use alight_test_text::conditions::Features;
use alight_test_text::output_format::OutputFormat;
use serde::{Deserialize, Serialize};

use crate::suite::config::{fixed_variables, inherited_variables};
use crate::suite::script::{Substitution, hide_special_characters};
use crate::suite::test::GivenName;
use crate::suite::{Format, Options, Overrides, Test};

/// Suites, configurations and tests are named by the numbers that Python gave them.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Request<'a> {
    Launch {
        script: &'a Path,
        arguments: &'a [String],
    },
    /// Returns from `lit.main.main`. The answer is that to `Launch`.
    Resume {},
    Configure(Settings<'a>),
    LoadSuite {
        folder: &'a Path,
        path: &'a Path,
    },
    LoadLocal {
        parent: usize,
        path: &'a Path,
    },
    ListTests {
        suite: usize,
        config: usize,
        path: Vec<&'a Path>,
        is_folder: bool,
    },
    /// For `--debug`: what a path on the command line turned out to be.
    NoteResolved {
        input: &'a Path,
        suite: usize,
        path: Vec<&'a Path>,
    },
    Totals {},
    /// Offers each of a test's failed commands to `lit_config.test_updaters`.
    Update {
        suite: usize,
        config: usize,
        path: Vec<&'a Path>,
        commands: Vec<(String, &'a str)>,
        failures: Vec<FailedCommand<'a>>,
    },
    /// Starts a worker for a test, which talks over the file that comes with this.
    Fork {
        test: usize,
        #[serde(flatten)]
        settings: &'a WorkerSettings,
    },
    /// Where the host cannot fork: all that a new interpreter needs to run a test, as text.
    Pack {
        test: usize,
    },
    /// To that interpreter. The answer is the test's report.
    RunPacked {
        packed: &'a str,
        #[serde(flatten)]
        settings: &'a WorkerSettings,
    },
    Reap {
        pid: i32,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Message<T> {
    Return(T),
    /// Python asks for something before it can answer.
    Call(serde_json::Value),
    /// `sys.exit`, as by `lit_config.fatal`.
    Exit(u8),
    /// A traceback.
    Error(String),
}

/// The answer to a [`Message::Call`]: a value, or a refusal that Python raises as an exception.
pub(crate) type Reply = Result<serde_json::Value, String>;

/// The arguments of Python's `LitConfig`.
#[derive(Serialize)]
pub(crate) struct Settings<'a> {
    path: &'a [PathBuf],
    params: BTreeMap<&'a str, &'a str>,
    config_prefix: &'a str,
    progname: &'a str,
    diagnostic_level: String,
    order: String,
    debug: bool,
    #[serde(rename = "noExecute")]
    no_execute: bool,
    #[serde(rename = "maxRetriesPerTest")]
    max_retries: Option<usize>,
    #[serde(rename = "useValgrind")]
    use_valgrind: bool,
    #[serde(rename = "valgrindLeakCheck")]
    valgrind_leak_check: bool,
    #[serde(rename = "valgrindArgs")]
    valgrind_arguments: &'a [String],
    valgrind_command: Vec<String>,
    update_tests: bool,
    per_test_coverage: bool,
    gtest_sharding: bool,
    inherits_gtest_shard: bool,
    #[serde(rename = "maxIndividualTestTime")]
    timeout: Option<f64>,
    inherited_variables: Vec<&'static str>,
    fixed_variables: BTreeMap<&'static str, &'static str>,
}

impl<'a> Settings<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            path: &options.path,
            params: options
                .parameters
                .iter()
                .map(|(name, value)| (name.as_str(), value.as_str()))
                .collect(),
            config_prefix: &options.config_prefix,
            progname: &options.program_name,
            diagnostic_level: format!("{:?}", options.diagnostics).to_lowercase(),
            order: format!("{:?}", options.order).to_lowercase(),
            debug: options.debug,
            no_execute: options.no_execute,
            max_retries: options.max_retries,
            use_valgrind: options.valgrind.is_some(),
            valgrind_leak_check: options.valgrind_leak_check,
            valgrind_arguments: options.valgrind.as_deref().unwrap_or_default(),
            valgrind_command: options.valgrind_command(),
            update_tests: options.update_tests,
            per_test_coverage: options.per_test_coverage,
            gtest_sharding: options.gtest_sharding,
            inherits_gtest_shard: options.inherits_gtest_shard,
            timeout: options.timeout.map(|timeout| timeout.as_secs_f64()),
            inherited_variables: inherited_variables().filter(|name| *name != "PATH").collect(),
            fixed_variables: fixed_variables().collect(),
        }
    }
}

/// How a script has called `lit.main.main`.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct MainCall {
    pub arguments: Vec<String>,
    pub folder: PathBuf,
}

#[derive(Serialize)]
pub(crate) struct FailedCommand<'a> {
    pub args: &'a [String],
    pub stdout: &'a str,
    pub stderr: &'a str,
    pub status: i32,
}

#[derive(Serialize)]
pub(crate) struct WorkerSettings {
    pub overrides: TestOverrides,
    /// What to add to the environment, both the suite's and Python's own.
    pub variables: Vec<(String, PathBuf)>,
}

/// What the command line says about one test, over what its file says.
#[derive(Serialize)]
pub(crate) struct TestOverrides {
    xfail: Option<bool>,
    unsupported: Option<bool>,
    exclude_xfail: bool,
}

impl TestOverrides {
    pub fn new(test: &Test, overrides: &Overrides) -> Self {
        Self {
            xfail: overrides.expects_failure(test),
            unsupported: overrides.is_unsupported(test),
            exclude_xfail: overrides.exclude_xfail,
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct SuiteData {
    pub id: usize,
    pub name: String,
    pub source_root: PathBuf,
    pub exec_root: PathBuf,
    pub config: ConfigData,
}

#[derive(Deserialize)]
pub(crate) struct ConfigData {
    pub id: usize,
    pub format: Format,
    /// This and the preamble are those of `ShTest` or its subclass, whose extra substitutions come
    /// first in the configuration's.
    pub external: bool,
    pub preamble: Vec<String>,
    pub suffixes: Vec<String>,
    pub excludes: Vec<String>,
    pub standalone_tests: bool,
    pub unsupported: bool,
    pub features: Features,
    pub limit_to_features: Features,
    pub lint_allow: Vec<String>,
    pub output_formats: BTreeMap<String, OutputFormat>,
    pub stable_names: bool,
    pub triple: String,
    /// Absent when it is the parent's.
    pub environment: Option<EnvironmentData>,
    /// Likewise.
    pub substitutions: Option<SubstitutionsData>,
    pub recursion_limit: Option<usize>,
    pub pipefail: bool,
    pub timeout: Seconds,
    pub retries: usize,
    pub parallelism_group: Option<String>,
    pub per_test_coverage: bool,
    pub normalizes_slashes: bool,
}

#[derive(Deserialize)]
pub(crate) struct TestData {
    pub id: usize,
    pub name: GivenName,
    pub path: PathBuf,
    pub file: PathBuf,
    pub parallelism_group: Option<String>,
    pub timeout: Seconds,
    pub is_shard: bool,
}

/// What has built up in `lit_config` by the end of discovery.
#[derive(Deserialize)]
pub(crate) struct Totals {
    pub errors: usize,
    pub warnings: usize,
    pub groups: BTreeMap<String, usize>,
}

/// A time in which 0 means none.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Seconds(f64);

impl Seconds {
    pub fn duration(self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.0).ok().filter(|duration| !duration.is_zero())
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum SystemText {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<SystemText> for OsString {
    fn from(text: SystemText) -> Self {
        match text {
            SystemText::Text(text) => text.into(),
            SystemText::Bytes(bytes) => process::system_text(bytes),
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct EnvironmentData(Vec<(SystemText, SystemText)>);

impl From<EnvironmentData> for Environment {
    fn from(data: EnvironmentData) -> Self {
        data.0
            .into_iter()
            .map(|(name, value)| {
                (OsString::from(name).to_string_lossy().into_owned(), value.into())
            })
            .collect()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ValueKind {
    Literal,
    Path,
    Captures,
}

#[derive(Deserialize)]
pub(crate) struct SubstitutionsData(Vec<(String, ValueKind, String)>);

impl From<SubstitutionsData> for Vec<Arc<Substitution>> {
    fn from(data: SubstitutionsData) -> Self {
        let convert = |(key, kind, value): (String, ValueKind, String)| match kind {
            ValueKind::Literal => Substitution::pattern(&key, &value, false),
            ValueKind::Path => Substitution::pattern(&key, &hide_special_characters(&value), false),
            ValueKind::Captures => Substitution::pattern(&key, &value, true),
        };
        data.0.into_iter().map(convert).collect()
    }
}
