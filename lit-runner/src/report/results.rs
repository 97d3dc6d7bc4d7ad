//! A run's results, kept for the report files: a small index in memory, and the logs on disk.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::time::{Duration, SystemTime};

use super::names::{self, Name, Names};
use super::record::Record;
use super::triage::{Standing, Triage};
use crate::run::{Event, ResultCode, TestResult};
use crate::suite::selection::ShardRecord;
use crate::suite::test::NameParts;
use crate::suite::{Selected, Test, times};

/// The results of a run, or of several shards, from which [`ReportFile`](super::ReportFile)s are written.
#[derive(Default)]
pub struct Results {
    pub(super) entries: Vec<Entry>,
    pub(super) elapsed: Duration,
    pub(super) shard: Option<ShardRecord>,
    /// How many tests an early stop left without a verdict.
    pub(super) unfinished: usize,
    /// Times by full name for the tests that are run as one but reported as many.
    pub(super) batch_times: BTreeMap<String, f64>,
    names: Names,
    spool: Option<File>,
    /// Why results are missing. No report may be written then.
    pub(super) fault: Option<io::Error>,
}

/// What is kept in memory for one test.
pub(super) struct Entry {
    name: Name,
    name_parts: Option<Box<NameParts>>,
    pub code: ResultCode,
    pub seconds: f64,
    pub kind: Kind,
    /// It overrides the one in the [`Record`].
    pub standing: Option<Standing>,
    pub is_flaky: bool,
    /// The test's place in the order of the run.
    pub position: usize,
    pub worker: usize,
    pub start: SystemTime,
    /// The conditions that an unsupported test requires, and that were not met.
    pub missing_features: Box<[String]>,
    /// Where the [`Record`] is in the spool.
    offset: u64,
    length: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Test,
    /// Left without a verdict by an early stop.
    Unfinished,
    /// A measurement within a test, which has no say in the verdict.
    Micro,
}

impl Entry {
    fn new(name: Name, code: ResultCode) -> Self {
        let (seconds, position, worker, offset, length) = Default::default();
        let (kind, start) = (Kind::Test, SystemTime::UNIX_EPOCH);
        Self {
            name,
            name_parts: None,
            missing_features: Box::default(),
            code,
            seconds,
            kind,
            standing: None,
            is_flaky: false,
            position,
            worker,
            start,
            offset,
            length,
        }
    }

    /// Whether the test was tried. lit's reports leave out the others.
    pub fn was_tried(&self) -> bool {
        !matches!(self.code, ResultCode::EXCLUDED | ResultCode::SKIPPED)
    }

    /// Whether its commands were run.
    pub fn has_run(&self) -> bool {
        self.was_tried() && !matches!(self.code, ResultCode::UNSUPPORTED | ResultCode::UNAFFECTED)
    }
}

impl Results {
    /// For the run of `selected`.
    pub fn new(selected: &Selected) -> Self {
        Self { shard: selected.shard, ..Self::default() }
    }

    /// Takes note of `event`. If that fails, writing a report will say so.
    pub fn report(&mut self, event: Event) {
        if let Event::Started { unaffected, .. } = event {
            let result = TestResult::new(ResultCode::UNAFFECTED, "");
            self.fault = unaffected.iter().try_for_each(|test| self.add_test(test, &result)).err();
        }
        match event {
            // A shard leaves these out, or the shards' reports would overlap.
            Event::Started { excluded, .. } if self.shard.is_none() => {
                let entry = |test: &Test| Entry {
                    name_parts: names::unusual_parts(test),
                    ..Entry::new(self.names.add(&test.full_name()), ResultCode::EXCLUDED)
                };
                self.entries.extend(excluded.iter().filter(|test| !test.is_shard()).map(entry));
            }
            Event::TestEnded { test, result, position, worker } if self.fault.is_none() => {
                let first = self.entries.len();
                self.fault = self.add_test(test, result).err();
                for entry in &mut self.entries[first..] {
                    (entry.position, entry.worker) = (position, worker);
                }
            }
            Event::Finished { elapsed, stop, .. } => {
                self.elapsed = elapsed;
                self.entries.sort_by_key(|entry| entry.position);
                for entry in self.entries.iter_mut().filter(|entry| entry.kind == Kind::Unfinished)
                {
                    match stop {
                        Some(_) => self.unfinished += 1,
                        // A Python format gave this verdict itself.
                        None => entry.kind = Kind::Test,
                    }
                }
            }
            _ => {}
        }
    }

