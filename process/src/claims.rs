//! Keeps two users, in one process or two, from working on the same name in a folder at once.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use crate::system::NameLock;
use crate::{Stop, Watch, patiently};

/// Stays empty. Each name locks one byte past its end.
const LOCK_FILE: &str = ".alight-locks";
const RETRY: Duration = Duration::from_millis(10);

/// The sole use of a name, until this is dropped or the process dies.
pub struct Claim {
    _lock: Option<NameLock>,
}

impl Claim {
    /// Waits until `name` is free in `folder`. Where nothing can be written, nothing needs a claim.
    pub fn wait_for(folder: &Path, name: &OsStr, watch: &Watch) -> Result<Self, Stop> {
        loop {
            if let Some(claim) = Self::if_free(folder, name, watch)? {
                return Ok(claim);
            }
            watch.off_the_clock(|| watch.wait(&[], Some(RETRY)))?;
        }
    }

    /// Nothing if another has `name` now.
    pub fn if_free(folder: &Path, name: &OsStr, watch: &Watch) -> Result<Option<Self>, Stop> {
        match patiently(watch, || NameLock::take(&folder.join(LOCK_FILE), name)) {
            Ok(lock) => Ok(lock.map(|lock| Self { _lock: Some(lock) })),
            Err(_) => watch.check().map(|()| Some(Self { _lock: None })),
        }
    }
}

pub(crate) fn open_lock_file(path: &Path) -> io::Result<File> {
    let open = |create| File::options().write(true).create(create).truncate(false).open(path);
    // Asking to create it locks the whole folder, even if it is there.
    open(false).or_else(|_| open(true))
}

/// FNV-1a, since every release of Alight must choose the same byte.
pub(crate) fn position(name: &OsStr) -> u64 {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    let hash = name.as_encoded_bytes().iter().fold(0xcbf2_9ce4_8422_2325, step);
    hash % (i64::MAX as u64 / 2)
}
