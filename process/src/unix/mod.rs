//! What Linux, macOS and the other Unixes share. The rest is in the `flavour`.

pub(crate) mod byte_locks;
mod console;
pub(crate) mod family;
mod files;
pub(crate) mod group;
pub(crate) mod guard;
mod interrupt;
pub(crate) mod plan;
pub(crate) mod process;
mod programs;
mod replacing;
pub(crate) mod shortage;
mod signals;
pub(crate) mod socket;
mod waiting;

pub use console::Console;
pub(crate) use files::{canonical, is_on_disk, new_pipe};
pub use files::{file_version, open, own_stream, remove_all, write_file};
pub(crate) use flavour::{Growth, NameLock, await_input, fork_warm, process_room};
pub use flavour::{Layouts, Listings, Orphans, Released, WarmTools};
pub use group::{Group, end_adopted_group};
pub use guard::Guard;
pub use interrupt::Interrupt;
pub use process::Process;
pub use programs::{
    become_program, can_run, find_program, is_of_unknown_format, is_program, make_link,
    write_script,
};
pub(crate) use replacing::{is_stream, open_stream, put_in_place, require_writable, take_standing};
pub(crate) use shortage::descriptor_room;
pub use shortage::is_shortage;
pub use signals::{BROKEN_PIPE, forbid_core_files, kill_self, prepare_process};
pub use socket::{Socket, system_text};
pub(crate) use waiting::{Awaited, Feed, wait};

#[cfg(native_linux)]
use crate::linux as flavour;
#[cfg(not(native_linux))]
use crate::posix as flavour;
#[cfg(not(native_linux))]
pub(crate) use crate::posix::space_taken;

/// A command's variables.
pub type Environment = std::collections::BTreeMap<String, std::ffi::OsString>;

/// What stands between the folders of PATH.
pub const PATH_LIST_SEPARATOR: &str = ":";
