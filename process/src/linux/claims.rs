//! Keeps two users, in one process or two, from working on the same name in a folder at once.
#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::time::Duration;

use super::{Watch, patiently};
use crate::Stop;

/// Stays empty. Each name locks one byte past its end.
const LOCK_FILE: &str = ".alight-locks";
const RETRY: Duration = Duration::from_millis(10);

/// The sole use of a name, until this is dropped or the process dies.
pub struct Claim {
    _lock: Option<File>,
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
        let open =
            |create| File::options().append(true).create(create).open(folder.join(LOCK_FILE));
        // Asking to create it locks the whole folder, even if it is there.
        let open = || open(false).or_else(|_| open(true));
        let Ok(file) = patiently(watch, open) else {
            return watch.check().map(|()| Some(Self { _lock: None }));
        };
        let byte = libc::flock {
            l_type: libc::F_WRLCK as _,
            l_whence: libc::SEEK_SET as _,
            l_start: position(name),
            l_len: 1,
            l_pid: 0,
        };
        // SAFETY: the descriptor is open, and the call only reads `byte`.
        let is_taken = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_SETLK, &byte) } < 0
            && matches!(
                io::Error::last_os_error().raw_os_error(),
                Some(libc::EAGAIN | libc::EACCES)
            );
        Ok((!is_taken).then_some(Self { _lock: Some(file) }))
    }
}

/// FNV-1a, since every release of Alight must choose the same byte.
fn position(name: &OsStr) -> libc::off_t {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    let hash = name.as_encoded_bytes().iter().fold(0xcbf2_9ce4_8422_2325, step);
    (hash % (libc::off_t::MAX as u64 / 2)) as libc::off_t
}
