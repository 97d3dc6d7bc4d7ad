//! Locks on single bytes of a file.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

/// Sets a lock of this `kind` with the `fcntl` request `request`, and says whether another has the byte.
pub(crate) fn is_refused(file: &File, request: i32, kind: libc::c_short, position: u64) -> bool {
    // SAFETY: all zeros is a valid `flock`, whose fields differ between systems.
    let mut byte: libc::flock = unsafe { std::mem::zeroed() };
    (byte.l_type, byte.l_whence, byte.l_len) = (kind, libc::SEEK_SET as _, 1);
    byte.l_start = (position % (libc::off_t::MAX as u64 / 2)) as _;
    // SAFETY: the descriptor is open, and the call only reads `byte`.
    let has_failed = unsafe { libc::fcntl(file.as_raw_fd(), request, &byte) } < 0;
    has_failed
        && matches!(io::Error::last_os_error().raw_os_error(), Some(libc::EAGAIN | libc::EACCES))
}
