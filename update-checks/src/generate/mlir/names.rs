//! The names of variables: fresh ones, and those kept from the test's old checks.

use std::collections::{HashMap, HashSet};

use alight_filecheck::Kind;
use alight_filecheck::WrittenVariable;

use super::patterns::{Check, FunctionPatterns};
use super::{Job, labelled_function};
use crate::comment::{CheckLine, comment_text};
use crate::generate::old_names::map_variables;
use crate::generate::stable_names::{Pairing, Skeleton, renames};
use crate::options::Key;
use crate::repair::Spelling;

/// What a capture matches. With `.*`, one could swallow an added argument or result.
pub(super) const ANY_NAME: &str = ":[^ ,:]+";

/// Hands out each name once, and none whose capture would read as a directive, as `[[RUN:` does.
pub(super) struct FreshNames<'a> {
    spelling: &'a Spelling,
    taken: HashSet<String>,
    counts: HashMap<String, usize>,
}

impl<'a> FreshNames<'a> {
    pub fn new(spelling: &'a Spelling) -> Self {
        FreshNames { spelling, taken: HashSet::new(), counts: HashMap::new() }
    }

    /// `ADDI`, `ADDI1`, `ADDI2` and so on, for `addi`.
    pub fn after(&mut self, word: &str) -> String {
        let mut stem = word.replace(|next: char| !next.is_ascii_alphanumeric(), "_");
        stem.make_ascii_uppercase();
        if !stem.starts_with(char::is_alphabetic) {
            stem.insert(0, 'V');
        }
        if !self.spelling.is_reserved(&stem) && self.taken.insert(stem.clone()) {
            return stem;
        }
        let joint = if stem.ends_with(char::is_numeric) { "_" } else { "" };
        self.next(stem + joint, 1)
    }

    /// `ARG0`, `ARG1` and so on.
    pub fn numbered(&mut self, stem: &str) -> String {
        self.next(stem.to_owned(), 0)
    }

    fn next(&mut self, stem: String, first: usize) -> String {
        let count = self.counts.entry(stem.clone()).or_insert(first);
        loop {
            let name = format!("{stem}{count}");
            *count += 1;
            if !self.spelling.is_reserved(&name) && self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

/// An alias is named for its value, so `#map1` keeps its variable when it becomes `#map2`.
pub(super) struct AliasNames<'a> {
    fresh: FreshNames<'a>,
    by_value: HashMap<String, Vec<String>>,
    in_chunk: HashSet<String>,
}

impl<'a> AliasNames<'a> {
    pub fn new(job: &Job, spelling: &'a Spelling) -> Self {
        let fresh = FreshNames::new(spelling);
        let mut names = AliasNames { fresh, by_value: HashMap::new(), in_chunk: HashSet::new() };
        for (_, directive) in old_directives(job) {
            let Some((alias, value)) = directive.pattern.split_once(" = ") else { continue };
            let variable =
                alias.strip_prefix(['#', '!']).and_then(|rest| WrittenVariable::all(rest).next());
            let Some(name) = variable.and_then(|found| found.name.strip_prefix('$')) else {
                continue;
            };
            if names.fresh.taken.insert(name.to_owned()) {
                names.by_value.entry(without_regexes(value)).or_default().push(format!("${name}"));
            }
        }
        names
    }

    pub fn start_chunk(&mut self) {
        self.in_chunk.clear();
    }

    /// The variable for `alias`, whose value has the pattern `value`.
    pub fn name(&mut self, alias: &str, value: &str) -> String {
        let known = self.by_value.entry(without_regexes(value)).or_default();
        let name = known.iter().find(|name| !self.in_chunk.contains(*name)).cloned();
        let name = name.unwrap_or_else(|| {
            let name = format!("${}", self.fresh.after(alias.trim_end_matches(char::is_numeric)));
            known.push(name.clone());
            name
        });
        self.in_chunk.insert(name.clone());
        name
    }
}

fn without_regexes(pattern: &str) -> String {
    map_variables(pattern, |name, _| name.to_owned())
}

/// With the index of each one's line.
fn old_directives<'a>(job: &'a Job) -> impl Iterator<Item = (usize, CheckLine<'a>)> {
    let is_read = !job.options.has(Key::ResetVariableNames);
    let lines = job.source.texts().enumerate().filter(move |(_, line)| is_read && job.owns(line));
    lines.filter_map(|(at, line)| Some((at, CheckLine::generated(line)?)))
}

/// The patterns from one label to the next.
struct OldBlock<'a> {
    prefix: &'a str,
    /// The first line after the label that is not a comment.
    code_line: usize,
    patterns: Vec<&'a str>,
    is_used: bool,
}

