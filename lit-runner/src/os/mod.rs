//! Everything that depends on the operating system: processes, signals, pipes and special files.

mod console;
mod files;
mod group;
mod growth;
mod interrupt;
mod orphans;
mod paths;
mod process;
mod programs;
mod replace;
mod signals;
mod socket;
mod table;
mod warm;
mod watch;

pub(crate) use console::Console;
pub(crate) use files::{OpenMode, open, read_file, write_file};
pub(crate) use group::{Group, end_adopted_group};
pub(crate) use growth::Growth;
pub(crate) use interrupt::Interrupt;
pub(crate) use orphans::Orphans;
pub(crate) use paths::{real_path, without_dots};
pub(crate) use process::{Environment, Launch, Limits, Process, Resource, Status};
pub(crate) use programs::{
    extend_search_path, find_program, is_of_unknown_format, is_program, link_program, search_path,
    write_script,
};
pub(crate) use replace::check_replaceable;
pub use replace::{replace_file, survive_file_size_limit};
pub(crate) use signals::{BROKEN_PIPE, forbid_core_files, kill_self, signal_in_exit_code};
pub(crate) use socket::{Socket, send_with_socket, system_text};
pub(crate) use warm::{WarmTools, Warmth};
pub(crate) use watch::{Readiness, Stop, Watch, set_nonblocking};

pub(crate) const PATH_LIST_SEPARATOR: &str = ":";
