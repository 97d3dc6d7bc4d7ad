//! An append-only set that hands out indices, and grows through a shared reference.

use std::cell::RefCell;
use std::hash::Hash;

use elsa::FrozenVec;
use rustc_hash::FxHashMap;

pub(super) struct Interner<T> {
    items: FrozenVec<Box<T>>,
    indices: RefCell<FxHashMap<T, u32>>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: FrozenVec::new(), indices: RefCell::default() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    pub(super) fn intern(&self, item: T) -> u32 {
        let mut indices = self.indices.borrow_mut();
        *indices.entry(item).or_insert_with_key(|item| {
            self.items.push(Box::new(item.clone()));
            self.items.len() as u32 - 1
        })
    }

    pub(super) fn get(&self, index: u32) -> &T {
        &self.items[index as usize]
    }
}
