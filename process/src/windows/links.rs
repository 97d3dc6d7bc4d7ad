//! Further names for files and folders, without symbolic links, which need a privilege.

use std::path::Path;
use std::{fs, io};

/// Entries of a folder that are linked one by one, where a junction cannot be made.
const MOST_ENTRIES: usize = 1000;

/// Gives the file or folder `original` the further name `link`: as a hard link or a junction, and
/// otherwise as a copy. A copy of a folder has only the entries that are nearest its top.
pub fn make_link(original: &Path, link: &Path) -> io::Result<()> {
    if link.symlink_metadata().is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    if !original.is_dir() {
        return link_file(original, link);
    }
    if junction::create(original, link).is_ok() && junction::exists(link).unwrap_or(false) {
        return Ok(());
    }
    let (mut folders, mut room) =
        (std::collections::VecDeque::from([(original.to_owned(), link.to_owned())]), MOST_ENTRIES);
    while let Some((original, copy)) = folders.pop_front() {
        fs::create_dir_all(&copy)?;
        for entry in fs::read_dir(original).into_iter().flatten().flatten().take(room) {
            room -= 1;
            match (entry.path(), copy.join(entry.file_name())) {
                (inner, copy) if inner.is_dir() => folders.push_back((inner, copy)),
                // One that cannot be read could not have been read through a link either.
                (file, copy) => _ = link_file(&file, &copy),
            }
        }
    }
    Ok(())
}

/// A hard link cannot lead to another volume.
fn link_file(original: &Path, link: &Path) -> io::Result<()> {
    fs::hard_link(original, link).or_else(|_| fs::copy(original, link).map(drop))
}
