//! Processes that leave their test's group and lose their parent, as a daemon does.
//!
//! Linux hands such a process to the nearest ancestor that asked for it, as a child of that one's main
//! thread. Tests are started by other threads, so the main thread's new children are all orphans.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{Pid, WaitOptions, getpid, test_kill_process, waitpid};

use super::group::end_adopted_group;
use super::table::{children_of_main_thread, environment};

/// Bounds the chase after a process that forks as fast as it is killed.
const MOST_GENERATIONS: usize = 100;

#[derive(Default)]
pub(crate) struct Orphans {
    /// While adopting: the children that the main thread had beforehand.
    own_children: Mutex<Option<Vec<Pid>>>,
}

impl Orphans {
    /// Until [`finish`](Self::finish), the main thread must start no process, and no thread that has may end.
    pub fn adopt(&self) {
        *self.lock() = Some(children_of_main_thread(getpid()));
        set_subreaper(true);
    }

    /// Does what `init` would: a test may be waiting for one of these to disappear.
    pub fn reap(&self) {
        for pid in adopted(&self.lock()) {
            let _ = waitpid(Some(pid), WaitOptions::NOHANG);
        }
    }

    /// Kills the orphans whose environment has `setting`, and returns their command lines.
    pub fn end_those_with(&self, setting: &str) -> Vec<String> {
        self.end(|pid| environment(pid).split(|byte| *byte == 0).any(|it| it == setting.as_bytes()))
    }

    /// Kills all the orphans, and returns their command lines.
    pub fn finish(&self) -> Vec<String> {
        let ended = self.end(|_| true);
        if self.lock().take().is_some() {
            set_subreaper(false);
        }
        ended
    }

    fn end(&self, is_chosen: impl Fn(Pid) -> bool) -> Vec<String> {
        let own_children = self.lock();
        let mut ended = Vec::new();
        for _ in 0..MOST_GENERATIONS {
            // Waiting for one that cannot be killed, such as `sudo`'s, would never end.
            let killable = adopted(&own_children).filter(|pid| test_kill_process(*pid).is_ok());
            let chosen: Vec<Pid> = killable.filter(|pid| is_chosen(*pid)).collect();
            if chosen.is_empty() {
                break;
            }
            ended.extend(chosen.iter().flat_map(|pid| end_adopted_group(pid.as_raw_pid())));
        }
        ended
    }

    fn lock(&self) -> MutexGuard<'_, Option<Vec<Pid>>> {
        self.own_children.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn adopted(own_children: &Option<Vec<Pid>>) -> impl Iterator<Item = Pid> {
    own_children.iter().flat_map(|own| {
        children_of_main_thread(getpid()).into_iter().filter(|pid| !own.contains(pid))
    })
}

/// Where orphans cannot be listed they could not be reaped either, so they are left to `init`.
fn set_subreaper(is_subreaper: bool) {
    if std::path::Path::new("/proc/thread-self/children").exists() {
        let _ = rustix::process::set_child_subreaper(is_subreaper.then(getpid));
    }
}
