//! Lint as part of a run: a count of the findings, or under `--strict` the findings and a failure.

use std::io::{self, Write};

use alight_lit_runner::lint::{Finding, Linter};
use alight_lit_runner::{Runner, Test};
use alight_test_text::counted;

use super::arguments::Arguments;
use crate::shared;

/// Lints `tests` on a thread of its own while `work` runs them.
pub fn alongside<T>(
    arguments: &Arguments,
    runner: &Runner,
    tests: &[Test],
    work: impl FnOnce() -> T,
) -> (T, Vec<Finding>) {
    let is_strict = arguments.execution.strict;
    if !is_strict && (arguments.is_lit() || arguments.output.quiet) {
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
            linter.add_loans_of_neighbours(tests);
        }
        linter.finish()
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, lint);
        let outcome = work();
        (outcome, thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(lint))
    })
}

/// Says whether the findings fail the run.
pub fn report(arguments: &Arguments, findings: &[Finding]) -> io::Result<bool> {
    if findings.is_empty() {
        return Ok(false);
    }
    let mut out = shared::stdout(arguments.output.color);
    let count = counted(findings.len(), "lint finding");
    writeln!(out)?;
    if arguments.execution.strict {
        findings.iter().try_for_each(|finding| finding.write(&mut out))?;
        writeln!(out, "{count}; failing because of --strict.")?;
    } else {
        writeln!(out, "{count}; see `alight lint`.")?;
    }
    out.flush().map(|()| arguments.execution.strict)
}
