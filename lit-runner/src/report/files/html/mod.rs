//! One self-contained page. The results are JSON inside it, which its script shows only ever as text.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use alight_test_text::differences::{Finding, Grouping, Kind, Subject};
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::json;

use super::Report;
use crate::report::record::{Details, Record};
use crate::report::results::Entry;
use crate::report::triage::{Standing, fails_run};
use crate::run::ResultCode;
use crate::suite::short_path;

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
    /// The title of each group of failures.
    groups: Vec<String>,
    standings: IndexMap<Standing, &'static str>,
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
    let (groups, memberships) = groups(report)?;
    let row = |entry: &Entry, mut record: Record| {
        let runs = record.alight.runs.take().filter(|runs| runs.is_flaky());
        record.alight.standing = None;
        let is_notable = entry.code.is_failure() || !record.alight.is_empty();
        let marks =
            (entry.standing.is_some() || runs.is_some() || entry.code.is_failure()).then(|| {
                json!({
                    "standing": entry.standing,
                    "counts": fails_run(entry.code, entry.standing),
                    "flaky": runs.map(|runs| runs.to_string()),
                    "groups": memberships.get(report.results.name(entry)),
                })
            });
        let evidence = is_notable.then(|| evidence(record, &rooms));
        (
            report.results.name(entry),
            codes.get_index_of(&entry.code),
            entry.seconds as f32,
            evidence,
            marks,
        )
    };
    let describe = |code: &ResultCode| json!({ "name": code.name(), "label": code.label(), "fails": code.is_failure() });
    let mut entries = Vec::from_iter(report.tests());
    entries.sort_by_key(|entry| {
        (
            !fails_run(entry.code, entry.standing),
            !entry.code.is_failure(),
            report.results.name(entry),
        )
    });
    let data = Data {
        elapsed: report.results.elapsed.as_secs_f64(),
        unfinished: report.results.unfinished,
        codes: codes.iter().map(describe).collect(),
        kinds: Kind::TITLES.into(),
        groups,
        standings: Standing::ALL.map(|standing| (standing, standing.words())).into(),
        tests: report.array(entries.into_iter(), row),
    };
    write!(out, "{}<style>\n{}</style>\n", include_str!("page.html"), include_str!("page.css"))?;
    write!(out, r#"<script id="data" type="application/json">"#)?;
    serde_json::to_writer(InScript(out), &data)?;
    writeln!(out, "</script>\n<script>\n{}</script>", include_str!("page.js"))
}

/// By each failed test's name, the groups that it is in.
type Memberships<'a> = HashMap<&'a str, IndexSet<usize>>;

/// The groups of the terminal's summary.
fn groups<'a>(report: &'a Report) -> io::Result<(Vec<String>, Memberships<'a>)> {
    let (mut grouping, mut names) = (Grouping::default(), Vec::new());
    for entry in report.tests().filter(|entry| entry.code.is_failure()) {
        let Some(cause) = report.results.record(entry)?.alight.cause else { continue };
        let bare = |found: Finding| Finding::new(found.kind, &found.symptom, None);
        grouping.add(&short_path(Path::new(&cause.file)), cause.findings.into_iter().map(bare));
        names.push(report.results.name(entry));
    }
    let (mut titles, mut memberships) = (IndexSet::new(), HashMap::<_, IndexSet<_>>::new());
    for group in grouping.finish(Subject::Failures).groups {
        let (index, _) =
            titles.insert_full(format!("{}: {}", group.kind().title(), group.symptom()));
        group.members.iter().for_each(|member| {
            _ = memberships.entry(names[member.test]).or_default().insert(index)
        });
    }
    Ok((titles.into_iter().collect(), memberships))
}

fn evidence(record: Record, [for_explanations, for_logs]: &[Cell<usize>; 2]) -> Evidence {
    let Record { alight: mut details, output, .. } = record;
    let commands = details.grid.iter().map(|row| &row.command);
    let listings =
        details.cause.iter().flat_map(|cause| &cause.findings).flat_map(|found| &found.listing);
    if !take_room(for_explanations, commands.chain([&details.explanation]).chain(listings)) {
        details.cause.iter_mut().for_each(|cause| cause.findings.clear());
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
