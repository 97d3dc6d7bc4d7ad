//! Runs a test's verifying commands, and reads what they miss and what they did not expect.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use alight_test_text::command::outline::{Stage, is_negated, stages};
use alight_test_text::command::path_quoted;
use alight_test_text::options;
use alight_test_text::verify::Unmet;
use bstr::ByteSlice;
use regex::Regex;

use super::Dialect;
use crate::generate::part_name;
use crate::problem::Problem;
use crate::rerun::{Rerun, Scratch};

const DEFAULT_PREFIX: &str = "expected";

/// What one command has to say.
pub(super) struct Report {
    pub dialect: Dialect,
    pub run_line: usize,
    pub prefixes: Vec<String>,
    pub missing: Vec<Diagnostic>,
    pub unexpected: Vec<Diagnostic>,
    /// Clang rejects a test that expects nothing and does not say so.
    pub lacks_comments: bool,
}

pub(super) struct Diagnostic {
    pub severity: String,
    /// The comment's if it is missing, and otherwise the tool's.
    pub text: String,
    /// Its file and line as the tool counts them. No line stands for any, or for none.
    pub place: (String, Option<usize>),
    /// The line of the test that it is about or, if it is missing, that expects it.
    pub line: Option<usize>,
}

/// How `stage` verifies diagnostics, if it does.
fn verification(stage: &Stage) -> Option<(Dialect, Vec<String>)> {
    let words = || stage.args().iter().map(|word| word.text.as_str());
    if words().any(|word| options::is(word, "verify-diagnostics")) {
        return Some((Dialect::Mlir, vec![DEFAULT_PREFIX.to_owned()]));
    }
    let lists = words().filter_map(|word| match word {
        "-verify" => Some(DEFAULT_PREFIX),
        _ => word.strip_prefix("-verify="),
    });
    let prefixes = Vec::from_iter(lists.flat_map(|list| list.split(',')).map(str::to_owned));
    (!prefixes.is_empty()).then_some((Dialect::Clang, prefixes))
}

/// Whether a RUN line's `command` has a tool verify diagnostics.
pub(crate) fn verifies(command: &str) -> bool {
    stages(command).iter().any(|stage| verification(stage).is_some())
}

/// One for each verifying command of the test, whose text is `text`.
pub(super) fn gather(rerun: &Rerun, text: &[u8]) -> Result<Vec<Report>, Problem> {
    let (mut lines, scratch, mut reports) = (rerun.run_lines()?, Scratch::new()?, Vec::new());
    for line in &mut lines {
        for stage in stages(&line.command).iter().rev().filter(|it| !is_negated(&it.words)) {
            let Some((dialect, prefixes)) = verification(stage) else { continue };
            let file = path_quoted(&scratch.file(reports.len()));
            line.command.insert_str(stage.span.end, &format!(" 2> {file}"));
            let (missing, unexpected, lacks_comments) = Default::default();
            let run_line = line.line;
            reports.push(Report {
                dialect,
                run_line,
                prefixes,
                missing,
                unexpected,
                lacks_comments,
            });
        }
    }
    if !reports.is_empty() {
        rerun.execute(&lines)?;
    }
    let files = Files::new(rerun.test.source_path().as_path(), text);
    for (number, report) in reports.iter_mut().enumerate() {
        let said = fs::read(scratch.file(number)).unwrap_or_default();
        match report.dialect {
            Dialect::Clang => report.read_clang(&said.to_str_lossy(), &files),
            Dialect::Mlir => report.read_mlir(&said.to_str_lossy(), &files),
        }
    }
    Ok(reports)
}

/// The files that a test consists of, each with how many of its lines come before it.
struct Files(Vec<(String, usize)>);

impl Files {
    fn new(path: &Path, text: &[u8]) -> Self {
        let own = [path.to_string_lossy().into_owned(), "<stdin>".to_owned()];
        let keeps_numbers = text.contains_str("--leading-lines");
        let parts = (1..).zip(text.lines()).filter_map(|(number, line)| {
            let name = part_name(line.to_str().ok()?)?;
            Some((name.to_owned(), if keeps_numbers { 0 } else { number }))
        });
        Files(own.into_iter().map(|name| (name, 0)).chain(parts).collect())
    }

    fn line_of_test(&self, file: &str, line: usize) -> Option<usize> {
        // Clang names no file for a place that a macro has made.
        let found =
            self.0.iter().find(|(name, _)| file.is_empty() || Path::new(file).ends_with(name));
        found.map(|(_, before)| before.saturating_add(line))
    }
}

impl Report {
    fn read_clang(&mut self, said: &str, files: &Files) {
        self.lacks_comments = said.contains("no expected directives found");
        for Unmet { file, line, severity, expected, actual, comment } in Unmet::unpaired(said) {
            // No comment can expect a complaint about the command itself.
            if actual.is_some() && line.is_none() {
                continue;
            }
            let origin = comment.or(line.map(|line| (file.clone(), line)));
            let list = if expected.is_some() { &mut self.missing } else { &mut self.unexpected };
            list.push(Diagnostic {
                severity,
                text: expected.or(actual).unwrap_or_default(),
                line: origin.and_then(|(file, line)| files.line_of_test(&file, line)),
                place: (file, line),
            });
        }
    }

    fn read_mlir(&mut self, said: &str, files: &Files) {
        static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
            let place = r"^(?:within split at (?<outer>.+):(?<chunk>\d+) offset )?(?<file>.*?):(?<line>\d+)";
            let unexpected = r"unexpected (?<came>\w+): (?<actual>.*)";
            let missing = r#"expected (?<lacking>\w+) "(?<expected>.*)" was not produced"#;
            let other = r"'(?<instead>\w+)' diagnostic emitted when expecting a";
            Regex::new(&format!(r"{place}(?::\d+)?: error: (?:{unexpected}|{missing}|{other})"))
                .expect("a valid regex")
        });
        for found in said.lines().filter_map(|line| COMPLAINT.captures(line)) {
            let part = |names: &[&str]| {
                names.iter().find_map(|name| found.name(name)).map(|it| it.as_str())
            };
            let number = |name| part(&[name])?.parse::<usize>().ok();
            let line = number("line").map(|line| line.saturating_add(number("chunk").unwrap_or(1)));
            let file = part(&["outer", "file"]).unwrap_or_default();
            let line = line.and_then(|line| files.line_of_test(file, line.checked_sub(1)?));
            let list = if found.name("expected").is_some() {
                &mut self.missing
            } else {
                &mut self.unexpected
            };
            list.push(Diagnostic {
                severity: part(&["came", "lacking", "instead"]).unwrap_or_default().to_owned(),
                // A diagnostic with the right words and another severity is reported at its comment.
                text: part(&["actual", "expected"]).unwrap_or_default().to_owned(),
                place: (String::new(), line),
                line,
            });
        }
    }
}