    /// Gives each result its standing against `triage`'s baseline and quarantine.
    pub fn compare(&mut self, triage: &Triage) {
        for index in 0..self.entries.len() {
            let entry = &self.entries[index];
            if entry.kind != Kind::Micro {
                let cause = || self.record(entry).ok()?.alight.cause;
                self.entries[index].standing =
                    triage.standing(self.name(entry), entry.code, entry.standing, cause);
            }
        }
    }

    /// How many tests were left without a verdict, because their run stopped early.
    pub fn unfinished(&self) -> usize {
        self.unfinished
    }

    fn add_test(&mut self, test: &Test, result: &TestResult) -> io::Result<()> {
        let kind = if result.code == ResultCode::SKIPPED { Kind::Unfinished } else { Kind::Test };
        if test.is_shard() && kind == Kind::Test {
            let seconds = times::signed(result.elapsed.as_secs_f64(), result.code.is_failure());
            self.batch_times.insert(test.full_name(), seconds);
        }
        for (test, result) in result.reported(test) {
            let mut add = |name: String, part: &TestResult, kind| {
                let mut record = Record::new(name, test, part);
                // A micro-result has a time only if its format gave it one.
                record.elapsed = record.elapsed.filter(|time| kind != Kind::Micro || *time > 0.0);
                let entry = self.add(record, part.code)?;
                (entry.kind, entry.start) = (kind, result.start);
                entry.missing_features = part.missing_features.as_slice().into();
                io::Result::Ok(())
            };
            for (key, micro) in &result.micro_results {
                add(format!("{}:{key}", test.full_name()), micro, Kind::Micro)?;
            }
            add(test.full_name(), result, kind)?;
        }
        Ok(())
    }

    pub(super) fn add(&mut self, record: Record, code: ResultCode) -> io::Result<&mut Entry> {
        let spool = match &mut self.spool {
            Some(spool) => spool,
            empty => empty.insert(tempfile::tempfile()?),
        };
        let (offset, bytes) = (spool.seek(SeekFrom::End(0))?, serde_json::to_vec(&record)?);
        spool.write_all(&bytes)?;
        let (name, seconds) = (self.names.add(&record.name), record.elapsed.unwrap_or(0.0));
        let name_parts = record.alight.name_parts;
        let entry =
            Entry { name_parts, seconds, offset, length: bytes.len(), ..Entry::new(name, code) };
        let (standing, is_flaky) =
            (record.alight.standing, record.alight.runs.is_some_and(|runs| runs.is_flaky()));
        Ok(self.entries.push_mut(Entry { standing, is_flaky, ..entry }))
    }

    pub(super) fn name(&self, entry: &Entry) -> &str {
        &self.names[&entry.name]
    }

    /// The suite's name, the test's folder in it, and the last component of its path.
    pub(super) fn name_parts<'a>(&'a self, entry: &'a Entry) -> [&'a str; 3] {
        match entry.name_parts.as_deref() {
            Some(NameParts { suite, folder, leaf }) => [suite, folder, leaf],
            None => names::split(self.name(entry)),
        }
    }

    pub(super) fn record(&self, entry: &Entry) -> io::Result<Record> {
        let Some(mut spool) = self.spool.as_ref().filter(|_| entry.length > 0) else {
            return Ok(Record::default());
        };
        let mut bytes = vec![0; entry.length];
        spool.seek(SeekFrom::Start(entry.offset))?;
        spool.read_exact(&mut bytes)?;
        let mut record: Record = serde_json::from_slice(&bytes)?;
        record.alight.standing = entry.standing;
        Ok(record)
    }

    /// The entries that count as tests.
    pub(super) fn tests(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.kind != Kind::Micro)
    }
}
