//! A two-way connection to another process, which can also carry the end of a further one.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, IoSlice, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;

use rustix::io::retry_on_intr;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, sendmsg};

use super::{Awaited, flavour};
use crate::{Stop, Watch};

/// This process's end of a connection.
pub struct Socket(UnixStream);

impl Socket {
    /// Whether [`send`](Self::send) can attach a file, which lets the other process serve through forks.
    pub const CARRIES_FILES: bool = true;

    /// A socket, and the end to give to another process.
    pub fn pair() -> io::Result<(Self, File)> {
        let (own, other) = flavour::while_none_forks(UnixStream::pair)?;
        Ok((Self(own), OwnedFd::from(other).into()))
    }

    /// Sends all of `bytes`, and `attached` with the first of them.
    pub fn send(&self, bytes: &[u8], attached: Option<&File>) -> io::Result<()> {
        let attached = Vec::from_iter(attached.map(AsFd::as_fd));
        let mut sent = send_with(self.0.as_fd(), bytes, &attached)?;
        while sent < bytes.len() {
            sent += send_with(self.0.as_fd(), &bytes[sent..], &[])?;
        }
        Ok(())
    }

    /// Waits for some bytes, and says how many came: 0 if the other side has gone.
    pub fn receive(&self, buffer: &mut [u8], watch: &Watch) -> Result<usize, Stop> {
        while watch.wait(&[Awaited::input(&self.0)], None)? != [true] {}
        match (&self.0).read(buffer) {
            Err(error) if error.kind() == ErrorKind::ConnectionReset => Ok(0),
            count => Ok(count?),
        }
    }

    /// Tells the other side that nothing more will be sent.
    pub fn hang_up(&self) {
        // This fails only if it has already gone.
        let _ = self.0.shutdown(std::net::Shutdown::Write);
    }
}

/// Sends the start of `bytes` with up to four descriptors, and says how much that was.
pub(crate) fn send_with(
    socket: BorrowedFd,
    bytes: &[u8],
    attached: &[BorrowedFd],
) -> io::Result<usize> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !attached.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(attached));
    }
    Ok(retry_on_intr(|| {
        sendmsg(socket, &[IoSlice::new(bytes)], &mut control, flavour::SEND_FLAGS)
    })?)
}

/// Text that another process holds as raw bytes.
pub fn system_text(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}
