//! Runs a test with its new text, without touching its file.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use alight_lit_runner::{Runner, Test};
use alight_process::make_link;
use tempfile::TempDir;

use crate::problem::Problem;

/// Files with one suffix that are more than this many are taken to be other tests.
const FEW: usize = 40;

/// A copy of a test with another text. Checks often name their file and the folders above it, so the
/// copy has the same path below a temporary folder, and links there lead to what it may refer to.
pub(crate) struct Staged {
    pub test: Test,
    _folder: TempDir,
}

impl Staged {
    pub fn new(test: &Test, text: &[u8]) -> Result<Self, Problem> {
        let stage = || {
            let folder = TempDir::with_prefix("alight-trial-")?;
            let copy = mirror(&std::path::absolute(test.source_path())?, folder.path(), text)?;
            fs::write(&copy, text)?;
            io::Result::Ok(Self { test: test.with_source(copy), _folder: folder })
        };
        stage().map_err(|error| {
            Problem::new(format!("cannot write a copy of the test to try: {error}"))
        })
    }
}

/// Why `test` fails when it is run as `alight run` would, if it does.
pub(crate) fn failure(runner: &Runner, test: &Test) -> Option<Problem> {
    runner.run_test(test).failure(test).map(|(line, message)| Problem { line, message })
}

/// Makes the folders of `source` below `root`, and returns where its copy belongs.
fn mirror(source: &Path, root: &Path, text: &[u8]) -> io::Result<PathBuf> {
    let (mut real, mut copy) = (PathBuf::new(), root.to_owned());
    // A folder may hold thousands of tests, which are linked only if this one names them.
    let words = text
        .split(|byte| !byte.is_ascii_alphanumeric() && byte.is_ascii() && !b"._+-".contains(byte));
    let named = HashSet::<&[u8]>::from_iter(words);
    let is_named = |name: &OsStr| named.contains(name.as_encoded_bytes());
    let stem = source.file_stem().unwrap_or_default().as_encoded_bytes();
    let mut parts = source.components().peekable();
    while let Some(part) = parts.next() {
        if let Component::Normal(own) = part {
            let is_last = parts.peek().is_none();
            let entries = fs::read_dir(&real).into_iter().flatten().flatten();
            let names = Vec::from_iter(entries.map(|entry| PathBuf::from(entry.file_name())));
            let mut counts: HashMap<Option<&OsStr>, usize> = HashMap::new();
            names.iter().for_each(|name| *counts.entry(name.extension()).or_default() += 1);
            let is_wanted = |name: &Path| {
                let is_kin = name.as_os_str().as_encoded_bytes().starts_with(stem);
                is_named(name.as_os_str())
                    || is_last && (is_kin || counts[&name.extension()] <= FEW)
            };
            fs::create_dir_all(&copy)?;
            for name in names.iter().filter(|name| *name != own && is_wanted(name)) {
                match make_link(&real.join(name), &copy.join(name)) {
                    // It was another update's draft. Only a symbolic link can lead nowhere.
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    outcome => outcome?,
                }
            }
            copy.push(own);
        }
        real.push(part);
    }
    Ok(copy)
}
