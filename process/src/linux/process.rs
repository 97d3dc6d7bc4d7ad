//! A started command, and learning how it ended.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitId, WaitIdOptions, WaitOptions, waitid, waitpid};

use super::Watch;
use super::watch::Readiness;
use crate::{Status, Stop};

/// How often to look at a process that has no descriptor to wait on.
pub(super) const PROCESS_TICK: Duration = Duration::from_millis(2);

/// A started command. Its [`Group`](super::Group) ends and reaps it.
pub struct Process {
    pub(super) pid: Pid,
    exit: Option<OwnedFd>,
}

impl Process {
    pub(super) fn of_child(pid: Pid) -> Self {
        let exit = rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()).ok();
        Self { pid, exit }
    }

    /// Becomes readable when the process ends. Without one, ask for the status now and then.
    pub(super) fn exit_descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.exit.as_ref().map(AsFd::as_fd)
    }

    /// How the process ended, if it has. It stays unreaped, so its id and group stay valid.
    pub(super) fn status(&self) -> io::Result<Option<Status>> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(waitid(WaitId::Pid(self.pid), options)?.and_then(|ended| {
            ended
                .exit_status()
                .map(Status::Exited)
                .or(ended.terminating_signal().map(Status::Signalled))
        }))
    }

    /// Waits for the process to end.
    pub fn wait(&self, watch: &Watch) -> Result<Status, Stop> {
        let exit = Vec::from_iter(self.exit_descriptor().map(|exit| (exit, Readiness::Readable)));
        loop {
            if let Some(status) = self.status()? {
                return Ok(status);
            }
            watch.wait(&exit, exit.is_empty().then_some(PROCESS_TICK))?;
        }
    }
}

/// Does nothing for a process that is not a child.
pub(super) fn reap(pid: Pid) {
    let _ = retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
}
