//! Variables whose names are the same in any case.

use std::collections::BTreeMap;
use std::collections::btree_map::{Entry, Iter};
use std::ffi::OsString;
use std::io;
use std::ops::Deref;

use super::wide;

/// A command's variables. Each keeps the spelling that it was first given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Environment(BTreeMap<String, OsString>);

impl Environment {
    /// One with no variables.
    pub fn new() -> Self {
        Self::default()
    }

    fn spelling(&self, name: &str) -> String {
        let folded = |name: &str| name.to_uppercase();
        let is_same = |known: &&String| {
            known.eq_ignore_ascii_case(name) || !name.is_ascii() && folded(known) == folded(name)
        };
        self.0.keys().find(is_same).map_or(name, String::as_str).to_owned()
    }

    /// The value of `name`.
    pub fn get(&self, name: &str) -> Option<&OsString> {
        self.0.get(&self.spelling(name))
    }

    /// Whether `name` is set.
    pub fn contains_key(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Sets `name`, and returns the value that it had.
    pub fn insert(&mut self, name: String, value: OsString) -> Option<OsString> {
        self.0.insert(self.spelling(&name), value)
    }

    /// The place of `name`.
    pub fn entry(&mut self, name: String) -> Entry<'_, String, OsString> {
        self.0.entry(self.spelling(&name))
    }

    /// Unsets `name`, and returns the value that it had.
    pub fn remove(&mut self, name: &str) -> Option<OsString> {
        self.0.remove(&self.spelling(name))
    }

    /// Unsets every variable.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// As `CreateProcessW` takes it: in order of the names in capitals, with a NUL after each and after all.
    pub(super) fn block(&self) -> io::Result<Vec<u16>> {
        let mut variables = Vec::from_iter(&self.0);
        variables.sort_by_cached_key(|(name, _)| name.to_uppercase());
        let mut block = Vec::new();
        for (name, value) in variables {
            block.extend(name.encode_utf16().chain([b'='.into()]).chain(wide(value)?));
        }
        block.extend([0, 0]);
        Ok(block)
    }
}

impl Deref for Environment {
    type Target = BTreeMap<String, OsString>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Extend<(String, OsString)> for Environment {
    fn extend<I: IntoIterator<Item = (String, OsString)>>(&mut self, variables: I) {
        variables.into_iter().for_each(|(name, value)| _ = self.insert(name, value));
    }
}

impl FromIterator<(String, OsString)> for Environment {
    fn from_iter<I: IntoIterator<Item = (String, OsString)>>(variables: I) -> Self {
        let mut environment = Self::new();
        environment.extend(variables);
        environment
    }
}

impl<const N: usize> From<[(String, OsString); N]> for Environment {
    fn from(variables: [(String, OsString); N]) -> Self {
        Self::from_iter(variables)
    }
}

impl<'a> IntoIterator for &'a Environment {
    type Item = (&'a String, &'a OsString);
    type IntoIter = Iter<'a, String, OsString>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
