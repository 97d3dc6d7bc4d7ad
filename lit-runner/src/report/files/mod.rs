//! Report files: their formats, and writing one safely.

mod html;
pub(super) mod json;
mod resultdb;
mod time_trace;
mod xunit;

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use alight_process as process;
use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};

use super::record::Record;
use super::results::{Entry, Kind, Results};
use super::triage::Standing;
use crate::run::ResultCode;
use crate::suite::Error;
use crate::suite::times::{self, Times};

/// The lit whose formats these are. Its JSON reports give this as their schema's version.
const LIT_VERSION: [u32; 3] = [23, 1, 8];

/// A kind of report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// lit's JSON, which [`Results::merge`] reads back.
    Json,
    /// JUnit-style XML.
    Xunit,
    /// One self-contained web page.
    Html,
    /// JSON for LUCI's ResultDB.
    ResultDb,
    /// Chrome's trace events, with a row for each worker.
    TimeTrace,
    /// Each test's time, as in `.lit_test_times.txt`.
    Times,
}

/// A report to write.
///
/// ```
/// use alight_lit_runner::report::{Format, ReportFile, Results};
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("results.xml");
/// ReportFile::new(Format::Xunit, &path).write(&Results::default())?;
/// assert!(std::fs::read_to_string(path)?.contains("<testsuites"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReportFile {
    format: Format,
    path: PathBuf,
    /// Leaves out the tests that did not fail.
    pub failures_only: bool,
    /// Puts a random part before the file's extension, so that no earlier report is replaced.
    pub unique_name: bool,
}

impl ReportFile {
    /// Nothing is written yet.
    pub fn new(format: Format, path: impl Into<PathBuf>) -> Self {
        Self { format, path: path.into(), failures_only: false, unique_name: false }
    }

    /// Finds out before a run, rather than after it, that the file cannot be written.
    pub fn check(&self) -> Result<(), Error> {
        process::check_replaceable(&self.path).map_err(|error| self.fault(error))
    }

    /// Writes the whole report, or leaves what was at its path.
    pub fn write(&self, results: &Results) -> Result<(), Error> {
        if let Some(fault) = &results.fault {
            return Err(self.fault(format!("results were lost in the temporary folder: {fault}")));
        }
        let is_wanted = |entry: &&Entry| {
            !self.failures_only
                || entry.code.is_failure()
                || entry.standing == Some(Standing::Fixed)
        };
        let report =
            Report { results, entries: results.entries.iter().filter(is_wanted).collect() };
        let write = |out: &mut dyn Write| match self.format {
            Format::Json => json::write(out, &report),
            Format::Xunit => xunit::write(out, &report),
            Format::Html => html::write(out, &report),
            Format::ResultDb => resultdb::write(out, &report),
            Format::TimeTrace => time_trace::write(out, &report),
            Format::Times => times_of(results).write(out),
        };
        process::replace_file(&self.final_path(), write).map_err(|error| self.fault(error))
    }

    fn final_path(&self) -> PathBuf {
        if !self.unique_name {
            return self.path.clone();
        }
        let random = self.path.with_extension(format!("{:016x}", fastrand::u64(..)));
        random.with_added_extension(self.path.extension().unwrap_or_default())
    }

    fn fault(&self, cause: impl std::fmt::Display) -> Error {
        Error::in_file(&self.path, format!("cannot write the report: {cause}"))
    }
}

/// The part of the results that goes in one file.
struct Report<'a> {
    results: &'a Results,
    entries: Vec<&'a Entry>,
}

impl Report<'_> {
    fn tests(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().copied().filter(|entry| entry.kind != Kind::Micro)
    }

    /// What lit's JSON reports list, and the unfinished tests, which lit's pass over.
    fn listed(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().copied().filter(|entry| entry.was_tried() || entry.kind != Kind::Test)
    }

    fn array<'a, F>(
        &'a self,
        entries: impl Iterator<Item = &'a Entry>,
        element: F,
    ) -> Array<'a, F> {
        Array { results: self.results, entries: entries.collect(), element }
    }
}

/// A JSON array whose elements are read from the spool one at a time.
struct Array<'a, F> {
    results: &'a Results,
    entries: Vec<&'a Entry>,
    element: F,
}

impl<T: Serialize, F: Fn(&Entry, Record) -> T> Serialize for Array<'_, F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut array = serializer.serialize_seq(Some(self.entries.len()))?;
        for entry in &self.entries {
            let record = self.results.record(entry).map_err(S::Error::custom)?;
            array.serialize_element(&(self.element)(entry, record))?;
        }
        array.end()
    }
}

fn write_json(out: &mut dyn Write, document: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, document)?;
    writeln!(out)
}

/// Tests go by their paths, as in lit's file, unless there are several suites to tell apart.
fn times_of(results: &Results) -> Times {
    let suites: HashSet<&str> = results.tests().map(|entry| results.name_parts(entry)[0]).collect();
    let key = |name: &str| {
        name.split_once(" :: ")
            .filter(|_| suites.len() == 1)
            .map_or(name, |(_, path)| path)
            .to_owned()
    };
    let tried =
        results.tests().filter(|entry| entry.was_tried() && entry.code != ResultCode::UNAFFECTED);
    let mut times = Times::default();
    times.extend(tried.map(|entry| {
        (key(results.name(entry)), times::signed(entry.seconds, entry.code.is_failure()))
    }));
    times.extend(results.batch_times.iter().map(|(name, seconds)| (key(name), *seconds)));
    times
}
