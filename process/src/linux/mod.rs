//! The flavour of Unix that uses Linux's own system calls, to go faster and to see more.

mod growth;
mod listings;
mod name_lock;
#[cfg(observable)]
pub(crate) mod observe;
mod orphans;
mod process_limits;
mod spawn;
mod table;
mod warm;

use std::fs::File;
use std::os::fd::OwnedFd;

pub(crate) use growth::Growth;
pub use listings::Listings;
pub(crate) use name_lock::NameLock;
pub use orphans::Orphans;
pub(crate) use process_limits::process_room;
use rustix::net::SendFlags;
use rustix::process::{Pid, PidfdFlags, pidfd_open};
pub(crate) use spawn::{found_group, spawn_in_group};
pub(crate) use table::{command_line, live_processes, open_descriptors, processes_with};
pub use warm::{Layouts, Released, WarmTools};

use crate::unix::{Awaited, process, shortage, socket};
use crate::{Group, Launch, Process, Stop, Watch, lock};

/// More than any run needs. The kernel refuses an unlimited one.
pub(crate) const WANTED_DESCRIPTORS: u64 = 1 << 16;
pub(crate) const SEND_FLAGS: SendFlags = SendFlags::NOSIGNAL;
/// Of the memory file that holds an observed program's code.
const PROBES_NAME: &str = "alight-probes";

/// Becomes readable when the child `pid` ends.
pub(crate) fn exit_descriptor(pid: Pid) -> Option<OwnedFd> {
    pidfd_open(pid, PidfdFlags::empty()).ok()
}

/// Linux marks a descriptor as not to be inherited in the call that makes it, so this needs no lock.
pub(crate) fn while_none_forks<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Waits until reading `file` would not block.
pub(crate) fn await_input(file: &File, watch: &Watch) -> Result<(), Stop> {
    while watch.wait(&[Awaited::input(file)], None)? != [true] {}
    Ok(())
}

/// Starts `launch` in `group` as a fork of a held tool, if it can.
pub(crate) fn fork_warm(
    group: &mut Group,
    launch: &Launch,
    tools: &WarmTools,
    layouts: &Layouts,
    is_eager: bool,
) -> Option<Process> {
    let leader = group.leader().ok()?;
    let fork = || tools.fork(launch, leader, layouts, is_eager);
    #[cfg(observable)]
    let fork = || observe::while_warming(fork);
    let pid = fork()?;
    Some(group.admit(pid))
}

/// `killall alight` must pass the guard by.
pub(crate) fn name_guard() {
    _ = rustix::thread::set_name(c"test-guard");
}
