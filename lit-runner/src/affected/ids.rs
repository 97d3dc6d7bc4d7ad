//! A set of small numbers, kept as the lengths of its gaps and runs.
//!
//! Files and functions are numbered as they are first used, so those that are used together make long runs.

use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Ids(Vec<u8>);

impl FromIterator<usize> for Ids {
    fn from_iter<I: IntoIterator<Item = usize>>(ids: I) -> Self {
        let mut ids = Vec::from_iter(ids);
        ids.sort();
        ids.dedup();
        let (mut bytes, mut end) = (Vec::new(), 0);
        for run in ids.chunk_by(|one, next| one + 1 == *next) {
            // Most runs are of one, which takes no number of its own.
            push(&mut bytes, (run[0] - end) << 1 | usize::from(run.len() > 1));
            if run.len() > 1 {
                push(&mut bytes, run.len());
            }
            end = run[0] + run.len();
        }
        Self(bytes)
    }
}

fn push(bytes: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn take(bytes: &mut &[u8]) -> Option<usize> {
    let length = bytes.iter().position(|byte| *byte < 0x80)? + 1;
    let number = bytes.split_off(..length)?;
    Some(number.iter().rev().fold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7f)))
}

impl Ids {
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let (mut bytes, mut end) = (&self.0[..], 0_usize);
        std::iter::from_fn(move || {
            let gap = take(&mut bytes)?;
            let start = end.saturating_add(gap >> 1);
            end = start.saturating_add(if gap & 1 == 1 { take(&mut bytes)? } else { 1 });
            Some(start..end)
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.runs().flatten()
    }

    /// Whether every number is less than `count`.
    pub fn is_below(&self, count: usize) -> bool {
        self.runs().last().is_none_or(|last| last.end <= count)
    }

    /// The members of `sorted` that are in this too.
    pub fn among<'a>(&'a self, mut sorted: &'a [usize]) -> impl Iterator<Item = usize> {
        let found = self.runs().map_while(move |run| {
            (!sorted.is_empty()).then_some(())?;
            if sorted[0] >= run.end {
                return Some(&[][..]);
            }
            let [first, end] = [run.start, run.end].map(|id| sorted.partition_point(|it| *it < id));
            sorted.split_off(..end).map(|passed| &passed[first..])
        });
        found.flatten().copied()
    }
}

impl Serialize for Ids {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Ids {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(|bytes| Self(bytes.to_vec()))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_set_gives_back_its_members() {
        let mut random = fastrand::Rng::with_seed(1);
        for limit in [1, 2, 40, 300, 1 << 20].repeat(40) {
            let mut draw =
                || BTreeSet::from_iter((0..random.usize(..60)).map(|_| random.usize(..limit)));
            let (members, others) = (draw(), draw());
            let ids = Ids::from_iter(members.iter().rev().copied());
            assert!(ids.iter().eq(members.iter().copied()));
            let sorted = Vec::from_iter(others.iter().copied());
            assert!(ids.among(&sorted).eq(members.intersection(&others).copied()));
            assert!(ids.is_below(limit) && members.last().is_none_or(|last| !ids.is_below(*last)));
        }
    }
}
