//! Works out what has become of each expected diagnostic, from the reports of all the RUN lines.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;

use super::Dialect;
use super::comments::Expectation;
use super::reports::{Diagnostic, Report};
use super::wording::{Wording, is_unrelated, likeness};
use crate::problem::{Doubt, Problem};

/// How much of a comment's text a message must have, where its line does not show that it is meant.
const ALIKE: f64 = 0.5;

pub(super) struct Change {
    pub action: Action,
    pub doubt: Option<Doubt>,
}

/// Numbers other than lines index the test's comments.
pub(super) enum Action {
    Reword(usize, Wording),
    SetSeverity(usize, String),
    /// A count of 0 removes it.
    SetCount(usize, usize),
    /// With no line, the diagnostic is about another file.
    Add {
        line: Option<usize>,
        name: String,
        count: usize,
        wording: Wording,
    },
    /// Removes `-no-diagnostics` for these prefixes.
    ExpectSome(Vec<String>),
    ExpectNone(String),
}

/// What has become of one comment's diagnostics.
#[derive(Default)]
struct Fate<'a> {
    /// Those that came in their place.
    successors: Vec<&'a Diagnostic>,
    /// The fewest that a command misses and has no successor for. One that ignores unexpected
    /// diagnostics names none, and any other has its say in the next round.
    lost: Option<usize>,
}

/// The diagnostics that no comment accounts for, and how often each report has them.
type Surplus<'a> = IndexMap<(Option<usize>, &'a str, &'a str), BTreeMap<usize, usize>>;

pub(super) fn decide(
    reports: &[Report],
    comments: &[Expectation],
    warnings: &mut Vec<Problem>,
) -> Vec<Change> {
    let (mut fates, mut surplus) = (BTreeMap::<usize, Fate>::new(), Surplus::new());
    let index = Comments::new(comments);
    for (number, report) in reports.iter().enumerate() {
        for new in index.account_for(report, &mut fates) {
            let key = (new.line, &*new.severity, &*new.text);
            *surplus.entry(key).or_default().entry(number).or_default() += 1;
        }
    }
    let mut changes = Vec::new();
    for (at, fate) in fates {
        changes.extend(of_comment(at, &comments[at], &fate, warnings));
    }
    changes.extend(additions(reports, surplus));
    let silent =
        reports.iter().enumerate().filter(|(_, it)| it.lacks_comments && it.unexpected.is_empty());
    for prefix in prefixes_for(reports, silent.map(|(number, _)| number).collect()) {
        let reason = format!("the RUN lines of the prefix {prefix} expect no diagnostic any more");
        let doubt = doubt(reports[0].run_line, reason, "", "");
        changes.push(Change { action: Action::ExpectNone(prefix.to_owned()), doubt });
    }
    changes
}

fn doubt(line: usize, reason: String, old: &str, new: &str) -> Option<Doubt> {
    Some(Doubt { problem: Problem::at(line, reason), patterns: [old, new].map(str::to_owned) })
}

struct Comments<'a> {
    all: &'a [Expectation<'a>],
    by_origin: HashMap<usize, Vec<usize>>,
    lines: HashSet<usize>,
}

impl<'a> Comments<'a> {
    fn new(all: &'a [Expectation]) -> Self {
        let mut by_origin = HashMap::<usize, Vec<usize>>::new();
        all.iter()
            .enumerate()
            .for_each(|(at, it)| by_origin.entry(it.origin).or_default().push(at));
        Comments { all, by_origin, lines: all.iter().map(|comment| comment.line).collect() }
    }

    fn starting_at(&self, line: Option<usize>) -> impl Iterator<Item = usize> {
        line.and_then(|line| self.by_origin.get(&line)).into_iter().flatten().copied()
    }

    /// The line that a comment is about, if it says so by counting.
    fn target(&self, comment: &Expectation) -> Option<usize> {
        let is_code = |line: &usize| !self.lines.contains(line);
        match comment.place.as_ref().map(|place| place.text) {
            None => Some(comment.origin),
            Some("below") => (comment.line..).find(is_code),
            Some("above") => (1..comment.line).rfind(is_code),
            Some(offset) if offset.starts_with(['+', '-']) => {
                comment.origin.checked_add_signed(offset.parse().ok()?)
            }
            Some(line) => line.parse().ok(),
        }
    }

