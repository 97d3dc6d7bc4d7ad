//! A map whose insertions can be taken back, for walks over the dominator tree.

use std::hash::Hash;

use rustc_hash::FxHashMap;

pub(crate) struct ScopedMap<K, V> {
    current: FxHashMap<K, V>,
    /// Each insertion's key, with what it hid.
    undo: Vec<(K, Option<V>)>,
}

impl<K, V> Default for ScopedMap<K, V> {
    fn default() -> Self {
        Self { current: FxHashMap::default(), undo: Vec::new() }
    }
}

impl<K: Clone + Eq + Hash, V: Copy> ScopedMap<K, V> {
    pub(crate) fn get(&self, key: &K) -> Option<V> {
        self.current.get(key).copied()
    }

    pub(crate) fn insert(&mut self, key: K, value: V) {
        let hidden = self.current.insert(key.clone(), value);
        self.undo.push((key, hidden));
    }

    /// A moment that `rewind` can return to.
    pub(crate) fn mark(&self) -> usize {
        self.undo.len()
    }

    pub(crate) fn rewind(&mut self, mark: usize) {
        for (key, hidden) in self.undo.drain(mark..).rev() {
            match hidden {
                Some(value) => self.current.insert(key, value),
                None => self.current.remove(&key),
            };
        }
    }
}
