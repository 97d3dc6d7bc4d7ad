//! The order that tests start in.

use super::Candidate;

/// The order that tests start in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// Those that failed last time, then the slowest, then by name.
    #[default]
    Smart,
    /// By name.
    Lexical,
    /// Shuffled.
    Random,
}

impl Order {
    pub(super) fn sort(self, candidates: &mut [Candidate]) {
        let has_failed = |candidate: &Candidate| candidate.last_time < 0.0;
        match self {
            Self::Smart => candidates.sort_by(|a, b| {
                (has_failed(b).cmp(&has_failed(a)))
                    .then(b.last_time.abs().total_cmp(&a.last_time.abs()))
                    .then_with(|| a.name.cmp(&b.name))
            }),
            Self::Lexical => candidates.sort_by(|a, b| a.name.cmp(&b.name)),
            Self::Random => fastrand::shuffle(candidates),
        }
    }
}
