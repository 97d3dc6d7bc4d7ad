//! Watching and interrupting processes, as each system does it.
#![cfg_attr(windows, allow(unsafe_code))]

use std::process::{Child, Command};
use std::time::{Duration, Instant};

pub fn wait_for(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn assert_ends(pid: &str) {
    wait_for("a test's process to end", || !is_running(pid));
}

#[cfg(target_os = "linux")]
pub fn is_running(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()))
        .is_ok_and(|it| !it.contains(") Z "))
}

#[cfg(all(unix, not(target_os = "linux")))]
pub fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|letter| *letter != b'Z')
}

#[cfg(windows)]
pub fn is_running(pid: &str) -> bool {
    use windows_sys::Win32::Foundation::{CloseHandle, WAIT_TIMEOUT};
    use windows_sys::Win32::System::Threading::{
        OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject,
    };
    // SAFETY: the calls take no pointers, and fail for a process that has gone.
    unsafe {
        let process = OpenProcess(PROCESS_SYNCHRONIZE, 0, pid.trim().parse().unwrap());
        let is_running = WaitForSingleObject(process, 0) == WAIT_TIMEOUT;
        CloseHandle(process);
        is_running
    }
}

/// Starts `command` so that [`interrupt`] reaches it alone.
pub fn start_interruptible(command: &mut Command) -> Child {
    #[cfg(windows)]
    {
        use windows_sys::Win32::System::{Console, Threading};
        // SAFETY: the call takes no pointers. It does nothing if this process has a console already.
        unsafe { Console::AllocConsole() };
        std::os::windows::process::CommandExt::creation_flags(
            command,
            Threading::CREATE_NEW_PROCESS_GROUP,
        );
    }
    command.spawn().unwrap()
}

/// Does what Ctrl-C does, or on Windows Ctrl-Break. Returns the status that Alight should then exit with.
pub fn interrupt(child: &Child) -> i32 {
    #[cfg(unix)]
    signal(child, rustix::process::Signal::INT);
    #[cfg(windows)]
    {
        use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, GenerateConsoleCtrlEvent};
        // SAFETY: the call takes no pointers.
        assert_ne!(unsafe { GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, child.id()) }, 0);
    }
    if cfg!(windows) { 131 } else { 130 }
}

#[cfg(unix)]
pub fn signal(child: &Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}
