//! lit's JSON report, with Alight's additions under `alight` keys: writing it, and reading it back.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use alight_test_text::without_mark;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::{LIT_VERSION, Report, write_json};
use crate::report::record::Record;
use crate::report::results::{Entry, Kind, Results};
use crate::run::ResultCode;
use crate::suite::Error;
use crate::suite::expectations::missing_features_in_log;
use crate::suite::selection::ShardRecord;

/// Raised only for a change that would make an older release misread a report. New fields need none.
const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Document<T> {
    __version__: [u32; 3],
    alight: Header,
    elapsed: f64,
    tests: T,
}

/// What Alight says about the whole run. A report by lit has the default.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Header {
    format: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<ShardRecord>,
    pub unfinished: usize,
    /// The verdicts that configurations defined, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    codes: BTreeMap<String, CustomCode>,
    /// Which elements of `tests` are micro-results.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    micro_results: Vec<usize>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub batch_times: BTreeMap<String, f64>,
}

#[derive(Serialize, Deserialize)]
struct CustomCode {
    label: String,
    is_failure: bool,
}

pub(super) fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let results = report.results;
    let custom =
        report.listed().map(|entry| entry.code).filter(|code| !ResultCode::STANDARD.contains(code));
    let describe = |code: ResultCode| {
        let custom = CustomCode { label: code.label().to_owned(), is_failure: code.is_failure() };
        (code.name().to_owned(), custom)
    };
    let micro_results = report.listed().enumerate().filter(|(_, entry)| entry.kind == Kind::Micro);
    let alight = Header {
        format: FORMAT,
        shard: results.shard,
        unfinished: results.unfinished,
        codes: custom.map(describe).collect(),
        micro_results: micro_results.map(|(index, _)| index).collect(),
        batch_times: results.batch_times.clone(),
    };
    let tests = report.array(report.listed(), |_: &Entry, record: Record| record);
    let elapsed = results.elapsed.as_secs_f64();
    write_json(out, &Document { __version__: LIT_VERSION, alight, elapsed, tests })
}

/// Adds the tests of the report at `path` to `results`, and returns its header and its run's seconds.
pub(crate) fn read(path: &Path, results: &mut Results) -> Result<(Header, f64), Error> {
    let file = File::open(path).map_err(|error| Error::in_file(path, error))?;
    let mut file = BufReader::new(file);
    let start = file.fill_buf().map_err(|error| Error::in_file(path, error))?;
    let mark =
        start.len() - without_mark(start).map_err(|cause| Error::in_file(path, cause))?.len();
    file.consume(mark);
    let first = results.entries.len();
    let mut json = serde_json::Deserializer::from_reader(file);
    let (header, seconds) = (json.deserialize_map(DocumentReader(results)))
        .and_then(|document| json.end().map(|()| document))
        .map_err(|error| {
            let cause = format!("cannot read this as a JSON report: {error}");
            Error::at_line(path, error.line(), cause)
        })?;
    let entries = &mut results.entries[first..];
    for entry in entries.iter_mut() {
        if let Some(custom) = header.codes.get(entry.code.name()) {
            entry.code = ResultCode::defined(entry.code.name(), &custom.label, custom.is_failure);
        }
    }
    for index in &header.micro_results {
        entries.get_mut(*index).into_iter().for_each(|entry| entry.kind = Kind::Micro);
    }
    Ok((header, seconds))
}

/// Reads a report without holding its logs in memory.
struct DocumentReader<'a>(&'a mut Results);

impl<'de> Visitor<'de> for DocumentReader<'_> {
    type Value = (Header, f64);

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object with a list of tests")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut header, mut seconds, mut tests) = (Header::default(), 0.0, None);
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "alight" => header = map.next_value()?,
                "elapsed" => seconds = map.next_value()?,
                "tests" => tests = Some(map.next_value_seed(TestsReader(self.0))?),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
            if header.format > FORMAT {
                let format = header.format;
                return Err(de::Error::custom(format!(
                    "its format, {format}, needs a newer Alight"
                )));
            }
        }
        tests.map(|()| (header, seconds)).ok_or_else(|| de::Error::missing_field("tests"))
    }
}

struct TestsReader<'a>(&'a mut Results);

impl<'de> DeserializeSeed<'de> for TestsReader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for TestsReader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of tests")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut tests: A) -> Result<(), A::Error> {
        while let Some(record) = tests.next_element::<Record>()? {
            let standard = ResultCode::STANDARD.into_iter().find(|code| code.name() == record.code);
            // A verdict that the header does not vouch for is a failure.
            let code =
                standard.unwrap_or_else(|| ResultCode::defined(&record.code, &record.code, true));
            let missing_features = missing_features_in_log(&record.output);
            let entry = self.0.add(record, code).map_err(|error| {
                de::Error::custom(format!("the temporary folder cannot hold its logs: {error}"))
            })?;
            entry.missing_features = missing_features.into();
            if code == ResultCode::SKIPPED {
                entry.kind = Kind::Unfinished;
            }
        }
        Ok(())
    }
}
