//! What a test depends on that is no file: its environment, features, options and commands.

use std::fmt::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::files::hash_of;
use crate::run::temporary_variables;
use crate::suite::config::Config;
use crate::suite::test::Suite;
use crate::suite::{Context, Test};

/// Some text, of which only the paths near a suite are kept, so that they can move with it. The rest
/// may hold secrets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Outline {
    rest: u64,
    pub paths: Vec<String>,
}

impl Outline {
    fn new(text: &str, suite: &Suite) -> Self {
        let top = |root: &Path| {
            root.ancestors().filter(|it| it.parent().is_some()).last().map(Path::to_owned)
        };
        let tops = [&suite.source_root, &suite.exec_root].map(|root| top(root).unwrap_or_default());
        let tops =
            Vec::from_iter(tops.iter().filter_map(|top| top.to_str()).filter(|it| !it.is_empty()));
        let (mut rest, mut paths) = (String::new(), Vec::new());
        for mut line in text.split_inclusive('\n') {
            while let Some(start) = tops.iter().filter_map(|top| line.find(top)).min() {
                let is_end = |c: char| c.is_whitespace() || "\"'\\:;,=()".contains(c);
                let end = line[start + 1..].find(is_end).map_or(line.len(), |end| start + 1 + end);
                rest.extend([&line[..start], "\0"]);
                paths.push(line[start..end].to_owned());
                line = &line[end..];
            }
            rest += line;
        }
        Self { rest: xxh3_64(rest.as_bytes()), paths }
    }
}

/// A folder's settings, in two parts.
pub(super) struct Settings {
    /// What any of its tests may depend on.
    pub general: Outline,
    /// What matters only through a test's commands.
    pub substitutions: Outline,
}

impl Settings {
    /// `circumstances` describes what this process passes on to those that it starts.
    pub fn of(context: &Context, test: &Test, circumstances: &str) -> Self {
        // Every field is named, so that a new one has to be given its place.
        let Config {
            format: _,
            python: _,
            suffixes: _,
            excludes: _,
            standalone_tests: _,
            first_on_path: _,
            warm_tools: _,
            allowed_lints: _,
            output_formats: _,
            stable_names: _,
            parallelism_group: _,
            substitutions,
            normalizes_slashes,
            recursion_limit,
            preamble,
            unsupported,
            features,
            limit_to_features,
            triple,
            environment,
            tools,
            shell,
            pipefail,
            timeout,
            retries,
            per_test_coverage,
            relies_on_stand_ins,
        } = &*test.config;
        let (options, mut environment) = (&context.options, environment.clone());
        temporary_variables(context).iter().for_each(|(name, _)| _ = environment.remove(name));
        let general = format!(
            "{:#?}",
            (
                (unsupported, features, limit_to_features, triple, environment, tools, shell),
                (pipefail, options.timeout.or(*timeout), retries, per_test_coverage),
                (relies_on_stand_ins, options.builtins, options.valgrind_command(), circumstances),
            )
        );
        let mut lines = format!("{normalizes_slashes} {recursion_limit:?} {preamble:?}\n");
        for each in substitutions {
            _ = writeln!(lines, "{:?} {:?} {}", each.key, each.value, each.manner());
        }
        let outline = |text| Outline::new(text, &test.suite);
        Self { general: outline(&general), substitutions: outline(&lines) }
    }
}

/// A hash of the test's commands after substitution.
pub(super) fn commands(test: &Test) -> Option<u64> {
    let lines = test.run_lines().ok()?;
    Some(hash_of(Vec::from_iter(lines.iter().map(|line| &line.command))))
}

/// Whether the command line expects the test to fail, calls it unsupported, and leaves out XFAIL tests.
pub(super) type Expectations = (Option<bool>, Option<bool>, bool);

pub(super) fn expectations(context: &Context, test: &Test) -> Expectations {
    let overrides = &context.options.overrides;
    (overrides.expects_failure(test), overrides.is_unsupported(test), overrides.exclude_xfail)
}
