//! Processes that leave their test's group and lose their parent, as a daemon does.
//!
//! POSIX hands such a process to `init`. What still marks it is the run's TMPDIR in its environment.
//! Reading every process's is too slow to do for each test, so it is done once, at the end of the run.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use super::processes_with;
use crate::Guard;
use crate::unix::group::kill_with_descendants;

/// The daemons that tests have left behind.
pub struct Orphans {
    setting: OnceLock<Vec<u8>>,
    is_adopting: AtomicBool,
}

impl Orphans {
    /// The guard finds them by the same mark, if this process is killed.
    pub fn new(_guard: Arc<Guard>) -> Self {
        Self { setting: OnceLock::new(), is_adopting: AtomicBool::new(false) }
    }

    /// Names the TMPDIR that the tests are given.
    pub fn recognise_by(&self, temporary_folder: &Path) {
        _ = self.setting.set([b"TMPDIR=", temporary_folder.as_os_str().as_bytes()].concat());
    }

    /// Makes [`finish`](Self::finish) look for them.
    pub fn adopt(&self) {
        self.is_adopting.store(true, Ordering::SeqCst);
    }

    /// `init` reaps them.
    pub fn reap(&self) {}

    /// Leaves one test's orphans to [`finish`](Self::finish).
    pub fn end_those_with(&self, _setting: &[u8]) -> Vec<String> {
        Vec::new()
    }

    /// Kills all the orphans, and returns their command lines.
    pub fn finish(&self) -> Vec<String> {
        let setting = self.setting.get().filter(|_| self.is_adopting.swap(false, Ordering::SeqCst));
        match setting.map(|setting| processes_with(std::slice::from_ref(setting))) {
            Some(daemons) if !daemons.is_empty() => kill_with_descendants(&[], &daemons),
            _ => Vec::new(),
        }
    }
}
