//! Parallelism groups: limits on how many tests of one kind run at once.

use alight_process::lock;
use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

#[derive(Default)]
pub(crate) struct ParallelismGroups {
    free_places: Mutex<BTreeMap<String, usize>>,
    place_freed: Condvar,
}

/// A running test's place in its group.
pub(crate) struct Place<'a> {
    groups: &'a ParallelismGroups,
    name: &'a str,
}

impl ParallelismGroups {
    pub fn define(&self, sizes: &BTreeMap<String, usize>) {
        let mut free_places = self.lock();
        for (name, size) in sizes {
            // A group with no room would wait for ever.
            free_places.entry(name.clone()).or_insert(*size.max(&1));
        }
    }

    /// Waits for a place. A group that was never given a size has no limit.
    pub fn enter<'a>(&'a self, name: &'a str) -> Option<Place<'a>> {
        let waiting = self
            .place_freed
            .wait_while(self.lock(), |free_places| free_places.get(name) == Some(&0));
        *waiting.unwrap_or_else(PoisonError::into_inner).get_mut(name)? -= 1;
        Some(Place { groups: self, name })
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, usize>> {
        lock(&self.free_places)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        if let Some(free) = self.groups.lock().get_mut(self.name) {
            *free += 1;
        }
        self.groups.place_freed.notify_all();
    }
}
