//! Finds what a test says that nothing will ever check: misspelt directives, prefixes that no RUN
//! line enables, and the like. It runs no tool.
//!
//! ```
//! use alight_lit_runner::lint::{Linter, Rule};
//! use alight_lit_runner::{Options, Runner};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("a.test");
//! std::fs::write(&path, "RUN: echo apple | FileCheck %s\nCHECK: apple\nCHECK-NXET: plum\n")?;
//!
//! let runner = Runner::new(Options::default())?;
//! let findings = Linter::default().check(&runner.discover_files(&[path])?.tests);
//! assert_eq!((findings[0].line, findings[0].rule), (3, Rule::MisspeltDirective));
//! assert_eq!(findings[0].advice, "write `CHECK-NEXT:`");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod calls;
mod directives;
mod features;
mod file;
mod finding;
mod keywords;
mod misreadings;
mod patterns;
mod remark;
mod spelling;
mod strays;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use calls::{Enabled, SharedCheckFile};
pub use finding::{Finding, fix, fixed_text};
pub use misreadings::in_run;
use rayon::prelude::*;
use remark::Remark;

pub use crate::suite::Rule;
use crate::suite::script::read_directives;
use crate::suite::{Error, Format, Test};
use alight_process::lock;

/// Gathers findings. One test may be another's check file, so they are final only once all are in.
#[derive(Default)]
pub struct Linter {
    gathered: Mutex<Gathered>,
}

#[derive(Default)]
struct Gathered {
    /// The tests that have findings, by their files.
    faulty: BTreeMap<PathBuf, (Test, Vec<Remark>)>,
    shared_files: Vec<SharedCheckFile>,
}

impl Linter {
    /// The findings in `tests`, by file and line.
    pub fn check(self, tests: &[Test]) -> Vec<Finding> {
        tests.par_iter().for_each(|test| self.add(test));
        self.add_neighbours_prefixes(tests);
        self.finish()
    }

    /// Reads one test. Many threads may call this at once.
    pub fn add(&self, test: &Test) {
        if test.is_shard() {
            return;
        }
        let (remarks, shared_files) = judge(test, &[]);
        if !remarks.is_empty() || !shared_files.is_empty() {
            let mut gathered = lock(&self.gathered);
            gathered.shared_files.extend(shared_files);
            if !remarks.is_empty() {
                gathered.faulty.insert(test.source_path(), (test.clone(), remarks));
            }
        }
    }

    /// Learns which prefixes the tests beside the faulty ones enable in them, unless they are
    /// among those `added`. That may mean reading whole folders.
    pub fn add_neighbours_prefixes(&self, added: &[Test]) {
        let mut gathered = lock(&self.gathered);
        let mut folders: BTreeMap<&Path, &Test> = BTreeMap::new();
        for (path, (test, remarks)) in &gathered.faulty {
            if remarks.iter().any(Remark::depends_on_prefixes) {
                folders.insert(path.parent().unwrap_or(path), test);
            }
        }
        let added: HashSet<PathBuf> = added.iter().map(Test::source_path).collect();
        let files = folders.into_iter().flat_map(|(folder, test)| {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            entries
                .filter(|entry| !added.contains(&entry.path()))
                .map(move |entry| (test, entry.file_name()))
        });
        let neighbours: Vec<Test> = files
            .filter(|(test, name)| test.config.is_test_name(&name.to_string_lossy()))
            .map(|(test, name)| test.beside(&name))
            .collect();
        let shared_files = |test: &Test| calls::read(test, &test.run_lines().unwrap_or_default()).1;
        gathered.shared_files.par_extend(neighbours.par_iter().flat_map_iter(shared_files));
    }

    /// The findings in the tests that were added, by file and line.
    pub fn finish(self) -> Vec<Finding> {
        let Gathered { faulty, shared_files } =
            self.gathered.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut outside_prefixes: BTreeMap<PathBuf, Vec<String>> = BTreeMap::new();
        for shared in shared_files {
            outside_prefixes.entry(shared.path).or_default().extend(shared.prefixes);
        }
        let paths = Vec::from_iter(faulty.keys().cloned());
        let mut writers: BTreeMap<PathBuf, Vec<&Path>> = BTreeMap::new();
        for (path, (_, remarks)) in paths.iter().zip(faulty.values()) {
            let files = remarks.iter().filter_map(|remark| remark.shared_file.clone());
            files.for_each(|file| writers.entry(file).or_default().push(path));
        }
        let writers = &writers;
        let findings = faulty.into_iter().flat_map(|(path, (test, remarks))| {
            let remarks =
                outside_prefixes.get(&path).map_or(remarks, |prefixes| judge(&test, prefixes).0);
            remarks.into_iter().filter_map(move |remark| {
                let remark = match remark.shared_file.clone() {
                    Some(file) => {
                        misreadings::with_rival(remark, &file, &path, writers.get(&file)?)?
                    }
                    None => remark,
                };
                Some(remark.in_file(&path))
            })
        });
        findings.collect()
    }
}

/// `outside_prefixes` are the prefixes that other tests enable in this one.
fn judge(test: &Test, outside_prefixes: &[String]) -> (Vec<Remark>, Vec<SharedCheckFile>) {
    let path = test.source_path();
    let is_shell_test = test.config.format == Format::ShTest;
    let (mut remarks, shared_files) = match fs::read(&path) {
        Ok(text) if !is_shell_test && memchr::memmem::find(&text, b"RUN:").is_none() => {
            Default::default()
        }
        Ok(text) => judge_text(test, &path, &text, outside_prefixes),
        Err(error) => (vec![Remark::malformed(&Error::in_file(&path, error))], Vec::new()),
    };
    remarks.retain(|remark| !test.config.allowed_lints.contains(&remark.rule));
    // Another format has its own idea of what a test must be.
    remarks.retain(|remark| is_shell_test || remark.rule != Rule::MalformedTest);
    (remarks, shared_files)
}

fn judge_text(
    test: &Test,
    path: &Path,
    text: &[u8],
    outside_prefixes: &[String],
) -> (Vec<Remark>, Vec<SharedCheckFile>) {
    let read = read_directives(text, path).and_then(|directives| {
        let (mut enabled, shared_files) = calls::read(test, &test.expand(&directives)?);
        calls::excuse_conditionals(&mut enabled, directives.step_texts());
        match directives.has_run_line() || !test.config.preamble.is_empty() {
            true => Ok((enabled, shared_files)),
            false => Err(Error::in_file(path, "the test has no RUN line")),
        }
    });
    let (mut enabled, shared_files, error) = match read {
        Ok((enabled, shared_files)) => (enabled, shared_files, None),
        Err(error) => (Enabled { is_unknown: true, ..Enabled::default() }, Vec::new(), Some(error)),
    };
    enabled.add(outside_prefixes);
    let mut remarks = file::judge(text, &mut enabled, &test.config);
    // A folder that is unsupported here may lack its substitutions, and a typo explains a missing RUN line.
    let is_explained =
        |error: &Error| test.config.unsupported || (error.line().is_none() && !remarks.is_empty());
    if let Some(error) = error.filter(|error| !is_explained(error)) {
        remarks.insert(0, Remark::malformed(&error));
    }
    (remarks, shared_files)
}
