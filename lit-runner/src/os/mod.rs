//! Everything that depends on the operating system: processes, signals, pipes and special files.

mod files;
mod group;
mod growth;
mod orphans;
mod process;
mod replace;
mod socket;
mod table;
mod warm;
mod watch;

pub(crate) use files::{
    OpenMode, extend_search_path, find_program, is_program, link_program, open, read_file,
    real_path, write_script,
};
pub(crate) use group::{Group, end_adopted_group};
pub(crate) use growth::Growth;
pub(crate) use orphans::Orphans;
pub(crate) use process::{
    Environment, Launch, Limits, Process, Resource, Status, forbid_core_files,
};
pub(crate) use replace::check_replaceable;
pub use replace::replace_file;
pub(crate) use socket::{Socket, send_with_socket, system_text};
pub(crate) use warm::{WarmTools, Warmth};
pub(crate) use watch::{Interrupt, Readiness, Stop, Watch, set_nonblocking};

pub(crate) const PATH_LIST_SEPARATOR: &str = ":";
