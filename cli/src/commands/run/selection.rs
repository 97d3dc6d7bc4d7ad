//! The flags for which tests run, in what order, and what is expected of them.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use alight_lit_runner::{Filter, Options, Order, Selection, Shard, Test};
use clap::Args;

use super::Outcome;
use super::command_line::positive;
use crate::shared::say;

#[derive(Args)]
pub struct SelectionArguments {
    /// Run only the tests whose name matches, in any case
    #[arg(long, env = "LIT_FILTER", value_name = "REGEX")]
    filter: Option<Filter>,
    /// Leave out the tests whose name matches, in any case
    #[arg(long, env = "LIT_FILTER_OUT", value_name = "REGEX")]
    filter_out: Option<Filter>,
    /// Run only the tests that failed last time
    #[arg(long)]
    filter_failed: bool,
    /// Run at most this many tests
    #[arg(long, value_name = "N", value_parser = positive)]
    max_tests: Option<usize>,
    /// Exit with 0 if the filters leave no tests
    #[arg(long)]
    pub allow_empty_runs: bool,
    /// `smart` starts with the tests that failed last time, then the slowest
    #[arg(long, default_value = "smart", value_parser = ["lexical", "random", "smart"])]
    order: String,
    /// The same as --order=random
    #[arg(long, overrides_with = "order")]
    shuffle: bool,
    /// Failed tests always come first.
    #[arg(short, long, hide = true)]
    incremental: bool,
    /// Expect these tests to fail: names or paths in their suites, between semicolons
    #[arg(long, env = "LIT_XFAIL", value_name = "LIST")]
    xfail: Option<String>,
    /// Expect these tests to pass, whatever their XFAIL lines say
    #[arg(long, env = "LIT_XFAIL_NOT", value_name = "LIST")]
    xfail_not: Option<String>,
    /// Leave out the tests that are expected to fail
    #[arg(long)]
    exclude_xfail: bool,
    /// Treat these tests as unsupported
    #[arg(long, env = "LIT_UNSUPPORTED", value_name = "LIST")]
    unsupported: Option<String>,
    /// Run these tests, whatever their UNSUPPORTED lines say
    #[arg(long, env = "LIT_UNSUPPORTED_NOT", value_name = "LIST")]
    unsupported_not: Option<String>,
    /// Run one part of the tests: INDEX/COUNT from 1, or `auto` to ask the job scheduler
    #[arg(long, value_name = "PART", value_parser = part, conflicts_with_all = ["num_shards", "run_shard"])]
    shard: Option<Part>,
    /// Balance --shard by the times in this file, as `alight merge` writes it
    #[arg(long, value_name = "FILE", requires = "shard")]
    shard_times: Option<PathBuf>,
    /// Split the tests into this many parts, exactly as lit does
    #[arg(long, env = "LIT_NUM_SHARDS", value_name = "M", value_parser = positive)]
    num_shards: Option<usize>,
    /// Which of those parts to run, from 1
    #[arg(long, env = "LIT_RUN_SHARD", value_name = "N", value_parser = positive)]
    run_shard: Option<usize>,
}

#[derive(Clone)]
enum Part {
    Auto,
    Given(Shard),
}

fn part(text: &str) -> Result<Part, String> {
    if text == "auto" {
        return Ok(Part::Auto);
    }
    let shard = text
        .split_once('/')
        .and_then(|(index, count)| Shard::new(index.parse().ok()?, count.parse().ok()?));
    let mistake =
        || format!("requires 'auto' or INDEX/COUNT with INDEX from 1 to COUNT, but found '{text}'");
    shard.map(Part::Given).ok_or_else(mistake)
}

impl SelectionArguments {
    pub fn apply(&self, options: &mut Options) {
        options.order = match self.order.as_str() {
            _ if self.shuffle => Order::Random,
            "random" => Order::Random,
            "lexical" => Order::Lexical,
            _ => Order::Smart,
        };
        // Bazel copies its own shard into GoogleTest's variables.
        options.inherits_gtest_shard = self.shard.is_none()
            && self.num_shards.is_none()
            && std::env::var_os("TEST_TOTAL_SHARDS").is_none();
        let names = |list: &Option<String>| -> HashSet<String> {
            list.iter().flat_map(|list| list.split(';')).map(str::to_owned).collect()
        };
        let overrides = &mut options.overrides;
        overrides.xfail = names(&self.xfail);
        overrides.xfail_not = names(&self.xfail_not);
        overrides.unsupported = names(&self.unsupported);
        overrides.unsupported_not = names(&self.unsupported_not);
        overrides.exclude_xfail = self.exclude_xfail;
    }

    /// A warning for each name in `--xfail` that is no test's.
    pub fn unmatched_xfails<'a>(&self, tests: impl Iterator<Item = &'a Test>) -> Vec<String> {
        let Some(list) = &self.xfail else { return Vec::new() };
        let mut names = BTreeSet::from_iter(list.split(';').filter(|name| !name.is_empty()));
        for test in tests {
            names.remove(&*test.full_name());
            names.remove(&*test.path_as_name());
        }
        names.iter().map(|name| format!("--xfail: '{name}' matches no test")).collect()
    }

    pub fn selection(&self) -> Outcome<Selection> {
        if self.incremental {
            say("WARNING: --incremental is deprecated. Failing tests now always run first.");
        }
        let mut selection = Selection::default();
        selection.filter = self.filter.clone();
        selection.filter_out = self.filter_out.clone();
        selection.failed_only = self.filter_failed;
        selection.max_tests = self.max_tests;
        selection.shard = self.lit_shard()?.or(self.own_shard()?);
        Ok(selection)
    }

    fn lit_shard(&self) -> Result<Option<Shard>, &'static str> {
        match (self.run_shard, self.num_shards) {
            (None, None) => Ok(None),
            (Some(index), Some(count)) => (Shard::new(index, count)
                .map(|shard| Some(shard.dealt())))
            .ok_or("--run-shard must be between 1 and --num-shards (inclusive)"),
            _ => Err("--num-shards and --run-shard must be used together"),
        }
    }

    fn own_shard(&self) -> Outcome<Option<Shard>> {
        let shard = match &self.shard {
            None => return Ok(None),
            Some(Part::Given(shard)) => shard.clone(),
            Some(Part::Auto) => Shard::automatic()?,
        };
        match &self.shard_times {
            Some(file) => Ok(Some(shard.balanced_by(file)?)),
            None => Ok(Some(shard)),
        }
    }
}
