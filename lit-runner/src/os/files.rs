//! Opening, reading and writing files that may be pipes or devices, without hanging on them.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use super::{Readiness, Stop, Watch, set_nonblocking};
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

/// Writes all of `bytes` to a file that no other process shares, waiting while a pipe has no room.
pub(crate) fn write_file(mut file: &File, mut bytes: &[u8], watch: &Watch) -> Result<(), Stop> {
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
