//! What the pattern of failures across RUN lines says about a test.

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
    let judged: Vec<_> =
        failures.iter().map(|failure| judge(failure, failures, examined)).collect();
    for (failure, judged) in failures.iter_mut().zip(judged) {
        (failure.meaning, failure.diagnosis) = judged.unzip();
    }
}

fn judge(failure: &Failure, all: &[Failure], examined: &[Examined]) -> Option<(Meaning, String)> {
    let prefix = failure.prefix.as_ref().filter(|_| failure.kind == Sort::Mismatch)?;
    if let Some(known) = failure.meaning.zip(failure.diagnosis.clone()) {
        return Some(known);
    }
    let is_here = |other: &&Failure| {
        (other.check_line, &other.check_file) == (failure.check_line, &failure.check_file)
    };
    let alike: Vec<&Failure> = all.iter().filter(is_here).collect();
    let failing: Vec<usize> = alike.iter().map(|failure| failure.run_line).collect();
    let passing: Vec<usize> =
        examined.iter().filter(|line| holds(line, failure)).map(|line| line.line.line).collect();
    let mut symptoms = alike.iter().filter_map(|failure| failure.symptom.as_ref());
    let first = symptoms.next();
    let disagreement = if !passing.is_empty() {
        Some(format!("it holds on {}", run_lines(&passing)))
    } else {
        symptoms.any(|other| Some(other) != first).then(|| "each prints something else".to_owned())
    };
    if let Some(detail) = disagreement {
        let text = format!(
            "RUN lines that share {prefix} now disagree ({detail}), so the prefix needs splitting"
        );
        return Some((Meaning::SplitPrefix, text));
    }
    let has_failure = |line: &Examined| {
        all.iter().any(|other| {
            other.run_line == line.line.line
                && (&other.function, other.kind) == (&failure.function, failure.kind)
        })
    };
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
    } else if all.iter().any(|other| other.run_line != failure.run_line) {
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

/// Whether the directive of `failure` was tried on `line`, and held.
fn holds(line: &Examined, failure: &Failure) -> bool {
    line.readings.iter().any(|reading| {
        let mut directives = reading.file.directives().zip(&reading.outcomes);
        let outcome =
            directives.find(|(directive, _)| Some(directive.line()) == failure.check_line);
        matches!(outcome, Some((_, Outcome::Matched(_) | Outcome::Absent(_))))
            && reading.call.arguments().check_path().map(short_path) == failure.check_file
    })
}
