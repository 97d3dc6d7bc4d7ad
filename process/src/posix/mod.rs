//! The flavour of Unix for macOS and the rest. It uses only what POSIX has, and the `ps` program.

mod descriptors;
mod listings;
mod name_lock;
mod orphans;
mod spawn;
mod table;

use std::os::fd::OwnedFd;

pub(crate) use descriptors::{WANTED_DESCRIPTORS, await_input, open_descriptors};
pub use listings::Listings;
pub(crate) use name_lock::NameLock;
pub use orphans::Orphans;
use rustix::net::SendFlags;
use rustix::process::{Pid, Resource, getrlimit};
pub(crate) use spawn::{found_group, spawn_in_group, while_none_forks};
pub(crate) use table::{command_line, live_processes, processes_with};

pub(crate) use crate::fallback::{Growth, fork_warm};
pub use crate::fallback::{Layouts, Released, WarmTools};

/// macOS lacks `MSG_NOSIGNAL`, and Rust programs ignore the signal anyway.
pub(crate) const SEND_FLAGS: SendFlags = SendFlags::empty();

/// POSIX has no descriptor for a process.
pub(crate) fn exit_descriptor(_: Pid) -> Option<OwnedFd> {
    None
}

/// POSIX gives a process no way to change its name.
pub(crate) fn name_guard() {}

/// How many more processes may start, up to `needed`. Half of the user's limit is left for other work.
pub(crate) fn process_room(needed: u64) -> u64 {
    getrlimit(Resource::Nproc).current.map_or(needed, |limit| needed.min(limit / 2))
}

pub(crate) fn space_taken(file: &std::fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::blocks(file) * 512
}
