//! Findings about a function in assembly: one for all that happened to its instructions.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexSet;
use similar::DiffTag;

use super::{Finding, Kind, edits};
use crate::assembly::{Listing, Relation, TO_COMMENT, Target};
use crate::counted;

/// These two say too little to show that functions in different tests changed alike.
const OTHER_OPERANDS: &str = "the same instructions have other operands";
const MANY_CHANGES: &str = "many instructions changed";

const MOST_EDITS_NAMED: usize = 4;
const MOST_LISTED_LINES: usize = 60;
const CONTEXT: usize = 3;

/// Compares all the `old` lines of a function with its `new` ones, which are shown as `printed`.
/// None if they are in no assembly language that is known.
pub(super) fn compare(
    old: &[&str],
    new: &[&str],
    printed: &[&str],
    source: &[&str],
) -> Option<Vec<Finding>> {
    let target = Target::of(old).or_else(|| Target::of(new))?;
    let [before, after] = [old, new].map(|lines| Listing::new(target, lines));
    let listed = |kind, symptom: &str| {
        let [was, is] = [&before, &after].map(|listing| listing.operations().count());
        let size = if was == is {
            counted(is, "instruction")
        } else {
            format!("{}, now {is}", counted(was, "instruction"))
        };
        let lines = [size].into_iter().chain(side_by_side(old, new, printed));
        Finding { listing: lines.collect(), ..Finding::new(kind, symptom, None) }
    };
    let relation = before.relation(&after, source);
    let mut findings = match relation {
        Relation::Changed => return Some(vec![listed(Kind::Rewritten, &symptom(&before, &after))]),
        Relation::Renamed => vec![listed(Kind::Equivalent, "only registers were renamed")],
        Relation::Reordered => vec![listed(Kind::Equivalent, "only the order changed")],
        Relation::Same => Vec::new(),
    };
    for (start, symptom) in
        [(".cfi_", "unwind directives changed"), (".p2align", "alignment directives changed")]
    {
        let [was, is] = [&before, &after].map(|listing| {
            let own = listing.directives.iter().filter(|(_, text)| text.starts_with(start));
            Vec::from_iter(
                own.map(|(at, text)| ((relation != Relation::Reordered).then_some(at), text)),
            )
        });
        findings.extend((was != is).then(|| listed(Kind::Edit, symptom)));
    }
    if findings.is_empty() && old != new {
        findings.push(listed(Kind::Edit, "only comments changed"));
    }
    Some(findings)
}

/// The instructions of which there are now fewer or more, each with what stands in its place.
fn symptom(before: &Listing, after: &Listing) -> String {
    let [old, new] = [before, after].map(|listing| Vec::from_iter(listing.operations()));
    let mut gains: HashMap<&str, isize> = HashMap::new();
    old.iter().for_each(|name| *gains.entry(name).or_default() -= 1);
    new.iter().for_each(|name| *gains.entry(name).or_default() += 1);
    let mut changes = IndexSet::new();
    for step in
        edits::diff(&old, &new, |name| *name).iter().filter(|step| step.tag() != DiffTag::Equal)
    {
        let mut gone = old[step.old_range()].iter().filter(|name| gains[*name] < 0);
        let mut added = new[step.new_range()].iter().filter(|name| gains[*name] > 0);
        while let pair @ ((Some(_), _) | (_, Some(_))) = (gone.next(), added.next()) {
            changes.insert(edits::change(pair.0.as_slice(), pair.1.as_slice()));
        }
    }
    match changes.len() {
        0 => OTHER_OPERANDS.to_owned(),
        1..=MOST_EDITS_NAMED => Vec::from_iter(changes).join(", "),
        _ => MANY_CHANGES.to_owned(),
    }
}

