//! How much work one explanation may take.

use std::time::{Duration, Instant};

/// Short enough for Ctrl-C to seem to act at once.
const TIME: Duration = Duration::from_millis(700);
/// The clock is not read before this many steps, so that a small explanation never depends on it.
const STEPS_ON_TRUST: usize = 500;
/// Up to this many directives that do not match, each gets the full search.
const MISSES_IN_FULL: usize = 32;

pub(super) struct Budget {
    start: Instant,
    steps: usize,
    misses: usize,
    pub(super) has_run_out: bool,
}

impl Budget {
    pub(super) fn new() -> Self {
        Self { start: Instant::now(), steps: 0, misses: 0, has_run_out: false }
    }

    /// Counts one directive, and says whether there is time for it.
    pub(super) fn allows_step(&mut self) -> bool {
        self.steps += 1;
        self.has_run_out |= self.steps > STEPS_ON_TRUST && self.start.elapsed() > TIME;
        !self.has_run_out
    }

    /// Counts a directive of the current block that does not match.
    pub(super) fn note_miss(&mut self) {
        self.misses += 1;
    }

    pub(super) fn enter_block(&mut self) {
        self.misses = 0;
    }

    /// By how much to shorten searches. Each further miss in a block gets less, so that thousands
    /// take time in proportion to their number.
    pub(super) fn haste(&self) -> usize {
        self.misses / MISSES_IN_FULL + 1
    }
}
