//! Finding programs on a search path, and making small ones.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Whether a file could not be started because it is neither a binary nor a script with `#!`.
pub fn is_of_unknown_format(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::ENOEXEC)
}

/// The file that the command word `name` runs.
pub fn find_program(
    name: &str,
    folders: impl Iterator<Item = PathBuf>,
    cwd: &Path,
) -> Option<PathBuf> {
    if name.contains('/') {
        return Some(cwd.join(name)).filter(|path| path.is_file());
    }
    folders.map(|folder| cwd.join(folder).join(name)).find(|path| is_program(path))
}

/// Whether `path` is a file that is marked as a program.
pub fn is_program(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Whether the system would start `program`. On some mounts it starts nothing.
pub fn can_run(program: &Path) -> bool {
    rustix::fs::access(program, rustix::fs::Access::EXEC_OK).is_ok()
}

/// Runs `command` in place of this process, and returns only if that fails.
pub fn become_program(command: &mut Command) -> io::Error {
    command.exec()
}

/// Gives the file or folder `original` the further name `link`.
pub fn make_link(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

/// Writes a new file that is marked as a program.
pub fn write_script(path: &Path, text: &str) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).create_new(true).mode(0o777).open(path)?;
    file.write_all(text.as_bytes())?;
    // A child that another thread has just forked shares the descriptor, which keeps the script from
    // running ("Text file busy"). It shares the lock too, so this waits until it has let go.
    let is_locked = file.lock().is_ok();
    drop(file);
    if is_locked { File::open(path)?.lock_shared() } else { Ok(()) }
}
