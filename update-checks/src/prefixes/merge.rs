//! `--merge-prefixes`: gives a generated test's RUN lines the prefixes with which they share most.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use indexmap::IndexMap;

use super::names::Namer;
use super::run_line::set_prefixes;
use super::search::{Groups, Runs, members};
use crate::comment::ANYTHING;
use crate::generate::{Fidelity, Job, Run};
use crate::problem::Problem;
use crate::source::Source;
use crate::task::Task;
use crate::verify::Check;

/// The RUN lines of each prefix.
type Prefixes = IndexMap<String, Runs>;

/// `text` with new prefixes on its RUN lines, which `checks` get too, and without the checks of
/// those that have gone.
pub(crate) fn merge(text: &[u8], task: &Task, checks: &mut [Check]) -> Result<Vec<u8>, Problem> {
    let source = Source::new(text);
    let groups = groups(task, &source)?;
    let mut old = Prefixes::new();
    for (number, run) in task.runs.iter().enumerate() {
        run.prefixes.iter().for_each(|it| *old.entry(it.clone()).or_default() |= 1 << number);
    }
    let fixed = fixed_prefixes(task, &source, checks)?;
    let fixed_runs = Vec::from_iter(fixed.iter().filter_map(|name| old.get(name).copied()));
    let mut family = groups.family(&Vec::from_iter(old.values().copied()), &fixed_runs);
    let outcome = groups.of_family(&family).map(|(lines, used)| (lines, used.len()));
    let listed = |run: usize| task.runs[run].prefixes.iter().map(|name| old[name]);
    // Unless something is gained, the prefixes stay as their author listed them.
    let present =
        groups.outcome(listed).filter(|(lines, used)| Some((*lines, used.len())) <= outcome);
    if let Some((_, used)) = &present {
        family = used.iter().chain(&fixed_runs).copied().collect();
    }
    let mut new = Prefixes::new();
    let mut namer = Namer::new(text, checks);
    for runs in family {
        let mut same = old.iter().filter(|(_, own)| **own == runs).map(|(name, _)| name.clone());
        let name = same.next().or_else(|| inherited_name(runs, &old, &new, &groups, &fixed));
        let name = name.unwrap_or_else(|| new_name(runs, task, &mut namer));
        new.extend(
            std::iter::once(name).chain(same.filter(|it| fixed.contains(it))).map(|it| (it, runs)),
        );
    }
    let mut text = text.to_vec();
    for (number, (run, call)) in task.runs.iter().zip(&task.calls).enumerate() {
        let own = new.iter().filter(|(_, runs)| **runs >> number & 1 == 1).map(|it| it.0.clone());
        let mut own = Vec::from_iter(own);
        if present.is_some() {
            own.sort_by_key(|name| run.prefixes.iter().position(|old| old == name));
        }
        if own.is_empty() {
            let message = "this RUN line prints nothing to check, so its prefixes cannot be merged";
            return Err(Problem::at(run.line, message));
        }
        set_prefixes(&mut text, &mut checks[*call], own)?;
    }
    let is_retired = |line: &&[u8]| {
        let line = line.to_str_lossy();
        let prefix = task.generator.directive(line.trim_ascii_end(), &source).map(|it| it.prefix);
        prefix.is_some_and(|prefix| old.contains_key(prefix) && !new.contains_key(prefix))
    };
    Ok(bstr::concat(text.lines_with_terminator().filter(|line| !is_retired(line))))
}

fn groups(task: &Task, source: &Source) -> Result<Groups, Problem> {
    if task.runs.len() > Runs::BITS as usize {
        let most = Runs::BITS;
        return Err(Problem::new(format!("--merge-prefixes takes at most {most} RUN lines")));
    }
    let job = Job { compares_runs: true, ..task.job(source, task.options, Fidelity::Corrected) };
    let mut groups = BTreeMap::new();
    for agreeing in task.generator.generate(&job)?.agreement {
        let runs = agreeing.runs.iter().fold(0, |runs, run| runs | 1 << run);
        *groups.entry(runs).or_default() += agreeing.lines;
    }
    if groups.is_empty() {
        let script = task.generator.script();
        return Err(Problem::new(format!(
            "--merge-prefixes finds no function in the checks of {script}"
        )));
    }
    Ok(Groups(groups))
}

/// The prefixes that another tool's RUN line has too, or that have checks which are not generated.
fn fixed_prefixes(
    task: &Task,
    source: &Source,
    checks: &[Check],
) -> Result<BTreeSet<String>, Problem> {
    let silent = |run: &Run| Run { output: String::new(), ..run.clone() };
    let runs = Vec::from_iter(task.runs.iter().map(silent));
    let job = Job { runs: &runs, ..task.job(source, task.options, Fidelity::Corrected) };
    let rest = task.generator.generate(&job)?.text;
    let mut fixed = BTreeSet::new();
    for (call, check) in checks.iter().enumerate() {
        if !task.calls.contains(&call) {
            fixed.extend(check.prefixes());
        } else if let Ok(file) = check.parse_leniently(&rest) {
            let real = file
                .directives()
                .filter(|it| !it.is_implicit() && it.pattern() != ANYTHING.as_bytes());
            fixed.extend(real.map(|directive| directive.prefix().to_owned()));
        }
    }
    Ok(fixed)
}

/// The name of a shared prefix that `runs` only widens to RUN lines which shared nothing so far.
fn inherited_name(
    runs: Runs,
    old: &Prefixes,
    new: &Prefixes,
    groups: &Groups,
    fixed: &BTreeSet<String>,
) -> Option<String> {
    let shared = old.values().filter(|runs| runs.count_ones() > 1).fold(0, |all, runs| all | runs);
    let is_fit = |(name, own): &(&String, &Runs)| {
        **own == runs & shared
            && !groups.0.contains_key(*own)
            && !new.contains_key(*name)
            && !fixed.contains(*name)
    };
    old.iter().find(is_fit).map(|(name, _)| name.clone())
}

fn new_name(runs: Runs, task: &Task, namer: &mut Namer) -> String {
    let own = Vec::from_iter(members(runs).map(|run| task.calls[run]));
    let rivals = Vec::from_iter(task.calls.iter().copied().filter(|call| !own.contains(call)));
    let for_all = ["CHECK", "ALL", "COMMON"].into_iter().find(|name| !namer.is_taken(name));
    for_all
        .filter(|_| rivals.is_empty())
        .map_or_else(|| namer.name(&own, &rivals, "CHECK"), str::to_owned)
}
