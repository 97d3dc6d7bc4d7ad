//! Finds the tests that a change can affect, from a record of what each depended on when it last ran.
//!
//! A test that is left out and would have failed is a wrong PASS, so every doubt makes it run.

mod builds;
mod choice;
mod files;
mod ids;
mod moving;
mod reason;
mod rebuilds;
mod record;
mod recording;
mod settings;
mod store;
mod summary;
mod witness;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use alight_process::{self as process, FileVersion, Observer, lock, real_path};
use builds::{Build, Builds};
use choice::Judge;
use files::{Aspect, Files};
use rayon::prelude::*;
use reason::Cause;
pub use reason::Reason;
use rebuilds::Rebuild;
use record::SuiteRecord;
use settings::Settings;
use store::Store;
pub use store::{is_record, join_records};
use witness::Surroundings;

use crate::suite::test::Suite;
use crate::suite::times::Times;
use crate::suite::{Context, Error, Format, Shard, Test, bazel};

/// The records of some suites, and why each of their tests has to run.
pub struct Affected {
    observer: io::Result<Observer>,
    circumstances: String,
    /// The digest of this program.
    runner: u128,
    surroundings: Arc<Surroundings>,
    state: Mutex<State>,
    /// Why tests cannot be observed, and which records could not be used.
    pub notes: Vec<String>,
}

#[derive(Default)]
struct State {
    suites: Vec<OpenSuite>,
    stores: Vec<OpenStore>,
    /// By the address of a folder's configuration, which the [`Test`] keeps alive.
    settings: HashMap<usize, (Test, Arc<Settings>)>,
    rebuilds: Vec<Rebuild>,
    /// The tests that failed although they were not affected.
    surprises: Vec<String>,
}

struct OpenStore {
    path: PathBuf,
    /// As it was before it was read.
    version: Option<FileVersion>,
    /// The suites in it that this run does not have.
    others: Vec<SuiteRecord>,
    is_unusable: bool,
}

struct OpenSuite {
    suite: Arc<Suite>,
    store: usize,
    record: SuiteRecord,
    times: Times,
    /// By name, for the tests that have been judged. Nothing for one that is not affected.
    causes: HashMap<String, Option<Cause>>,
    ran: Vec<String>,
    is_altered: bool,
}

impl Affected {
    /// Reads the records of the suites of `tests`: from `file`, or from each suite's own.
    pub(crate) fn open(
        context: &Context,
        tests: &[Test],
        file: Option<&Path>,
    ) -> Result<Self, Error> {
        file.map(store::require_replaceable).transpose()?;
        let with_digest = |it: Observer| Ok((files::content_of(it.own_program()?)?.digest, it));
        let observer = Observer::new().and_then(with_digest);
        let runner = observer.as_ref().map_or(0, |(digest, _)| *digest);
        let observer = observer.map(|(_, observer)| observer);
        let (mut state, mut notes) = (State::default(), Vec::new());
        match &observer {
            Ok(_) => state.read(tests, file, runner, &mut notes),
            Err(error) => {
                notes.push(format!("every test runs, since none can be observed: {error}"))
            }
        }
        let (files, builds) = (Files::default(), Builds::new(context.options.workers));
        state.suites.iter().for_each(|open| files.remember(open.record.stamps.iter().cloned()));
        Ok(Self {
            circumstances: observer.as_ref().map(Observer::circumstances).unwrap_or_default(),
            observer,
            runner,
            surroundings: Arc::new(Surroundings { files, builds, written: Mutex::default() }),
            state: Mutex::new(state),
            notes,
        })
    }

