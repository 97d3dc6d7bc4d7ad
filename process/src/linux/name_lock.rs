//! A lock on a name, which belongs to an open file and so also keeps threads apart.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::Path;

use crate::claims::{open_lock_file, position};
use crate::unix::byte_locks::is_refused;

pub(crate) struct NameLock {
    _file: File,
}

impl NameLock {
    /// Nothing if another has `name` in the lock file `path`.
    pub fn take(path: &Path, name: &OsStr) -> io::Result<Option<Self>> {
        let file = open_lock_file(path)?;
        let is_taken = is_refused(&file, libc::F_OFD_SETLK, libc::F_WRLCK as _, position(name));
        Ok((!is_taken).then_some(Self { _file: file }))
    }
}
