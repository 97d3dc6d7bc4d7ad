//! Compares a test's checks before and after generating, so that none is lost in silence.

use std::collections::{BTreeSet, HashSet};

use alight_filecheck::Kind;
use alight_test_text::functions::symbols;
use bstr::ByteSlice;

use crate::comment::{comment_text, credited_generator};
use crate::generate::{Disagreement, Generated, Placing, Run};
use crate::index::{self, FunctionChecks, Index, Placed};
use crate::plan::Plan;
use crate::problem::{Doubt, Findings, Problem, run_lines};
use crate::scan::digits;
use crate::source::Source;
use crate::task::Task;

/// Refuses `result` if it loses checks to a disagreement or checks nothing, and doubts it for other
/// losses. With `force`, it only warns.
pub(crate) fn review(
    task: &Task,
    old_text: &[u8],
    result: Generated,
    force: bool,
    findings: &mut Findings,
) -> Result<Plan, Problem> {
    if result.text == old_text && result.disagreements.is_empty() && !result.considered.is_empty() {
        return Ok(result.text.into());
    }
    let sources = [old_text, &result.text].map(Source::new);
    let [old, new] = sources.each_ref().map(|source| task.index(source));
    warn_of_useless_prefixes(&result, &task.runs, findings);
    note_missing_checks(&old, &new, &task.runs, findings);
    // Hand-written checks of MLIR and the like need no label, and then may be any function's.
    let is_loose =
        !task.generator.follows_script() || task.generator.placing() == Placing::Anywhere;
    let is_anyones = |run: &Run| {
        is_loose
            && credited_generator(sources[0].first_line()).is_none()
            && old
                .elsewhere
                .iter()
                .any(|(_, check)| run.prefixes.iter().any(|own| own == check.prefix))
    };
    let mut refusals = Vec::new();
    for found in &result.disagreements {
        if found.function.is_empty() {
            let problem = unshared_output(found, &task.runs);
            let list = if force { &mut findings.warnings } else { &mut refusals };
            list.extend((!list.contains(&problem)).then_some(problem));
            continue;
        }
        let had_checks = found
            .unchecked
            .iter()
            .map(|&run| &task.runs[run])
            .any(|run| old.is_checked_by(&found.function, run) || is_anyones(run));
        let message = describe(found, had_checks, &task.runs);
        let problem = Problem { line: old.line_of(&found.function), message };
        if !had_checks {
            findings.add_defect(problem.clone());
        }
        if had_checks && !force { &mut refusals } else { &mut findings.warnings }.push(problem);
    }
    if new.checks().next().is_none()
        && result.disagreements.is_empty()
        && !result.text.contains_str("--disable")
    {
        let message =
            format!("{} finds no function to check in the tool's output", task.generator.script());
        let (problem, had_none) =
            (Problem::at(task.runs[0].line, message), old.checks().next().is_none());
        if had_none {
            findings.add_defect(problem.clone());
        }
        let is_tolerated = force || task.as_script && had_none;
        if is_tolerated { &mut findings.warnings } else { &mut refusals }.push(problem);
    }
    if let Some(refusal) = Problem::joined(refusals) {
        return Err(refusal);
    }
    let mut losses = Vec::from_iter(hand_written_checks(&old, &new, is_loose));
    if task.replaces_hand_written {
        findings.warnings.append(&mut losses);
    }
    let vanished = vanished_functions(&old, &new, &result.disagreements, &task.runs);
    let input =
        sources[1].texts().filter(|line| !vanished.is_empty() && comment_text(line).is_none());
    let is_inside = task.generator.placing() == Placing::InsideFunctions;
    let words = |line| str::split(line, |it: char| !it.is_alphanumeric() && it != '_');
    let names = |line| symbols(line).map(|it| it.name()).chain(words(line).filter(|_| !is_inside));
    let named = HashSet::<&str>::from_iter(input.flat_map(names));
    for (name, problem) in vanished {
        // Whoever took a function out of the test meant its checks to go.
        let is_there = new.functions.get(name).is_some_and(|it| it.line.is_some())
            || named.contains(name)
            || mangled_parts(name).any(|part| named.contains(part));
        if is_there { &mut losses } else { &mut findings.warnings }.push(problem);
    }
    // LLVM's tests of its scripts require them to drop the checks of a function that is gone.
    if force || task.as_script {
        findings.warnings.append(&mut losses);
    }
    let (changes, doubts) =
        (index::changes(&old, &new), losses.into_iter().map(Doubt::from).collect());
    Ok(Plan { changes, doubts, ..result.text.into() })
}

