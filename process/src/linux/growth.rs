//! Notices a file that a test's processes write without end, whoever opened it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::{Pid, getpgid, getpid};

use super::table::children_of_main_thread;
use crate::{ENDLESS_OUTPUT, Group, Launch, SAVED_OUTPUT};

const BYTES_IN_BLOCK: u64 = 512;

pub(crate) struct Growth<'a> {
    last_look: Instant,
    /// How large each file was when first seen, by its device and inode.
    first_seen: HashMap<(u64, u64), Size>,
    /// `/proc` shows every open file, wherever it is.
    _output_base: &'a Path,
}

#[derive(Clone, Copy)]
struct Size {
    length: u64,
    /// What it takes on disk. Tests of huge inputs make sparse files, which take nothing.
    allocated: u64,
}

impl<'a> Growth<'a> {
    /// How often to [`look`](Self::look). Most commands end sooner, and cost nothing.
    pub const INTERVAL: Duration = Duration::from_millis(200);

    pub fn new(_output_base: &'a Path) -> Self {
        Self { last_look: Instant::now(), first_seen: HashMap::new(), _output_base }
    }

    pub fn follow(&mut self, _: &Launch) {}

    /// Ends `group` if one of its files has grown past the limit, and says whether it did.
    pub fn look(&mut self, group: &mut Group) -> io::Result<bool> {
        if self.last_look.elapsed() < Self::INTERVAL {
            return Ok(false);
        }
        self.last_look = Instant::now();
        let mut processes = roots(group);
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

/// The commands that are running, and the members whose parent has gone, if they have been adopted.
fn roots(group: &Group) -> Vec<Pid> {
    let leader = group.leader.as_ref().map(|leader| leader.pid);
    let mut roots = children_of_main_thread(getpid());
    roots.retain(|pid| {
        getpgid(Some(*pid)).is_ok_and(|own| Some(own) == leader) && !group.running.contains(pid)
    });
    roots.extend(&group.running);
    roots
}
