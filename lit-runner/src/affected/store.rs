//! The file that holds the records: a header, a checksum, and the suites in the `postcard` encoding.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use alight_process as process;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::record::SuiteRecord;
use crate::suite::Error;

pub(super) const FILE_NAME: &str = ".alight-affected";
const MARK: &[u8] = b"alight affected tests, format ";
/// A record can always be made again, so another format is not read but replaced.
const FORMAT: &[u8] = b"1\n";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Store {
    /// The digest of the program that wrote it. Its shell and built-ins are part of every test.
    pub runner: u128,
    pub suites: Vec<SuiteRecord>,
}

impl Store {
    /// Nothing if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, Error> {
        match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::in_file(path, error)),
            Ok(bytes) => {
                Self::decode(&bytes).map(Some).map_err(|cause| Error::in_file(path, cause))
            }
        }
    }

    fn decode(bytes: &[u8]) -> Result<Self, &'static str> {
        const DAMAGED: &str = "the record of affected tests is damaged";
        let rest = bytes.strip_prefix(MARK).ok_or("this is no record of affected tests")?;
        let rest =
            rest.strip_prefix(FORMAT).ok_or("the record of affected tests is in another format")?;
        let (checksum, body) = rest.split_first_chunk().ok_or(DAMAGED)?;
        let is_intact = u64::from_le_bytes(*checksum) == xxh3_64(body);
        let store = is_intact.then(|| postcard::from_bytes::<Self>(body).ok()).flatten();
        store.filter(|store| store.suites.iter().all(SuiteRecord::is_whole)).ok_or(DAMAGED)
    }

    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let write = |out: &mut dyn io::Write| {
            let body = postcard::to_allocvec(self).map_err(io::Error::other)?;
            [MARK, FORMAT, &xxh3_64(&body).to_le_bytes(), &body]
                .iter()
                .try_for_each(|it| out.write_all(it))
        };
        process::replace_file(path, write).map_err(|error| Error::in_file(path, error))
    }

    /// Joins `suite` to the record of the same suite in the same place.
    pub fn add(&mut self, suite: SuiteRecord) {
        let is_same = |own: &&mut SuiteRecord| own.name == suite.name && own.roots == suite.roots;
        match self.suites.iter_mut().find(is_same) {
            Some(own) => own.absorb(suite),
            None => self.suites.push(suite),
        }
    }
}

/// Whether the file at `path` is a record of affected tests, in any format.
pub fn is_record(path: &Path) -> bool {
    let mut start = [0; MARK.len()];
    // Reading from a pipe would use it up.
    path.is_file()
        && File::open(path).and_then(|mut it| it.read_exact(&mut start)).is_ok()
        && start == MARK
}

/// An error if writing a record at `path` would destroy some other file.
pub(super) fn require_replaceable(path: &Path) -> Result<(), Error> {
    let is_other = path.metadata().is_ok_and(|it| it.len() > 0) && !is_record(path);
    if is_other && !path.ends_with(FILE_NAME) {
        return Err(Error::in_file(
            path,
            "this is no record of affected tests, and would be overwritten",
        ));
    }
    Ok(())
}

/// Writes the records of a run's shards to `output` as one. Of two records of a test, the later stands.
pub fn join_records(records: &[PathBuf], output: &Path) -> Result<(), Error> {
    require_replaceable(output)?;
    let mut joined: Option<Store> = None;
    for path in records {
        let store =
            Store::read(path)?.ok_or_else(|| Error::in_file(path, "there is no such file"))?;
        let joined =
            joined.get_or_insert_with(|| Store { runner: store.runner, suites: Vec::new() });
        if joined.runner != store.runner {
            return Err(Error::in_file(
                path,
                "another build of Alight wrote this than the other records",
            ));
        }
        store.suites.into_iter().for_each(|suite| joined.add(suite));
    }
    let mut joined =
        joined.ok_or_else(|| Error::in_file(output, "there are no records to join"))?;
    joined.suites.iter_mut().for_each(SuiteRecord::compact);
    joined.write(output)
}

