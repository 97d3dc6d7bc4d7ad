//! Checks for llvm-mca's report, as `update_mca_test_checks.py` writes them: the whole of it, paragraph
//! by paragraph, at the end of the test.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use alight_filecheck::Kind;
use indexmap::IndexMap;

use super::{Generated, Generator, Job, Placing, Run};
use crate::comment::{BANNER, CheckLine};
use crate::options::{Key, ScriptOptions};
use crate::problem::{Problem, run_lines};
use crate::scan::escape_pattern;
use crate::source::Source;

pub(super) struct Mca;

impl Generator for Mca {
    fn script(&self) -> &'static str {
        "update_mca_test_checks.py"
    }

    fn tool(&self) -> &'static str {
        "llvm-mca"
    }

    fn recorded_options(&self) -> &'static [Key] {
        &[]
    }

    fn understands(&self, run: &Run, source: &Source, _: &ScriptOptions) -> bool {
        run.is_direct && source.comment_marker() == Some("#") && !run.output.trim_ascii().is_empty()
    }

    fn comment_marker<'a>(&self, _: &'a Source, _: &Path) -> &'a str {
        "#"
    }

    fn placing(&self) -> Placing {
        Placing::Anywhere
    }

    fn labelled_function<'a>(&self, _: &'a str) -> Option<&'a str> {
        None
    }

    fn ignored_options(&self) -> Vec<Key> {
        vec![Key::Function, Key::Filter, Key::FilterOut, Key::FilterOutAfter]
    }

    fn generate(&self, job: &Job) -> Result<Generated, Problem> {
        let (input, by_hand) = input_lines(job);
        let is_shared = |prefix: &&str| job.runs.iter().all(|run| uses(run, prefix));
        let mut writer = Writer {
            job,
            shared: job.prefixes().filter(is_shared).min(),
            unused: job.prefixes().filter(|prefix| !by_hand.contains(prefix)).collect(),
            by_hand,
            checks: Vec::new(),
        };
        let reports = aligned_reports(job);
        for row in 0..reports.iter().map(Vec::len).max().unwrap_or(0) {
            writer.paragraph(&versions(job, &reports, row)?);
        }
        if let Some(prefix) = writer.unused.first() {
            let line = job.runs.iter().find(|run| uses(run, prefix)).map(|run| run.line);
            let message = format!("no part of the output needs the prefix {prefix}; remove it");
            return Err(Problem { line, message });
        }
        let mut draft = job.source.draft();
        let checks = writer.checks.split_last().map_or(&[][..], |(_, checks)| checks);
        if !checks.is_empty() {
            draft.line(format_args!("# {BANNER}utils/{}", self.script()));
        }
        input.iter().for_each(|(indent, line)| draft.copy(indent, line));
        if !checks.is_empty() {
            draft.line("");
        }
        checks.iter().for_each(|check| draft.line(check));
        Ok(Generated { text: draft.finish(), ..Generated::default() })
    }
}

fn uses(run: &Run, prefix: &str) -> bool {
    run.prefixes.iter().any(|own| own == prefix)
}

/// The lines that stay, each after its new indentation, and the prefixes that a `-NOT` shows to be
/// written by hand.
fn input_lines<'a>(job: &'a Job) -> (Vec<(&'static str, &'a [u8])>, BTreeSet<&'a str>) {
    let (mut kept, mut by_hand) = (Vec::<(&str, &[u8])>::new(), BTreeSet::new());
    for line in &job.source.lines {
        let (text, code) = (&*line.text, line.bytes.trim_ascii_start());
        let check = CheckLine::generated(text).filter(|_| text.starts_with('#'));
        by_hand.extend(check.filter(|check| check.kind == Kind::Not).map(|check| check.prefix));
        let is_dropped = match text {
            "" => kept.last().is_none_or(|(_, last)| last.is_empty()),
            _ if check.is_some_and(|check| by_hand.contains(check.prefix)) => false,
            _ => {
                text.strip_prefix("# ").is_some_and(|comment| comment.starts_with(BANNER))
                    || matches!(code, b";" | b";.")
                    || job.owns(text)
            }
        };
        if !is_dropped {
            kept.push((if code.len() < line.bytes.len() { "  " } else { "" }, code));
        }
    }
    kept.pop_if(|(_, last)| last.is_empty());
    (kept, by_hand)
}

fn paragraphs(output: &str) -> Vec<String> {
    let lines = output.lines().map(|line| if line.trim_ascii().is_empty() { "" } else { line });
    let text = Vec::from_iter(lines).join("\n");
    text.split("\n\n").map(|it| it.trim_start_matches('\n').trim_ascii_end().to_owned()).collect()
}

/// Each run's paragraphs, with empty ones put in so that equal paragraphs are in the same row.
fn aligned_reports(job: &Job) -> Vec<Vec<String>> {
    let (mut reports, mut rows) = (Vec::<Vec<String>>::new(), 0);
    let mut lowest_rows = HashMap::new();
    for run in job.runs {
        reports.push(paragraphs(&run.output));
        rows = rows.max(reports[reports.len() - 1].len());
        while move_one_down(&mut reports, &mut lowest_rows) {}
    }
    for report in &mut reports {
        report.resize(rows.max(report.len()), String::new());
    }
    reports
}

