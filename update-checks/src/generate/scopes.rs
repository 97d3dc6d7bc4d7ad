//! FileCheck variables that outlive a function, and which prefix defined each.

use std::collections::HashMap;

/// For each prefix, what its checks have captured so far, by the text that was captured.
pub(super) struct Scopes<V> {
    by_prefix: HashMap<String, HashMap<String, V>>,
}

impl<V> Default for Scopes<V> {
    fn default() -> Self {
        Scopes { by_prefix: HashMap::new() }
    }
}

impl<V> Scopes<V> {
    pub fn get(&self, visible: &[String], text: &str) -> Option<&V> {
        visible.iter().rev().find_map(|prefix| self.by_prefix.get(prefix)?.get(text))
    }

    pub fn all<'a>(&'a self, visible: &'a [String]) -> impl Iterator<Item = (&'a String, &'a V)> {
        visible.iter().filter_map(|prefix| self.by_prefix.get(prefix)).flatten()
    }

    /// Records a capture under the last of the `visible` prefixes.
    pub fn define(&mut self, visible: &[String], text: String, variable: V) {
        let prefix = visible.last().cloned().unwrap_or_default();
        self.by_prefix.entry(prefix).or_default().insert(text, variable);
    }
}

/// Variables for values that change between builds or runs, numbered in order of appearance.
#[derive(Default)]
pub(super) struct Numbering {
    numbers: HashMap<String, usize>,
    defined: Scopes<()>,
}

impl Numbering {
    /// The number of `value`, and whether this mention has to define its variable.
    pub fn mention(&mut self, visible: &[String], value: &str) -> (usize, bool) {
        let next = self.numbers.len() + 1;
        let number = *self.numbers.entry(value.to_owned()).or_insert(next);
        let is_new = self.defined.get(visible, value).is_none();
        if is_new {
            self.defined.define(visible, value.to_owned(), ());
        }
        (number, is_new)
    }

    /// Makes every value's next mention a definition, with the same number.
    pub fn forget_definitions(&mut self) {
        self.defined = Scopes::default();
    }
}
