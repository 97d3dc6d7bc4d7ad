//! JUnit-style XML. It is written directly, since scripts rely on lit's exact layout.

use std::io::{self, Write};

use super::Report;
use crate::report::record::Record;
use crate::report::results::Entry;
use crate::run::ResultCode;

pub(super) fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let place = |entry| report.results.name_parts(entry);
    let mut entries = Vec::from_iter(report.tests());
    entries.sort_by(|a, b| {
        let (a, b) = (place(a), place(b));
        a[0].cmp(b[0]).then_with(|| components(a).cmp(components(b)))
    });
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites time="{:.2}">"#, report.results.elapsed.as_secs_f64())?;
    for suite in entries.chunk_by(|a, b| place(a)[0] == place(b)[0]) {
        let name = attribute(&place(suite[0])[0].replace('.', "-"));
        writeln!(
            out,
            r#"<testsuite name="{name}" tests="{}" failures="{}" skipped="{}" time="{:.2}">"#,
            suite.len(),
            suite.iter().filter(|entry| entry.code.is_failure()).count(),
            suite.iter().filter(|entry| skip_reason(entry).is_some()).count(),
            suite.iter().map(|entry| entry.seconds).sum::<f64>(),
        )?;
        for entry in suite {
            write_test(out, &name, place(entry), entry, &report.results.record(entry)?)?;
        }
        writeln!(out, "</testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}

fn components([_, folder, leaf]: [&str; 3]) -> impl Iterator<Item = &str> {
    folder.split_terminator('/').chain([leaf])
}

fn write_test(
    out: &mut dyn Write,
    suite: &str,
    [_, folder, name]: [&str; 3],
    entry: &Entry,
    record: &Record,
) -> io::Result<()> {
    let class = match folder {
        "" => suite.to_owned(),
        _ => attribute(&folder.replace('.', "_")),
    };
    let (name, seconds) = (attribute(name), entry.seconds);
    write!(out, r#"<testcase classname="{suite}.{class}" name="{name}" time="{seconds:.2}""#)?;
    let children = children(entry, record);
    if children.is_empty() {
        writeln!(out, "/>")
    } else {
        writeln!(out, ">\n  {}\n</testcase>", children.join("\n  "))
    }
}

fn children(entry: &Entry, record: &Record) -> Vec<String> {
    let (code, mut children) = (entry.code, Vec::new());
    if code.is_failure() {
        let cause = record.alight.cause.as_ref();
        let message = cause.map(|cause| format!(r#" message="{}""#, attribute(&cause.message)));
        children.push(format!(
            "<failure{}>{}</failure>",
            message.unwrap_or_default(),
            cdata(&record.output)
        ));
    } else if let Some(reason) = skip_reason(entry) {
        children.push(format!(r#"<skipped message="{}"/>"#, attribute(&reason)));
    }
    // Maven Surefire's elements for retries, which Jenkins and others show.
    let tag = if code.is_failure() { "rerunFailure" } else { "flakyFailure" };
    children.extend((1..).zip(&record.alight.earlier_attempts).map(|(number, log)| {
        let log = cdata(log);
        format!(r#"<{tag} type="FAIL" message="attempt {number} failed"><stackTrace>{log}</stackTrace></{tag}>"#)
    }));
    children
}

fn skip_reason(entry: &Entry) -> Option<String> {
    Some(match (entry.code, &*entry.missing_features) {
        (ResultCode::EXCLUDED, _) => "Test not selected (--filter, --max-tests)".to_owned(),
        (ResultCode::UNAFFECTED, _) => {
            "UNAFFECTED: nothing that it depends on has changed".to_owned()
        }
        (ResultCode::SKIPPED, _) => "User interrupt".to_owned(),
        (ResultCode::UNSUPPORTED, []) => "Unsupported configuration".to_owned(),
        (ResultCode::UNSUPPORTED, features) => {
            format!("Missing required feature(s): {}", features.join(", "))
        }
        _ => return None,
    })
}

/// `text` less the characters that XML 1.0 has no way to write.
fn representable(text: &str) -> String {
    let is_allowed =
        |c: &char| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..=char::MAX);
    text.chars().filter(is_allowed).collect()
}

fn cdata(text: &str) -> String {
    format!("<![CDATA[{}]]>", representable(text).replace("]]>", "]]]]><![CDATA[>"))
}

fn attribute(text: &str) -> String {
    let entities = [
        ('&', "&amp;"),
        ('<', "&lt;"),
        ('>', "&gt;"),
        ('"', "&quot;"),
        ('\t', "&#9;"),
        ('\n', "&#10;"),
        ('\r', "&#13;"),
    ];
    entities.iter().fold(representable(text), |text, (c, entity)| text.replace(*c, entity))
}
