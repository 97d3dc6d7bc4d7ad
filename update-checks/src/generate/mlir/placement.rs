//! Where checks go in an MLIR test: above their function, as far as the order of the output allows.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use alight_test_text::chunks::CHUNK_MARKER;
use regex::bytes::{Captures, Regex};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::Job;
use super::patterns::FunctionPatterns;
use super::syntax::defined_symbol;
use crate::comment::{BANNER, CheckLine, UNUSED_PREFIXES_IN_MLIR, comment_text};
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::scan::split_indent;
use crate::source::Draft;

/// A designator of `-verify-diagnostics` that points by counting lines.
static OFFSET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(expected-[a-z-]+ *@)([+-][0-9]{1,9})").expect("a valid regex"));

/// A test's lines. A slot is the index of the line that checks go above.
pub(super) struct Placement<'a> {
    job: &'a Job<'a>,
    pub marker: &'static str,
    /// Whether each line is an old check or banner.
    is_dropped: Vec<bool>,
    /// Whether `UTC_ARGS: --disable` is in force above each line, and at the end.
    is_disabled: Vec<bool>,
    chunks: Vec<Range<usize>>,
}

impl<'a> Placement<'a> {
    pub fn new(job: &'a Job) -> Result<Self, Problem> {
        let mut options = job.options.clone();
        let mut placement = Placement {
            job,
            marker: comment_marker(job),
            is_dropped: Vec::new(),
            is_disabled: Vec::new(),
            chunks: Vec::new(),
        };
        let mut start = 0;
        for (at, text) in job.source.texts().enumerate() {
            placement.is_disabled.push(options.has(Key::Disable));
            let is_generated =
                job.owns(text) || comment_text(text) == Some(UNUSED_PREFIXES_IN_MLIR);
            placement.is_dropped.push(is_generated && !options.has(Key::Disable));
            if let Some(later) = ScriptOptions::in_comment(text) {
                options = options.then(&later.map_err(|cause| Problem::at(at + 1, cause))?);
            }
            if text.trim_ascii_start().starts_with(CHUNK_MARKER) {
                placement.chunks.push(std::mem::replace(&mut start, at + 1)..at);
            }
        }
        placement.is_disabled.push(options.has(Key::Disable));
        placement.chunks.push(start..job.source.lines.len());
        placement.drop_banners();
        Ok(placement)
    }

