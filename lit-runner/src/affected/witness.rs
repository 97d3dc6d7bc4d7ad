//! Turns what one test is seen to do into the files that it depends on.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use alight_process::{Access, Probes, Witness, real_path};

use super::builds::Builds;
use super::files::{Aspect, Files, State};
use super::lock;
use super::reason::Cause;
use super::record::Dependency;
use crate::suite::{Context, Test};

/// A test that uses more is cheaper to run than to keep a record of.
const MOST_PATHS: usize = 100_000;

/// What all the tests of a run share.
pub(super) struct Surroundings {
    pub files: Files,
    pub builds: Builds,
    /// The paths that tests have written to, apart from their own.
    pub written: Mutex<HashSet<String>>,
}

pub(super) struct TestWitness {
    surroundings: Arc<Surroundings>,
    /// What the paths of `%t` files start with. They are removed before the test runs.
    temporary: PathBuf,
    scratch: Option<PathBuf>,
    launchers: Arc<OnceLock<PathBuf>>,
    /// The runner makes sure of these and the folders above them.
    ensured: [PathBuf; 2],
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    paths: HashMap<String, Uses>,
    doubt: Option<Cause>,
}

/// Each state is from just before the test first used the path in that way.
#[derive(Default)]
struct Uses {
    states: Vec<(Aspect, State)>,
    /// Less those that only loaded it with probes.
    reads: isize,
    has_probes: bool,
    /// What it holds from now on is the test's own doing.
    is_written: bool,
}

impl TestWitness {
    pub fn new(surroundings: &Arc<Surroundings>, context: &Context, test: &Test) -> Self {
        let output = real_path(&test.output_folder());
        Self {
            surroundings: Arc::clone(surroundings),
            temporary: output.join(test.output_path(".tmp").file_name().unwrap_or_default()),
            scratch: context.scratch_folder().ok().map(real_path),
            launchers: context.shell.launcher_folder(),
            ensured: [output, real_path(&test.suite.source_root)],
            seen: Mutex::default(),
        }
    }

    fn is_own(&self, path: &Path) -> bool {
        let temporary = self.temporary.as_os_str().as_encoded_bytes();
        path.as_os_str().as_encoded_bytes().starts_with(temporary)
            || self.scratch.as_ref().is_some_and(|scratch| path.starts_with(scratch))
            || self.launchers.get().is_some_and(|launchers| path.starts_with(launchers))
    }

    fn doubt(&self, cause: Cause) {
        lock(&self.seen).doubt.get_or_insert(cause);
    }

    /// What the test depends on, and why that may not be all.
    pub fn conclude(&self) -> (Vec<Dependency>, Option<Cause>) {
        let Seen { paths, doubt } = std::mem::take(&mut *lock(&self.seen));
        let mut dependencies = Vec::new();
        for (path, uses) in paths {
            let is_only_loaded = uses.has_probes && uses.reads == 0 && !uses.is_written;
            dependencies.extend(uses.states.into_iter().map(|(aspect, state)| match aspect {
                Aspect::Content if is_only_loaded => {
                    Dependency { path: path.clone(), aspect: Aspect::Kind, state: state.kind() }
                }
                _ => Dependency { path: path.clone(), aspect, state },
            }));
        }
        dependencies
            .sort_by(|one, other| (&one.path, one.aspect).cmp(&(&other.path, other.aspect)));
        (dependencies, doubt)
    }
}

impl Witness for TestWitness {
    fn sees(&self, path: &Path, access: Access) {
        let is_ensured = || self.ensured.iter().any(|folder| folder.starts_with(path));
        if self.is_own(path) || access == Access::Look && is_ensured() {
            return;
        }
        let Some(text) = path.to_str() else { return self.doubt(Cause::Unseen) };
        let state = |aspect| self.surroundings.files.state(text, aspect);
        let mut seen = lock(&self.seen);
        let Seen { paths, doubt } = &mut *seen;
        if paths.len() > MOST_PATHS {
            doubt.get_or_insert(Cause::Unseen);
            return;
        }
        let uses = paths.entry(text.to_owned()).or_default();
        let has = |aspect| uses.states.iter().any(|(known, _)| *known == aspect);
        let aspect = match access {
            Access::List => Aspect::Listing,
            Access::Replace => Aspect::Room,
            // Removing a folder depends on whether it is empty.
            Access::Change if path.is_dir() => Aspect::Listing,
            Access::Look if alight_shell::is_named_as_stand_in(path) && !has(Aspect::Content) => {
                if has(Aspect::StandIn) || state(Aspect::StandIn) == State::Holds(true) {
                    Aspect::StandIn
                } else {
                    Aspect::Content
                }
            }
            _ => Aspect::Content,
        };
        if !has(aspect) && (!uses.is_written || aspect == Aspect::Listing) {
            uses.states.push((aspect, state(aspect)));
        }
        match (access, uses.states.first().map(|(_, state)| state)) {
            (Access::Look, _) => {}
            (_, Some(State::Special)) => _ = doubt.get_or_insert(Cause::Device(text.to_owned())),
            (Access::Move, Some(State::Folder { .. })) => _ = doubt.get_or_insert(Cause::Unseen),
            (Access::Read, _) => uses.reads += 1,
            (Access::Probed, _) => (uses.reads, uses.has_probes) = (uses.reads - 1, true),
            (Access::List, _) => {}
            (Access::Change | Access::Move | Access::Replace, _) => {
                uses.is_written = true;
                lock(&self.surroundings.written).insert(text.to_owned());
            }
        }
    }

    fn probes(&self, path: &Path) -> Option<Arc<Probes>> {
        let text = path.to_str().filter(|_| !self.is_own(path))?;
        let Surroundings { files, builds, written } = &*self.surroundings;
        // A program that a test has made is its output, and no tool.
        let is_output = lock(written).contains(text);
        if is_output {
            None
        } else {
            builds.get(text, files).map(|build| Arc::clone(&build.probes))
        }
    }
}
