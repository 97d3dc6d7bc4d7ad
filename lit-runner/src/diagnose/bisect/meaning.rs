//! What the pattern of failures across RUN lines says about a test.

use std::collections::{HashMap, HashSet};

use alight_filecheck::Outcome;
use serde::Serialize;

use super::failure::{Failure, Sort};
use super::row::Examined;
use crate::suite::short_path;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Meaning {
    Stale,
    SplitPrefix,
    OneConfiguration,
    SomeConfigurations,
    EarlyLabel,
    OwnPath,
}

/// `RUN line 3`, or `RUN lines 3, 4 and 5`.
pub(super) fn run_lines(lines: &[usize]) -> String {
    let numbers: Vec<String> = lines.iter().map(usize::to_string).collect();
    match &numbers[..] {
        [others @ .., last] if !others.is_empty() => {
            format!("RUN lines {} and {last}", others.join(", "))
        }
        _ => format!("RUN line {}", numbers.concat()),
    }
}

/// Gives each mismatch its meaning. `examined` must be every RUN line that has their prefixes.
pub(super) fn assign(failures: &mut [Failure], examined: &[Examined]) {
    let all = Overview::new(failures, examined);
    let judged: Vec<_> = failures.iter().map(|failure| judge(failure, &all, examined)).collect();
    for (failure, judged) in failures.iter_mut().zip(judged) {
        (failure.meaning, failure.diagnosis) = judged.unzip();
    }
}

/// A directive's file and line.
type Place = (Option<String>, Option<usize>);

/// All the RUN lines' outcomes, arranged so that judging one failure takes no search.
#[derive(Default)]
struct Overview<'a> {
    failures_at: HashMap<Place, Vec<&'a Failure>>,
    /// The RUN lines on which each directive was tried, and held.
    holding_at: HashMap<Place, Vec<usize>>,
    /// Each RUN line with each function that has a mismatch under it.
    changed: HashSet<(usize, Option<&'a str>)>,
    failing_lines: HashSet<usize>,
}

impl<'a> Overview<'a> {
    fn new(failures: &'a [Failure], examined: &[Examined]) -> Self {
        let mut all = Self::default();
        for failure in failures {
            let place = (failure.check_file.clone(), failure.check_line);
            all.failures_at.entry(place).or_default().push(failure);
            all.failing_lines.insert(failure.run_line);
            if failure.kind == Sort::Mismatch {
                all.changed.insert((failure.run_line, failure.function.as_deref()));
            }
        }
        for Examined { line, readings, .. } in examined {
            for reading in readings {
                let file = reading.call.arguments().check_path().map(short_path);
                for (directive, outcome) in reading.file.directives().zip(&reading.outcomes) {
                    let place = (file.clone(), Some(directive.line()));
                    if matches!(outcome, Outcome::Matched(_) | Outcome::Absent(_))
                        && all.failures_at.contains_key(&place)
                    {
                        let lines = all.holding_at.entry(place).or_default();
                        lines.push(line.line);
                        lines.dedup();
                    }
                }
            }
        }
        all
    }
}

fn judge(failure: &Failure, all: &Overview, examined: &[Examined]) -> Option<(Meaning, String)> {
    let prefix = failure.prefix.as_ref().filter(|_| failure.kind == Sort::Mismatch)?;
    if let Some(known) = failure.meaning.zip(failure.diagnosis.clone()) {
        return Some(known);
    }
    let place = (failure.check_file.clone(), failure.check_line);
    let alike = &all.failures_at[&place];
    let failing: Vec<usize> = alike.iter().map(|failure| failure.run_line).collect();
    let mut symptoms = alike.iter().filter_map(|failure| failure.symptom.as_ref());
    let first = symptoms.next();
    let disagreement = if let Some(passing) = all.holding_at.get(&place) {
        Some(format!("it holds on {}", run_lines(passing)))
    } else {
        symptoms.any(|other| Some(other) != first).then(|| "each prints something else".to_owned())
    };
    if let Some(detail) = disagreement {
        let text = format!(
            "RUN lines that share {prefix} now disagree ({detail}), so the prefix needs splitting"
        );
        return Some((Meaning::SplitPrefix, text));
    }
    let has_failure =
        |line: &Examined| all.changed.contains(&(line.line.line, failure.function.as_deref()));
    let checking: Vec<&Examined> =
        examined.iter().filter(|line| !line.readings.is_empty()).collect();
    let (changed, unchanged): (Vec<&Examined>, Vec<_>) =
        checking.iter().partition(|line| has_failure(line));
    let [changed, unchanged] =
        [changed, unchanged].map(|lines| Vec::from_iter(lines.iter().map(|it| it.line.line)));
    let place = failure.function.as_ref().map_or("here".to_owned(), |name| format!("in {name}"));
    Some(if unchanged.is_empty() {
        let how = if checking.len() == failing.len() { "alike" } else { "here" };
        (Meaning::Stale, format!("every RUN line fails {how}, so the test is stale"))
    } else if changed.len() > failing.len() {
        let all = if changed.len() == 2 { "both" } else { "all" };
        let text = format!(
            "{} {all} changed {place}; {} did not",
            run_lines(&changed),
            run_lines(&unchanged)
        );
        (Meaning::SomeConfigurations, text)
    } else if failing.len() > 1 {
        (Meaning::Stale, format!("every RUN line with {prefix} fails alike, so the test is stale"))
    } else if all.failing_lines.len() > 1 {
        (
            Meaning::OneConfiguration,
            format!(
                "only {} changed {place}; the others that fail do so elsewhere",
                run_lines(&failing)
            ),
        )
    } else {
        (
            Meaning::OneConfiguration,
            format!("only one configuration broke, that of {}", run_lines(&failing)),
        )
    })
}
