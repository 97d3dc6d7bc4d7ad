//! Uses a pattern's literals to skip to where a match could start.

use std::ops::RangeInclusive;

use super::needle::Needle;
use super::query::Plan;

/// The longest literal is tried first. After a false alarm they take turns, since the longest may
/// be on every line and another on just one.
pub(super) struct Anchors<'p> {
    plan: &'p Plan<'p>,
    /// Each with whether every match starts with it. Filled at the first false alarm.
    needles: Vec<(Needle<'p>, bool)>,
    turn: usize,
}

impl<'p> Anchors<'p> {
    pub(super) fn new(plan: &'p Plan<'p>) -> Self {
        Self { plan, needles: Vec::new(), turn: 0 }
    }

    /// The next starts worth trying. No match starts between `from` and them.
    pub(super) fn next_starts(
        &mut self,
        haystack: &[u8],
        from: usize,
    ) -> Option<RangeInclusive<usize>> {
        let (plan, rest) = (self.plan, &haystack[from..]);
        let needle = |(text, leads)| (Needle::new(text, plan.ignore_case), leads);
        let (distance, leads) = if self.turn == 0 {
            let Some(longest) = plan.literals().max_by_key(|&(text, leads)| (text.len(), leads))
            else {
                return Some(from..=haystack.len());
            };
            let (mut needle, leads) = needle(longest);
            (needle.find(rest)?, leads)
        } else {
            if self.needles.is_empty() {
                self.needles.extend(plan.literals().map(needle));
            }
            let count = self.needles.len();
            let (needle, leads) = &mut self.needles[self.turn % count];
            (needle.find(rest)?, *leads)
        };
        self.turn += 1;
        let first = match leads {
            true => distance,
            false if plan.can_match_newline => 0,
            false => memchr::memrchr(b'\n', &rest[..distance]).map_or(0, |at| at + 1),
        };
        Some(from + first..=from + distance)
    }
}