    fn text(&self, at: usize) -> &'a str {
        self.job.source.lines.get(at).map_or("", |line| &line.text)
    }

    /// MLIR's own script follows its banner with a paragraph about itself.
    fn drop_banners(&mut self) {
        for at in 0..self.is_dropped.len() {
            if !comment_text(self.text(at)).is_some_and(|text| text.starts_with(BANNER)) {
                continue;
            }
            self.is_dropped[at] = true;
            let start = at + 1 + usize::from(self.text(at + 1).is_empty());
            let prose = |at| comment_text(self.text(at)).filter(|text| !text.contains(':'));
            if prose(start).is_some_and(|text| text.contains(" script is ")) {
                let end = (start..).find(|&at| prose(at).is_none()).unwrap_or(start);
                self.is_dropped[start..end].fill(true);
            }
        }
    }

    pub fn is_disabled(&self, slot: usize) -> bool {
        self.is_disabled[slot]
    }

    /// Whether a directive with `prefix` stays, under `--disable`.
    pub fn keeps_checks_of(&self, prefix: &str) -> bool {
        let kept = self.job.source.texts().zip(&self.is_dropped).filter(|line| !line.1);
        kept.filter_map(|(text, _)| CheckLine::generated(text)).any(|check| check.prefix == prefix)
    }

    /// A slot for each function of one RUN line's output, in ascending order.
    pub fn slots(&self, output: &[Vec<FunctionPatterns>]) -> Vec<usize> {
        if output.len() != self.chunks.len() {
            return self.slots_within(0..self.is_dropped.len(), output.iter().flatten());
        }
        let pairs = self.chunks.iter().zip(output);
        pairs
            .flat_map(|(lines, functions)| self.slots_within(lines.clone(), functions.iter()))
            .collect()
    }

    /// A function that a pass made or moved goes above the next one that it did not.
    fn slots_within<'f>(
        &self,
        lines: Range<usize>,
        functions: impl Iterator<Item = &'f FunctionPatterns>,
    ) -> Vec<usize> {
        let wanted: Vec<&str> = functions.map(|function| function.name.as_str()).collect();
        let definition = |at| Some((at, defined_symbol(self.text(at).trim_ascii_start())?.name));
        let (places, defined): (Vec<usize>, Vec<&str>) =
            lines.clone().filter_map(definition).unzip();
        let mut slots = Vec::new();
        for step in capture_diff_slices(Algorithm::Myers, &defined, &wanted) {
            if let DiffOp::Equal { old_index, new_index, len } = step {
                for offset in 0..len {
                    slots.resize(new_index + offset + 1, self.above(places[old_index + offset]));
                }
            }
        }
        let is_blank = |at: &usize| self.is_dropped[*at] || self.text(*at).is_empty();
        let is_code = |at: &usize| !is_blank(at) && !self.is_comment(*at);
        let start =
            lines.clone().find(is_code).filter(|_| slots.is_empty()).map(|at| self.above(at));
        let end = lines.clone().rfind(|at| !is_blank(at)).map_or(lines.start, |last| last + 1);
        slots.resize(wanted.len(), start.unwrap_or(end));
        slots
    }

    /// In MLIR, `#` starts an alias.
    fn is_comment(&self, at: usize) -> bool {
        self.text(at).trim_ascii_start().starts_with(self.marker)
    }

    /// The slot for line `at`, which leaves it next to the comments that expect diagnostics on it.
    fn above(&self, at: usize) -> usize {
        let points_down = |line: &usize| {
            let text = self.text(*line);
            text.contains("expected-") && (text.contains("@below") || text.contains("@+"))
        };
        let comments = (0..at).rev().filter(|&line| !self.is_dropped[line]);
        comments.take_while(|line| self.is_comment(*line) && points_down(line)).last().unwrap_or(at)
    }

    /// Writes the test, with the comments `added` at their slots in place of the old ones.
    pub fn write(&self, added: &BTreeMap<usize, Vec<String>>, draft: &mut Draft) {
        let is_kept = self.kept_lines();
        let mut count = 0;
        let new_place = |(at, is_kept): (usize, &bool)| {
            let place = count + added.get(&at).map_or(0, Vec::len);
            count = place + usize::from(*is_kept);
            place
        };
        let places: Vec<usize> = is_kept.iter().enumerate().map(new_place).collect();
        for at in 0..=is_kept.len() {
            let indent =
                if is_kept.get(at) == Some(&true) { split_indent(self.text(at)).0 } else { "" };
            for comment in added.get(&at).into_iter().flatten() {
                draft.line(format_args!("{indent}{} {comment}", self.marker));
            }
            if is_kept.get(at) == Some(&true) {
                draft.copy("", &recounted(self.job.source.lines[at].bytes, at, &places));
            }
        }
    }

    /// Old checks that stood between blank lines leave only one of those.
    fn kept_lines(&self) -> Vec<bool> {
        let mut after_blank = false;
        let is_kept = |at: usize| {
            let is_blank = self.text(at).is_empty();
            let is_kept =
                !(self.is_dropped[at] || is_blank && after_blank && self.is_dropped[at - 1]);
            after_blank = if is_kept { is_blank } else { after_blank };
            is_kept
        };
        (0..self.is_dropped.len()).map(is_kept).collect()
    }
}

/// Line `at`, with an `expected-error @+2` pointing where it did once lines have moved to `places`.
fn recounted<'l>(line: &'l [u8], at: usize, places: &[usize]) -> Cow<'l, [u8]> {
    OFFSET.replace_all(line, |found: &Captures| {
        let offset: isize = String::from_utf8_lossy(&found[2]).parse().unwrap_or(0);
        let target = at.checked_add_signed(offset).and_then(|target| places.get(target));
        match target.map(|target| target.cast_signed() - places[at].cast_signed()) {
            Some(new) if new != offset => [&found[1], format!("{new:+}").as_bytes()].concat(),
            _ => found[0].to_vec(),
        }
    })
}

/// That of the first RUN line, since a test of `mlir-translate` may be in another language.
fn comment_marker(job: &Job) -> &'static str {
    let run_line = job.source.texts().find(|line| line.contains("RUN:")).unwrap_or_default();
    [";", "#"]
        .into_iter()
        .find(|marker| run_line.trim_ascii_start().starts_with(marker))
        .unwrap_or("//")
}
