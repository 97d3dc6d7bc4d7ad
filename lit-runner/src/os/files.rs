//! Finding programs, and opening files that may be pipes or devices without hanging on them.

use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Environment, PATH_LIST_SEPARATOR, Readiness, Watch, set_nonblocking};
use crate::limits;

const FIFO_RETRY: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OpenMode {
    Read,
    Write,
    Append,
}

/// Opens `path` as a shell's redirection would, waiting for the other end of a named pipe.
pub(crate) fn open(path: &Path, mode: OpenMode, watch: &Watch) -> io::Result<File> {
    let mut options = OpenOptions::new();
    match mode {
        OpenMode::Read => options.read(true),
        OpenMode::Write => options.write(true).create(true).truncate(true),
        OpenMode::Append => options.append(true).create(true),
    };
    options.custom_flags(libc::O_NONBLOCK);
    let wait = |descriptors: &[_], at_most| {
        watch.wait(descriptors, at_most).map_err(|stop| watch.defer(stop))
    };
    let is_fifo = || fs::metadata(path).is_ok_and(|metadata| metadata.file_type().is_fifo());
    let file = loop {
        match options.open(path) {
            Err(error) if error.raw_os_error() == Some(libc::ENXIO) && is_fifo() => {
                wait(&[], Some(FIFO_RETRY))?
            }
            result => break result?,
        };
    };
    if mode == OpenMode::Read && file.metadata()?.file_type().is_fifo() {
        while wait(&[(file.as_fd(), Readiness::Readable)], None)? != [true] {}
    }
    set_nonblocking(&file, false)?;
    Ok(file)
}

/// The rest of `file`. A pipe or device is read only up to the limit on piped input.
pub(crate) fn read_file(mut file: &File, watch: &Watch) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if file.metadata()?.is_file() {
        file.read_to_end(&mut bytes)?;
        return Ok(bytes);
    }
    let mut chunk = vec![0; 1 << 16];
    loop {
        if watch
            .wait(&[(file.as_fd(), Readiness::Readable)], None)
            .map_err(|stop| watch.defer(stop))?
            != [true]
        {
            continue;
        }
        match file.read(&mut chunk) {
            Ok(0) => return Ok(bytes),
            Ok(count) => limits::extend_piped_input(&mut bytes, &chunk[..count])
                .map_err(|stop| watch.defer(stop))?,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

/// The file that the command word `name` runs.
pub(crate) fn find_program(
    name: &str,
    folders: impl Iterator<Item = PathBuf>,
    cwd: &Path,
) -> Option<PathBuf> {
    if name.contains('/') {
        return Some(cwd.join(name)).filter(|path| path.is_file());
    }
    folders.map(|folder| cwd.join(folder).join(name)).find(|path| is_program(path))
}

pub(crate) fn is_program(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Puts folders before and after those in the environment's PATH.
pub(crate) fn extend_search_path(
    environment: &mut Environment,
    before: &[PathBuf],
    after: &[PathBuf],
) {
    let current = environment.remove("PATH").map(PathBuf::from);
    let folders: Vec<&OsStr> =
        before.iter().chain(&current).chain(after).map(|folder| folder.as_os_str()).collect();
    environment.insert("PATH".to_owned(), folders.join(PATH_LIST_SEPARATOR.as_ref()));
}

/// `path` with the symbolic links resolved in as much of it as exists.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.to_owned(),
    })
}

pub(crate) fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(program, link)
}

/// Writes an executable `sh` script.
pub(crate) fn write_script(path: &Path, body: &str) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).create_new(true).mode(0o755).open(path)?;
    write!(file, "#!/bin/sh\n{body}\n")
}
