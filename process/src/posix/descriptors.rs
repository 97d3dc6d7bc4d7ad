//! Finding the open descriptors, and waiting on one that `poll` cannot be trusted with.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use rustix::event::{FdSetElement, Timespec, fd_set_insert, fd_set_num_elements, select};
use rustix::io::Errno;

use crate::{Stop, Watch};

/// macOS's `OPEN_MAX`. Its `setrlimit` may refuse more, whatever the hard limit says.
pub(crate) const WANTED_DESCRIPTORS: u64 = 10_240;

pub(crate) fn open_descriptors() -> Vec<i32> {
    // SAFETY: asking for a descriptor's flags changes nothing, and fails for one that is not open.
    let is_open = |descriptor: &i32| unsafe { libc::fcntl(*descriptor, libc::F_GETFD) } >= 0;
    (0..WANTED_DESCRIPTORS as i32).filter(is_open).collect()
}

/// Waits until reading `file` would not block. macOS's `poll` does not work on devices, and misses the
/// end of a named pipe.
pub(crate) fn await_input(file: &File, watch: &Watch) -> Result<(), Stop> {
    const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
    let bound = file.as_raw_fd() + 1;
    loop {
        watch.check()?;
        let mut set = vec![FdSetElement::default(); fd_set_num_elements(1, bound)];
        fd_set_insert(&mut set, file.as_raw_fd());
        // SAFETY: the one descriptor in the set is open.
        match unsafe { select(bound, Some(&mut set), None, None, Some(&TICK)) } {
            Ok(0) | Err(Errno::INTR) => {}
            outcome => return Ok(outcome.map(drop).map_err(io::Error::from)?),
        }
    }
}