    /// Works out the [`reason`](Self::reason) of each of `tests`, comparing the builds that they use.
    pub(crate) fn judge(&self, context: &Context, tests: &[&Test]) {
        let (state, files) = (&mut *lock(&self.state), &self.surroundings.files);
        let mut by_suite = BTreeMap::<usize, Vec<_>>::new();
        for &test in tests.iter().filter(|test| test.config.format == Format::ShTest) {
            let is_open =
                |index: &usize| !state.suites[*index].causes.contains_key(&*test.name_in_suite());
            if let Some(index) = state.suite_of(test).filter(is_open) {
                let settings = state.settings_of(context, test, &self.circumstances);
                by_suite.entry(index).or_default().push((test, settings));
            }
        }
        for (index, tests) in by_suite {
            let open = &mut state.suites[index];
            let records =
                tests.iter().filter_map(|(test, _)| open.record.tests.get(&*test.name_in_suite()));
            let programs =
                BTreeSet::from_iter(records.flat_map(|it| &it.entered).map(|(id, _)| *id));
            for program in programs {
                let (path, recorded) =
                    (&open.record.programs.keys()[program], &open.record.programs[program]);
                let now = Path::new(path).is_file().then(|| files.content(path).ok()).flatten();
                if recorded.digest().is_some_and(|digest| Some(digest) != now.map(|it| it.1.digest))
                {
                    let build = now.and_then(|_| self.surroundings.builds.get(path, files));
                    state.rebuilds.extend(open.record.advance(program, build));
                    open.is_altered = true;
                }
            }
            let (judge, is_unusable) =
                (Judge::new(context, files, &open.record), state.stores[open.store].is_unusable);
            let cause =
                |(test, settings): &(&Test, Arc<Settings>)| match judge.cause(test, settings) {
                    Some(Cause::New) if is_unusable => Some(Cause::UnusableRecord),
                    // A plain run leaves no record, only its times.
                    None if open.times.of_test(test).is_some_and(|time| time < 0.0) => {
                        Some(Cause::Failed)
                    }
                    cause => cause,
                };
            let causes: Vec<_> =
                tests.par_iter().map(|it| (it.0.name_in_suite().into_owned(), cause(it))).collect();
            open.causes.extend(causes);
        }
    }

    /// Why `test` has to run. Nothing if it passed, and all that it depends on is as it was then.
    pub fn reason(&self, test: &Test) -> Option<Reason> {
        let state = lock(&self.state);
        let known = |index: usize| state.suites[index].causes.get(&*test.name_in_suite()).cloned();
        let cause = match test.config.format {
            _ if self.observer.is_err() => Some(Cause::Impossible),
            Format::ShTest => state.suite_of(test).and_then(known).unwrap_or(Some(Cause::New)),
            _ => Some(Cause::Format),
        };
        cause.map(Reason)
    }

    /// Writes the records, and returns what went wrong. A `shard` that is cut from the affected tests
    /// writes beside them, since the other shards must make their cut from the same records.
    pub fn save(&self, shard: Option<&Shard>) -> Vec<Error> {
        let State { suites, stores, .. } = &mut *lock(&self.state);
        let suffix = shard.and_then(Shard::record_suffix);
        let save = |(index, open): (usize, &OpenStore)| {
            let mut own = Vec::from_iter(suites.iter_mut().filter(|suite| suite.store == index));
            own.iter_mut().for_each(|suite| suite.tidy(&self.surroundings.files));
            if suffix.is_none() && own.iter().all(|suite| !suite.is_altered) {
                return None;
            }
            let mut path = open.path.clone();
            path.as_mut_os_string().push(suffix.as_deref().unwrap_or_default());
            // Runs that share the folder take turns, where the file system allows it.
            let folder =
                std::path::absolute(&path).ok().and_then(|it| File::open(it.parent()?).ok());
            let _turn = folder.filter(|folder| folder.lock().is_ok());
            let suites = own.iter_mut().map(|suite| std::mem::take(&mut suite.record)).collect();
            let mut store = Store { runner: self.runner, suites };
            let is_newer = suffix.is_none() && process::file_version(&path) != open.version;
            let newer = is_newer.then(|| Store::read(&path).ok()?).flatten();
            let newer = newer.filter(|newer| newer.runner == self.runner).map(|newer| newer.suites);
            newer.unwrap_or_else(|| open.others.clone()).into_iter().for_each(|it| store.add(it));
            let outcome = store.write(&path);
            own.into_iter().zip(store.suites).for_each(|(suite, record)| suite.record = record);
            outcome.err()
        };
        stores.iter().enumerate().filter_map(save).collect()
    }

    /// The paths that the judged tests depend on and that no test writes, each with whether it has
    /// changed since a test of this run used it.
    pub(crate) fn dependencies(&self) -> BTreeMap<PathBuf, bool> {
        let (state, files) = (lock(&self.state), &self.surroundings.files);
        let written = lock(&self.surroundings.written).clone();
        let written_in =
            HashSet::<&Path>::from_iter(written.iter().filter_map(|it| Path::new(it).parent()));
        let mut paths = BTreeMap::<PathBuf, bool>::new();
        for OpenSuite { record, causes, ran, .. } in &state.suites {
            let used_by = |names: &mut dyn Iterator<Item = &String>| {
                let tests = names.filter_map(|name| record.tests.get(name));
                HashSet::<usize>::from_iter(tests.flat_map(|test| test.files.iter()))
            };
            let fresh = used_by(&mut ran.iter());
            for id in used_by(&mut causes.keys()) {
                let (file, path) = (&record.files[id], Path::new(&record.files[id].path));
                let is_output = written.contains(&file.path)
                    || file.aspect == Aspect::Room
                    || file.aspect == Aspect::Listing && written_in.contains(path);
                let is_rebuilt = || {
                    let recorded = record.programs.get(&file.path).and_then(|it| it.digest());
                    let now = || files.content(&file.path).ok().map(|(_, content)| content.digest);
                    file.aspect == Aspect::Kind && recorded.is_some() && recorded != now()
                };
                let is_known = file.state != files::State::Unknown && fresh.contains(&id);
                if !is_output {
                    *paths.entry(path.to_owned()).or_default() |=
                        is_known && (file.change(files).is_some() || is_rebuilt());
                }
            }
        }
        paths
    }
}

