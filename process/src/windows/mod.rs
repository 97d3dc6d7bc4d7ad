//! Windows 10 and later.

mod command_line;
mod console;
mod crashes;
mod environment;
mod files;
mod group;
mod interrupt;
mod links;
mod listings;
mod name_lock;
mod programs;
mod replacing;
mod socket;
mod spawn;
mod waiting;

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;

pub use console::{Console, prepare_process};
pub use crashes::{BROKEN_PIPE, forbid_core_files, kill_self};
pub use environment::Environment;
pub(crate) use files::{canonical, is_on_disk, new_pipe, space_taken};
pub use files::{file_version, open, own_stream, remove_all, write_file};
pub use group::{Group, Guard, Orphans, Process, end_adopted_group};
pub use interrupt::Interrupt;
pub use links::make_link;
pub use listings::Listings;
pub(crate) use name_lock::NameLock;
pub use programs::{
    become_program, can_run, find_program, is_of_unknown_format, is_program, write_script,
};
pub(crate) use replacing::{is_stream, open_stream, put_in_place, require_writable, take_standing};
pub use socket::{Socket, system_text};
pub(crate) use waiting::{Awaited, Feed, await_input, wait};
use windows_sys::Win32::Foundation::{
    ERROR_COMMITMENT_LIMIT, ERROR_NO_SYSTEM_RESOURCES, ERROR_NOT_ENOUGH_MEMORY, ERROR_OUTOFMEMORY,
    ERROR_TOO_MANY_OPEN_FILES,
};

pub(crate) use crate::fallback::{Growth, fork_warm};
pub use crate::fallback::{Layouts, Released, WarmTools};

/// What stands between the folders of PATH.
pub const PATH_LIST_SEPARATOR: &str = ";";

/// A process may have about 16 million handles.
pub(crate) fn descriptor_room() -> usize {
    1 << 20
}

/// Only memory limits the number of processes.
pub(crate) fn process_room(needed: u64) -> u64 {
    needed
}

/// Whether `error` says that handles or memory ran out.
pub fn is_shortage(error: &io::Error) -> bool {
    let memory = [ERROR_NOT_ENOUGH_MEMORY, ERROR_OUTOFMEMORY, ERROR_COMMITMENT_LIMIT];
    is_among(error, &memory)
        || is_among(error, &[ERROR_TOO_MANY_OPEN_FILES, ERROR_NO_SYSTEM_RESOURCES])
}

fn is_among(error: &io::Error, codes: &[u32]) -> bool {
    error.raw_os_error().is_some_and(|code| codes.contains(&code.cast_unsigned()))
}

/// The outcome of a call that returns 0 when it fails.
fn checked(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// `text` in UTF-16, with a NUL at its end.
fn wide(text: impl AsRef<OsStr>) -> io::Result<Vec<u16>> {
    let mut units = Vec::from_iter(text.as_ref().encode_wide());
    if units.contains(&0) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "the text has a NUL in it"));
    }
    units.push(0);
    Ok(units)
}