/// The lines that differ, after `-` and `+`, with a few that do not around them.
pub fn side_by_side(old: &[&str], new: &[&str], printed: &[&str]) -> Vec<String> {
    let mut rows = Vec::new();
    for hunk in similar::group_diff_ops(edits::diff(old, new, |line| *line), CONTEXT) {
        rows.extend((!rows.is_empty()).then(|| "  …".to_owned()));
        for step in hunk {
            let is_equal = step.tag() == DiffTag::Equal;
            rows.extend(
                old[step.old_range()].iter().filter(|_| !is_equal).map(|line| format!("- {line}")),
            );
            let sign = if is_equal { ' ' } else { '+' };
            rows.extend(printed[step.new_range()].iter().map(|line| format!("{sign} {line}")));
        }
    }
    if rows.len() > MOST_LISTED_LINES {
        let more = counted(rows.drain(MOST_LISTED_LINES - 1..).count(), "more line");
        rows.push(format!("  and {more}"));
    }
    rows
}

/// Of the symptoms that `tests` have, those that are worth a group across tests: each is all that
/// is left to say about two tests or more. The rest is better read a test at a time.
pub(super) fn shared_symptoms(mut tests: Vec<BTreeSet<&str>>) -> BTreeSet<&str> {
    let mut shared = BTreeSet::new();
    loop {
        let mut sole: BTreeMap<&str, usize> = BTreeMap::new();
        for symptom in tests.iter().filter(|symptoms| symptoms.len() == 1).flatten() {
            *sole.entry(symptom).or_default() += 1;
        }
        sole.retain(|symptom, count| {
            *count > 1 && ![OTHER_OPERANDS, MANY_CHANGES].contains(symptom)
        });
        if sole.is_empty() {
            return shared;
        }
        tests
            .iter_mut()
            .for_each(|symptoms| symptoms.retain(|symptom| !sole.contains_key(symptom)));
        shared.extend(sole.into_keys());
    }
}

/// Each line of `output`, with the regexes of a pattern that fits it but for its registers.
/// Generated checks hide offsets and labels in that way, which must not count as a change.
pub(super) fn spelt_like(output: &[&str], patterns: &[&str]) -> Vec<String> {
    let mut by_start: HashMap<_, IndexSet<&str>> = HashMap::new();
    let start = |line: &str| line.bytes().take(3).collect::<Vec<u8>>();
    for pattern in patterns.iter().filter(|pattern| pattern.contains("{{")) {
        by_start.entry(start(pattern)).or_default().insert(pattern);
    }
    let respelt = |line: &&str| {
        let mut candidates = by_start.get(&start(line)).into_iter().flatten();
        candidates.find_map(|pattern| fit(pattern, line, 0)).unwrap_or_else(|| (*line).to_owned())
    };
    output.iter().map(respelt).collect()
}

fn fit(mut pattern: &str, mut line: &str, depth: usize) -> Option<String> {
    const MOST_REGEXES: usize = 4;
    let mut text = String::new();
    while let Some(next) = pattern.chars().next() {
        if let Some(rest) = pattern.strip_prefix(TO_COMMENT) {
            (pattern, line) = (rest, line.split_once('#')?.1.trim_start_matches('#'));
            text += TO_COMMENT;
        } else if pattern.starts_with("{{") {
            let (regex, rest) =
                pattern.split_at(pattern.find("}}").filter(|_| depth < MOST_REGEXES)? + 2);
            // It stands for a part of one operand.
            let longest = line.find([' ', ',', '(', '%']).unwrap_or(line.len());
            let tail =
                (1..=longest).find_map(|length| fit(rest, line.get(length..)?, depth + 1))?;
            return Some(text + regex + &tail);
        } else if let (Some(old), Some(new)) = (register_length(pattern), register_length(line)) {
            text += &line[..new];
            (pattern, line) = (&pattern[old..], &line[new..]);
        } else {
            (pattern, line) = (&pattern[next.len_utf8()..], line.strip_prefix(next)?);
            text.push(next);
        }
    }
    (line.is_empty() || line.starts_with(" #")).then(|| text + line)
}

/// That of the x86 register which `text` starts with.
fn register_length(text: &str) -> Option<usize> {
    let name = ["%", "xmm", "ymm", "zmm"].iter().find_map(|start| text.strip_prefix(start))?;
    let rest = name.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    (!rest.starts_with("{{")).then_some(text.len() - rest.len())
}
