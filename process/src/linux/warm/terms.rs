//! What a tool depended on before `main`. A command gets a fork only while all of that is the same.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use super::preload;
use crate::{Environment, FileVersion, Launch, file_version};

#[derive(Default)]
pub(super) struct Terms {
    /// The environment of the trial.
    pub environment: Environment,
    pub variables_read: BTreeSet<String>,
    /// Each path that the loader tried, as it wrote it, so that a link or a new library is noticed.
    files: BTreeMap<PathBuf, Option<FileVersion>>,
    /// Standard streams that it asked about, and found to be pipes.
    pub inspected_streams: BTreeSet<usize>,
    /// A constructor keeps the number of arguments, as Rust's standard library does.
    pub keeps_argument_count: bool,
}

impl Terms {
    pub fn add_file(&mut self, path: &Path) {
        let version = file_version(path);
        // One missing folder stands for all the paths in it.
        let is_missing = |folder: &&Path| version.is_none() && !folder.exists();
        let path = path.ancestors().take_while(is_missing).last().unwrap_or(path);
        self.files.entry(path.to_owned()).or_insert(version);
    }

    /// Whether the loader would find the same files now.
    pub fn still_hold(&self) -> bool {
        self.files.iter().all(|(path, version)| file_version(path) == *version)
    }

    /// Whether `launch` would come to `main` in the state that the trial did.
    pub fn suit(&self, launch: &Launch) -> bool {
        let names = launch.environment.keys().chain(self.environment.keys());
        let is_pipe = |stream: &File| stream.metadata().is_ok_and(|it| it.file_type().is_fifo());
        (names.filter(|name| is_for_loader(name)).chain(&self.variables_read))
            .all(|name| launch.environment.get(name) == self.environment.get(name))
            && self.inspected_streams.iter().all(|number| is_pipe(launch.streams[*number]))
    }
}

/// The loader reads these before a trial can see it.
fn is_for_loader(name: &str) -> bool {
    name.starts_with("LD_") || name.starts_with("MALLOC_") || name == "GLIBC_TUNABLES"
}

/// False if other code is preloaded, or if the libraries found depend on the current folder. A trial
/// would fail for the sake of this one command.
pub(super) fn loads_alike_anywhere(environment: &Environment) -> bool {
    let value = |name: &str| environment.get(name).filter(|value| !value.is_empty());
    value(preload::VARIABLE).or(value("LD_AUDIT")).is_none()
        && value("LD_LIBRARY_PATH")
            .is_none_or(|folders| std::env::split_paths(folders).all(|it| it.is_absolute()))
}
