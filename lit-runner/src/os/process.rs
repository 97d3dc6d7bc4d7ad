//! Starting one command and learning how it ended.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{CStr, OsString, c_int, c_void};
use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::ptr::null_mut;
use std::time::Duration;

use rustix::fs::Mode;
pub(crate) use rustix::process::Resource;
use rustix::process::{Pid, Rlimit, WaitId, WaitIdOptions, waitid};

pub(crate) type Environment = BTreeMap<String, OsString>;

/// What `umask` and `ulimit` have set.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Limits {
    pub umask: Option<u32>,
    /// `None` is unlimited.
    pub resources: Vec<(Resource, Option<u64>)>,
}

/// A command, ready to start.
pub(crate) struct Launch<'a> {
    pub program: &'a Path,
    /// Includes the name that the program is called by.
    pub args: &'a [String],
    pub cwd: &'a Path,
    pub environment: &'a Environment,
    pub limits: &'a Limits,
    /// Standard input, output and error.
    pub streams: [BorrowedFd<'a>; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Exited(i32),
    Signalled(i32),
}

impl Status {
    /// The exit code, or the signal's number negated.
    pub fn code(self) -> i32 {
        match self {
            Self::Exited(code) => code,
            Self::Signalled(signal) => -signal,
        }
    }

    pub fn signal(self) -> Option<i32> {
        if let Self::Signalled(signal) = self { Some(signal) } else { None }
    }

    /// The system's words for the signal, such as `Aborted`.
    pub fn signal_description(self) -> Option<String> {
        let signal = self.signal()?;
        // SAFETY: strsignal returns a string that stays valid until this thread's next call to it.
        let description = unsafe { CStr::from_ptr(libc::strsignal(signal)) };
        Some(description.to_string_lossy().into_owned())
    }
}

impl From<ExitStatus> for Status {
    fn from(status: ExitStatus) -> Self {
        status.signal().map_or(Self::Exited(status.code().unwrap_or(1)), Self::Signalled)
    }
}

/// Starts a process group, and returns its leader, which has already ended.
///
/// No command may lead: a leader cannot start a session, so `setsid false` would fork and succeed.
pub(super) fn found_group() -> io::Result<Pid> {
    extern "C" fn lead(_: *mut c_void) -> c_int {
        rustix::process::setpgid(None, None).is_err().into()
    }
    let mut stack = [MaybeUninit::<u128>::uninit(); 4096];
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_FILES | libc::SIGCHLD;
    // SAFETY: the child makes one system call on a stack of its own, while this thread waits for it.
    let pid = unsafe { libc::clone(lead, stack.as_mut_ptr_range().end.cast(), flags, null_mut()) };
    Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)
}

/// A started command. Its [`Group`](super::Group) ends and reaps it.
pub(crate) struct Process {
    pub(super) pid: Pid,
    exit: Option<OwnedFd>,
}

impl Process {
    /// Starts `launch` in the process group `group`.
    pub(super) fn spawn(launch: &Launch, group: Pid) -> io::Result<Self> {
        let mut command = command(launch)?;
        command.process_group(group.as_raw_pid());
        let mut attempts = 0;
        let child = loop {
            match command.spawn() {
                // Another thread's child may briefly hold a just-written script open.
                Err(error) if error.kind() == ErrorKind::ExecutableFileBusy && attempts < 100 => {
                    attempts += 1;
                    std::thread::sleep(Duration::from_millis(2));
                }
                result => break result?,
            }
        };
        Ok(Self::of_child(Pid::from_child(&child)))
    }

    pub(super) fn of_child(pid: Pid) -> Self {
        let exit = rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()).ok();
        Self { pid, exit }
    }

    /// Becomes readable when the process ends. Without one, ask for the status now and then.
    pub fn exit_descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.exit.as_ref().map(AsFd::as_fd)
    }

    /// How the process ended, if it has. It stays unreaped, so its id and group stay valid.
    pub fn status(&self) -> io::Result<Option<Status>> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(waitid(WaitId::Pid(self.pid), options)?.and_then(|ended| {
            ended
                .exit_status()
                .map(Status::Exited)
                .or(ended.terminating_signal().map(Status::Signalled))
        }))
    }
}

fn command(launch: &Launch) -> io::Result<Command> {
    let mut command = Command::new(launch.program);
    if let [name, args @ ..] = launch.args {
        command.arg0(name).args(args);
    }
    let [stdin, stdout, stderr] = launch.streams.map(|stream| stream.try_clone_to_owned());
    command.current_dir(launch.cwd).env_clear().envs(launch.environment);
    command.stdin(stdin?).stdout(stdout?).stderr(stderr?);
    if *launch.limits != Limits::default() {
        let limits = launch.limits.clone();
        let apply = move || {
            if let Some(mask) = limits.umask {
                rustix::process::umask(Mode::from_bits_truncate(mask as _));
            }
            for &(resource, limit) in &limits.resources {
                rustix::process::setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
            }
            Ok(())
        };
        // SAFETY: the closure only makes system calls, which is allowed between fork and exec.
        unsafe { command.pre_exec(apply) };
    }
    Ok(command)
}
