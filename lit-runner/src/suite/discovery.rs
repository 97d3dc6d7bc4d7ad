//! Finds the tests under the paths that the user named.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use alight_process::without_dots;
use walkdir::WalkDir;

use super::Format;
use super::format::Site;
use crate::suite::config::{Config, Loader};
use crate::suite::python::protocol::{Request, Totals};
use crate::suite::test::Suite;
use crate::suite::{Context, Error, Test};

const NEVER_SEARCHED: [&str; 3] = ["Output", ".git", ".svn"];

/// The tests that were found.
#[derive(Default)]
#[non_exhaustive]
pub struct Discovery {
    /// Each test once, in the order found.
    pub tests: Vec<Test>,
    /// Paths that held no tests, and folders that could not be searched.
    pub warnings: Vec<String>,
    /// For each path that held no tests, the likely reason.
    pub notes: Vec<String>,
    /// How many more warnings Python configurations have printed themselves.
    pub printed_warnings: usize,
    /// How many tests of each group may run at once.
    pub(crate) parallelism_groups: BTreeMap<String, usize>,
}

/// Which files count as tests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Those that their suites say are.
    Suites,
    /// Also any file that is named, and those in no suite.
    AnyFile,
    /// Likewise, and as if there were no suites.
    FilesAlone,
}

pub(crate) fn search(
    context: &Context,
    paths: &[PathBuf],
    scope: Scope,
) -> Result<Discovery, Error> {
    // Without it every test would fail alike.
    context.scratch_folder()?;
    let (loader, found, open_suites) = (Loader::new(context), Discovery::default(), Vec::new());
    let (takes_any_file, ignores_suites) = (scope != Scope::Suites, scope == Scope::FilesAlone);
    Search { context, loader, takes_any_file, ignores_suites, found, open_suites }.all(paths)
}

struct Search<'a> {
    context: &'a Context,
    loader: Loader<'a>,
    takes_any_file: bool,
    ignores_suites: bool,
    found: Discovery,
    /// The suites being searched, outermost first. An exec root inside the sources leads back to its suite.
    open_suites: Vec<Arc<Suite>>,
}

struct Folder {
    config: Arc<Config>,
    /// Its format has already given all its tests.
    is_listed: bool,
}

