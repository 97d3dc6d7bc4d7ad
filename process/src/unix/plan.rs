//! What a new process does between its birth and `exec`.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int};
use std::io;
use std::os::fd::AsRawFd;
use std::ptr::null;

use rustix::fs::Mode;
use rustix::process::{self as system, Pid, Rlimit};

use super::shortage::original_descriptor_limit;
use crate::{Launch, Resource};

/// All that the child needs, worked out beforehand since it may not allocate. While this exists, the
/// thread takes no signals, so that none of the runner's handlers runs in the child.
pub(crate) struct Plan<'a> {
    launch: &'a Launch<'a>,
    program: CString,
    cwd: CString,
    args: Vec<*const c_char>,
    variables: Vec<*const c_char>,
    /// What those two point to.
    _texts: [Vec<CString>; 2],
    signal_mask: libc::sigset_t,
}

impl<'a> Plan<'a> {
    pub fn new(launch: &'a Launch) -> io::Result<Self> {
        let setting = |(name, value): (&String, &std::ffi::OsString)| {
            CString::new([name.as_bytes(), b"=", value.as_encoded_bytes()].concat())
        };
        let args: Vec<CString> =
            launch.args.iter().map(|word| CString::new(&**word)).collect::<Result<_, _>>()?;
        let variables: Vec<CString> =
            launch.environment.iter().map(setting).collect::<Result<_, _>>()?;
        let list =
            |texts: &[CString]| texts.iter().map(|text| text.as_ptr()).chain([null()]).collect();
        Ok(Self {
            launch,
            program: CString::new(launch.program.as_os_str().as_encoded_bytes())?,
            cwd: CString::new(launch.cwd.as_os_str().as_encoded_bytes())?,
            args: list(&args),
            variables: list(&variables),
            _texts: [args, variables],
            signal_mask: block_signals(),
        })
    }

    /// In the child: joins `group` or starts one, and takes on the folder, streams and limits.
    pub fn prepare(&self, group: Option<Pid>) -> io::Result<()> {
        system::setpgid(None, group)?;
        system::chdir(&*self.cwd)?;
        for (number, stream) in (0..).zip(self.launch.streams) {
            // SAFETY: the child has a descriptor table of its own, and no stream is among the first three.
            checked(unsafe { libc::dup2(stream.as_raw_fd(), number) })?;
        }
        self.set_limits()?;
        forget_signal_handlers();
        set_signal_mask(&self.signal_mask);
        Ok(())
    }

    /// In the child: becomes the program, and returns only if that fails.
    pub fn execute(&self) -> io::Result<()> {
        let (args, variables) = (self.args.as_ptr(), self.variables.as_ptr());
        // SAFETY: the lists hold C strings and end in null.
        checked(unsafe { libc::execve(self.program.as_ptr(), args, variables) })
    }

    fn set_limits(&self) -> io::Result<()> {
        if let Some(limit) = original_descriptor_limit() {
            system::setrlimit(system::Resource::Nofile, limit)?;
        }
        if let Some(mask) = self.launch.limits.umask {
            system::umask(Mode::from_bits_truncate(mask as _));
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

impl Drop for Plan<'_> {
    fn drop(&mut self) {
        set_signal_mask(&self.signal_mask);
    }
}

/// Returns the mask that the thread had.
pub(crate) fn block_signals() -> libc::sigset_t {
    // SAFETY: all zeros is a valid set, and the call fills it.
    let all = unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        all
    };
    set_signal_mask(&all)
}

/// Returns the mask that the thread had.
pub(crate) fn set_signal_mask(mask: &libc::sigset_t) -> libc::sigset_t {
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

pub(crate) fn checked(result: c_int) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
