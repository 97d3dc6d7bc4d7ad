//! One self-contained page. The results are JSON inside it, which its script shows only ever as text.

use std::cell::Cell;
use std::io::{self, Write};

use indexmap::IndexSet;
use serde::Serialize;
use serde_json::json;

use super::Report;
use crate::ResultCode;
use crate::report::results::{Details, Entry, Record};

/// A page with more text than this is slow to open. Past it, tests keep only their one-line cause.
const TEXT_BYTES: usize = 24 << 20;

#[derive(Serialize)]
struct Data<T> {
    elapsed: f64,
    unfinished: usize,
    codes: Vec<serde_json::Value>,
    tests: T,
}

#[derive(Serialize)]
struct Evidence {
    #[serde(flatten)]
    details: Details,
    /// Absent if the page had no room.
    log: Option<String>,
}

pub(super) fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let codes: IndexSet<ResultCode> = report.tests().map(|entry| entry.code).collect();
    let room = Cell::new(TEXT_BYTES);
    let row = |entry: &Entry, record: Record| {
        let is_notable = entry.code.is_failure() || !record.alight.is_empty();
        let evidence = is_notable.then(|| evidence(record, &room));
        (entry.name.clone(), codes.get_index_of(&entry.code), entry.seconds as f32, evidence)
    };
    let describe = |code: &ResultCode| json!({ "name": code.name(), "label": code.label(), "fails": code.is_failure() });
    let mut entries = Vec::from_iter(report.tests());
    entries.sort_by_key(|entry| (!entry.code.is_failure(), &entry.name));
    let data = Data {
        elapsed: report.results.elapsed.as_secs_f64(),
        unfinished: report.results.unfinished,
        codes: codes.iter().map(describe).collect(),
        tests: report.array(entries.into_iter(), row),
    };
    write!(out, "{}<style>\n{}</style>\n", include_str!("page.html"), include_str!("page.css"))?;
    write!(out, r#"<script id="data" type="application/json">"#)?;
    serde_json::to_writer(InScript(out), &data)?;
    writeln!(out, "</script>\n<script>\n{}</script>", include_str!("page.js"))
}

fn evidence(record: Record, room: &Cell<usize>) -> Evidence {
    let Record { alight: details, output, .. } = record;
    let texts = details.earlier_attempts.iter().chain([&output, &details.explanation]);
    let commands = details.grid.iter().map(|row| &row.command);
    match room.get().checked_sub(texts.chain(commands).map(String::len).sum()) {
        Some(left) => {
            room.set(left);
            Evidence { details, log: Some(output) }
        }
        None => {
            Evidence { details: Details { cause: details.cause, ..Details::default() }, log: None }
        }
    }
}

/// Escapes every `<` in JSON, so that nothing in it can close or alter the element that holds it.
struct InScript<'a>(&'a mut dyn Write);

impl Write for InScript<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for (index, part) in bytes.split(|byte| *byte == b'<').enumerate() {
            if index > 0 {
                self.0.write_all(br"\u003c")?;
            }
            self.0.write_all(part)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
