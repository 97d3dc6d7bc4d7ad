//! Splitting a run over machines, and the record that lets a merge prove that nothing fell between them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

use super::Candidate;
use crate::suite::Error;
use crate::suite::times::Times;

/// One of several parts of a run.
///
/// ```
/// use alight_lit_runner::Shard;
///
/// assert!(Shard::new(2, 3).is_some());
/// assert!(Shard::new(4, 3).is_none());
/// ```
#[derive(Clone, Debug)]
pub struct Shard {
    /// Counted from 1.
    pub(super) index: usize,
    pub(super) count: usize,
    partition: Partition,
    /// Why it is this one, if the user did not name it.
    reason: Option<String>,
}

#[derive(Clone, Debug)]
enum Partition {
    /// Tests are dealt out in the order that they would run in.
    Dealt,
    Balanced(Times),
}

impl Shard {
    /// Part `index` of `count`, from 1. Tests are shared out by name, so every machine agrees.
    pub fn new(index: usize, count: usize) -> Option<Self> {
        (1..=count).contains(&index).then(|| Self { index, count, ..Self::whole() })
    }

    pub(super) fn whole() -> Self {
        Self { index: 1, count: 1, partition: Partition::Balanced(Times::default()), reason: None }
    }

    pub(super) fn because(self, reason: String) -> Self {
        Self { reason: Some(reason), ..self }
    }

    /// Uses lit's partition instead: every `count`th test, in the order of the run.
    pub fn dealt(self) -> Self {
        Self { partition: Partition::Dealt, ..self }
    }

    /// Gives the shards equal shares of the time in a file of the form of `.lit_test_times.txt`.
    pub fn balanced_by(self, times_file: &Path) -> Result<Self, Error> {
        Ok(Self { partition: Partition::Balanced(Times::read(times_file)?), ..self })
    }

    pub(super) fn is_dealt(&self) -> bool {
        matches!(self.partition, Partition::Dealt)
    }

    /// What is added to the name of this shard's own record of affected tests, if it needs one.
    pub(crate) fn record_suffix(&self) -> Option<String> {
        (!self.is_dealt() && self.count > 1).then(|| format!(".{}-of-{}", self.index, self.count))
    }

    /// Whether each candidate is in this shard.
    pub(super) fn members(&self, candidates: &[Candidate]) -> Vec<bool> {
        let Partition::Balanced(times) = &self.partition else {
            return (0..candidates.len()).map(|at| at % self.count + 1 == self.index).collect();
        };
        let costs = costs(candidates, times);
        let mut longest_first = Vec::from_iter(0..candidates.len());
        longest_first.sort_by_key(|&at| {
            (Reverse(costs[at]), &candidates[at].name, &candidates[at].test.suite.exec_root)
        });
        let mut loads: BinaryHeap<_> =
            (1..=self.count.min(candidates.len())).map(|index| Reverse((0, index))).collect();
        let mut members = vec![false; candidates.len()];
        for at in longest_first {
            if let Some(mut lightest) = loads.peek_mut() {
                let Reverse((load, index)) = &mut *lightest;
                *load += costs[at];
                members[at] = *index == self.index;
            }
        }
        members
    }

    pub(super) fn record(&self, candidates: &[Candidate], members: &[bool]) -> ShardRecord {
        let digests = || candidates.iter().map(|candidate| Digest::of(&candidate.name));
        let own = digests().zip(members).filter(|(_, is_member)| **is_member);
        ShardRecord {
            index: self.index,
            count: self.count,
            all: digests().sum(),
            own: own.map(|(digest, _)| digest).sum(),
        }
    }

    pub(super) fn describe(&self, members: &[bool]) -> String {
        let Self { index, count, .. } = self;
        let numbers: Vec<usize> =
            (1..=members.len()).filter(|number| members[number - 1]).collect();
        let size =
            format!("Selecting shard {index}/{count} = size {}/{}", numbers.len(), members.len());
        if !self.is_dealt() {
            return match &self.reason {
                Some(reason) => format!("{size}, because {reason}"),
                None => size,
            };
        }
        let first = numbers.iter().take(3).map(usize::to_string);
        let preview: Vec<String> = first.chain(numbers.get(3).map(|_| "...".to_owned())).collect();
        format!("{size} = tests #({count}*k)+{index} = [{}]", preview.join(", "))
    }
}

/// Each test's time in whole microseconds, which add up alike everywhere. A new test counts as the median.
fn costs(candidates: &[Candidate], times: &Times) -> Vec<u128> {
    let cost = |candidate: &Candidate| {
        let seconds = (times.get(&candidate.name)).or_else(|| times.of_test(&candidate.test))?;
        Some(Duration::try_from_secs_f64(seconds.abs()).ok()?.as_micros().max(1))
    };
    let costs: Vec<Option<u128>> = candidates.iter().map(cost).collect();
    let mut known: Vec<u128> = costs.iter().flatten().copied().collect();
    known.sort_unstable();
    let median = known.get(known.len() / 2).copied().unwrap_or(1);
    costs.into_iter().map(|cost| cost.unwrap_or(median)).collect()
}

/// What a shard's JSON report says about its part in the run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct ShardRecord {
    pub index: usize,
    pub count: usize,
    /// The tests that were shared out.
    pub all: Digest,
    /// The ones that this shard got.
    pub own: Digest,
}

/// Identifies a set of tests. The digests of its parts add up to its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Digest {
    pub size: usize,
    /// Of 32 bits, so that it survives tools that read every JSON number as a float.
    checksum: u32,
}

impl Digest {
    fn of(name: &str) -> Self {
        Self { size: 1, checksum: SipHasher13::new().hash(name.as_bytes()) as u32 }
    }
}

impl std::iter::Sum for Digest {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            size: sum.size.saturating_add(part.size),
            checksum: sum.checksum.wrapping_add(part.checksum),
        })
    }
}
