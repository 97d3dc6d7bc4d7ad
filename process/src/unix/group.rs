//! A test's process group, which holds everything that the test starts and ends with it.

use std::io::{self, ErrorKind};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};

use super::family::members_and_descendants;
use super::flavour::{found_group, spawn_in_group};
use super::guard::Guarded;
use super::process::reap;
use crate::{Guard, Launch, Process, Watch, patiently};

/// Another thread's child may briefly hold a just-written script open.
const TRIES_AT_BUSY_PROGRAM: usize = 100;

/// Processes that end together, when this is dropped or the runner dies.
#[derive(Default)]
pub struct Group {
    /// Has ended, and stays unreaped so that commands can join its group.
    pub(crate) leader: Option<Guarded>,
    /// Commands that have not been seen to end.
    pub(crate) running: Vec<Pid>,
    was_used: bool,
}

impl Group {
    /// Starts `launch`. If the system stays short of processes, `watch` has a fault.
    pub fn spawn(&mut self, launch: &Launch, watch: &Watch) -> io::Result<Process> {
        let mut attempt = || patiently(watch, || spawn_in_group(launch, self.leader()?));
        let mut started = attempt();
        for _ in 0..TRIES_AT_BUSY_PROGRAM {
            if !started.as_ref().is_err_and(|it| it.kind() == ErrorKind::ExecutableFileBusy) {
                break;
            }
            std::thread::sleep(Duration::from_millis(2));
            started = attempt();
        }
        started.map(|pid| self.admit(pid))
    }

    /// Whether any process has ever been started in it.
    pub fn was_used(&self) -> bool {
        self.was_used
    }

    pub(crate) fn leader(&mut self) -> io::Result<Pid> {
        if let Some(leader) = &self.leader {
            return Ok(leader.pid);
        }
        Ok(self.leader.insert(Guard::get()?.watch_over(found_group()?)).pid)
    }

    /// Takes on a child that has joined the group.
    pub(crate) fn admit(&mut self, pid: Pid) -> Process {
        self.was_used = true;
        self.running.push(pid);
        Process::of_child(pid)
    }

    /// Takes back a process that has ended.
    pub(crate) fn release(&mut self, process: Process) {
        self.running.retain(|pid| *pid != process.pid);
        reap(process.pid);
    }

    /// Kills whatever is left, and returns the command lines of those processes.
    pub fn end(&mut self) -> Vec<String> {
        let Some(leader) = self.leader.take() else { return Vec::new() };
        reap(leader.pid);
        if self.running.is_empty() && test_kill_process_group(leader.pid).is_err() {
            return Vec::new();
        }
        let names = kill_with_descendants(&[leader.pid], &self.running);
        self.running.drain(..).for_each(reap);
        names
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.end();
    }
}

/// Kills an unreaped process that no [`Group`] started, with its group, and returns their command lines.
pub fn end_adopted_group(leader: i32) -> Vec<String> {
    let Some(leader) = Pid::from_raw(leader) else { return Vec::new() };
    let names = kill_with_descendants(&[leader], &[leader]);
    reap(leader);
    names
}

/// Kills `groups`, `processes` and all that descends from them, and returns their command lines.
pub(crate) fn kill_with_descendants(groups: &[Pid], processes: &[Pid]) -> Vec<String> {
    // These calls fail only for a process that has already gone.
    let signal_groups =
        |signal| groups.iter().for_each(|group| _ = kill_process_group(*group, signal));
    // Stopped first, so that nothing forks or loses its parent while the table is read.
    signal_groups(Signal::STOP);
    let survivors = members_and_descendants(groups, processes);
    let names = survivors.iter().filter_map(super::flavour::command_line).collect();
    signal_groups(Signal::KILL);
    let all = survivors.iter().map(|entry| &entry.pid).chain(processes);
    all.for_each(|pid| _ = kill_process(*pid, Signal::KILL));
    names
}
