//! Finds the names in a folder that start a certain way.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

/// Reads a folder each time, since POSIX does not report what other processes add to one.
#[derive(Default)]
#[non_exhaustive]
pub struct Listings {}

impl Listings {
    /// The names in `folder` that start with `prefix`, in any case if the file system is blind to that.
    pub fn starting_with(&self, folder: &Path, prefix: &OsStr) -> io::Result<Vec<OsString>> {
        let prefix = prefix.as_bytes();
        let identity = |name: &[u8]| {
            fs::symlink_metadata(folder.join(OsStr::from_bytes(name))).map(|it| it.ino()).ok()
        };
        let has_prefix = |name: &[u8]| {
            name.split_at_checked(prefix.len()).is_some_and(|(start, rest)| {
                start == prefix
                    || start.eq_ignore_ascii_case(prefix)
                        && identity(&[prefix, rest].concat()) == identity(name)
            })
        };
        let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name()));
        names
            .filter(|name| name.as_ref().map_or(true, |name| has_prefix(name.as_bytes())))
            .collect()
    }
}
