//! A small process that cleans up if the runner is killed, since SIGKILL leaves it no time to.
//!
//! The guard sleeps on a pipe from the runner. The groups to end are in memory that the two share, so
//! a test costs no system call. The folders to remove come down the pipe.
#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::fs;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Mutex, Weak};

use rustix::process::{Pid, Signal, kill_process, setpgid};

use super::plan::{block_signals, set_signal_mask};
use super::{flavour, group, process};
use crate::lock;

/// Far more than the groups that exist at once.
const SLOTS: usize = 1 << 16;

static CURRENT: Mutex<Weak<Guard>> = Mutex::new(Weak::new());

/// Ends the processes of every [`Group`](super::Group) if this process dies without doing so.
pub struct Guard {
    pub(crate) pid: Pid,
    pipe: PipeWriter,
    leaders: Table,
    /// How many slots have been used, and those of them that are free again.
    slots: Mutex<(usize, Vec<usize>)>,
}

/// A process, and the group that it leads if it leads one, in the guard's care.
pub(crate) struct Guarded {
    pub pid: Pid,
    guard: Arc<Guard>,
    slot: usize,
}

impl Guard {
    /// The guard, which is started if there is none. It ends when the last of these is dropped.
    pub fn get() -> io::Result<Arc<Self>> {
        let mut current = lock(&CURRENT);
        let guard = current.upgrade().map_or_else(|| Self::start().map(Arc::new), Ok)?;
        *current = Arc::downgrade(&guard);
        Ok(guard)
    }

    fn start() -> io::Result<Self> {
        super::shortage::descriptor_room();
        let ((reader, pipe), leaders) = (flavour::while_none_forks(io::pipe)?, Table::new()?);
        // The guard keeps this mask, so that only SIGKILL can end it.
        let mask = block_signals();
        // SAFETY: the child takes no lock but the allocator's, which libc makes safe across a fork.
        let pid = flavour::while_none_forks(|| unsafe { libc::fork() });
        if pid == 0 {
            // It must not unwind into the runner's code.
            _ = std::panic::catch_unwind(|| stand_guard(&reader, leaders.slots()));
            // SAFETY: this only ends the process.
            unsafe { libc::_exit(0) }
        }
        let pid = Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error);
        set_signal_mask(&mask);
        let guard = Self { pid: pid?, pipe, leaders, slots: Mutex::default() };
        // CI systems kill the runner's whole group.
        setpgid(Some(guard.pid), None)?;
        Ok(guard)
    }

    /// Has the guard remove `folder`, and end every process that has it in a variable.
    pub fn look_after(&self, folder: &Path) -> io::Result<()> {
        (&self.pipe).write_all(&[folder.as_os_str().as_bytes(), b"\0"].concat())
    }

    pub(crate) fn watch_over(self: &Arc<Self>, pid: Pid) -> Guarded {
        let (used, free) = &mut *lock(&self.slots);
        let slot = free.pop().unwrap_or_else(|| std::mem::replace(used, *used + 1));
        self.leaders.set(slot, pid.as_raw_pid());
        Guarded { pid, guard: Arc::clone(self), slot }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        _ = kill_process(self.pid, Signal::KILL);
        process::reap(self.pid);
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        self.guard.leaders.set(self.slot, 0);
        lock(&self.guard.slots).1.push(self.slot);
    }
}

fn stand_guard(mut pipe: &PipeReader, leaders: &[AtomicI32]) {
    flavour::name_guard();
    let open = flavour::open_descriptors();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor != pipe.as_raw_fd()) {
        // SAFETY: the descriptors' owners belong to the runner, and never run in this process.
        unsafe { libc::close(descriptor) };
    }
    // A program that is started from here needs the first three descriptors to be taken.
    let _standard = [(); 3].map(|()| fs::File::open("/dev/null"));
    let mut folders = Vec::new();
    _ = pipe.read_to_end(&mut folders);
    let folders = Vec::from_iter(folders.split(|byte| *byte == 0).filter(|it| !it.is_empty()));
    let leaders = leaders.iter().filter_map(|slot| Pid::from_raw(slot.load(Ordering::SeqCst)));
    let leaders = Vec::from_iter(leaders);
    let settings = Vec::from_iter(folders.iter().map(|folder| [b"TMPDIR=", *folder].concat()));
    let daemons = flavour::processes_with(&settings);
    group::kill_with_descendants(&leaders, &[&leaders[..], &daemons].concat());
    for folder in folders {
        _ = super::remove_all(Path::new(OsStr::from_bytes(folder)));
    }
}

/// Memory that a fork shares.
struct Table(&'static [AtomicI32; SLOTS]);

impl Table {
    fn new() -> io::Result<Self> {
        let (access, kind) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANON);
        // SAFETY: fresh pages are zeros, which are valid slots, and they stay mapped until the drop.
        unsafe {
            let size = size_of::<[AtomicI32; SLOTS]>();
            match libc::mmap(std::ptr::null_mut(), size, access, kind, -1, 0) {
                libc::MAP_FAILED => Err(io::Error::last_os_error()),
                memory => Ok(Self(&*memory.cast())),
            }
        }
    }

    fn slots(&self) -> &[AtomicI32] {
        self.0
    }

    fn set(&self, slot: usize, value: i32) {
        self.0.get(slot).inspect(|slot| slot.store(value, Ordering::SeqCst));
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the slots any more.
        unsafe { libc::munmap(self.0.as_ptr().cast_mut().cast(), size_of_val(self.0)) };
    }
}
