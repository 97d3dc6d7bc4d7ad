//! Processes that leave their test's group and lose their parent, as a daemon does.
//!
//! Linux hands such a process to the nearest ancestor that asked for it, as a child of that one's main
//! thread. Tests are started by other threads, so the main thread's new children are all orphans.

use std::sync::{Arc, Mutex};

use rustix::process::{
    Pid, WaitId, WaitIdOptions, WaitOptions, getpid, test_kill_process, waitid, waitpid,
};

use super::table::{children_of_main_thread, environment};
use crate::unix::guard::Guarded;
use crate::{Guard, end_adopted_group, lock};

/// Bounds the chase after a process that forks as fast as it is killed.
const MOST_GENERATIONS: usize = 100;

/// The daemons that tests have left behind.
pub struct Orphans {
    guard: Arc<Guard>,
    /// While adopting: the children that the main thread had beforehand.
    own_children: Mutex<Option<Vec<Pid>>>,
    guarded: Mutex<Vec<Guarded>>,
}

impl Orphans {
    /// `guard` ends them if this process is killed.
    pub fn new(guard: Arc<Guard>) -> Self {
        Self { guard, own_children: Mutex::default(), guarded: Mutex::default() }
    }

    /// Names the TMPDIR that the tests are given. Linux finds their daemons without it.
    pub fn recognise_by(&self, _temporary_folder: &std::path::Path) {}

    /// Until [`finish`](Self::finish), the main thread must start no process, and no thread that has may end.
    pub fn adopt(&self) {
        let own = children_of_main_thread(getpid()).into_iter().chain([self.guard.pid]);
        *lock(&self.own_children) = Some(own.collect());
        set_subreaper(true);
    }

    /// Does what `init` would: a test may be waiting for one of these to disappear.
    pub fn reap(&self) {
        // Waiting at once would also take the stop that an observer is waiting for.
        let look = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let is_alive = |pid: &Pid| {
            waitid(WaitId::Pid(*pid), look).is_ok_and(|it| it.is_none_or(|it| it.trapped()))
                || matches!(waitpid(Some(*pid), WaitOptions::NOHANG), Ok(None))
        };
        let own_children = lock(&self.own_children);
        let alive = adopted(&own_children).filter(is_alive);
        *lock(&self.guarded) = alive.map(|pid| self.guard.watch_over(pid)).collect();
    }

    /// Kills the orphans whose environment has `setting`, and returns their command lines.
    pub fn end_those_with(&self, setting: &[u8]) -> Vec<String> {
        self.end(|pid| environment(pid).split(|byte| *byte == 0).any(|it| it == setting))
    }

    /// Kills all the orphans, and returns their command lines.
    pub fn finish(&self) -> Vec<String> {
        let ended = self.end(|_| true);
        if lock(&self.own_children).take().is_some() {
            set_subreaper(false);
        }
        lock(&self.guarded).clear();
        ended
    }

    fn end(&self, is_chosen: impl Fn(Pid) -> bool) -> Vec<String> {
        let own_children = lock(&self.own_children);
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