    /// The comment of each diagnostic that `report` misses, if it is in this test.
    fn of_missing<'r>(&self, report: &'r Report) -> Vec<(usize, &'r Diagnostic)> {
        let mut taken = HashMap::<usize, usize>::new();
        let find = |missing: &'r Diagnostic| {
            let is_fit = |at: &usize| {
                let comment = &self.all[*at];
                // Clang turns `\n` into a line end, where its report is cut.
                comment.severity.text == missing.severity
                    && [Some(&*comment.text), comment.text.split("\\n").next()]
                        .contains(&Some(&*missing.text))
                    && report.prefixes.iter().any(|prefix| prefix == comment.prefix)
                    && taken.get(at).is_none_or(|count| *count < comment.least)
            };
            // `#line` changes what the tool calls a line.
            let anywhere = || (0..self.all.len()).find(is_fit).filter(|_| missing.line.is_some());
            let at = self.starting_at(missing.line).find(is_fit).or_else(anywhere)?;
            *taken.entry(at).or_default() += 1;
            Some((at, missing))
        };
        report.missing.iter().filter_map(find).collect()
    }

    /// Adds to `fates`, and returns the diagnostics that are new.
    fn account_for<'r>(
        &self,
        report: &'r Report,
        fates: &mut BTreeMap<usize, Fate<'r>>,
    ) -> Vec<&'r Diagnostic> {
        let missing = self.of_missing(report);
        let mut free = BTreeSet::from_iter(0..report.unexpected.len());
        let mut heirs = BTreeMap::<usize, (usize, Vec<usize>)>::new();
        missing.iter().for_each(|(at, _)| heirs.entry(*at).or_default().0 += 1);
        let (pairs, mut paired) = (self.likely_pairs(report, &missing), HashSet::new());
        // A comment that still gets some of its diagnostics keeps its words.
        let is_stale = HashSet::<usize>::from_iter(
            heirs.iter().filter(|it| it.1.0 >= self.all[*it.0].least).map(|it| *it.0),
        );
        for &(old, new, _) in pairs.iter().filter(|pair| is_stale.contains(&missing[pair.0].0)) {
            if !paired.contains(&old) && free.remove(&new) {
                paired.insert(old);
                heirs.entry(missing[old].0).or_default().1.push(new);
            }
        }
        for &(old, new, is_alike) in &pairs {
            if is_alike
                && paired.contains(&old)
                && self.all[missing[old].0].is_open
                && free.remove(&new)
            {
                heirs.entry(missing[old].0).or_default().1.push(new);
            }
        }
        free.retain(|new| {
            let owner = self.silent_owner(report, &report.unexpected[*new]);
            owner.map(|at| heirs.entry(at).or_default().1.push(*new)).is_none()
        });
        for (at, (missed, successors)) in heirs {
            let fate = fates.entry(at).or_default();
            let lost = missed.saturating_sub(successors.len());
            fate.lost = Some(fate.lost.map_or(lost, |fewest| fewest.min(lost)));
            fate.successors.extend(successors.iter().map(|new| &report.unexpected[*new]));
        }
        free.into_iter().map(|new| &report.unexpected[new]).collect()
    }

    /// Indices of a missing and an unexpected diagnostic at one place, and whether they are alike. The
    /// likeliest come first.
    fn likely_pairs(
        &self,
        report: &Report,
        missing: &[(usize, &Diagnostic)],
    ) -> Vec<(usize, usize, bool)> {
        let mut by_line = HashMap::<Option<usize>, Vec<usize>>::new();
        for (new, diagnostic) in report.unexpected.iter().enumerate() {
            by_line.entry(diagnostic.place.1).or_default().push(new);
        }
        let mut pairs = Vec::new();
        for (old, (at, lacking)) in missing.iter().enumerate() {
            let comment = &self.all[*at];
            let line = if report.dialect == Dialect::Mlir {
                self.target(comment)
            } else {
                lacking.place.1
            };
            let near = by_line.get(&line).into_iter().flatten().copied();
            let anywhere = (0..report.unexpected.len()).filter(|_| line.is_none());
            for new in near.chain(anywhere) {
                let came = &report.unexpected[new];
                let (same, score) =
                    (came.severity == lacking.severity, likeness(&comment.text, &came.text));
                let is_in_file =
                    came.place.0.is_empty() || [&*came.place.0, "*"].contains(&&*lacking.place.0);
                if is_in_file && (same && line.is_some() || score >= ALIKE) {
                    pairs.push((
                        score + if same { ALIKE } else { 0.0 },
                        (old, new, same && score >= ALIKE),
                    ));
                }
            }
        }
        pairs.sort_by(|one, other| other.0.total_cmp(&one.0));
        pairs.into_iter().map(|(_, pair)| pair).collect()
    }

    /// A comment that `came` was meant for, though the tool does not miss it: one with a count from 0,
    /// or one of MLIR's that has the right words and another severity.
    fn silent_owner(&self, report: &Report, came: &Diagnostic) -> Option<usize> {
        if came.text.is_empty() && report.dialect == Dialect::Mlir {
            return self.starting_at(came.line).next();
        }
        self.all.iter().position(|comment| {
            comment.least == 0
                && comment.severity.text == came.severity
                && report.prefixes.iter().any(|prefix| prefix == comment.prefix)
                && match self.target(comment) {
                    Some(line) => Some(line) == came.line && !came.text.contains(&*comment.text),
                    None => likeness(&comment.text, &came.text) >= ALIKE,
                }
        })
    }
}

