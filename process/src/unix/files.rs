//! Opening, reading and writing files that may be pipes or devices, without hanging on them.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::flavour::{self, await_input};
use super::waiting::{Awaited, set_nonblocking};
use crate::{FileVersion, OpenMode, Stop, Watch, patiently};

const FIFO_RETRY: Duration = Duration::from_millis(5);

/// Nothing if `path` leads nowhere. A folder stays the same whatever is put in it.
pub fn file_version(path: &Path) -> Option<FileVersion> {
    let file = fs::metadata(path).ok()?;
    let [size, seconds, nanoseconds] =
        if file.is_dir() { [0; 3] } else { [file.size() as i64, file.ctime(), file.ctime_nsec()] };
    Some(FileVersion([file.dev() as i64, file.ino() as i64, size, seconds, nanoseconds]))
}

pub(crate) fn new_pipe() -> io::Result<(File, File)> {
    let (reader, writer) = flavour::while_none_forks(io::pipe)?;
    Ok((OwnedFd::from(reader).into(), OwnedFd::from(writer).into()))
}

/// This process's standard input, output or error, by its number.
pub fn own_stream(number: usize) -> io::Result<File> {
    let streams = [rustix::stdio::stdin(), rustix::stdio::stdout(), rustix::stdio::stderr()];
    Ok(streams[number].try_clone_to_owned()?.into())
}

/// Removes a file, a link or a whole folder, even one that has been closed to its owner.
pub fn remove_all(path: &Path) -> io::Result<()> {
    fn open_up(folder: &Path) -> io::Result<()> {
        fs::set_permissions(folder, fs::Permissions::from_mode(0o700))?;
        fs::read_dir(folder)?.try_for_each(|entry| match entry? {
            entry if entry.file_type()?.is_dir() => open_up(&entry.path()),
            _ => Ok(()),
        })
    }
    let remove = || match fs::symlink_metadata(path)?.is_dir() {
        true => fs::remove_dir_all(path).or_else(|error| match error.kind() {
            ErrorKind::PermissionDenied => open_up(path).and_then(|()| fs::remove_dir_all(path)),
            _ => Err(error),
        }),
        false => fs::remove_file(path),
    };
    remove().or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Opens `path` as a shell's redirection would, waiting for the other end of a named pipe.
pub fn open(path: &Path, mode: OpenMode, watch: &Watch) -> io::Result<File> {
    let mut options = OpenOptions::new();
    match mode {
        OpenMode::Read => options.read(true),
        OpenMode::Write => options.write(true).create(true).truncate(true),
        OpenMode::Append => options.append(true).create(true),
    };
    options.custom_flags(libc::O_NONBLOCK);
    let is_fifo = || fs::metadata(path).is_ok_and(|metadata| metadata.file_type().is_fifo());
    let file = loop {
        match patiently(watch, || options.open(path)) {
            Err(error) if error.raw_os_error() == Some(libc::ENXIO) && is_fifo() => {
                watch.wait(&[], Some(FIFO_RETRY)).map_err(|stop| watch.defer(stop))?
            }
            result => break result?,
        };
    };
    if mode == OpenMode::Read && file.metadata()?.file_type().is_fifo() {
        await_input(&file, watch).map_err(|stop| watch.defer(stop))?;
    }
    set_nonblocking(&file, false)?;
    Ok(file)
}

/// Writes all of `bytes` to a file that no other process shares, waiting while a pipe has no room.
pub fn write_file(mut file: &File, mut bytes: &[u8], watch: &Watch) -> Result<(), Stop> {
    set_nonblocking(file, true)?;
    while !bytes.is_empty() {
        match file.write(bytes) {
            Ok(count) => bytes = &bytes[count..],
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                watch.wait(&[Awaited::room(file)], None)?;
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

pub(crate) fn is_on_disk(file: &File) -> io::Result<bool> {
    Ok(file.metadata()?.is_file())
}

pub(crate) fn canonical(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}
