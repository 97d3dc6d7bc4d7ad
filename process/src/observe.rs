//! What observing a test can tell, in terms that are the same on every system. `Observer` does the
//! observing, or says that it is not possible here.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{FileVersion, Probes};

/// What is about to be done with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Asks whether it is there and what it is, or follows it as a link.
    Look,
    /// Reads it, or runs it.
    Read,
    /// The latest [`Read`](Self::Read) of it only loaded it, and with probes.
    Probed,
    /// Reads a folder's names.
    List,
    /// Makes, alters or removes it, in a way that depends on what is there.
    Change,
    /// Gives it another name, and so everything in it too.
    Move,
    /// Writes it anew, whatever it held.
    Replace,
}

/// Learns what one test does. It is called on other threads, while the caller waits.
pub trait Witness: Send + Sync {
    /// `path` is absolute, and no folder in it is a link.
    fn sees(&self, path: &Path, access: Access);

    /// What to load in place of the code of the program or library at `path`.
    fn probes(&self, path: &Path) -> Option<Arc<Probes>>;
}

/// A copy of a program's code in which each function sets a flag. Addresses count from where the
/// program is loaded.
pub struct ProbedCode<'a> {
    /// The file that it was made from.
    pub version: FileVersion,
    /// Takes the place of the executable pages.
    pub code: &'a [u8],
    /// Where those are in memory.
    pub code_address: u64,
    /// Where those are in the file.
    pub code_offset: u64,
    /// Where the program starts.
    pub entry: u64,
    /// Where the flags go.
    pub flags_address: i64,
    /// The room for them, in whole pages.
    pub flags_length: u64,
    /// More code, which goes right after the flags.
    pub stubs: &'a [u8],
}

/// Why a test may depend on more than a [`Witness`] was told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// It used a socket that may lead to another program or machine.
    Network,
    /// It used a device, or a file that shows the state of the system.
    Device(PathBuf),
    /// It did something that cannot be followed.
    Unseen,
}

/// What is known once the observed work has ended.
#[derive(Default)]
pub struct Observation {
    /// For each program with probes, the flags that were set, in order.
    pub entered: Vec<(Arc<Probes>, Vec<u32>)>,
    /// The first that arose.
    pub doubt: Option<Doubt>,
    /// Being observed may have changed what it did, so its outcome means nothing.
    pub was_disturbed: bool,
}
