//! A lock on a name, which belongs to an open file and so also keeps threads apart.
#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::Path;

use windows_sys::Win32::Foundation::ERROR_LOCK_VIOLATION;
use windows_sys::Win32::Storage::FileSystem::{LockFile, UnlockFile};

use super::{checked, is_among};
use crate::claims::{open_lock_file, position};

pub(crate) struct NameLock {
    file: File,
    /// The low and the high half of the byte's position.
    position: [u32; 2],
}

impl NameLock {
    /// Nothing if another has `name`, in any case, in the lock file `path`.
    pub fn take(path: &Path, name: &OsStr) -> io::Result<Option<Self>> {
        let (file, position) = (open_lock_file(path)?, position(&name.to_ascii_lowercase()));
        let position @ [low, high] = [position as u32, (position >> 32) as u32];
        // SAFETY: the handle is open.
        match checked(unsafe { LockFile(file.as_raw_handle(), low, high, 1, 0) }) {
            Err(error) if is_among(&error, &[ERROR_LOCK_VIOLATION]) => Ok(None),
            outcome => outcome.map(|()| Some(Self { file, position })),
        }
    }
}

impl Drop for NameLock {
    /// Closing the file would release the byte too, but only in the system's own time.
    fn drop(&mut self) {
        let [low, high] = self.position;
        // SAFETY: the handle is open.
        unsafe { UnlockFile(self.file.as_raw_handle(), low, high, 1, 0) };
    }
}
