//! Finds the names in a folder that start a certain way, without reading a large folder every time.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::lock;

/// Following a folder's changes costs about as much, once, as reading this many names.
const NAMES_BEFORE_FOLLOWING: usize = 20_000;

/// Folders that are asked about often. The kernel reports what any process adds to them.
#[derive(Default)]
pub struct Listings {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    names_read: HashMap<PathBuf, usize>,
    changes: Option<OwnedFd>,
    /// By the kernel's number for each followed folder.
    names: HashMap<i32, BTreeSet<OsString>>,
}

impl Listings {
    /// The names in `folder` that start with `prefix`.
    pub fn starting_with(&self, folder: &Path, prefix: &OsStr) -> io::Result<Vec<OsString>> {
        let has_prefix = |name: &&OsString| name.as_bytes().starts_with(prefix.as_bytes());
        if let Some(names) = lock(&self.state).followed(folder) {
            return Ok(names.range(prefix.to_owned()..).take_while(has_prefix).cloned().collect());
        }
        let names: Vec<OsString> = read(folder)?;
        *lock(&self.state).names_read.entry(folder.to_owned()).or_default() += names.len();
        Ok(names.iter().filter(has_prefix).cloned().collect())
    }
}

impl State {
    /// Nothing if `folder` is not worth following, or the system will follow no more.
    fn followed(&mut self, folder: &Path) -> Option<&BTreeSet<OsString>> {
        self.names_read.get(folder).filter(|count| **count > NAMES_BEFORE_FOLLOWING)?;
        if self.changes.is_none() {
            self.changes = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
        }
        let changes = self.changes.as_ref()?;
        let kinds = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        // Asked each time, since the path may have come to name another folder.
        let number = inotify::add_watch(changes, folder, kinds).ok()?;
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(changes, &mut buffer);
        while let Ok(event) = events.next() {
            let name = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()));
            let is_new = event.events().intersects(ReadFlags::CREATE | ReadFlags::MOVED_TO);
            match (self.names.get_mut(&event.wd()), name) {
                (Some(names), Some(name)) if is_new => _ = names.insert(name.to_owned()),
                (Some(names), Some(name)) => _ = names.remove(name),
                _ if event.events().contains(ReadFlags::QUEUE_OVERFLOW) => self.names.clear(),
                _ => _ = self.names.remove(&event.wd()),
            }
        }
        Some(match self.names.entry(number) {
            Entry::Occupied(names) => names.into_mut(),
            Entry::Vacant(place) => place.insert(read(folder).ok()?),
        })
    }
}

fn read<C: FromIterator<OsString>>(folder: &Path) -> io::Result<C> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
}
