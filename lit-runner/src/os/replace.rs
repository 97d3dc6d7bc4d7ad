//! Writing a file so that readers see the old one or the whole new one.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::real_path;

/// Writes `path` by renaming a finished file over it. Missing folders are made.
pub fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if is_stream(path) {
        return fill(&File::options().append(true).open(path)?, write);
    }
    let (draft, path) = draft_for(path)?;
    fill(draft.as_file(), write)?;
    if let Ok(old) = fs::metadata(&path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok(draft.persist(path).map(drop)?)
}

/// Whether [`replace_file`] could write `path` now.
pub(crate) fn check_replaceable(path: &Path) -> io::Result<()> {
    if is_stream(path) { Ok(()) } else { draft_for(path).map(drop) }
}

/// A device, a pipe or a name for an open descriptor, none of which may be renamed over.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|name| path.starts_with(name))
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// A new file beside the one that `path` leads to, and that one's path.
fn draft_for(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let path = real_path(&std::path::absolute(path)?);
    let folder = path.parent().filter(|_| !path.is_dir()).ok_or(ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let ordinary = Permissions::from_mode(0o666);
    let draft =
        tempfile::Builder::new().prefix(".alight-").permissions(ordinary).tempfile_in(folder)?;
    Ok((draft, path))
}

fn fill(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    write(&mut out)?;
    out.flush()
}