#[cfg(test)]
mod tests {
    use alight_machine_code::Fingerprint;

    use super::*;
    use crate::affected::files::{Aspect, State};
    use crate::affected::reason::Cause;
    use crate::affected::record::{BuildRecord, Dependency, Outcome, ProgramRecord, TestRecord};
    use crate::affected::settings::Outline;

    fn suite(test: &str, time: u64, digest: u128, functions: [u64; 3]) -> SuiteRecord {
        let mut suite = SuiteRecord::default();
        let file = |path: &str| Dependency {
            path: path.into(),
            aspect: Aspect::Content,
            state: State::Missing,
        };
        suite.files.extend([file("/unused"), file(test)]);
        suite.outlines.insert(Outline::default());
        let build = Some(BuildRecord::new(
            digest,
            Fingerprint { labels: vec![3, 900], ..Fingerprint::default() },
        ));
        suite.programs.insert("/tool".into(), ProgramRecord { build, functions: functions.into() });
        let record = TestRecord {
            time,
            outcome: Outcome::Passed,
            probation: 0,
            objection: None,
            settings: 0,
            substitutions: 0,
            commands: Some(7),
            expectations: Default::default(),
            files: [1].into_iter().collect(),
            entered: vec![(0, [0, 2].into_iter().collect())],
            looks_up_symbols: false,
        };
        suite.tests.insert(test.into(), record);
        suite
    }

    fn example() -> Store {
        let mut store = Store::default();
        store.add(suite("a", 5, 1, [10, 11, 12]));
        store.add(suite("b", 5, 1, [12, 13, 14]));
        store.add(suite("a", 4, 1, [20, 21, 22]));
        store.add(suite("c", 5, 2, [10, 11, 12]));
        store
    }

    #[test]
    fn joining_keeps_each_tests_latest_files_and_functions() {
        let mut suite = example().suites.remove(0);
        suite.compact();
        let described = suite.tests.values().map(|test| {
            let files = Vec::from_iter(test.files.iter().map(|id| &*suite.files[id].path));
            let functions = test.entered[0].1.iter().map(|id| suite.programs[0].functions[id]);
            (files, Vec::from_iter(functions), test.objection.clone())
        });
        let other_build = Some(Cause::OtherBuild("/tool".into()));
        let expected = [
            (vec!["a"], vec![10, 12], None),
            (vec!["b"], vec![12, 14], None),
            (vec!["c"], vec![10, 12], other_build),
        ];
        assert_eq!(Vec::from_iter(described), expected);
        assert_eq!(suite.files.len(), 3);
    }

    #[test]
    fn no_bytes_make_the_reader_panic() {
        let (body, mut random) =
            (postcard::to_allocvec(&example()).unwrap(), fastrand::Rng::with_seed(19));
        let file = |checked: &[u8], body: &[u8]| {
            [MARK, FORMAT, &xxh3_64(checked).to_le_bytes(), body].concat()
        };
        let mut accepted = 0;
        for _ in 0..20_000 {
            let mut damaged = body.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..damaged.len());
                match random.u8(..4) {
                    0 => _ = damaged.remove(at),
                    1 => _ = damaged.splice(at..at, vec![0xff; random.usize(..12)]),
                    _ => damaged[at] = random.u8(..) >> random.u8(..8),
                }
            }
            assert!(damaged == body || Store::decode(&file(&body, &damaged)).is_err());
            // With a right checksum, whatever is accepted must be safe to work on.
            let Ok(store) = Store::decode(&file(&damaged, &damaged)) else { continue };
            accepted += 1;
            for mut other in store.suites {
                other
                    .programs
                    .values()
                    .flat_map(|it| &it.build)
                    .for_each(|it| _ = it.fingerprint());
                example().suites[0].absorb(other.clone());
                other.compact();
                assert!(other.is_whole());
            }
        }
        assert!(accepted > 1000, "{accepted}");
    }
}
