//! Sleeping until a descriptor is ready, and writing to a pipe as it gets room.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::Interrupt;

/// A descriptor, and what it is to become ready for.
#[derive(Clone, Copy)]
pub(crate) struct Awaited<'a>(BorrowedFd<'a>, PollFlags);

impl<'a> Awaited<'a> {
    pub fn input(source: &'a impl AsFd) -> Self {
        Self(source.as_fd(), PollFlags::IN)
    }

    pub fn room(file: &'a File) -> Self {
        Self(file.as_fd(), PollFlags::OUT)
    }
}

/// Says which of `awaited` are ready. It may return early with none.
pub(crate) fn wait(
    interrupt: &Interrupt,
    awaited: &[Awaited],
    at_most: Option<Duration>,
) -> io::Result<Vec<bool>> {
    let all = awaited.iter().copied().chain([Awaited::input(&interrupt.reader)]);
    let mut polled = Vec::from_iter(all.map(|it| PollFd::from_borrowed_fd(it.0, it.1)));
    // Without `ppoll`, the time is a 32-bit number of milliseconds.
    let timeout = at_most.map(|time| time.min(Duration::from_secs(1 << 20)));
    match poll(&mut polled, timeout.and_then(|time| Timespec::try_from(time).ok()).as_ref()) {
        Ok(_) | Err(rustix::io::Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    Ok(polled[..awaited.len()].iter().map(|entry| !entry.revents().is_empty()).collect())
}

pub(super) fn set_nonblocking(descriptor: impl AsFd, nonblocking: bool) -> io::Result<()> {
    Ok(rustix::io::ioctl_fionbio(descriptor, nonblocking)?)
}

/// Bytes on their way into a pipe, which closes when this is dropped.
pub(crate) struct Feed {
    pipe: File,
    bytes: Vec<u8>,
    written: usize,
}

impl Feed {
    pub fn new(pipe: File, bytes: Vec<u8>) -> io::Result<Self> {
        set_nonblocking(&pipe, true).map(|()| Self { pipe, bytes, written: 0 })
    }

    pub fn awaited(&self) -> Awaited<'_> {
        Awaited::room(&self.pipe)
    }

    /// Goes on once it is ready, and says whether it has finished.
    pub fn advance(&mut self) -> bool {
        self.written += match self.pipe.write(&self.bytes[self.written..]) {
            Ok(count) => count,
            Err(error)
                if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) =>
            {
                0
            }
            // The reader has gone, and wants no more.
            Err(_) => return true,
        };
        self.written == self.bytes.len()
    }
}
