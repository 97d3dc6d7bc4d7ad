//! Linux.

mod claims;
mod console;
mod files;
mod group;
mod growth;
mod guard;
mod interrupt;
mod listings;
mod orphans;
mod process;
mod programs;
mod pump;
mod replace;
mod shortage;
mod signals;
mod socket;
mod spawn;
mod table;
mod warm;
mod watch;

pub use claims::Claim;
pub use console::Console;
pub use files::{
    FileVersion, OpenMode, ensure_folder, file_version, open, own_stream, pipe, read_file,
    remove_all, write_file,
};
pub use group::{Group, end_adopted_group};
pub use guard::Guard;
pub use interrupt::Interrupt;
pub use listings::Listings;
pub use orphans::Orphans;
pub use process::Process;
pub use programs::{
    become_program, can_run, extend_search_path, find_program, is_machine_code,
    is_of_unknown_format, is_program, make_link, search_path, write_script,
};
pub use pump::{ChildId, InputId, Log, LogId, Pump};
pub use replace::{check_replaceable, replace_file, survive_file_size_limit};
pub use shortage::{Allowance, is_shortage, most_workers, patiently};
pub use signals::{BROKEN_PIPE, forbid_core_files, kill_self, signal_in_exit_code};
pub use socket::{Socket, system_text};
pub use warm::{Layouts, Released, WarmTools};
pub use watch::Watch;

/// What stands between the folders of PATH.
pub const PATH_LIST_SEPARATOR: &str = ":";

fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
