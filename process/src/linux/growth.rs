//! Notices a file that a test's processes write without end, whoever opened it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

use super::Group;
use super::table::children_of_main_thread;
use crate::{ENDLESS_OUTPUT, SAVED_OUTPUT};

const BYTES_IN_BLOCK: u64 = 512;

pub(super) struct Growth {
    last_look: Instant,
    /// How large each file was when first seen, by its device and inode.
    first_seen: HashMap<(u64, u64), Size>,
}

#[derive(Clone, Copy)]
struct Size {
    length: u64,
    /// What it takes on disk. Tests of huge inputs make sparse files, which take nothing.
    allocated: u64,
}

impl Growth {
    /// How often to [`look`](Self::look). Most commands end sooner, and cost nothing.
    pub const INTERVAL: Duration = Duration::from_millis(200);

    pub fn new() -> Self {
        Self { last_look: Instant::now(), first_seen: HashMap::new() }
    }

    /// Ends `group` if one of its files has grown past the limit, and says whether it did.
    pub fn look(&mut self, group: &mut Group) -> io::Result<bool> {
        if self.last_look.elapsed() < Self::INTERVAL {
            return Ok(false);
        }
        self.last_look = Instant::now();
        let mut processes = group.roots();
        while let Some(pid) = processes.pop() {
            processes.extend(children_of_main_thread(pid));
            let mut descriptors =
                fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
            if let Some((file, first)) = descriptors.find_map(|entry| self.endless(&entry.path())) {
                group.end();
                // Give the disk back; the test has no verdict anyway.
                file.set_len(first.length + SAVED_OUTPUT)?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn endless(&mut self, descriptor: &Path) -> Option<(File, Size)> {
        // The link's own mode tells how the descriptor was opened.
        fs::symlink_metadata(descriptor)
            .ok()
            .filter(|link| link.permissions().mode() & 0o200 != 0)?;
        let file = fs::metadata(descriptor).ok().filter(fs::Metadata::is_file)?;
        let now = Size { length: file.len(), allocated: file.blocks() * BYTES_IN_BLOCK };
        let first = *self.first_seen.entry((file.dev(), file.ino())).or_insert(now);
        let growth = now
            .allocated
            .saturating_sub(first.allocated)
            .min(now.length.saturating_sub(first.length));
        if growth <= ENDLESS_OUTPUT {
            return None;
        }
        Some((File::options().write(true).open(descriptor).ok()?, first))
    }
}
