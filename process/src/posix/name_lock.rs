//! A lock on a name. POSIX's locks belong to the process, and closing any descriptor of the file drops
//! them all. So each lock file is opened once, and a table keeps this process's threads apart.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Mutex;

use crate::claims::{open_lock_file, position};
use crate::lock;
use crate::unix::byte_locks::is_refused;

/// A folder's device and inode.
type Folder = (u64, u64);

/// Each folder's lock file, and the bytes of it that are held.
static HELD: Mutex<BTreeMap<Folder, (File, HashSet<u64>)>> = Mutex::new(BTreeMap::new());

pub(crate) struct NameLock {
    folder: Folder,
    position: u64,
}

impl NameLock {
    /// Nothing if another has `name`, in any case, in the lock file `path`.
    pub fn take(path: &Path, name: &OsStr) -> io::Result<Option<Self>> {
        let folder = fs::metadata(path.with_file_name("."))?;
        let (folder, position) =
            ((folder.dev(), folder.ino()), position(&name.to_ascii_lowercase()));
        let mut held = lock(&HELD);
        let (file, bytes) = match held.entry(folder) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert((open_lock_file(path)?, HashSet::new())),
        };
        if !is_refused(file, libc::F_SETLK, libc::F_WRLCK as _, position) && bytes.insert(position)
        {
            return Ok(Some(Self { folder, position }));
        }
        held.retain(|_, (_, bytes)| !bytes.is_empty());
        Ok(None)
    }
}

impl Drop for NameLock {
    fn drop(&mut self) {
        let mut held = lock(&HELD);
        if let Some((file, bytes)) = held.get_mut(&self.folder) {
            is_refused(file, libc::F_SETLK, libc::F_UNLCK as _, self.position);
            bytes.remove(&self.position);
        }
        held.retain(|_, (_, bytes)| !bytes.is_empty());
    }
}