impl Search<'_> {
    fn all(mut self, paths: &[PathBuf]) -> Result<Discovery, Error> {
        for path in paths {
            let before = self.found.tests.len();
            self.input(path)?;
            if self.found.tests.len() == before {
                self.found.warnings.push(format!("input '{}' contained no tests", path.display()));
                let note = self.why_no_tests(path);
                self.found.notes.extend(note);
            }
        }
        if paths.len() > 1 {
            // Two runs of one test would share their temporary files.
            let mut seen = HashSet::new();
            self.found.tests.retain(|test| {
                // A format may make several tests of one file, which is still one file to work on.
                let name =
                    if self.takes_any_file { test.suite.name.clone() } else { test.full_name() };
                seen.insert((name, test.suite.exec_root.join(&test.path_in_suite)))
            });
        }
        if let Some(path) = paths.first().filter(|_| self.context.has_python()) {
            self.take_python_totals(path)?;
        }
        Ok(self.found)
    }

    fn why_no_tests(&mut self, input: &Path) -> Option<String> {
        let path = without_dots(&std::path::absolute(input).ok().filter(|_| !self.takes_any_file)?);
        let name = input.display();
        let missing = || format!("'{name}' does not exist");
        let Some((suite, within)) = self.loader.enclosing_suite(&path).ok()? else {
            let unconfigured = format!(
                "no folder at or above '{name}' has a lit.toml or a lit.cfg.py; \
                 name a suite's own folder, or start one with `alight init`"
            );
            return Some(if path.exists() { unconfigured } else { missing() });
        };
        let source = suite.source_root.join(&within);
        if !source.exists() {
            return (!path.exists()).then(missing);
        }
        let folder = if source.is_dir() { &within } else { within.parent()? };
        let config = self.loader.folder_config(&suite, folder).ok()?;
        let file_name = source.file_name()?.to_string_lossy();
        (config.format == Format::ShTest).then(|| match config.excludes(&file_name) {
            true => format!("'{file_name}' is among the configuration's `excludes`"),
            false => {
                format!("for '{name}', the configuration's `suffixes` are {:?}", config.suffixes)
            }
        })
    }

    /// `lit_config` is shared by all suites, so what it holds is final only now.
    fn take_python_totals(&mut self, input: &Path) -> Result<(), Error> {
        let Totals { errors, warnings, groups } = self.context.ask(input, &Request::Totals {})?;
        if errors > 0 {
            return Err(Error::in_file(
                input,
                format!(
                    "the configuration reported {}",
                    alight_test_text::counted(errors, "error")
                ),
            ));
        }
        self.found.printed_warnings = warnings;
        self.found.parallelism_groups = groups;
        Ok(())
    }

    fn input(&mut self, input: &Path) -> Result<(), Error> {
        let path = without_dots(
            &std::path::absolute(input).map_err(|error| Error::in_file(input, error))?,
        );
        let suite = if self.ignores_suites { None } else { self.loader.enclosing_suite(&path)? };
        match suite {
            Some((suite, within)) => {
                self.note_resolved(input, &suite, &within)?;
                self.path_in_suite(&suite, &within)
            }
            None if self.takes_any_file => {
                let folder = path.parent().filter(|_| !path.is_dir()).unwrap_or(&path);
                self.path_in_suite(
                    &self.loader.bare_suite(folder)?,
                    path.strip_prefix(folder).unwrap_or(&path),
                )
            }
            None => {
                self.found
                    .warnings
                    .push(format!("unable to find test suite for '{}'", input.display()));
                Ok(())
            }
        }
    }

    /// Goes through Python to keep its place among the messages about loading.
    fn note_resolved(&self, input: &Path, suite: &Suite, within: &Path) -> Result<(), Error> {
        let Some(ids) = suite.config.python.filter(|_| self.context.options.debug) else {
            return Ok(());
        };
        let request = Request::NoteResolved {
            input,
            suite: ids.suite,
            path: within.iter().map(Path::new).collect(),
        };
        self.context.ask(input, &request)
    }

    fn path_in_suite(&mut self, suite: &Arc<Suite>, path: &Path) -> Result<(), Error> {
        let source = suite.source_root.join(path);
        if source.is_dir() {
            self.open_suites.push(Arc::clone(suite));
            self.walk(suite, path)?;
            self.open_suites.pop();
        } else if source.exists() && !source.is_file() {
            self.found.warnings.push(format!("{} is not a regular file", source.display()));
        } else if source.exists() {
            let config = self.loader.folder_config(suite, path.parent().unwrap_or(path))?;
            let site = Site { context: self.context, suite, path, config: &config };
            let tests = if self.takes_any_file { vec![site.test()] } else { site.tests_in_file()? };
            self.found.tests.extend(tests);
        } else if let Err(error) = source.metadata()
            && source.is_symlink()
        {
            self.found.warnings.push(format!("{}: {error}", source.display()));
        }
        Ok(())
    }

    fn walk(&mut self, suite: &Arc<Suite>, start: &Path) -> Result<(), Error> {
        // Each folder from `start` down to the current one.
        let mut folders: Vec<Folder> = Vec::new();
        let mut entries =
            WalkDir::new(suite.source_root.join(start)).follow_links(true).into_iter();
        while let Some(entry) = entries.next() {
            let (source, depth, is_folder) = match entry {
                // Reading a pipe or a device as a test might never end.
                Ok(entry) if !entry.file_type().is_dir() && !entry.file_type().is_file() => {
                    continue;
                }
                Ok(entry) => (entry.path().to_owned(), entry.depth(), entry.file_type().is_dir()),
                Err(error) => match error.path() {
                    // A link to nowhere is still a test if its name says so, and will fail as one.
                    Some(path) if path.is_symlink() && !path.exists() => {
                        (path.to_owned(), error.depth(), false)
                    }
                    _ if error.loop_ancestor().is_some() => {
                        self.found.warnings.push(format!("not following a symbolic link: {error}"));
                        continue;
                    }
                    path => {
                        return Err(Error::in_file(
                            path.unwrap_or(&suite.source_root),
                            error.io_error().map_or(error.to_string(), ToString::to_string),
                        ));
                    }
                },
            };
            let path = source.strip_prefix(&suite.source_root).unwrap_or(&source);
            folders.truncate(depth);
            match folders.last() {
                Some(Folder { is_listed: true, .. }) if !is_folder => {}
                Some(Folder { config, .. }) if !is_folder => {
                    let site = Site { context: self.context, suite, path, config };
                    self.found.tests.extend(site.tests_in_file()?);
                }
                Some(parent)
                    if is_skipped(path, &parent.config) || self.nested_suite(suite, path)? =>
                {
                    entries.skip_current_dir()
                }
                _ => match self.enter(suite, path)? {
                    Some(folder) => folders.push(folder),
                    None => entries.skip_current_dir(),
                },
            }
        }
        Ok(())
    }

    /// Starts on a folder, unless it is not to be searched.
    fn enter(&mut self, suite: &Arc<Suite>, path: &Path) -> Result<Option<Folder>, Error> {
        let config = self.loader.folder_config(suite, path)?;
        if config.standalone_tests {
            if !config.suffixes.is_empty() || !config.excludes.is_empty() {
                self.found.warnings.push(
                    "standalone_tests set in LIT config but suffixes or excludes are also set"
                        .to_owned(),
                );
            }
            return Ok(None);
        }
        let listed =
            Site { context: self.context, suite, path, config: &config }.tests_in_folder()?;
        let is_listed = listed.is_some();
        self.found.tests.extend(listed.into_iter().flatten());
        Ok(Some(Folder { config, is_listed }))
    }

    /// Searches the suite that starts at `folder`, and says whether there is one.
    fn nested_suite(&mut self, outer: &Suite, folder: &Path) -> Result<bool, Error> {
        let in_exec_root = if outer.exec_root == outer.source_root {
            None
        } else {
            self.loader.suite_at(&outer.exec_root.join(folder))?
        };
        let nested = match in_exec_root {
            Some(suite) => Some(suite),
            None => self.loader.suite_at(&outer.source_root.join(folder))?,
        };
        let Some(suite) = nested else { return Ok(false) };
        if !self.open_suites.iter().any(|open| Arc::ptr_eq(open, &suite)) {
            let before = self.found.tests.len();
            self.path_in_suite(&suite, Path::new(""))?;
            if self.found.tests.len() == before {
                self.found.warnings.push(format!("test suite '{}' contained no tests", suite.name));
            }
        }
        Ok(true)
    }
}

fn is_skipped(folder: &Path, parent: &Config) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    NEVER_SEARCHED.contains(&&*name) || parent.excludes(&name)
}