fn of_comment(
    at: usize,
    comment: &Expectation,
    fate: &Fate,
    warnings: &mut Vec<Problem>,
) -> Vec<Change> {
    let (line, severity, old) = (comment.line, comment.severity.text, &*comment.text);
    let mut changes = Vec::new();
    let lost = fate.lost.unwrap_or(0);
    let left = comment.least.saturating_sub(lost);
    if lost > 0 {
        let how = if left == 0 { "is no longer given" } else { "is given less often" };
        let doubt = doubt(line, format!("the expected {severity} {how}"), old, "");
        changes.push(Change { action: Action::SetCount(at, left), doubt });
    }
    let Some(first) = fate.successors.first().filter(|_| lost == 0 || left > 0) else {
        return changes;
    };
    let is_other = first.severity != severity;
    if is_other {
        let doubt = doubt(
            line,
            format!("the {severity} is now of the severity {}", first.severity),
            "",
            "",
        );
        changes.push(Change { action: Action::SetSeverity(at, first.severity.clone()), doubt });
    }
    let messages =
        Vec::from_iter(fate.successors.iter().map(|it| &*it.text).filter(|it| !it.is_empty()));
    let Some(wording) = Wording::renewed(old, comment.is_regex, &messages) else { return changes };
    let reason = if wording.is_weaker {
        Some("the comment would lose a regex, or most of its words")
    } else if messages.iter().any(|message| is_unrelated(old, message)) {
        Some("the diagnostic has few of its old words, and may be another one")
    } else {
        is_other.then_some("the comment is reworded for another severity")
    };
    if reason.is_none() && likeness(old, &wording.text) == 0.0 {
        let message = format!("the {severity} has none of its old words, and may be another one");
        warnings.push(Problem::at(line, message));
    }
    let doubt = reason.and_then(|reason| doubt(line, reason.to_owned(), old, &wording.text));
    changes.extend(
        (wording.text != old).then_some(Change { action: Action::Reword(at, wording), doubt }),
    );
    changes
}

fn additions(reports: &[Report], surplus: Surplus) -> Vec<Change> {
    let mut changes = Vec::new();
    for ((line, severity, message), counts) in surplus {
        let Some(wording) = Wording::whole(message) else { continue };
        let first = counts.keys().next().map_or(&reports[0], |number| &reports[*number]);
        let is_mlir = first.dialect == Dialect::Mlir;
        let count = counts.values().copied().min().filter(|_| !is_mlir).unwrap_or(1);
        let new = || {
            doubt(line.unwrap_or(first.run_line), format!("a new {severity} is given"), "", message)
        };
        for prefix in prefixes_for(reports, counts.keys().copied().collect()) {
            let (name, wording) = (format!("{prefix}-{severity}"), wording.clone());
            let action = Action::Add { line, name, count, wording };
            changes.extend((line.is_some() || !is_mlir).then(|| Change { action, doubt: new() }));
        }
        let active = counts.keys().flat_map(|number| reports[*number].prefixes.clone()).collect();
        changes.extend(
            (!is_mlir).then_some(Change { action: Action::ExpectSome(active), doubt: None }),
        );
    }
    changes
}

/// Prefixes that reach each of the `wanted` reports once. They reach no other if that can be helped; if
/// not, `#if` may keep the line from those.
fn prefixes_for(reports: &[Report], mut wanted: BTreeSet<usize>) -> Vec<&str> {
    let mut chosen = Vec::new();
    while let Some(&first) = wanted.first() {
        let users = |prefix: &str| {
            let uses = |number: &usize| reports[*number].prefixes.iter().any(|own| own == prefix);
            BTreeSet::from_iter((0..reports.len()).filter(uses))
        };
        let rank = |prefix: &&String| {
            let users = users(prefix);
            (users.difference(&wanted).count(), wanted.difference(&users).count())
        };
        let Some(prefix) = reports[first].prefixes.iter().min_by_key(rank) else { break };
        wanted = &wanted - &users(prefix);
        chosen.push(prefix.as_str());
    }
    chosen
}
