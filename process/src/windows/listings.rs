//! Finds the names in a folder that start a certain way.
#![allow(unsafe_code)]

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::path::Path;

use windows_sys::Win32::Foundation::{ERROR_FILE_NOT_FOUND, INVALID_HANDLE_VALUE};
use windows_sys::Win32::Storage::FileSystem::{
    FindClose, FindFirstFileW, FindNextFileW, WIN32_FIND_DATAW,
};

use super::{is_among, wide};

/// Asks the file system, which keeps a folder's names in order.
#[derive(Default)]
#[non_exhaustive]
pub struct Listings {}

impl Listings {
    /// The names in `folder` that start with `prefix`, in any case.
    pub fn starting_with(&self, folder: &Path, prefix: &OsStr) -> io::Result<Vec<OsString>> {
        // Only a canonical path may be long.
        let mut pattern = folder.canonicalize()?.join(prefix).into_os_string();
        pattern.push("*");
        let (pattern, mut entry) = (wide(pattern)?, WIN32_FIND_DATAW::default());
        // SAFETY: the pattern ends in a NUL, and `entry` is valid to write.
        let search = unsafe { FindFirstFileW(pattern.as_ptr(), &mut entry) };
        if search == INVALID_HANDLE_VALUE {
            let error = io::Error::last_os_error();
            return if is_among(&error, &[ERROR_FILE_NOT_FOUND]) {
                Ok(Vec::new())
            } else {
                Err(error)
            };
        }
        let mut names = Vec::new();
        loop {
            names.extend(entry.cFileName.split(|unit| *unit == 0).next().map(OsString::from_wide));
            // SAFETY: the search is open.
            if unsafe { FindNextFileW(search, &mut entry) } == 0 {
                break;
            }
        }
        // SAFETY: likewise, and it is not used again.
        unsafe { FindClose(search) };
        // The pattern also matches a file by its short name.
        let folded = |name: &OsStr| name.to_string_lossy().to_uppercase();
        names.retain(|name| folded(name).starts_with(&folded(prefix)));
        Ok(names)
    }
}
