//! A two-way connection to another process, which can also carry the end of a further one.

use std::ffi::OsString;
use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStringExt;
pub(crate) use std::os::unix::net::UnixStream as Socket;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

/// Sends the start of `bytes` together with `attached`, and says how much that was.
pub(crate) fn send_with_socket(
    socket: &Socket,
    bytes: &[u8],
    attached: &Socket,
) -> io::Result<usize> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let descriptors = [attached.as_fd()];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    Ok(sendmsg(socket, &[IoSlice::new(bytes)], &mut control, SendFlags::empty())?)
}

/// Text that another process holds as raw bytes.
pub(crate) fn system_text(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}
