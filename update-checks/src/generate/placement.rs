//! Where checks go in a test whose generator writes them above lines, and the order that they go in.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::Job;
use crate::comment::{BANNER, UNNEEDED_PREFIXES, comment_text};
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::scan::split_indent;
use crate::source::Draft;

/// A designator of `-verify-diagnostics` that points by counting lines.
static OFFSET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(expected-[a-z-]+ *@)([+-][0-9]{1,9})").expect("a valid regex"));

const MENTION: &str = "[[@LINE=";

/// A test's lines. A slot is the index of the line that checks go above.
pub(super) struct Placement<'a> {
    job: &'a Job<'a>,
    pub marker: &'a str,
    /// Whether each line is an old check or banner.
    is_dropped: Vec<bool>,
    /// Whether `UTC_ARGS: --disable` is in force above each line, and at the end.
    is_disabled: Vec<bool>,
}

impl<'a> Placement<'a> {
    pub fn new(job: &'a Job) -> Result<Self, Problem> {
        let mut options = job.options.clone();
        let mut placement = Placement {
            job,
            marker: job.comment_marker(),
            is_dropped: Vec::new(),
            is_disabled: Vec::new(),
        };
        for (at, text) in job.source.texts().enumerate() {
            placement.is_disabled.push(options.has(Key::Disable));
            let is_generated = job.owns(text) || text.ends_with(UNNEEDED_PREFIXES);
            placement.is_dropped.push(is_generated && !options.has(Key::Disable));
            if let Some(later) = ScriptOptions::in_comment(text) {
                options = options.then(&later.map_err(|cause| Problem::at(at + 1, cause))?);
            }
        }
        placement.is_disabled.push(options.has(Key::Disable));
        placement.drop_banners();
        Ok(placement)
    }

    pub fn length(&self) -> usize {
        self.is_dropped.len()
    }

    /// Whether nothing of line `at` stays.
    pub fn is_blank(&self, at: usize) -> bool {
        self.is_dropped[at] || self.text(at).is_empty()
    }

    pub fn ends_with_blank(&self) -> bool {
        let last = (0..self.length()).rfind(|at| !self.is_dropped[*at]);
        last.is_none_or(|at| self.text(at).is_empty())
    }

    pub fn text(&self, at: usize) -> &'a str {
        self.job.source.lines.get(at).map_or("", |line| &line.text)
    }

    /// MLIR's own script follows its banner with a paragraph about itself.
    fn drop_banners(&mut self) {
        for at in 0..self.is_dropped.len() {
            let comment = self.text(at).strip_prefix(self.marker).map(str::trim_ascii_start);
            if !comment_text(self.text(at))
                .into_iter()
                .chain(comment)
                .any(|it| it.starts_with(BANNER))
            {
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
        kept.filter_map(|(text, _)| self.job.generator.directive(text, self.job.source))
            .any(|check| check.prefix == prefix)
    }

    /// In MLIR, `#` starts an alias.
    pub fn is_comment(&self, at: usize) -> bool {
        self.text(at).trim_ascii_start().starts_with(self.marker)
    }

    /// The slot for line `at`, which leaves it next to the comments that expect diagnostics on it.
    pub fn above(&self, at: usize) -> usize {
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
        let places: Vec<usize> =
            is_kept.iter().chain([&false]).enumerate().map(new_place).collect();
        for at in 0..=is_kept.len() {
            let indent =
                if is_kept.get(at) == Some(&true) { split_indent(self.text(at)).0 } else { "" };
            let comments = added.get(&at).map_or(&[][..], Vec::as_slice);
            for (place, comment) in (places[at] - comments.len()..).zip(comments) {
                let comment = with_distances(comment, place, &places);
                match (&*comment, self.marker) {
                    ("", _) | (_, "") => draft.line(comment),
                    (_, marker) => draft.line(format_args!("{indent}{marker} {comment}")),
                }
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

/// Stands in a pattern for the number of the line with this index, until that line has its new place.
pub(super) fn line_mention(index: usize) -> String {
    format!("{MENTION}{index}]]")
}

/// `comment`, which is to be at `place`, with the distance to each line that it mentions.
fn with_distances<'c>(comment: &'c str, place: usize, places: &[usize]) -> Cow<'c, str> {
    let Some((before, rest)) = comment.split_once(MENTION) else { return comment.into() };
    let (index, rest) = rest.split_once("]]").unwrap_or_default();
    let target = index.parse().ok().and_then(|index: usize| places.get(index)).unwrap_or(&place);
    let distance = target.cast_signed() - place.cast_signed();
    format!("{before}[[@LINE{distance:+}]]{}", with_distances(rest, place, places)).into()
}

/// For each of the `printed` names, which of the `defined` ones it is, as far as the two are in one order.
pub(super) fn matching_definitions(defined: &[&str], printed: &[&str]) -> Vec<Option<usize>> {
    let mut found = vec![None; printed.len()];
    for step in capture_diff_slices(Algorithm::Myers, defined, printed) {
        if let DiffOp::Equal { old_index, new_index, len } = step {
            (0..len).for_each(|offset| found[new_index + offset] = Some(old_index + offset));
        }
    }
    found
}

/// A slot for each of the `printed` functions, up to the last that is where it was `defined`. One that was
/// made or moved goes above the next one that was not.
pub(super) fn in_output_order(defined: &[(usize, &str)], printed: &[&str]) -> Vec<usize> {
    let names = Vec::from_iter(defined.iter().map(|(_, name)| *name));
    let mut slots = Vec::new();
    for (at, definition) in matching_definitions(&names, printed).into_iter().enumerate() {
        definition.into_iter().for_each(|index| slots.resize(at + 1, defined[index].0));
    }
    slots
}

/// The slot and key of every function, in an order that suits each run.
pub(super) fn merged_order<K: Clone + PartialEq>(runs: &[Vec<(usize, K)>]) -> Vec<(usize, K)> {
    let mut by_slot: BTreeMap<usize, Vec<&K>> = BTreeMap::new();
    for together in runs.iter().flat_map(|run| run.chunk_by(|left, right| left.0 == right.0)) {
        let keys = by_slot.entry(together[0].0).or_default();
        let mut next = 0;
        for (_, key) in together {
            match keys[next..].iter().position(|known| *known == key) {
                Some(skipped) => next += skipped + 1,
                None if keys[..next].contains(&key) => {}
                None => {
                    keys.insert(next, key);
                    next += 1;
                }
            }
        }
    }
    let placed = |(slot, keys): (usize, Vec<&K>)| {
        Vec::from_iter(keys.into_iter().map(|it| (slot, it.clone())))
    };
    by_slot.into_iter().flat_map(placed).collect()
}
