//! One self-contained page. The results are JSON inside it, which its script shows only ever as text.

use std::cell::Cell;
use std::io::{self, Write};

use alight_test_text::differences::Kind;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::json;

use super::Report;
use crate::report::record::{Details, Record};
use crate::report::results::Entry;
use crate::run::ResultCode;

/// A page with much more text than these allow is slow to open. Logs are the longer and say less,
/// so they have room of their own and cannot crowd out later failures' explanations.
const EXPLANATION_BYTES: usize = 24 << 20;
const LOG_BYTES: usize = 12 << 20;

#[derive(Serialize)]
struct Data<T> {
    elapsed: f64,
    unfinished: usize,
    codes: Vec<serde_json::Value>,
    /// The title of each kind of cause, in the order in which they are shown.
    kinds: IndexMap<Kind, &'static str>,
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
    let rooms = [EXPLANATION_BYTES, LOG_BYTES].map(Cell::new);
    let row = |entry: &Entry, record: Record| {
        let is_notable = entry.code.is_failure() || !record.alight.is_empty();
        let evidence = is_notable.then(|| evidence(record, &rooms));
        (
            report.results.name(entry),
            codes.get_index_of(&entry.code),
            entry.seconds as f32,
            evidence,
        )
    };
    let describe = |code: &ResultCode| json!({ "name": code.name(), "label": code.label(), "fails": code.is_failure() });
    let mut entries = Vec::from_iter(report.tests());
    entries.sort_by_key(|entry| (!entry.code.is_failure(), report.results.name(entry)));
    let data = Data {
        elapsed: report.results.elapsed.as_secs_f64(),
        unfinished: report.results.unfinished,
        codes: codes.iter().map(describe).collect(),
        kinds: Kind::TITLES.into(),
        tests: report.array(entries.into_iter(), row),
    };
    write!(out, "{}<style>\n{}</style>\n", include_str!("page.html"), include_str!("page.css"))?;
    write!(out, r#"<script id="data" type="application/json">"#)?;
    serde_json::to_writer(InScript(out), &data)?;
    writeln!(out, "</script>\n<script>\n{}</script>", include_str!("page.js"))
}

fn evidence(record: Record, [for_explanations, for_logs]: &[Cell<usize>; 2]) -> Evidence {
    let Record { alight: mut details, output, .. } = record;
    let commands = details.grid.iter().map(|row| &row.command);
    if !take_room(for_explanations, commands.chain([&details.explanation])) {
        let details = Details { cause: details.cause, ..Details::default() };
        return Evidence { details, log: None };
    }
    let has_logs = take_room(for_logs, details.earlier_attempts.iter().chain([&output]));
    if !has_logs {
        details.earlier_attempts.clear();
    }
    Evidence { details, log: has_logs.then_some(output) }
}

/// Whether `texts` fit.
fn take_room<'a>(room: &Cell<usize>, texts: impl Iterator<Item = &'a String>) -> bool {
    let left = room.get().checked_sub(texts.map(String::len).sum());
    left.inspect(|left| room.set(*left)).is_some()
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
