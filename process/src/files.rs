//! Reading files that may be pipes or devices, without hanging on them.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use crate::stop::extend_piped_input;
use crate::{Watch, patiently, system};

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
pub struct FileVersion(pub(crate) [i64; 5]);

/// The reading and the writing end of a new pipe.
pub fn pipe(watch: &Watch) -> io::Result<(File, File)> {
    patiently(watch, system::new_pipe)
}

/// Makes `folder` and its parents. Looking first spares the lock that making takes on the parent.
pub fn ensure_folder(folder: &Path) -> io::Result<()> {
    if folder.is_dir() { Ok(()) } else { fs::create_dir_all(folder) }
}

/// The rest of `file`. A pipe or device is read only up to the limit on piped input.
pub fn read_file(mut file: &File, watch: &Watch) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if system::is_on_disk(file)? {
        return match file.read_to_end(&mut bytes) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => Err(watch.defer(error.into())),
            outcome => outcome.map(|_| bytes),
        };
    }
    let mut chunk = vec![0; 1 << 16];
    loop {
        system::await_input(file, watch).map_err(|stop| watch.defer(stop))?;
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