/// Moves the first paragraph that some report has in a lower row down to there, if it has not been moved.
fn move_one_down(reports: &mut [Vec<String>], lowest_rows: &mut HashMap<String, usize>) -> bool {
    for report in reports.iter() {
        let first_rows = report.iter().enumerate().rev().map(|(row, text)| (text, row));
        for (text, row) in HashMap::<_, _>::from_iter(first_rows) {
            let lowest = lowest_rows.entry(text.clone()).or_default();
            *lowest = row.max(*lowest);
        }
    }
    reports.iter_mut().any(|report| {
        let is_too_high = |&row: &usize| {
            !report[row].is_empty()
                && !report[row - 1].is_empty()
                && row < lowest_rows[&report[row]]
        };
        let Some(row) = (1..report.len()).find(is_too_high) else { return false };
        let gap = vec![String::new(); lowest_rows[&report[row]] - row];
        report.splice(row..row, gap);
        true
    })
}

/// A text that some runs have in one row, and the prefixes that reach just those runs.
type Version<'a> = (&'a str, BTreeSet<&'a str>);

fn versions<'a>(
    job: &'a Job,
    reports: &'a [Vec<String>],
    row: usize,
) -> Result<Vec<Version<'a>>, Problem> {
    let mut printers = IndexMap::<&str, Vec<&Run>>::new();
    for (run, text) in
        job.runs.iter().zip(reports).filter_map(|(run, it)| Some((run, it.get(row)?)))
    {
        printers.entry(text).or_default().push(run);
    }
    let version = |(text, runs): (&&'a str, &Vec<&'a Run>)| {
        let others = || printers.iter().filter(|(other, _)| *other != text).flat_map(|it| it.1);
        let own = |run: &&'a Run| {
            let prefixes = run.prefixes.iter().map(String::as_str);
            prefixes.filter(|prefix| !others().any(|other| uses(other, prefix)))
        };
        let is_common = |prefix: &&str| runs.iter().all(|run| uses(run, prefix));
        let prefixes = match own(&runs[0]).filter(is_common).min() {
            Some(common) => BTreeSet::from([common]),
            None => runs.iter().filter_map(|run| own(run).min()).collect(),
        };
        if prefixes.is_empty() && !text.is_empty() {
            let lines = run_lines(runs.iter().map(|run| run.line));
            let first = text.lines().next().unwrap_or_default();
            let message = format!("no prefix is left for what only {lines} prints: {first}");
            return Err(Problem::at(runs[0].line, message));
        }
        Ok((*text, prefixes))
    };
    printers.iter().map(version).collect()
}

struct Writer<'a> {
    job: &'a Job<'a>,
    /// A prefix of all runs.
    shared: Option<&'a str>,
    by_hand: BTreeSet<&'a str>,
    unused: BTreeSet<&'a str>,
    /// With an empty line after each paragraph.
    checks: Vec<String>,
}

impl<'a> Writer<'a> {
    fn paragraph(&mut self, versions: &[Version<'a>]) {
        if let Some(lines) = self.shared.and_then(|shared| interleaved(versions, shared)) {
            return self.write(lines);
        }
        let printed = versions.iter().filter(|(text, _)| !text.is_empty());
        let texts =
            printed.flat_map(|(text, prefixes)| prefixes.iter().map(move |it| (*it, *text)));
        for (prefix, text) in BTreeMap::from_iter(texts) {
            self.write(text.split('\n').map(|line| (prefix, line)).collect());
        }
    }

    fn write(&mut self, mut lines: Vec<(&'a str, &str)>) {
        lines.retain(|(prefix, _)| !self.by_hand.contains(prefix));
        let longest = self.job.prefixes().map(str::len).max().unwrap_or(0);
        let (mut head, mut previous) = (":     ", None::<&[(&str, &str)]>);
        for together in lines.chunk_by(|one, next| one.0 == next.0) {
            let (prefix, is_shared) = (together[0].0, |prefix| Some(prefix) == self.shared);
            // Single lines for different prefixes stay together, as a table.
            if previous.is_some_and(|it| it.len() > 1 || is_shared(it[0].0) || is_shared(prefix)) {
                self.checks.push(String::new());
            }
            for (_, line) in together {
                let line = if self.job.corrects() { &escape_pattern(line) } else { *line };
                let check = format!("# {prefix}{head}{:1$} {line}", "", longest - prefix.len());
                self.checks.push(check.trim_ascii_end().to_owned());
                head = "-NEXT:";
            }
            self.unused.remove(prefix);
            previous = Some(together);
        }
        self.checks.push(String::new());
    }
}

/// Versions that start alike and are equally long, as one list of prefixes and lines.
fn interleaved<'a>(versions: &[Version<'a>], shared: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
    let columns = Vec::from_iter(versions.iter().map(|(text, _)| Vec::from_iter(text.lines())));
    let [first, others @ ..] = &columns[..] else { return None };
    let is_alike = |other: &Vec<&str>| other.len() == first.len() && other.first() == first.first();
    (!others.is_empty() && others.iter().all(is_alike)).then_some(())?;
    let is_common = |row: usize| others.iter().all(|other| other[row] == first[row]);
    let mut lines = Vec::new();
    for rows in
        Vec::from_iter(0..first.len()).chunk_by(|one, next| is_common(*one) == is_common(*next))
    {
        let owners = versions.iter().zip(&columns);
        let owners =
            owners.flat_map(|((_, prefixes), column)| prefixes.iter().map(move |it| (*it, column)));
        let owners = match is_common(rows[0]) {
            true => BTreeMap::from([(shared, first)]),
            false => BTreeMap::from_iter(owners),
        };
        for (prefix, column) in owners {
            lines.extend(rows.iter().map(|row| (prefix, column[*row])));
        }
    }
    Some(lines)
}
