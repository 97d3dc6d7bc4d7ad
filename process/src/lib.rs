//! Starts, watches and ends processes, and holds tools warm. Every system call that the standard
//! library lacks is here, in one folder for each system.
//!
//! The files beside this one are the same everywhere, and reach the system as `system`, which is
//! `unix/` or `windows/`. `unix/` in turn has a `flavour`: `linux/`, or `posix/` for macOS and the rest.
//! The Cargo feature `portable` chooses `posix/` on Linux too. `fallback/` has what both `posix/` and
//! `windows/` use in place of Linux's features.
//!
//! This crate serves Alight's others, and may change with any release.

mod claims;
#[cfg(not(native_linux))]
mod fallback;
mod files;
mod launch;
#[cfg(native_linux)]
mod linux;
mod observe;
mod paths;
#[cfg(all(unix, not(native_linux)))]
mod posix;
mod programs;
mod pump;
mod replace;
mod shortage;
mod stop;
#[cfg(unix)]
mod unix;
#[cfg(not(observable))]
mod unobservable;
mod watch;
#[cfg(windows)]
mod windows;

pub use claims::Claim;
pub use files::{FileVersion, OpenMode, ensure_folder, pipe, read_file};
pub use launch::{Launch, Limits, Resource, Status, signal_in_exit_code};
#[cfg(observable)]
pub use linux::observe::{Observer, Probes, unobserved};
pub use observe::{Access, Doubt, Observation, ProbedCode, Witness};
pub use paths::{below_root, real_path, resolved_folder, with_slashes, without_dots};
pub use programs::{extend_search_path, is_machine_code, is_path, program_in, search_path};
pub use pump::{ChildId, InputId, Log, LogId, Pump};
pub use replace::{check_replaceable, replace_file};
pub use shortage::{Allowance, most_workers, patiently};
pub use stop::{ENDLESS_OUTPUT, SAVED_OUTPUT, Stop};
pub use system::{
    BROKEN_PIPE, Console, Environment, Group, Guard, Interrupt, Layouts, Listings, Orphans,
    PATH_LIST_SEPARATOR, Process, Released, Socket, WarmTools, become_program, can_run,
    end_adopted_group, file_version, find_program, forbid_core_files, is_of_unknown_format,
    is_program, is_shortage, kill_self, make_link, open, own_stream, prepare_process, remove_all,
    system_text, write_file, write_script,
};
#[cfg(unix)]
use unix as system;
#[cfg(not(observable))]
pub use unobservable::{Observer, Probes, unobserved};
pub use watch::Watch;
#[cfg(windows)]
use windows as system;

/// Locks `mutex`, even if a thread has panicked with it.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
