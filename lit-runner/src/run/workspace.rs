//! What one test has to itself while it runs: its `%t` files, which hold nothing from an earlier run
//! and which no simultaneous run may use, and its warm tools' address layouts.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use alight_process::{
    Claim, Layouts, Listings, Stop, Watch, ensure_folder, lock, patiently, remove_all, unobserved,
};
use alight_shell::{Mode, NAME_VARIABLE, Trace};
use alight_test_text::RunLine;

use super::job;
use crate::suite::{Context, Test};

/// `%t` is a test's output base and this.
const SUFFIX: &str = ".tmp";
/// How far a file's time can lag behind the clock.
const FILE_TIME_STEP: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(super) struct Workspaces {
    listings: Listings,
    /// Those of the tests that may be run again, by their files.
    layouts: Mutex<HashMap<PathBuf, Layouts>>,
}

pub(crate) struct Workspace<'a> {
    pub context: &'a Context,
    pub test: &'a Test,
    pub(super) layouts: Layouts,
    all: &'a Workspaces,
    opened: SystemTime,
    /// By the output base.
    claims: RefCell<HashMap<PathBuf, Claim>>,
}

impl Workspaces {
    pub fn open<'a>(&'a self, context: &'a Context, test: &'a Test) -> Workspace<'a> {
        let layouts = self.layouts().remove(&test.source_path()).unwrap_or_default();
        let (opened, claims) = (SystemTime::now(), RefCell::default());
        Workspace { context, test, layouts, all: self, opened, claims }
    }

    fn layouts(&self) -> MutexGuard<'_, HashMap<PathBuf, Layouts>> {
        lock(&self.layouts)
    }
}

impl Workspace<'_> {
    /// Waits until no other run uses the test's `%t`, and removes what earlier ones left there.
    pub fn claim(&self) -> Result<(), Stop> {
        unobserved(|| self.claim_base(&self.test.output_path(""), None))
    }

    /// Likewise for a `%t` that a Python format has chosen. What the format has put there stays.
    pub(super) fn claim_chosen(&self, base: &Path) -> Result<(), Stop> {
        self.claim_base(base, Some(self.opened - FILE_TIME_STEP))
    }

    /// Executes `lines` among whatever files the test has by now.
    pub fn execute(&self, lines: &[RunLine], mode: Mode) -> Trace {
        let job = job::of_test(self.context, self.test, mode);
        job::run(self.context, self.test, job, lines, &self.layouts, || self.clear())
    }

    /// Removes the `%t` files of a test that has claimed them.
    pub(super) fn clear(&self) -> Result<(), Stop> {
        let base = self.test.output_path("");
        if self.claims.borrow().contains_key(&base) {
            unobserved(|| self.remove_files(&base, None))
        } else {
            Ok(())
        }
    }

    pub(super) fn keep_layouts(self) {
        self.all.layouts().insert(self.test.source_path(), self.layouts);
    }

    fn claim_base(&self, base: &Path, kept_since: Option<SystemTime>) -> Result<(), Stop> {
        let (Some(folder), Some(name)) = (base.parent(), base.file_name()) else { return Ok(()) };
        // A folder that cannot be made holds nothing, and the shell will say why.
        if self.claims.borrow().contains_key(base) || ensure_folder(folder).is_err() {
            return Ok(());
        }
        let watch = Watch::new(&self.context.shell.interrupt, None);
        // A test that starts Alight on itself has the claim already, and would wait for ever.
        let is_nested = std::env::var(NAME_VARIABLE).is_ok_and(|it| it == self.test.full_name());
        let claim = match is_nested {
            true => Claim::if_free(folder, name, &watch)?,
            false => Some(Claim::wait_for(folder, name, &watch)?),
        };
        let Some(claim) = claim else { return Ok(()) };
        self.claims.borrow_mut().insert(base.to_owned(), claim);
        self.remove_files(base, kept_since)
    }

    fn remove_files(&self, base: &Path, kept_since: Option<SystemTime>) -> Result<(), Stop> {
        let (Some(folder), Some(name)) = (base.parent(), base.file_name()) else { return Ok(()) };
        let watch = &Watch::new(&self.context.shell.interrupt, None);
        let failure = |path: &Path, error: io::Error| {
            let cause = format!("cannot clear {} of an earlier run: {error}", path.display());
            watch.explain(io::Error::other(cause))
        };
        let prefix = [name, SUFFIX.as_ref()].join(OsStr::new(""));
        let names = match patiently(watch, || self.all.listings.starting_with(folder, &prefix)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            names => names.map_err(|error| failure(folder, error))?,
        };
        let is_new = |path: &PathBuf| {
            let changed = || path.symlink_metadata()?.modified();
            kept_since.is_some_and(|since| changed().is_ok_and(|changed| changed >= since))
        };
        let own = names.iter().filter(|file| !self.is_another_tests(file, prefix.len()));
        (own.map(|file| folder.join(file)).filter(|path| !is_new(path))).try_for_each(|path| {
            patiently(watch, || remove_all(&path)).map_err(|error| failure(&path, error))
        })
    }

    /// The `%t` of a test `a.test.tmpl.test` starts with that of `a.test`, which is `own_length` long.
    fn is_another_tests(&self, file: &OsStr, own_length: usize) -> bool {
        let file = file.to_string_lossy();
        let ends = file.match_indices('.').map(|(at, _)| at).filter(|at| *at >= own_length);
        let mut names =
            ends.map(|at| &file[..at]).filter(|name| self.test.config.is_test_name(name));
        names.any(|name| self.test.source_path().with_file_name(name).is_file())
    }
}
