//! Notices changes to the files that tests depend on, and says which tests they affect.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use alight_process as process;
use walkdir::WalkDir;

use crate::suite::config::Config;
use crate::suite::script::without_hiding;
use crate::suite::{Context, Test};

/// The state of some tests' files, inputs, configurations and tools at one moment.
#[derive(Clone, PartialEq)]
pub struct Snapshot {
    files: BTreeMap<PathBuf, (Reach, Stamp)>,
}

/// A file's time and size, if it exists.
type Stamp = Option<(SystemTime, u64)>;

/// Which tests a change to a file affects.
#[derive(Clone, PartialEq)]
enum Reach {
    /// None that are known, but it may bring new ones.
    Nothing,
    /// Those at or below this path.
    Below(PathBuf),
    Everything,
}

fn stamp(path: &Path) -> Stamp {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl Snapshot {
    pub(crate) fn of_tests(context: &Context, tests: &[Test]) -> Self {
        let mut snapshot = Self { files: BTreeMap::new() };
        let (mut folders, mut programs, mut configs) =
            (BTreeSet::new(), BTreeSet::new(), HashSet::new());
        for test in tests {
            let source = test.source_path();
            let within =
                source.ancestors().skip(1).take_while(|it| it.starts_with(&test.suite.source_root));
            folders.extend(within.chain([&*test.suite.folder]).map(Path::to_owned));
            if configs.insert(Arc::as_ptr(&test.config)) {
                programs.extend(places_of_programs(context, &test.config));
            }
            snapshot.add(source.clone(), Reach::Below(source));
        }
        folders.iter().for_each(|folder| snapshot.add_folder(folder));
        for place in programs {
            let files = WalkDir::new(place)
                .max_depth(1)
                .into_iter()
                .flatten()
                .map(|entry| entry.into_path());
            files
                .filter(|path| process::is_program(path))
                .for_each(|path| snapshot.add(path, Reach::Everything));
        }
        snapshot
    }

    /// Also covers `paths`. One that comes with `true` counts as having changed already.
    pub(crate) fn cover(&mut self, paths: BTreeMap<PathBuf, bool>) {
        for (path, has_changed) in paths {
            let now =
                if has_changed { Some((SystemTime::UNIX_EPOCH, u64::MAX)) } else { stamp(&path) };
            self.files.entry(path).or_insert((Reach::Nothing, now));
        }
    }

    /// The same files as they are now.
    pub fn refreshed(&self) -> Self {
        let refresh = |(path, (reach, _)): (&PathBuf, &(Reach, Stamp))| {
            (path.clone(), (reach.clone(), stamp(path)))
        };
        Self { files: self.files.iter().map(refresh).collect() }
    }

    /// Those of `tests` that depend on something that differs in `earlier`.
    pub fn affected(&self, earlier: &Self, mut tests: Vec<Test>) -> Vec<Test> {
        let mut roots = HashSet::new();
        for (path, entry) in self.files.iter().chain(&earlier.files) {
            match &entry.0 {
                _ if self.files.get(path) == earlier.files.get(path) => {}
                // Still there, and only no longer watched because its last test has gone.
                _ if !self.files.contains_key(path) && path.exists() => {}
                Reach::Nothing => {}
                Reach::Below(root) => drop(roots.insert(root.as_path())),
                Reach::Everything => return tests,
            }
        }
        tests.retain(|test| test.source_path().ancestors().any(|path| roots.contains(path)));
        tests
    }

    fn add(&mut self, path: PathBuf, reach: Reach) {
        self.files.entry(path).or_insert_with_key(|path| (reach, stamp(path)));
    }

    fn add_folder(&mut self, folder: &Path) {
        let is_source = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0
                || !(name.starts_with('.') || name.ends_with('~') || name == "Output")
        };
        let walk = |root: &Path, depth| {
            WalkDir::new(root).max_depth(depth).into_iter().filter_entry(is_source).flatten()
        };
        for entry in walk(folder, 1) {
            let name = entry.file_name().to_string_lossy();
            if name == "lit.toml" || name.ends_with(".cfg") || name.ends_with(".cfg.py") {
                self.add(entry.into_path(), Reach::Everything);
            } else if entry.file_type().is_dir() {
                self.add(entry.into_path(), Reach::Nothing);
            }
        }
        for entry in walk(&folder.join("Inputs"), usize::MAX) {
            let is_folder = entry.file_type().is_dir();
            self.add(
                entry.into_path(),
                if is_folder { Reach::Nothing } else { Reach::Below(folder.to_owned()) },
            );
        }
    }
}

/// The folders on the suite's PATH, and the files that its tools and substitutions name.
fn places_of_programs(context: &Context, config: &Config) -> Vec<PathBuf> {
    let tools = config.tools.values().flat_map(|tool| context.shell.tool_words(tool));
    let values = config.substitutions.iter().flat_map(|each| each.value.split([' ', '\'', '"']));
    let named = tools
        .map(PathBuf::from)
        .chain(values.map(without_hiding).map(PathBuf::from))
        .filter(|path| path.is_absolute() && path.is_file());
    named.chain(process::search_path(&config.environment)).collect()
}
