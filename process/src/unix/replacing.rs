//! The steps of replacing a file.
#![allow(unsafe_code)]

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::IntoRawFd;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use tempfile::NamedTempFile;

/// A device, a pipe or a name for an open descriptor, none of which may be renamed over.
pub(crate) fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|name| path.starts_with(name))
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

pub(crate) fn open_stream(path: &Path) -> io::Result<File> {
    File::options().append(true).open(path)
}

pub(crate) fn require_writable(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?)
}

/// Gives `draft` the owner, group and mode of the `old` file.
pub(crate) fn take_standing(draft: &File, old: &Metadata) -> io::Result<()> {
    // Only root may give a file away, and only a member may give it to a group.
    _ = fchown(draft, Some(old.uid()), None);
    _ = fchown(draft, None, Some(old.gid()));
    draft.set_permissions(old.permissions())
}

pub(crate) fn put_in_place(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    let (file, draft) = draft.into_parts();
    close(file)?;
    Ok(draft.persist(path)?)
}

/// Dropping the file would lose the failure of a write that a network file system put off.
fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor is open, and `file` has given it up.
    match unsafe { libc::close(file.into_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
