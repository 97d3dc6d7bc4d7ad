//! Chrome's trace events: when each test ran, and on which worker.

use std::io::{self, Write};
use std::time::SystemTime;

use serde::Serialize;
use serde_json::json;

use super::{Report, write_json};
use crate::report::record::Record;
use crate::report::results::Entry;

#[derive(Serialize)]
struct Document<T> {
    #[serde(rename = "traceEvents")]
    events: T,
}

pub(super) fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let ran = || report.tests().filter(|entry| entry.has_run());
    let origin = ran().map(|entry| entry.start).min().unwrap_or(SystemTime::UNIX_EPOCH);
    let event = |entry: &Entry, record: Record| {
        let mut event = json!({
            "dur": (entry.seconds * 1e6) as u64,
            "name": record.name,
            "ph": "X",
            "pid": entry.worker + 1,
            "tid": 1,
            "ts": entry.start.duration_since(origin).unwrap_or_default().as_micros() as u64,
        });
        if !record.alight.earlier_attempts.is_empty() {
            event["args"] = json!({ "earlier_attempts": record.alight.earlier_attempts });
        }
        event
    };
    write_json(out, &Document { events: report.array(ran(), event) })
}
