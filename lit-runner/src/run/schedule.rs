//! Runs tests on a pool of workers, and reports each step as an event.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::{Executor, TestResult};
use crate::suite::Test;

/// How often the calling thread looks at the clock and at orphaned processes.
const TICK: Duration = Duration::from_millis(20);

/// One step of a run. Every report is made from these.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Always first.
    #[non_exhaustive]
    Started {
        /// The tests to run, in order.
        selected: &'a [Test],
        /// The tests that were found but left out.
        excluded: &'a [Test],
        /// How many run at once.
        workers: usize,
    },
    /// Comes once for each selected test. One that an early stop left unfinished is `SKIPPED`.
    #[non_exhaustive]
    TestEnded {
        /// The test.
        test: &'a Test,
        /// Its result, which is dropped after the event.
        result: &'a TestResult,
        /// Its index in the selected tests.
        position: usize,
        /// Which worker ran it, counted from 0.
        worker: usize,
    },
    /// Always last.
    #[non_exhaustive]
    Finished {
        /// The run's wall time.
        elapsed: Duration,
        /// Why it stopped early, if it did.
        stop: Option<EarlyStop>,
        /// The command lines of processes that were ended now, since they could be traced to no test.
        strays: &'a [String],
    },
}

/// Why a run ended its tests and started no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EarlyStop {
    /// By a signal, or by [`Runner::interrupt`](crate::Runner::interrupt).
    Interrupted,
    /// By [`Options::max_failures`](crate::Options::max_failures).
    MaxFailures,
    /// By [`Options::max_time`](crate::Options::max_time).
    MaxTime,
}

/// Runs `selected`, starting them in order. `report` is called by one thread at a time.
pub(crate) fn run(
    executor: &Executor,
    selected: &[Test],
    excluded: &[Test],
    counts: impl Fn(&Test, &TestResult) -> bool + Sync,
    mut report: impl FnMut(Event) + Send,
) {
    let (start, context) = (Instant::now(), &executor.context);
    let workers = alight_process::most_workers(context.options.workers.min(selected.len()));
    report(Event::Started { selected, excluded, workers });
    let limit_reached = OnceLock::new();
    let stop_for = |limit| {
        if !context.is_interrupted() && limit_reached.set(limit).is_ok() {
            context.shell.interrupt.raise();
        }
    };
    let mut failures = 0;
    let count_and_report = |event: Event| {
        if context.options.max_failures.is_some()
            && matches!(event, Event::TestEnded { test, result, .. } if result.code.is_failure() && counts(test, result))
        {
            failures += 1;
            if Some(failures) == context.options.max_failures {
                stop_for(EarlyStop::MaxFailures);
            }
        }
        report(event);
    };
    let check_time = || {
        if context.options.max_time.is_some_and(|limit| start.elapsed() >= limit) {
            stop_for(EarlyStop::MaxTime);
        }
    };
    let strays = &run_on_workers(executor, selected, workers, count_and_report, check_time);
    let interruption = context.is_interrupted().then_some(EarlyStop::Interrupted);
    let stop = limit_reached.into_inner().or(interruption);
    report(Event::Finished { elapsed: start.elapsed(), stop, strays });
}

/// Calls `tick` now and then, and returns the stray processes that it ended.
fn run_on_workers(
    executor: &Executor,
    tests: &[Test],
    workers: usize,
    report: impl FnMut(Event) + Send,
    tick: impl Fn() + Sync,
) -> Vec<String> {
    let context = &executor.context;
    let (next, report) = (AtomicUsize::new(0), Mutex::new(report));
    let work = |worker| {
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(test) = tests.get(position) else { return };
            tick();
            let result = &executor.run_test(test);
            let mut report = report.lock().unwrap_or_else(PoisonError::into_inner);
            report(Event::TestEnded { test, result, position, worker });
        }
    };
    let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(workers).build() else {
        // The system has no more threads to give, and this one will do.
        work(0);
        return Vec::new();
    };
    if context.options.ends_daemons {
        context.shell.orphans.adopt();
    }
    pool.in_place_scope(|scope| {
        let (working, all_done) = mpsc::channel::<()>();
        for worker in 0..workers {
            let (work, working) = (&work, working.clone());
            scope.spawn(move |_| {
                work(worker);
                drop(working);
            });
        }
        drop(working);
        while all_done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            tick();
            context.shell.orphans.reap();
        }
    });
    context.shell.orphans.finish()
}