impl State {
    fn read(&mut self, tests: &[Test], file: Option<&Path>, runner: u128, notes: &mut Vec<String>) {
        for suite in
            tests.iter().filter(|it| it.config.format == Format::ShTest).map(|it| &it.suite)
        {
            if self.suites.iter().any(|open| Arc::ptr_eq(&open.suite, suite)) {
                continue;
            }
            let own = || bazel::writable(suite.exec_root.clone()).join(store::FILE_NAME);
            let path = file.map_or_else(own, Path::to_owned);
            let store =
                self.stores.iter().position(|open| open.path == path).unwrap_or_else(|| {
                    self.stores.push(OpenStore::read(path, runner, notes));
                    self.stores.len() - 1
                });
            let root = |root: &Path| real_path(root).to_string_lossy().into_owned();
            let roots = [root(&suite.source_root), root(&suite.exec_root)];
            let record = SuiteRecord { name: suite.name.clone(), roots, ..SuiteRecord::default() };
            let (suite, times) = (Arc::clone(suite), Times::of_suite(suite, &mut Vec::new()));
            let (causes, ran, is_altered) = Default::default();
            self.suites.push(OpenSuite { suite, store, record, times, causes, ran, is_altered });
        }
        // Suites may share a name, so those that have not moved choose first.
        for may_have_moved in [false, true] {
            for OpenSuite { record, store, is_altered, .. } in &mut self.suites {
                let is_own = |it: &mut SuiteRecord| {
                    it.name == record.name && (may_have_moved || it.roots == record.roots)
                };
                for found in Vec::from_iter(self.stores[*store].others.extract_if(.., is_own)) {
                    *is_altered |= may_have_moved;
                    record.absorb(found.moved_to(&record.roots));
                }
            }
        }
    }

    fn suite_of(&self, test: &Test) -> Option<usize> {
        self.suites.iter().position(|open| Arc::ptr_eq(&open.suite, &test.suite))
    }

    fn settings_of(
        &mut self,
        context: &Context,
        test: &Test,
        circumstances: &str,
    ) -> Arc<Settings> {
        let of_folder = || (test.clone(), Arc::new(Settings::of(context, test, circumstances)));
        Arc::clone(
            &self.settings.entry(Arc::as_ptr(&test.config).addr()).or_insert_with(of_folder).1,
        )
    }
}

impl OpenStore {
    fn read(path: PathBuf, runner: u128, notes: &mut Vec<String>) -> Self {
        let version = process::file_version(&path);
        let read = Store::read(&path).and_then(|store| match store {
            Some(store) if store.runner != runner => Err(Error::in_file(
                &path,
                "another build of Alight wrote the record of affected tests",
            )),
            store => Ok(store.unwrap_or_default().suites),
        });
        notes.extend(read.as_ref().err().map(|error| format!("{error}, so its tests run")));
        Self { path, version, is_unusable: read.is_err(), others: read.unwrap_or_default() }
    }
}

impl OpenSuite {
    fn has(&self, build: &Build) -> bool {
        self.record.programs.get(&build.path).is_some_and(|it| it.digest() == Some(build.digest))
    }

    /// Drops what is no longer needed, and notes the files that need not be read next time.
    fn tidy(&mut self, files: &Files) {
        let Self { suite, record, causes, .. } = self;
        // Looking for each test is too slow for a run of a few.
        if 2 * causes.len() > record.tests.len() {
            record.tests.retain(|name, _| {
                causes.contains_key(name) || suite.source_root.join(name).exists()
            });
        }
        record.compact();
        let paths = record
            .files
            .iter()
            .filter(|file| file.state.content().is_some() || file.aspect == Aspect::StandIn);
        let paths = BTreeSet::from_iter(paths.map(|file| &file.path));
        let stamps = Vec::from_iter(
            paths.into_iter().filter_map(|it| Some((it.clone(), files.settled(it)?))),
        );
        self.is_altered |= stamps != record.stamps;
        record.stamps = stamps;
    }
}
