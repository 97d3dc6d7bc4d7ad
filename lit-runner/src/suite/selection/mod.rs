//! Which of the discovered tests run, and in what order.

mod order;
mod schedulers;
mod shard;

use std::str::FromStr;

use alight_test_text::python_regex;
pub use order::Order;
pub use shard::Shard;
pub(crate) use shard::{Digest, ShardRecord};

use crate::suite::Test;
use crate::suite::times::Times;

/// A Python regex that is searched for in a test's full name, in any case.
#[derive(Clone, Debug)]
pub struct Filter(fancy_regex::Regex);

impl FromStr for Filter {
    type Err = String;

    fn from_str(pattern: &str) -> Result<Self, String> {
        // Compiled as written first, so that an error quotes the user's own pattern.
        python_regex::compile(pattern)?;
        python_regex::compile(&format!("(?i){pattern}")).map(Self)
    }
}

/// Which tests to run. The default is all of them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Only those that match.
    pub filter: Option<Filter>,
    /// None that match.
    pub filter_out: Option<Filter>,
    /// Only those that failed the last time they ran.
    pub failed_only: bool,
    /// Only this machine's share of what the filters leave.
    pub shard: Option<Shard>,
    /// At most this many.
    pub max_tests: Option<usize>,
}

/// The outcome of [`Runner::select`](crate::Runner::select).
#[derive(Default)]
#[non_exhaustive]
pub struct Selected {
    /// The tests to run, in order.
    pub tests: Vec<Test>,
    /// The tests that no change can affect, if those are left out.
    pub unaffected: Vec<Test>,
    /// The others.
    pub excluded: Vec<Test>,
    /// How many tests the filters left, over all shards.
    pub matched: usize,
    /// How the shard was chosen.
    pub note: Option<String>,
    /// Times files that could not be read in full.
    pub warnings: Vec<String>,
    pub(crate) shard: Option<ShardRecord>,
}

/// What becomes of the tests that no change can affect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unaffected {
    /// They do not run.
    LeftOut,
    /// They run after the others.
    RunLast,
}

/// Says whether each of some tests is affected.
pub(crate) type Judge<'a> = &'a dyn Fn(&[&Test]) -> Vec<bool>;

struct Candidate {
    is_affected: bool,
    test: Test,
    name: String,
    /// Seconds that the last run took, negated if it failed; 0 if there was none.
    last_time: f64,
}

pub(crate) fn select(
    tests: Vec<Test>,
    selection: &Selection,
    order: Order,
    judge: Option<(Judge, Unaffected)>,
) -> Selected {
    let mut selected = Selected::default();
    let mut candidates = with_history(tests, &mut selected.warnings);
    order.sort(&mut candidates);
    let mut keep = |candidates: &mut Vec<Candidate>, wanted: Vec<bool>| {
        let mut wanted = wanted.into_iter();
        let others = candidates.extract_if(.., |_| wanted.next() != Some(true));
        selected.excluded.extend(others.map(|candidate| candidate.test));
    };
    let matches = candidates.iter().map(|candidate| selection.matches(candidate)).collect();
    keep(&mut candidates, matches);
    selected.matched = candidates.len();
    let judge_all = |candidates: &mut Vec<Candidate>| {
        let Some((judge, _)) = judge else { return };
        let verdicts = judge(&Vec::from_iter(candidates.iter().map(|candidate| &candidate.test)));
        candidates.iter_mut().zip(verdicts).for_each(|(it, verdict)| it.is_affected = verdict);
        candidates.sort_by_key(|candidate| !candidate.is_affected);
    };
    // lit's own shards are exactly lit's.
    let is_dealt = selection.shard.as_ref().is_some_and(Shard::is_dealt);
    if !is_dealt {
        judge_all(&mut candidates);
    }
    if let Some(shard) = &selection.shard {
        let parts = candidates.chunk_by(|one, next| one.is_affected == next.is_affected);
        let members = Vec::from_iter(parts.flat_map(|part| shard.members(part)));
        selected.shard = Some(shard.record(&candidates, &members));
        selected.note = Some(shard.describe(&members));
        keep(&mut candidates, members);
    }
    if is_dealt {
        judge_all(&mut candidates);
    }
    if judge.is_some_and(|(_, unaffected)| unaffected == Unaffected::LeftOut) {
        let unaffected = candidates.extract_if(.., |candidate| !candidate.is_affected);
        selected.unaffected = unaffected.map(|candidate| candidate.test).collect();
    }
    keep(
        &mut candidates,
        vec![true; selection.max_tests.unwrap_or(usize::MAX).min(selected.matched)],
    );
    selected.tests = candidates.into_iter().map(|candidate| candidate.test).collect();
    selected
}

impl Selection {
    fn matches(&self, candidate: &Candidate) -> bool {
        // A regex that gives up on a name does not get to drop the test.
        let is_found = |filter: &Filter| filter.0.is_match(&candidate.name);
        self.filter.as_ref().is_none_or(|filter| is_found(filter).unwrap_or(true))
            && !self.filter_out.as_ref().is_some_and(|filter| is_found(filter).unwrap_or(false))
            && (!self.failed_only || candidate.last_time < 0.0)
    }
}

fn with_history(tests: Vec<Test>, warnings: &mut Vec<String>) -> Vec<Candidate> {
    let mut by_suite = std::collections::HashMap::new();
    let candidate = |test: Test| {
        let times = by_suite
            .entry(std::sync::Arc::as_ptr(&test.suite))
            .or_insert_with(|| Times::of_suite(&test.suite, warnings));
        let last_time = times.of_test(&test).unwrap_or(0.0);
        Candidate { name: test.full_name(), test, last_time, is_affected: true }
    };
    tests.into_iter().map(candidate).collect()
}
