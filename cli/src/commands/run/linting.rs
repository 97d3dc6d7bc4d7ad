//! Lint as part of a run: a count of the findings, or under `--strict` the findings and a failure.

use std::io::{self, Write};

use alight_lit_runner::lint::{Finding, Linter};
use alight_lit_runner::{Runner, Test};
use alight_test_text::counted;

use super::arguments::Arguments;
use crate::shared;

pub fn is_wanted(arguments: &Arguments) -> bool {
    arguments.execution.strict || !(arguments.is_lit() || arguments.output.quiet)
}

/// Lints `tests` on a thread of its own while `work` runs them.
pub fn alongside<T>(
    arguments: &Arguments,
    runner: &Runner,
    tests: &[Test],
    work: impl FnOnce() -> T,
) -> (T, Vec<Finding>) {
    let is_strict = arguments.execution.strict;
    if !is_wanted(arguments) {
        return (work(), Vec::new());
    }
    let lint = || {
        let linter = Linter::default();
        for test in tests {
            if !is_strict && runner.is_interrupted() {
                return Vec::new();
            }
            linter.add(test);
        }
        // Too slow for a mere count, since it may read whole folders.
        if is_strict {
            linter.add_neighbours_prefixes(tests);
        }
        linter.finish()
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, lint);
        let outcome = work();
        (outcome, thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(lint))
    })
}

/// Says whether the findings fail the run. Those `in_run` are always listed, since `alight lint`
/// runs nothing and cannot find them.
pub fn report(
    arguments: &Arguments,
    findings: &[Finding],
    in_run: &mut [Finding],
) -> io::Result<bool> {
    let (is_strict, total) = (arguments.execution.strict, findings.len() + in_run.len());
    if total == 0 {
        return Ok(false);
    }
    let mut out = shared::stdout(arguments.output.color);
    writeln!(out)?;
    in_run.sort_by(|one, other| (&one.path, one.line).cmp(&(&other.path, other.line)));
    for finding in in_run {
        write!(out, "warning: ").and_then(|()| finding.write(&mut out))?;
    }
    if is_strict {
        findings.iter().try_for_each(|finding| finding.write(&mut out))?;
        writeln!(out, "{}; failing because of --strict.", counted(total, "lint finding"))?;
    } else if !findings.is_empty() {
        writeln!(out, "{}; see `alight lint`.", counted(findings.len(), "lint finding"))?;
    }
    out.flush().map(|()| is_strict)
}
