//! How a stand-in that a script has started stops its job. All that the script sees is a status, which
//! `not`, `||` or XFAIL could turn into a success, so the stand-in also leaves a note for the shell.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use alight_process::{Stop, search_path};

use crate::NAME_VARIABLE;
use crate::launchers::is_stand_in_folder;

fn note_path(stand_in_folder: &Path, job_name: &str) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    job_name.hash(&mut hasher);
    stand_in_folder.with_file_name(format!("fault-{:x}", hasher.finish()))
}

/// In a stand-in's own process: tells the job that it belongs to, if any, that it has no verdict.
pub(crate) fn report(cause: &str) {
    let path = std::env::var_os("PATH").map(|path| ("PATH".to_owned(), path));
    let folder = search_path(&path.into_iter().collect()).find(|it| is_stand_in_folder(it));
    if let (Some(folder), Ok(job_name)) = (folder, std::env::var(NAME_VARIABLE)) {
        // The stand-in fails in any case.
        _ = fs::write(note_path(&folder, &job_name), cause);
    }
}

/// An error if a stand-in has reported a fault since the last call.
pub(crate) fn require_none(stand_in_folder: &Path, job_name: &str) -> Result<(), Stop> {
    let path = note_path(stand_in_folder, job_name);
    if !path.exists() {
        return Ok(());
    }
    let cause = fs::read_to_string(&path)?;
    fs::remove_file(path)?;
    Err(Stop::Fault(cause))
}
