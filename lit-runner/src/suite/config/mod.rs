//! The settings that apply to the tests of one folder, whichever kind of file they came from.

mod environment;
mod loader;
mod native;
mod python;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use alight_process::Environment;
use alight_test_text::command::Dialect;
use alight_test_text::conditions::Features;
use alight_test_text::output_format::OutputFormat;
pub(crate) use environment::{fixed_variables, inherited_variables};
pub(crate) use loader::Loader;

use crate::suite::Options;
use crate::suite::script::Substitution;
use crate::suite::{Format, Rule};

#[derive(Clone)]
pub(crate) struct Config {
    pub format: Format,
    /// Set when the settings come from Python.
    pub python: Option<python::PythonIds>,
    pub suffixes: Vec<String>,
    /// Names of files and folders that are no tests.
    pub excludes: Vec<String>,
    /// The folder is not searched, and any file in it that is named is a test.
    pub standalone_tests: bool,
    pub unsupported: bool,
    pub features: Features,
    /// If there are any, only the tests that require one of them run.
    pub limit_to_features: Features,
    /// For lit 15's suites: any part of it counts as a feature in XFAIL and UNSUPPORTED.
    pub triple: String,
    /// Applied in order, each to the result of the one before.
    pub substitutions: Vec<Arc<Substitution>>,
    /// How many more times to apply them; without a limit they are applied once.
    pub recursion_limit: Option<usize>,
    /// Commands to run before each test's own.
    pub preamble: Vec<String>,
    pub environment: Environment,
    /// The caller's folders of programs, which stay ahead of those that a `lit.toml` adds.
    pub first_on_path: Vec<PathBuf>,
    /// What a command word stands for: a program and its first arguments.
    pub tools: BTreeMap<String, Vec<String>>,
    /// Names of programs to start warm, besides LLVM's own.
    pub warm_tools: Vec<String>,
    /// The lint rules that are silenced.
    pub allowed_lints: Vec<Rule>,
    /// How `update` reads the output of each command that starts with these words.
    pub output_formats: BTreeMap<String, Arc<OutputFormat>>,
    /// `update` keeps the names of all the variables of generated checks.
    pub stable_names: bool,
    pub shell: Dialect,
    pub pipefail: bool,
    pub timeout: Option<Duration>,
    pub retries: usize,
    pub parallelism_group: Option<String>,
    /// Each RUN line writes coverage data to a file of its own.
    pub per_test_coverage: bool,
    /// `%s` and its kin have `/` on Windows too, as they always do for bash.
    pub normalizes_slashes: bool,
    /// The suite counts on Alight's FileCheck and its kin, so other programs find them first on PATH.
    pub relies_on_stand_ins: bool,
}

impl Config {
    /// What a suite starts from.
    pub fn new(options: &Options) -> Self {
        Self {
            format: Format::ShTest,
            suffixes: Vec::new(),
            excludes: Vec::new(),
            unsupported: false,
            features: Features::new(),
            substitutions: Vec::new(),
            recursion_limit: None,
            preamble: Vec::new(),
            environment: environment::initial(&options.path),
            first_on_path: options.path.clone(),
            tools: BTreeMap::new(),
            warm_tools: Vec::new(),
            allowed_lints: Vec::new(),
            output_formats: BTreeMap::new(),
            stable_names: false,
            shell: Dialect::Lit,
            pipefail: true,
            timeout: None,
            retries: options.max_retries.unwrap_or(0),
            python: None,
            standalone_tests: false,
            limit_to_features: Features::new(),
            triple: String::new(),
            parallelism_group: None,
            per_test_coverage: options.per_test_coverage,
            normalizes_slashes: false,
            relies_on_stand_ins: false,
        }
    }

    pub fn excludes(&self, name: &str) -> bool {
        self.excludes.iter().any(|excluded| excluded == name)
    }

    /// Whether a file of this name is a test, for formats with one test to a file.
    pub fn is_test_name(&self, name: &str) -> bool {
        !name.starts_with('.')
            && !self.excludes(name)
            && self.suffixes.iter().any(|suffix| name.ends_with(suffix))
    }
}
