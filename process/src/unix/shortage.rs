//! The limit on descriptors, and the errors that say that something has run out.

use std::io;
use std::sync::LazyLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::flavour::{WANTED_DESCRIPTORS, open_descriptors};

/// For the runner's own files, and for what it opens for a moment.
const SPARE_DESCRIPTORS: usize = 16;

struct Descriptors {
    /// The limit that the runner was started with, if it has raised that.
    original: Option<Rlimit>,
    /// How many it can open. Half are for pipelines.
    room: usize,
}

static DESCRIPTORS: LazyLock<Descriptors> = LazyLock::new(|| {
    let original = getrlimit(Resource::Nofile);
    let soft = original.current.unwrap_or(u64::MAX);
    let wanted = original.maximum.unwrap_or(u64::MAX).min(WANTED_DESCRIPTORS);
    let is_raised = wanted > soft
        && setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..original }).is_ok();
    let limit = if is_raised { wanted } else { soft.min(WANTED_DESCRIPTORS) } as usize;
    let open = open_descriptors().len();
    let room = limit.saturating_sub(open + SPARE_DESCRIPTORS);
    Descriptors { original: is_raised.then_some(original), room }
});

/// The limit for commands, if the runner's own is another. It has been settled once a guard exists.
pub(crate) fn original_descriptor_limit() -> Option<Rlimit> {
    LazyLock::get(&DESCRIPTORS)?.original
}

/// How many descriptors the runner can open, once it has raised its limit as far as it may.
pub(crate) fn descriptor_room() -> usize {
    DESCRIPTORS.room
}

/// Whether `error` says that descriptors, processes or memory ran out.
pub fn is_shortage(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE | libc::EAGAIN | libc::ENOMEM))
}
