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
        // SAFETY: the call takes no pointers. It undoes any deafness to Ctrl-C, which would be inherited.
        unsafe { Console::SetConsoleCtrlHandler(None, 0) };
        std::os::windows::process::CommandExt::creation_flags(command, Threading::CREATE_NO_WINDOW);
    }
    command.spawn().unwrap()
}

/// Does what Ctrl-C does.
pub fn interrupt(child: &Child) {
    #[cfg(unix)]
    signal(child, rustix::process::Signal::INT);
    #[cfg(windows)]
    {
        let mut kill = Command::new(crate::project::toolbox::FOLDER.join("kill.exe"));
        assert!(kill.args(["-INT", &child.id().to_string()]).status().unwrap().success());
    }
}

#[cfg(unix)]
pub fn signal(child: &Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}

/// A socket, since another thread's child could hold a pipe's reading end open for a moment.
#[cfg(unix)]
pub fn closed_pipe() -> std::process::Stdio {
    let (socket, _) = std::os::unix::net::UnixStream::pair().unwrap();
    socket.shutdown(std::net::Shutdown::Write).unwrap();
    std::os::fd::OwnedFd::from(socket).into()
}

#[cfg(windows)]
pub fn closed_pipe() -> std::process::Stdio {
    std::io::pipe().unwrap().1.into()
}
