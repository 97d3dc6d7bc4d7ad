//! Starts a program with `fork`, since `posix_spawn` can set no limits.
#![allow(unsafe_code)]

use std::io::{self, Read, Write};
use std::sync::Mutex;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitId, WaitIdOptions, setpgid, waitid};

use crate::unix::plan::{Plan, block_signals, set_signal_mask};
use crate::unix::process::reap;
use crate::{Launch, Resource, lock};

/// macOS takes two calls to make a pipe that programs do not inherit. A fork between them would keep the
/// pipe open in another test's program.
pub(crate) fn while_none_forks<T>(work: impl FnOnce() -> T) -> T {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);
    work()
}

pub(crate) fn spawn_in_group(launch: &Launch, leader: Pid) -> io::Result<Pid> {
    let mut limits = launch.limits.clone();
    let Some((_, stack)) = limits.resources.extract_if(.., |it| it.0 == Resource::Stack).last()
    else {
        return spawn(launch, leader);
    };
    // macOS lets only a main thread lower the limit on the stack, and a fork of a worker is none.
    let size = stack.map_or("unlimited".to_owned(), |bytes| (bytes / 1024).to_string());
    let (script, program) =
        (format!(r#"ulimit -s {size} && exec "$0" "$@""#), launch.program.to_string_lossy());
    let words = ["sh", "-c", &script, &program].map(String::from);
    let args = &[&words, launch.args.get(1..).unwrap_or_default()].concat();
    spawn(&Launch { program: "/bin/sh".as_ref(), args, limits: &limits, ..*launch }, leader)
}

fn spawn(launch: &Launch, leader: Pid) -> io::Result<Pid> {
    let plan = Plan::new(launch)?;
    let (pid, mut errors) = while_none_forks(|| {
        // `exec` closes this pipe, so anything that comes down it is an error's number.
        let (reader, mut writer) = io::pipe()?;
        let pid = fork(|| {
            let error = plan.prepare(Some(leader)).and_then(|()| plan.execute()).err();
            let number = error.and_then(|error| error.raw_os_error()).unwrap_or(libc::EINVAL);
            _ = writer.write(&number.to_ne_bytes());
        });
        pid.map(|pid| (pid, reader))
    })?;
    let mut number = [0; 4];
    if errors.read_exact(&mut number).is_err() {
        return Ok(pid);
    }
    reap(pid);
    Err(io::Error::from_raw_os_error(i32::from_ne_bytes(number)))
}

/// Starts a process group, and returns its leader, which has already ended.
///
/// No command may lead: a leader cannot start a session, so `setsid false` would fork and succeed.
pub(crate) fn found_group() -> io::Result<Pid> {
    let mask = block_signals();
    let pid = fork(|| _ = setpgid(None, None));
    set_signal_mask(&mask);
    let pid = pid?;
    retry_on_intr(|| waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT))?;
    Ok(pid)
}

/// `work` may only make system calls, since another thread may have held any lock.
fn fork(work: impl FnOnce()) -> io::Result<Pid> {
    // SAFETY: the child does `work` and ends.
    let pid = unsafe { libc::fork() };
    if pid == 0 {
        work();
        // SAFETY: this only ends the process.
        unsafe { libc::_exit(127) }
    }
    Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)
}
