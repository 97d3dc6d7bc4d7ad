//! A started command, and learning how it ended.

use std::io;
use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitId, WaitIdOptions, WaitOptions, waitid, waitpid};

use super::Awaited;
use crate::{Status, Stop, Watch};

/// A started command. Its [`Group`](super::Group) ends and reaps it.
pub struct Process {
    pub(crate) pid: Pid,
    exit: Option<OwnedFd>,
}

impl Process {
    pub(crate) fn of_child(pid: Pid) -> Self {
        let exit = super::flavour::exit_descriptor(pid);
        Self { pid, exit }
    }

    /// Becomes ready when the process ends. Without one, ask for the status now and then.
    pub(crate) fn awaited(&self) -> Option<Awaited<'_>> {
        self.exit.as_ref().map(Awaited::input)
    }

    /// How the process ended, if it has. It stays unreaped, so its id and group stay valid.
    pub(crate) fn status(&self) -> io::Result<Option<Status>> {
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
        let exit = Vec::from_iter(self.awaited());
        loop {
            if let Some(status) = self.status()? {
                return Ok(status);
            }
            watch.wait(&exit, exit.is_empty().then_some(Duration::from_millis(2)))?;
        }
    }
}

/// Does nothing for a process that is not a child.
pub(crate) fn reap(pid: Pid) {
    let _ = retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
}
