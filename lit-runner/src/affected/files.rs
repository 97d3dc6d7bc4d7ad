//! The state of a file as far as a test can depend on it. Times are no part of that.

use std::collections::HashMap;
use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use alight_process::{self as process, FileVersion};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::lock;
use crate::suite::times;

/// A file that was written this recently could be written again with no change in its times.
const CLOCK_STEP: Duration = Duration::from_millis(20);
/// The same on the file systems with the coarsest times, which matters for what is stored.
const COARSEST_CLOCK_STEP: Duration = Duration::from_secs(2);

/// What about a path matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum Aspect {
    /// What it is, and a file's content.
    Content,
    /// That, and a folder's names.
    Listing,
    /// Only what it is: the content of a program with probes is compared function by function.
    Kind,
    /// Only whether a new file could be written there.
    Room,
    /// Only whether a built-in stands in for it.
    StandIn,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum State {
    Missing,
    Link(String),
    Folder {
        is_read_only: bool,
        names: u64,
    },
    File {
        is_read_only: bool,
        is_program: bool,
        content: Content,
    },
    /// A device, a pipe or a socket.
    Special,
    Forbidden,
    Holds(bool),
    /// It could not be found out, and counts as changed.
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Content {
    pub digest: u128,
    pub is_machine_code: bool,
}

/// A hash of a [`FileVersion`], and what the file held then.
pub(super) type Stamped = (u64, Content);

/// Remembers what files hold, for as long as they are not written to.
#[derive(Default)]
pub(super) struct Files {
    /// Each with whether it is settled enough to be stored. Never locked while a file is used.
    contents: Mutex<HashMap<String, (Stamped, bool)>>,
    stand_ins: Mutex<HashMap<(String, u128), bool>>,
}

pub(super) fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl State {
    /// Of a file that is in this state, what [`Aspect::Kind`] keeps.
    pub fn kind(self) -> Self {
        match self {
            Self::File { is_read_only, is_program, .. } => {
                Self::File { is_read_only, is_program, content: Content::default() }
            }
            other => other,
        }
    }

    pub fn content(&self) -> Option<Content> {
        if let Self::File { content, .. } = self { Some(*content) } else { None }
    }
}

impl Files {
    pub fn remember(&self, stamps: impl IntoIterator<Item = (String, Stamped)>) {
        lock(&self.contents).extend(stamps.into_iter().map(|(path, it)| (path, (it, true))));
    }

    pub fn settled(&self, path: &str) -> Option<Stamped> {
        lock(&self.contents).get(path).filter(|(_, is_settled)| *is_settled).map(|known| known.0)
    }

    pub fn state(&self, path: &str, aspect: Aspect) -> State {
        let state = self.try_state(path, aspect).unwrap_or_else(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename => {
                State::Missing
            }
            ErrorKind::PermissionDenied => State::Forbidden,
            _ => State::Unknown,
        });
        match (aspect, state) {
            (Aspect::Room, State::Missing | State::File { is_read_only: false, .. }) => {
                State::Holds(true)
            }
            (Aspect::StandIn, State::File { is_program: true, content, .. }) => {
                let key = (path.to_owned(), content.digest);
                let known = lock(&self.stand_ins).get(&key).copied();
                let is_stood_in_for =
                    known.unwrap_or_else(|| alight_shell::has_stand_in(Path::new(path)));
                lock(&self.stand_ins).insert(key, is_stood_in_for);
                State::Holds(is_stood_in_for)
            }
            (_, state) => state,
        }
    }

    fn try_state(&self, text: &str, aspect: Aspect) -> io::Result<State> {
        let path = Path::new(text);
        let metadata = fs::symlink_metadata(path)?;
        let is_read_only = metadata.permissions().readonly();
        Ok(if metadata.is_symlink() {
            fs::read_link(path)?.to_str().map_or(State::Unknown, |to| State::Link(to.to_owned()))
        } else if metadata.is_dir() {
            let names = if aspect == Aspect::Listing { names_in(path)? } else { 0 };
            State::Folder { is_read_only, names }
        } else if metadata.is_file() {
            let content = match aspect {
                Aspect::Kind | Aspect::Room => Content::default(),
                _ => self.content(text)?.1,
            };
            State::File { is_read_only, is_program: process::is_program(path), content }
        } else {
            State::Special
        })
    }

    /// An error if the file changes while it is read.
    pub fn content(&self, path: &str) -> io::Result<(FileVersion, Content)> {
        let current = || process::file_version(Path::new(path));
        let version = current().ok_or(ErrorKind::NotFound)?;
        let stamp = hash_of(version);
        if let Some(((_, content), _)) = lock(&self.contents).get(path).filter(|it| it.0.0 == stamp)
        {
            return Ok((version, *content));
        }
        let file = File::open(path)?;
        let age = file.metadata()?.modified()?.elapsed().unwrap_or_else(|ahead| ahead.duration());
        let content = content_of(file)?;
        if current() != Some(version) {
            return Err(ErrorKind::Interrupted.into());
        } else if age > CLOCK_STEP {
            lock(&self.contents)
                .insert(path.to_owned(), ((stamp, content), age > COARSEST_CLOCK_STEP));
        }
        Ok((version, content))
    }
}

pub(super) fn content_of(mut file: File) -> io::Result<Content> {
    let size = file.metadata()?.len().clamp(1 << 10, 1 << 17);
    let (mut hasher, mut buffer, mut is_machine_code) =
        (Xxh3Default::new(), vec![0; size as usize], None);
    while let count @ 1.. = file.read(&mut buffer)? {
        is_machine_code.get_or_insert_with(|| process::is_machine_code(&buffer[..count]));
        hasher.update(&buffer[..count]);
    }
    Ok(Content { digest: hasher.digest128(), is_machine_code: is_machine_code == Some(true) })
}

/// A hash of the names and kinds in `folder`, but for the runner's own records.
fn names_in(folder: &Path) -> io::Result<u64> {
    let mut sum = 0_u64;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, kind) = (entry.file_name(), entry.file_type()?);
        if name != times::FILE_NAME && !name.as_encoded_bytes().starts_with(b".alight-") {
            sum = sum.wrapping_add(hash_of((name, kind.is_dir(), kind.is_symlink())));
        }
    }
    Ok(sum)
}
