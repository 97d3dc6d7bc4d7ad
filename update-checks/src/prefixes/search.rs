//! Chooses the sets of RUN lines that get a prefix, so that few prefixes give few checks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Some RUN lines, one bit for each.
pub(super) type Runs = u128;

/// What a new prefix must save to be worth its place on the RUN lines, in lines of checks.
const PRICE_OF_NEW_PREFIX: usize = 3;

pub(super) fn members(runs: Runs) -> impl Iterator<Item = usize> {
    (0..(Runs::BITS - runs.leading_zeros()) as usize).filter(move |run| runs >> run & 1 == 1)
}

/// For each group of RUN lines that agree on some functions, how many lines those take to check once.
pub(super) struct Groups(pub BTreeMap<Runs, usize>);

impl Groups {
    /// The lines of checks, and the prefixes that carry any, if each RUN line takes the first of its
    /// prefixes whose RUN lines agree. `None` if that leaves a function unchecked or checks one twice.
    pub fn outcome<P: Iterator<Item = Runs>>(
        &self,
        prefixes_of: impl Fn(usize) -> P,
    ) -> Option<(usize, Vec<Runs>)> {
        let (mut lines, mut used) = (0, Vec::new());
        for (&group, length) in &self.0 {
            let mut chosen: Vec<Runs> = Vec::new();
            for run in members(group) {
                let prefix = prefixes_of(run).find(|prefix| prefix & !group == 0)?;
                if !chosen.contains(&prefix) {
                    chosen.iter().all(|other| other & prefix == 0).then_some(())?;
                    chosen.push(prefix);
                }
            }
            lines += length * chosen.len();
            used.extend(chosen);
        }
        used.sort_by_key(|runs| order(*runs));
        used.dedup();
        Some((lines, used))
    }

    /// The [`outcome`](Self::outcome) when RUN lines list the `family` widest first.
    pub fn of_family(&self, family: &[Runs]) -> Option<(usize, Vec<Runs>)> {
        self.outcome(|run| family.iter().copied().filter(move |runs| runs >> run & 1 == 1))
    }

    /// A small family of prefixes, widest first. An `existing` one is kept if it saves anything, and a
    /// `fixed` one always. A prefix for each group gives the fewest lines, so the search starts there.
    pub fn family(&self, existing: &[Runs], fixed: &[Runs]) -> Vec<Runs> {
        let everyone = self.0.keys().fold(0, |all, runs| all | runs);
        let singles = members(everyone).map(|run| 1 << run);
        let mut all = Vec::from_iter(self.0.keys().chain(existing).copied().chain(singles));
        all.sort_by_key(|runs| order(*runs));
        all.dedup();
        let cost = |family: &[Runs]| {
            let (lines, used) = self.of_family(family)?;
            let added = used.iter().filter(|runs| !existing.contains(runs)).count();
            Some((lines + added * PRICE_OF_NEW_PREFIX, used.len()))
        };
        let mut trials = all.clone();
        trials.retain(|runs| !fixed.contains(runs));
        trials.sort_by_key(|runs| self.0.get(runs));
        let (mut best, mut family) = (cost(&all), all);
        loop {
            let before = best;
            for runs in &trials {
                let mut other = family.clone();
                match other.binary_search_by_key(&order(*runs), |runs| order(*runs)) {
                    Ok(at) => drop(other.remove(at)),
                    Err(at) => other.insert(at, *runs),
                }
                if let Some(cost) = cost(&other).filter(|cost| Some(*cost) < best) {
                    (best, family) = (Some(cost), other);
                }
            }
            if best == before {
                break;
            }
        }
        let used = self.of_family(&family).map(|(_, used)| used).unwrap_or_default();
        family.retain(|runs| used.contains(runs) || fixed.contains(runs));
        family
    }
}

fn order(runs: Runs) -> (Reverse<u32>, Reverse<Runs>) {
    (Reverse(runs.count_ones()), Reverse(runs.reverse_bits()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_is_added_only_if_it_pays() {
        let groups = Groups(
            [(0b111, 40), (0b011, 30), (0b110, 2), (0b001, 9), (0b010, 9), (0b100, 9)].into(),
        );
        assert_eq!(groups.family(&[], &[]), [0b111, 0b011, 0b001, 0b010, 0b100]);
        assert!(groups.family(&[0b110], &[]).contains(&0b110));
    }

    #[test]
    fn overlapping_prefixes_may_not_check_a_function_twice() {
        let groups = Groups([(0b111, 5)].into());
        assert_eq!(groups.of_family(&[0b011, 0b110, 0b100]), None);
        assert_eq!(groups.of_family(&[0b011, 0b100]), Some((10, vec![0b011, 0b100])));
    }
}
