//! Opening, reading and writing files that may be pipes or devices, without hanging on them.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use super::watch::{Readiness, set_nonblocking};
use super::{Watch, patiently};
use crate::stop::{Stop, extend_piped_input};

const FIFO_RETRY: Duration = Duration::from_millis(5);

/// What a redirection does with its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenMode {
    /// `<`.
    Read,
    /// `>`.
    Write,
    /// `>>`.
    Append,
}

/// Tells a file from any other, and from itself before a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileVersion([i64; 5]);

/// Nothing if `path` leads nowhere. A folder stays the same whatever is put in it.
pub fn file_version(path: &Path) -> Option<FileVersion> {
    let file = fs::metadata(path).ok()?;
    let [size, seconds, nanoseconds] =
        if file.is_dir() { [0; 3] } else { [file.size() as i64, file.ctime(), file.ctime_nsec()] };
    Some(FileVersion([file.dev() as i64, file.ino() as i64, size, seconds, nanoseconds]))
}

/// The reading and the writing end of a new pipe.
pub fn pipe(watch: &Watch) -> io::Result<(File, File)> {
    let (reader, writer) = patiently(watch, io::pipe)?;
    Ok((OwnedFd::from(reader).into(), OwnedFd::from(writer).into()))
}

/// This process's standard input, output or error, by its number.
pub fn own_stream(number: usize) -> io::Result<File> {
    let streams = [rustix::stdio::stdin(), rustix::stdio::stdout(), rustix::stdio::stderr()];
    Ok(streams[number].try_clone_to_owned()?.into())
}

/// Makes `folder` and its parents. Looking first spares the lock that making takes on the parent.
pub fn ensure_folder(folder: &Path) -> io::Result<()> {
    if folder.is_dir() { Ok(()) } else { fs::create_dir_all(folder) }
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
    let wait = |descriptors: &[_], at_most| {
        watch.wait(descriptors, at_most).map_err(|stop| watch.defer(stop))
    };
    let is_fifo = || fs::metadata(path).is_ok_and(|metadata| metadata.file_type().is_fifo());
    let file = loop {
        match patiently(watch, || options.open(path)) {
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
pub fn read_file(mut file: &File, watch: &Watch) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if file.metadata()?.is_file() {
        return match file.read_to_end(&mut bytes) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => Err(watch.defer(error.into())),
            outcome => outcome.map(|_| bytes),
        };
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
            Ok(count) => {
                extend_piped_input(&mut bytes, &chunk[..count]).map_err(|stop| watch.defer(stop))?
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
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
                watch.wait(&[(file.as_fd(), Readiness::Writable)], None)?;
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
