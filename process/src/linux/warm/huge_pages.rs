//! Copies of held tools' code in huge pages. A fork takes one page fault for each huge page that it
//! uses, where it would take 32 for the same stretch of the file.
//!
//! All servers that have loaded a library share one copy of it.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::Pid;

use super::mapping::Mapping;
use crate::linux::{PROBES_NAME, lock};
use crate::{FileVersion, file_version};

const HUGE_PAGE: u64 = 2 << 20;
/// For all the copies of one run.
const MOST_BYTES: u64 = 1 << 30;

type SharedCopy = Arc<OnceLock<Option<File>>>;

#[derive(Default)]
pub(super) struct HugePages {
    shared: Mutex<HashMap<Origin, SharedCopy>>,
    bytes: AtomicU64,
}

/// The bytes of a file that a stretch of memory holds.
#[derive(PartialEq, Eq, Hash)]
struct Origin {
    /// Of the file that is mapped, which may have been replaced since.
    inode: u64,
    /// Absent for probes, which are in no folder and never change.
    version: Option<FileVersion>,
    bytes: Range<u64>,
}

/// The whole huge pages within one read-only mapping.
pub(super) struct Stretch {
    pub range: Range<u64>,
    pub is_executable: bool,
    /// Absent if the loader has written to it.
    origin: Option<Origin>,
}

impl HugePages {
    /// Calls `replace` with each stretch of the process that has a copy, or that `may_copy` lets have one.
    pub fn offer(&self, pid: Pid, may_copy: bool, replace: impl Fn(&Stretch, &File)) {
        let table = fs::read_to_string(format!("/proc/{pid}/smaps")).unwrap_or_default();
        for mut stretch in stretches(&table) {
            let origin = stretch.origin.take();
            let shared = origin.map(|it| Arc::clone(lock(&self.shared).entry(it).or_default()));
            let copy = shared.unwrap_or_default();
            if may_copy {
                copy.get_or_init(|| self.copy(pid, &stretch.range).ok());
            }
            if let Some(Some(file)) = copy.get() {
                replace(&stretch, file);
            }
        }
    }

    fn copy(&self, pid: Pid, range: &Range<u64>) -> io::Result<File> {
        let length = range.end - range.start;
        if self.bytes.fetch_add(length, Ordering::Relaxed) + length > MOST_BYTES {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let file = File::from(memfd_create("alight-code", MemfdFlags::CLOEXEC)?);
        file.set_len(length)?;
        // The kernel makes a huge page only where there is a small one.
        (0..length).step_by(HUGE_PAGE as usize).try_for_each(|at| file.write_all_at(&[0], at))?;
        fill(&file, pid, range.start, length as usize).map(|()| file)
    }
}

/// Puts `file` in huge pages, and copies the process's memory at `address` into it.
fn fill(file: &File, pid: Pid, address: u64, length: usize) -> io::Result<()> {
    use libc::*;
    let room_length = length + HUGE_PAGE as usize;
    // SAFETY: all that is written to or unmapped lies within `room`, which is fresh memory.
    unsafe {
        let room = mmap(std::ptr::null_mut(), room_length, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if room == MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let start = room.map_addr(|it| it.next_multiple_of(HUGE_PAGE as usize));
        let own = iovec { iov_base: start, iov_len: length };
        let theirs = iovec { iov_base: address as *mut c_void, iov_len: length };
        let (access, flags) = (PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED);
        const MADV_COLLAPSE: c_int = 25;
        let is_filled = mmap(start, length, access, flags, file.as_raw_fd(), 0) == start
            && madvise(start, length, MADV_COLLAPSE) == 0
            && process_vm_readv(pid.as_raw_pid(), &own, 1, &theirs, 1, 0) == length as isize;
        let outcome = if is_filled { Ok(()) } else { Err(io::Error::last_os_error()) };
        munmap(room, room_length);
        outcome
    }
}

/// Reads `/proc/PID/smaps`, where each mapping's line is followed by its figures.
fn stretches(table: &str) -> Vec<Stretch> {
    let (mut stretches, mut mapping) = (Vec::new(), None);
    for line in table.lines() {
        match line.strip_prefix("Anonymous:") {
            Some(size) => {
                stretches.extend(mapping.take().and_then(|it| stretch(&it, size.trim() == "0 kB")))
            }
            None => mapping = mapping.or_else(|| Mapping::parse(line)),
        }
    }
    stretches
}

fn stretch(mapping: &Mapping, is_unchanged: bool) -> Option<Stretch> {
    let Range { start, end } = mapping.range;
    let range = start.checked_next_multiple_of(HUGE_PAGE)?..end / HUGE_PAGE * HUGE_PAGE;
    if range.is_empty() || !mapping.is_readable || mapping.is_writable {
        return None;
    }
    // A copy's name leads to no file, so none is copied again.
    let version = file_version(Path::new(&mapping.name));
    (version.is_some() || mapping.name == format!("/memfd:{PROBES_NAME} (deleted)"))
        .then_some(())?;
    let bytes = range.start - start + mapping.offset..range.end - start + mapping.offset;
    let origin = is_unchanged.then_some(Origin { inode: mapping.inode, version, bytes });
    Some(Stretch { range, is_executable: mapping.is_executable, origin })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_huge_pages_of_unchanged_files_are_shared() {
        let program = std::env::current_exe().unwrap();
        let program = program.display();
        let table = format!(
            "100000-700000 r-xp 00003000 08:01 7    {program}\nSize: 6144 kB\nAnonymous:   0 kB\n\
             800000-a01000 r--p 00603000 08:01 7    {program}\nAnonymous:   8 kB\n\
             c00000-e00000 rw-p 00804000 08:01 7    {program}\nAnonymous:   0 kB\n\
             e01000-1000000 r--p 00000000 08:01 7    {program}\nAnonymous:   0 kB\n\
             1000000-1200000 r-xp 00000000 00:01 9    /memfd:alight-code (deleted)\nAnonymous:   0 kB\n\
             1200000-1400000 r-xp 00000000 00:01 8    /memfd:{PROBES_NAME} (deleted)\nAnonymous:   0 kB\n"
        );
        let found = stretches(&table)
            .into_iter()
            .map(|it| (it.range, it.is_executable, it.origin.map(|origin| origin.bytes)));
        assert_eq!(
            Vec::from_iter(found),
            [
                (0x200000..0x600000, true, Some(0x103000..0x503000)),
                (0x800000..0xa00000, false, None),
                (0x1200000..0x1400000, true, Some(0..0x200000))
            ]
        );
    }
}