/// The test's checks as they are, by function.
pub(super) struct OldChecks<'a>(HashMap<&'a str, Vec<OldBlock<'a>>>);

impl<'a> OldChecks<'a> {
    pub fn new(job: &'a Job) -> Self {
        let mut blocks: HashMap<&str, Vec<OldBlock>> = HashMap::new();
        let mut open: HashMap<&str, (&str, usize)> = HashMap::new();
        for (at, CheckLine { prefix, kind, pattern, .. }) in old_directives(job) {
            if kind == Kind::Label {
                let function = labelled_function(pattern).unwrap_or_default();
                let comments = job.source.lines[at..].iter();
                let code_line =
                    at + comments.take_while(|line| comment_text(&line.text).is_some()).count();
                let same_name = blocks.entry(function).or_default();
                open.insert(prefix, (function, same_name.len()));
                same_name.push(OldBlock {
                    prefix,
                    code_line,
                    patterns: Vec::new(),
                    is_used: false,
                });
            } else if let Some((function, index)) = open.get(prefix) {
                blocks.entry(function).or_default()[*index].patterns.push(pattern);
            }
        }
        OldChecks(blocks)
    }

    /// `function`'s checks, to go before line `slot`, with the names that its variables had.
    pub fn renamed(
        &mut self,
        function: &FunctionPatterns,
        prefix: &str,
        slot: usize,
    ) -> Vec<Check> {
        let candidates = self.0.get_mut(function.name.as_str()).into_iter().flatten();
        let nearest = candidates
            .min_by_key(|old| (old.code_line.abs_diff(slot), old.prefix != prefix, old.is_used));
        let Some(old) = nearest else { return function.checks.clone() };
        old.is_used = true;
        let new: Vec<&str> = function.checks.iter().map(|check| check.pattern.as_str()).collect();
        let (old, new) = (with_locals(&old.patterns), with_locals(&new));
        let names = line_by_line(&old, &new).unwrap_or_else(|| {
            renames(&skeletons(&old), &skeletons(&new), std::iter::empty(), Pairing::LargestGroup)
        });
        let rename =
            |name: &str, rest: &str| names.get(name).map_or(name, String::as_str).to_owned() + rest;
        let checks = function.checks.iter();
        checks
            .map(|check| Check { pattern: map_variables(&check.pattern, rename), ..*check })
            .collect()
    }
}

/// The variables that do not outlive a function, and where they are.
fn locals(pattern: &str) -> impl Iterator<Item = (std::ops::Range<usize>, &str)> {
    let variables = WrittenVariable::all(pattern).map(|found| (found.range, found.name));
    variables.filter(|(_, name)| !name.starts_with('$'))
}

fn with_locals<'a>(patterns: &[&'a str]) -> Vec<&'a str> {
    patterns.iter().copied().filter(|pattern| locals(pattern).next().is_some()).collect()
}

fn skeletons<'a>(patterns: &[&'a str]) -> Vec<Skeleton<'a>> {
    patterns.iter().map(|pattern| Skeleton::new(pattern, locals(pattern))).collect()
}

/// The old name of each variable, if the values are used just as they were. That needs no search,
/// which may give up on a function with many lines alike.
fn line_by_line(old: &[&str], new: &[&str]) -> Option<HashMap<String, String>> {
    (old.len() == new.len()).then_some(())?;
    let (mut names, mut owners) = (HashMap::new(), HashMap::new());
    for (old, new) in old.iter().zip(new) {
        (locals(old).count() == locals(new).count()).then_some(())?;
        for ((_, old), (_, new)) in locals(old).zip(locals(new)) {
            let agrees =
                *names.entry(new).or_insert(old) == old && *owners.entry(old).or_insert(new) == new;
            agrees.then_some(())?;
        }
    }
    Some(names.into_iter().map(|(new, old)| (new.to_owned(), old.to_owned())).collect())
}
