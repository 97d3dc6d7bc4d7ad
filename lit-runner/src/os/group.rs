//! A test's process group, which holds everything that the test starts and ends with it.

use std::io;

use rustix::io::retry_on_intr;
use rustix::process::{
    Pid, Signal, WaitOptions, getpgid, getpid, kill_process, kill_process_group,
    test_kill_process_group, waitpid,
};

use super::process::found_group;
use super::table::{children_of_main_thread, command_line, members_and_descendants};
use super::{Launch, Process, Warmth};

#[derive(Default)]
pub(crate) struct Group {
    /// Has ended, and stays unreaped so that commands can join its group.
    leader: Option<Pid>,
    /// Commands that have not been seen to end.
    running: Vec<Pid>,
}

impl Group {
    pub fn spawn(&mut self, launch: &Launch) -> io::Result<Process> {
        Process::spawn(launch, self.leader()?).map(|process| self.admit(process))
    }

    /// Starts `launch` as a fork of a held tool, if that can be done.
    pub fn fork(&mut self, launch: &Launch, warmth: Warmth) -> Option<Process> {
        warmth.start(launch, self.leader().ok()?).map(|pid| self.admit(Process::of_child(pid)))
    }

    fn leader(&mut self) -> io::Result<Pid> {
        let leader = self.leader.map_or_else(found_group, Ok)?;
        Ok(*self.leader.insert(leader))
    }

    fn admit(&mut self, process: Process) -> Process {
        self.running.push(process.pid);
        process
    }

    /// The commands that are running, and the members whose parent has gone, if they have been adopted.
    pub(super) fn roots(&self) -> Vec<Pid> {
        let mut roots = children_of_main_thread(getpid());
        roots.retain(|pid| {
            getpgid(Some(*pid)).is_ok_and(|group| Some(group) == self.leader)
                && !self.running.contains(pid)
        });
        roots.extend(&self.running);
        roots
    }

    /// Takes back a process that has ended.
    pub fn release(&mut self, process: Process) {
        self.running.retain(|pid| *pid != process.pid);
        reap(process.pid);
    }

    /// Kills whatever is left, and returns the command lines of those processes.
    pub fn end(&mut self) -> Vec<String> {
        let Some(leader) = self.leader.take() else { return Vec::new() };
        let mut unreaped = std::mem::take(&mut self.running);
        if !unreaped.contains(&leader) {
            reap(leader);
        }
        if unreaped.is_empty() && test_kill_process_group(leader).is_err() {
            return Vec::new();
        }
        // Stopped first, so that nothing forks or loses its parent while the table is read.
        // These calls fail only for a process that has already gone.
        let _ = kill_process_group(leader, Signal::STOP);
        let survivors = members_and_descendants(leader, &unreaped);
        let names = survivors.iter().filter_map(|pid| command_line(*pid)).collect();
        let _ = kill_process_group(leader, Signal::KILL);
        for pid in survivors.iter().chain(&unreaped) {
            let _ = kill_process(*pid, Signal::KILL);
        }
        unreaped.drain(..).for_each(reap);
        names
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.end();
    }
}

/// Kills an unreaped process that no [`Group`] started, with its group, and returns their command lines.
pub(crate) fn end_adopted_group(leader: i32) -> Vec<String> {
    // Reaping a process that is not our child does nothing.
    let leader = Pid::from_raw(leader);
    Group { leader, running: Vec::from_iter(leader) }.end()
}

fn reap(pid: Pid) {
    let _ = retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
}
