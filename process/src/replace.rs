//! Writing a file so that readers see the old one or the whole new one.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::system::{self, is_stream};

/// Writes `path` by renaming a finished file over it. Missing folders are made.
pub fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if is_stream(path) {
        return fill(&system::open_stream(path)?, write);
    }
    let (draft, path) = draft_for(path)?;
    if let Ok(old) = fs::metadata(&path) {
        system::take_standing(draft.as_file(), &old)?;
    }
    fill(draft.as_file(), write)?;
    system::put_in_place(draft, &path)
}

/// Whether [`replace_file`] could write `path` now.
pub fn check_replaceable(path: &Path) -> io::Result<()> {
    if is_stream(path) { Ok(()) } else { draft_for(path).map(drop) }
}

/// A new file beside the one that `path` leads to, and that one's path. Its name starts with a dot,
/// so one that a kill leaves behind is never taken for a test.
fn draft_for(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    // This refuses a write-protected file, which a rename would not, and a loop of links.
    match system::require_writable(path) {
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
