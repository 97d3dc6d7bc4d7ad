//! Tests' names, kept for a whole run.

use std::ops::{Index, Range};

use crate::suite::Test;
use crate::suite::test::NameParts;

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

/// The suite, the folder and the last component in a name of the usual form.
pub(super) fn split(name: &str) -> [&str; 3] {
    let (suite, path) = name.split_once(" :: ").unwrap_or(("", name));
    let (folder, leaf) = path.rsplit_once('/').unwrap_or(("", path));
    [suite, folder, leaf]
}

/// The parts of `test`'s name, if [`split`] would not find them.
pub(super) fn unusual_parts(test: &Test) -> Option<Box<NameParts>> {
    let name = test.given_name.as_ref()?;
    let NameParts { suite, folder, leaf } = &name.parts;
    (split(&name.full) != [suite, folder, leaf]).then(|| Box::new(name.parts.clone()))
}
