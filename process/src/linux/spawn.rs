//! Starts a program. The standard library would copy the whole runner to set a child's limits, and
//! needs descriptors to do it; this shares the runner's memory until `exec`, and needs none.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::ptr::{null, null_mut};

use rustix::fs::Mode;
use rustix::process::{self as system, Pid, Rlimit};

use super::process::reap;
use super::shortage::original_descriptor_limit;
use crate::{Launch, Resource};

/// Where a new process belongs.
#[derive(Clone, Copy)]
pub(super) enum Place {
    InGroup(Pid),
    Alone,
    /// Alone, and stopped at its first instruction for this thread to trace.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    Traced,
}

/// All that the child needs, worked out beforehand since it may not allocate.
struct Plan<'a> {
    launch: &'a Launch<'a>,
    place: Place,
    program: CString,
    cwd: CString,
    args: Vec<*const c_char>,
    variables: Vec<*const c_char>,
    signal_mask: libc::sigset_t,
    error: Option<io::Error>,
}

pub(super) fn spawn(launch: &Launch, place: Place) -> io::Result<Pid> {
    let setting = |(name, value): (&String, &std::ffi::OsString)| {
        CString::new([name.as_bytes(), b"=", value.as_encoded_bytes()].concat())
    };
    let args: Vec<CString> =
        launch.args.iter().map(|word| CString::new(&**word)).collect::<Result<_, _>>()?;
    let variables: Vec<CString> =
        launch.environment.iter().map(setting).collect::<Result<_, _>>()?;
    let list = |texts: &[CString]| texts.iter().map(|text| text.as_ptr()).chain([null()]).collect();
    let mut plan = Plan {
        launch,
        place,
        program: CString::new(launch.program.as_os_str().as_encoded_bytes())?,
        cwd: CString::new(launch.cwd.as_os_str().as_encoded_bytes())?,
        args: list(&args),
        variables: list(&variables),
        signal_mask: block_signals(),
        error: None,
    };
    extern "C" fn child(plan: *mut c_void) -> c_int {
        // SAFETY: this is the plan, whose thread is suspended until the child has gone its own way.
        let plan = unsafe { &mut *plan.cast::<Plan>() };
        plan.error = plan.carry_out().err();
        127
    }
    let pid = borrow_thread(child, (&raw mut plan).cast(), 0);
    set_signal_mask(&plan.signal_mask);
    let pid = pid?;
    plan.error.inspect(|_| reap(pid)).map_or(Ok(pid), Err)
}

impl Plan<'_> {
    fn carry_out(&self) -> io::Result<()> {
        let group = if let Place::InGroup(group) = self.place { Some(group) } else { None };
        system::setpgid(None, group)?;
        system::chdir(&*self.cwd)?;
        for (number, stream) in (0..).zip(self.launch.streams) {
            // SAFETY: the child has a descriptor table of its own, and no stream is among the first three.
            checked(unsafe { libc::dup2(stream.as_raw_fd(), number) })?;
        }
        self.set_limits()?;
        forget_signal_handlers();
        set_signal_mask(&self.signal_mask);
        // SAFETY: the lists hold C strings and end in null.
        unsafe {
            if matches!(self.place, Place::Traced) {
                checked(libc::ptrace(libc::PTRACE_TRACEME, 0, 0usize, 0usize) as c_int)?;
            }
            checked(libc::execve(
                self.program.as_ptr(),
                self.args.as_ptr(),
                self.variables.as_ptr(),
            ))
        }
    }

    fn set_limits(&self) -> io::Result<()> {
        if let Some(limit) = original_descriptor_limit() {
            system::setrlimit(system::Resource::Nofile, limit)?;
        }
        if let Some(mask) = self.launch.limits.umask {
            system::umask(Mode::from_bits_truncate(mask));
        }
        for &(resource, limit) in &self.launch.limits.resources {
            let resource = match resource {
                Resource::Memory => system::Resource::As,
                Resource::Stack => system::Resource::Stack,
                Resource::Descriptors => system::Resource::Nofile,
                Resource::FileSize => system::Resource::Fsize,
                Resource::CoreSize => system::Resource::Core,
            };
            system::setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
        }
        Ok(())
    }
}

/// Starts a process group, and returns its leader, which has already ended.
///
/// No command may lead: a leader cannot start a session, so `setsid false` would fork and succeed.
pub(super) fn found_group() -> io::Result<Pid> {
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

/// Returns the mask that the thread had.
pub(super) fn block_signals() -> libc::sigset_t {
    // SAFETY: all zeros is a valid set, and the call fills it.
    let all = unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        all
    };
    set_signal_mask(&all)
}

/// Returns the mask that the thread had.
pub(super) fn set_signal_mask(mask: &libc::sigset_t) -> libc::sigset_t {
    let mut old = *mask;
    // SAFETY: both are valid sets.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, mask, &mut old) };
    old
}

/// The runner's handlers must not run in the child, and only Rust ignores a broken pipe.
fn forget_signal_handlers() {
    const STANDARD_SIGNALS: std::ops::Range<c_int> = 1..32;
    for signal in STANDARD_SIGNALS {
        let handler = super::signals::handler(signal);
        if handler != libc::SIG_DFL && (handler != libc::SIG_IGN || signal == libc::SIGPIPE) {
            // SAFETY: the child has a table of handlers of its own.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
    }
}

fn checked(result: c_int) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
