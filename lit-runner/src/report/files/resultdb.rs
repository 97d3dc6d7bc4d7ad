//! The JSON that LUCI's ResultDB takes.

use std::collections::BTreeMap;
use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::{LIT_VERSION, Report, write_json};
use crate::report::record::Record;
use crate::report::results::{Entry, Kind};
use crate::run::ResultCode;

const LOG_ARTIFACT: &str = "artifact-content-in-request";

#[derive(Serialize)]
struct Document<T> {
    __version__: [u32; 3],
    elapsed: f64,
    tests: T,
}

#[derive(Serialize)]
struct Element {
    artifacts: BTreeMap<String, Artifact>,
    duration: String,
    expected: bool,
    start_time: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<&'static str>,
    summary_html: String,
    #[serde(rename = "testId")]
    test_id: String,
}

#[derive(Serialize)]
struct Artifact {
    contents: String,
}

pub(super) fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    // Here a test comes before its micro-results, which the entries have after them.
    let mut entries = Vec::from_iter(report.listed());
    entries.sort_by_key(|entry| (entry.position, entry.kind == Kind::Micro));
    let tests = report.array(entries.into_iter(), element);
    let elapsed = report.results.elapsed.as_secs_f64();
    write_json(out, &Document { __version__: LIT_VERSION, elapsed, tests })
}

fn element(entry: &Entry, record: Record) -> Element {
    let attempts = (1..).zip(record.alight.earlier_attempts);
    let logs = attempts.map(|(number, log)| (format!("attempt-{number}"), log));
    let logs = logs.chain([(LOG_ARTIFACT.to_owned(), record.output)]);
    Element {
        artifacts: logs
            .map(|(id, log)| (id, Artifact { contents: BASE64_STANDARD.encode(log) }))
            .collect(),
        duration: format!("{:.9}s", entry.seconds),
        expected: !entry.code.is_failure(),
        start_time: humantime::format_rfc3339_micros(entry.start).to_string(),
        status: status(entry.code),
        summary_html: format!("<p><text-artifact artifact-id=\"{LOG_ARTIFACT}\"></p>"),
        test_id: record.name + if entry.kind == Kind::Micro { "microres" } else { "" },
    }
}

fn status(code: ResultCode) -> Option<&'static str> {
    match code {
        ResultCode::PASS | ResultCode::XPASS | ResultCode::FLAKYPASS | ResultCode::FIXED => {
            Some("PASS")
        }
        ResultCode::FAIL | ResultCode::XFAIL => Some("FAIL"),
        ResultCode::UNSUPPORTED
        | ResultCode::SKIPPED
        | ResultCode::EXCLUDED
        | ResultCode::UNAFFECTED => Some("SKIP"),
        ResultCode::UNRESOLVED | ResultCode::TIMEOUT => Some("ABORT"),
        _ => None,
    }
}
