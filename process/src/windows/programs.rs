//! Finding programs, which Windows knows by the endings in PATHEXT.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::windows::io::{AsRawHandle, IntoRawHandle};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use windows_sys::Win32::Foundation::ERROR_BAD_EXE_FORMAT;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::JobObjects::AssignProcessToJobObject;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use crate::{is_machine_code, is_path};

/// As in lit, they come from the runner's own environment. They have no dots.
static ENDINGS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let list = std::env::var("PATHEXT").ok().filter(|list| !list.is_empty());
    let list = list.unwrap_or(".com;.exe;.bat;.cmd".to_owned()).to_lowercase();
    list.split(';').filter_map(|ending| ending.strip_prefix('.')).map(str::to_owned).collect()
});

/// Whether a file could not be started because it is no Windows program.
pub fn is_of_unknown_format(error: &io::Error) -> bool {
    super::is_among(error, &[ERROR_BAD_EXE_FORMAT])
}

/// The file that the command word `name` runs.
pub fn find_program(
    name: &str,
    folders: impl Iterator<Item = PathBuf>,
    cwd: &Path,
) -> Option<PathBuf> {
    let with_ending = |path: &Path| {
        ENDINGS.iter().map(|ending| path.with_added_extension(ending)).find(|path| path.is_file())
    };
    if !is_path(name) {
        let find = |path: PathBuf| if is_program(&path) { Some(path) } else { with_ending(&path) };
        return folders.map(|folder| cwd.join(folder).join(name)).find_map(find);
    }
    // A test may have a compiler write a program to `%t`, which has no such ending.
    let path = std::path::absolute(cwd.join(name)).ok()?;
    let mut start = [0; 4];
    let is_compiled = File::open(&path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    if is_program(&path) || is_compiled && is_machine_code(&start) {
        return Some(path);
    }
    with_ending(&path).or(path.is_file().then_some(path))
}

/// Whether `path` is a file that is named as a program.
pub fn is_program(path: &Path) -> bool {
    path.extension().is_some_and(|own| ENDINGS.iter().any(|it| own.eq_ignore_ascii_case(it)))
        && path.is_file()
}

/// Windows has no mounts that forbid programs.
pub fn can_run(program: &Path) -> bool {
    program.is_file()
}

/// Runs `command` and exits as it does, since Windows cannot replace a process. Returns only if it
/// cannot be started.
pub fn become_program(command: &mut Command) -> io::Error {
    extern "system" fn leave_to_command(_event: u32) -> i32 {
        1
    }
    // SAFETY: the handler does nothing.
    unsafe { SetConsoleCtrlHandler(Some(leave_to_command), 1) };
    // Within a test, the test's job ends the command, and what it starts may outlive this process.
    if let (None, Ok(job)) = (std::env::var_os("LIT_CURRENT_TESTCASE"), super::group::new_job()) {
        // SAFETY: the handles are open.
        unsafe { AssignProcessToJobObject(job.as_raw_handle(), GetCurrentProcess()) };
        // It closes when this process ends, and takes the command with it.
        _ = job.into_raw_handle();
    }
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

/// Writes a new file, whose name says whether it is a program.
pub fn write_script(path: &Path, text: &str) -> io::Result<()> {
    File::create_new(path)?.write_all(text.as_bytes())
}
