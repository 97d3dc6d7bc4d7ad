//! `--watch`: runs the tests, and then again whichever of them a change affects.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use alight_lit_runner::{Affected, Runner, Snapshot, Test};

use super::arguments::Arguments;
use super::session::Session;
use super::{Outcome, new_runner};
use crate::shared::{say, signal_status, status_of_error};

const PAUSE: Duration = Duration::from_millis(100);
/// In a large suite, looking takes no more than one part in this many of the time.
const REST_RATIO: u32 = 10;

/// Goes on until a signal comes. Each round has a runner of its own, so that configurations are read afresh.
pub fn repeat(arguments: &Arguments) -> Outcome<u8> {
    let mut runner = new_runner(arguments, None)?;
    let (mut tested, mut status) = round(arguments, &runner, None)?;
    let mut seen = tested.clone();
    // A closed standard output ends the watch, as its signal would.
    while status < signal_status(0) && wait_for_change(&mut seen, &runner) {
        // Until the next runner listens for signals, only this one hears them.
        let next = new_runner(arguments, None)?;
        if runner.is_interrupted() {
            break;
        }
        runner = next;
        match round(arguments, &runner, Some(&tested)) {
            Ok(outcome) => {
                (tested, status) = outcome;
                seen = tested.clone();
            }
            // A configuration is half edited. The changes so far count once it is mended.
            Err(error) => status = status_of_error(&*error),
        }
    }
    Ok(runner.interrupting_signal().map_or(status, signal_status))
}

/// Returns the files as they were before the tests ran, so that an edit during the run is not missed.
fn round(
    arguments: &Arguments,
    runner: &Runner,
    earlier: Option<&Snapshot>,
) -> Outcome<(Snapshot, u8)> {
    let mut session = Session::new(arguments, runner);
    let tests = session.discover()?;
    let mut snapshot = Snapshot::new(runner, &tests);
    if arguments.execution.runs_whole_tests() {
        session.open_record(&tests)?;
    }
    let status = match earlier {
        None => Some(session.run(tests)?),
        Some(earlier) => {
            let suspects = snapshot.affected(earlier, tests.clone());
            match changed(runner, session.affected.as_ref(), tests, suspects) {
                tests if tests.is_empty() => session.conclude_record(&[], None).map(|()| None)?,
                tests => Some(session.run(tests).unwrap_or_else(|error| status_of_error(&*error))),
            }
        }
    };
    session.affected.iter().for_each(|affected| snapshot.add_dependencies(affected));
    if status.is_some() && runner.interrupting_signal().is_none() {
        say("\nWatching for changes; Ctrl-C stops.");
    }
    Ok((snapshot, status.unwrap_or(0)))
}

/// Those of `tests` that a change affects. Where the record cannot tell, they are the `suspects`.
fn changed(
    runner: &Runner,
    affected: Option<&Affected>,
    mut tests: Vec<Test>,
    suspects: Vec<Test>,
) -> Vec<Test> {
    let Some(affected) = affected else { return suspects };
    let suspects = HashSet::<String>::from_iter(suspects.iter().map(Test::full_name));
    runner.find_affected(affected, &tests);
    tests.retain(|test| {
        let is_suspect = || suspects.contains(&test.full_name());
        affected.reason(test).is_some_and(|it| it.is_change() || it.is_unknown() && is_suspect())
    });
    tests
}

/// Waits until files have changed and then held still, as a linker's output must. False if a signal comes first.
fn wait_for_change(seen: &mut Snapshot, runner: &Runner) -> bool {
    let (mut has_changed, mut next_look) = (false, Instant::now());
    while runner.interrupting_signal().is_none() {
        let start = Instant::now();
        if start >= next_look {
            let now = seen.refreshed();
            if now != *seen {
                (*seen, has_changed) = (now, true);
            } else if has_changed {
                return true;
            }
            next_look = start + (start.elapsed() * REST_RATIO).max(3 * PAUSE);
        }
        std::thread::sleep(PAUSE);
    }
    false
}