/// The identifiers in a name that C++ has mangled.
fn mangled_parts(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name.strip_prefix("_Z").unwrap_or_default();
    std::iter::from_fn(move || {
        let (length, after) = digits(rest.trim_start_matches(|it: char| !it.is_ascii_digit()))?;
        let part;
        (part, rest) = after.split_at_checked(length.parse().ok()?)?;
        Some(part)
    })
}

/// The RUN lines that have a prefix of one that `found` leaves unchecked.
fn sharers(found: &Disagreement, runs: &[Run]) -> String {
    let prefixes = || found.unchecked.iter().flat_map(|&run| &runs[run].prefixes);
    let shares = |other: &&Run| prefixes().any(|prefix| other.prefixes.contains(prefix));
    run_lines(runs.iter().filter(shares).map(|run| run.line))
}

fn unshared_output(found: &Disagreement, runs: &[Run]) -> Problem {
    let cause =
        "share every prefix but print different output; --split-prefixes adds the prefixes needed";
    Problem::at(runs[found.unchecked[0]].line, format!("{} {cause}", sharers(found, runs)))
}

fn describe(found: &Disagreement, had_checks: bool, runs: &[Run]) -> String {
    let lines = run_lines(found.unchecked.iter().map(|&run| runs[run].line));
    let sharers = sharers(found, runs);
    format!(
        "@{} {} under {lines}: {} share prefixes but disagree on it; --split-prefixes adds the prefixes needed",
        found.function,
        if had_checks { "would lose its checks" } else { "is not checked" },
        if sharers == lines { "they" } else { &sharers },
    )
}

/// In the words of LLVM's scripts, but only where the prefix leaves a function unchecked.
fn warn_of_useless_prefixes(result: &Generated, runs: &[Run], findings: &mut Findings) {
    let unchecked = || result.disagreements.iter().flat_map(|found| &found.unchecked);
    for prefix in &result.useless_prefixes {
        if unchecked().any(|&run| runs[run].prefixes.contains(prefix)) {
            let cause = "had conflicting output from different RUN lines for all functions";
            findings.warnings.push(Problem::new(format!("Prefix {prefix} {cause}")));
        }
    }
}

/// Finds the functions that the test as it is leaves unchecked, and the update would check.
fn note_missing_checks(old: &Index, new: &Index, runs: &[Run], findings: &mut Findings) {
    for (name, function) in new.functions.iter().filter(|(_, function)| !function.is_disabled) {
        let missing =
            runs.iter().filter(|run| function.is_checked_by(run) && !old.is_checked_by(name, run));
        let lines: Vec<usize> = missing.map(|run| run.line).collect();
        if !lines.is_empty() {
            let message = format!("@{name} is not checked under {}", run_lines(lines));
            findings.add_defect(Problem { line: old.line_of(name), message });
        }
    }
}

/// The functions that some RUN line checked and no longer would.
fn vanished_functions<'a>(
    old: &Index<'a>,
    new: &Index,
    disagreements: &[Disagreement],
    runs: &[Run],
) -> Vec<(&'a str, Problem)> {
    let lost = old.functions.iter().filter(|(name, function)| {
        runs.iter().any(|run| function.is_checked_by(run) && !new.is_checked_by(name, run))
            && !disagreements.iter().any(|found| found.function == **name)
    });
    let problem = |(name, function): (&&'a str, &FunctionChecks)| {
        let message =
            format!("the checks of @{name} are removed, and none are generated in their place");
        (*name, Problem { line: function.first_line(), message })
    };
    lost.map(problem).collect()
}

/// No generator writes `-NOT` or `-DAG`, or checks between functions unless asked to, or unless
/// that is where a function's checks may be.
fn hand_written_checks(old: &Index, new: &Index, is_loose: bool) -> Option<Problem> {
    let unordered = old.checks().filter(|(_, check)| matches!(check.kind, Kind::Not | Kind::Dag));
    // The checks of global variables, of attributes and of metadata each start in their own way.
    let sort = |(_, check): &Placed| match check.pattern.chars().next() {
        Some('[') if !check.pattern.starts_with("[[GLOB") => Some('!'),
        first => first,
    };
    let generated: BTreeSet<_> = new.elsewhere.iter().map(sort).collect();
    let outside = old.elsewhere.iter().filter(|old| !is_loose && !generated.contains(&sort(old)));
    let mut suspects: Vec<_> = unordered.chain(outside).collect();
    if !suspects.is_empty() {
        let kept: HashSet<_> = new.checks().map(|(_, check)| check).collect();
        suspects.retain(|(_, check)| !kept.contains(check));
    }
    let lines: BTreeSet<usize> = suspects.iter().map(|(line, _)| *line).collect();
    let others = match lines.len() {
        0 | 1 => String::new(),
        count => format!(", like {} more below", count - 1),
    };
    Some(Problem::at(
        *lines.first()?,
        format!("this check is removed with nothing generated in its place{others}"),
    ))
}
