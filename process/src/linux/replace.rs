//! Writing a file so that readers see the old one or the whole new one.
#![allow(unsafe_code)]

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::fd::IntoRawFd;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::Access;
use tempfile::NamedTempFile;

/// Writes `path` by renaming a finished file over it. Missing folders are made.
pub fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if is_stream(path) {
        return fill(&File::options().append(true).open(path)?, write);
    }
    let (draft, path) = draft_for(path)?;
    if let Ok(old) = fs::metadata(&path) {
        // Only root may give a file away, and only a member may give it to a group.
        _ = fchown(&draft, Some(old.uid()), None);
        _ = fchown(&draft, None, Some(old.gid()));
        draft.as_file().set_permissions(old.permissions())?;
    }
    fill(draft.as_file(), write)?;
    let (file, draft) = draft.into_parts();
    close(file)?;
    Ok(draft.persist(path)?)
}

/// Whether [`replace_file`] could write `path` now.
pub fn check_replaceable(path: &Path) -> io::Result<()> {
    if is_stream(path) { Ok(()) } else { draft_for(path).map(drop) }
}

/// Makes a write past `ulimit -f` an error instead of the end of this process. Unlike ignoring the
/// signal, that is not passed on to the programs that it starts.
pub fn survive_file_size_limit() {
    _ = signal_hook::flag::register(libc::SIGXFSZ, Arc::default());
}

/// A device, a pipe or a name for an open descriptor, none of which may be renamed over.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|name| path.starts_with(name))
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// A new file beside the one that `path` leads to, and that one's path. Its name starts with a dot,
/// so one that a kill leaves behind is never taken for a test.
fn draft_for(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    // This refuses a write-protected file, which a rename would not, and a loop of links.
    match rustix::fs::access(path, Access::WRITE_OK).map_err(io::Error::from) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let mut path = std::path::absolute(path)?;
    while let Ok(target) = fs::read_link(&path) {
        path = path.with_file_name("").join(target);
    }
    let folder = path.parent().filter(|_| !path.is_dir()).ok_or(ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let create = |name: &Path| File::create_new(name);
    let draft = tempfile::Builder::new().prefix(".alight-").make_in(folder, create);
    let in_folder = |error: io::Error| {
        io::Error::new(error.kind(), format!("no new file can be made in its folder: {error}"))
    };
    Ok((draft.map_err(in_folder)?, path))
}

fn fill(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    write(&mut out)?;
    out.flush()
}

/// Dropping the file would lose the failure of a write that a network file system put off.
fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor is open, and `file` has given it up.
    match unsafe { libc::close(file.into_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
