//! Tests' names, kept for a whole run.

use std::ops::{Index, Range};

/// Names, end to end. A string for each, made amid the tests' short-lived allocations, would
/// fragment the heap, and each test would cost more than the last.
#[derive(Default)]
pub(super) struct Names(String);

/// A place in [`Names`].
pub(super) struct Name(Range<usize>);

impl Names {
    pub fn add(&mut self, name: &str) -> Name {
        let start = self.0.len();
        self.0 += name;
        Name(start..self.0.len())
    }
}

impl Index<&Name> for Names {
    type Output = str;

    fn index(&self, name: &Name) -> &str {
        &self.0[name.0.clone()]
    }
}
