//! Starts a program. The standard library would copy the whole runner to set a child's limits, and
//! needs descriptors to do it; this shares the runner's memory until `exec`, and needs none.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use rustix::process::{self as system, Pid};

use crate::Launch;
use crate::unix::plan::{Plan, checked};
use crate::unix::process::reap;

/// Where a new process belongs.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    InGroup(Pid),
    Alone,
    /// Alone, and stopped at its first instruction for this thread to trace.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    Traced,
}

pub(crate) fn spawn_in_group(launch: &Launch, leader: Pid) -> io::Result<Pid> {
    spawn(launch, Place::InGroup(leader))
}

pub(crate) fn spawn(launch: &Launch, place: Place) -> io::Result<Pid> {
    struct Start<'a> {
        plan: Plan<'a>,
        place: Place,
        error: Option<io::Error>,
    }
    extern "C" fn child(start: *mut c_void) -> c_int {
        // SAFETY: this is the `Start`, whose thread is suspended until the child has gone its own way.
        let start = unsafe { &mut *start.cast::<Start>() };
        start.error = carry_out(&start.plan, start.place).err();
        127
    }
    let mut start = Start { plan: Plan::new(launch)?, place, error: None };
    let pid = borrow_thread(child, (&raw mut start).cast(), 0)?;
    start.error.inspect(|_| reap(pid)).map_or(Ok(pid), Err)
}

fn carry_out(plan: &Plan, place: Place) -> io::Result<()> {
    plan.prepare(if let Place::InGroup(group) = place { Some(group) } else { None })?;
    if matches!(place, Place::Traced) {
        // SAFETY: this request takes no pointers.
        checked(unsafe { libc::ptrace(libc::PTRACE_TRACEME, 0, 0usize, 0usize) } as c_int)?;
    }
    plan.execute()
}

/// Starts a process group, and returns its leader, which has already ended.
///
/// No command may lead: a leader cannot start a session, so `setsid false` would fork and succeed.
pub(crate) fn found_group() -> io::Result<Pid> {
    extern "C" fn lead(_: *mut c_void) -> c_int {
        system::setpgid(None, None).is_err().into()
    }
    borrow_thread(lead, null_mut(), libc::CLONE_FILES)
}

/// Runs `work` in a new process that shares this one's memory, while this thread waits.
fn borrow_thread(
    work: extern "C" fn(*mut c_void) -> c_int,
    data: *mut c_void,
    more_flags: c_int,
) -> io::Result<Pid> {
    let mut stack = [const { MaybeUninit::<u128>::uninit() }; 4096];
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD | more_flags;
    // SAFETY: the child only makes system calls, on a stack of its own.
    let pid = unsafe { libc::clone(work, stack.as_mut_ptr_range().end.cast(), flags, data) };
    Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)
}
