//! Runs tests on a pool of workers, and reports each step as an event.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::{Executor, TestResult};
use crate::suite::Test;
use alight_process::lock;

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
        /// The tests that were left out because no change can affect them.
        unaffected: &'a [Test],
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

/// Runs each test in the executor's place, to observe it.
pub(crate) trait Attendant: Sync {
    /// Nothing if being observed kept the test from having a verdict.
    fn run(&self, executor: &Executor, test: &Test) -> Option<TestResult>;

    /// Such a test has now been run cold, on a thread of its own.
    fn ran_alone(&self, executor: &Executor, test: &Test, result: &TestResult);
}

/// Runs `selected`, starting them in order. `report` is called by one thread at a time.
pub(crate) fn run(
    executor: &Executor,
    [selected, excluded, unaffected]: [&[Test]; 3],
    attendant: Option<&dyn Attendant>,
    counts: impl Fn(&Test, &TestResult) -> bool + Sync,
    mut report: impl FnMut(Event) + Send,
) {
    let (start, context) = (Instant::now(), &executor.context);
    let workers = alight_process::most_workers(context.options.workers.min(selected.len()));
    report(Event::Started { selected, excluded, unaffected, workers });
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
    let strays =
        &run_on_workers(executor, selected, attendant, workers, count_and_report, check_time);
    let interruption = context.is_interrupted().then_some(EarlyStop::Interrupted);
    let stop = limit_reached.into_inner().or(interruption);
    report(Event::Finished { elapsed: start.elapsed(), stop, strays });
}

/// A test that a worker could get no verdict for.
struct HandedBack {
    position: usize,
    worker: usize,
    /// The run goes on while any of these is left.
    working: mpsc::Sender<HandedBack>,
}

/// Calls `tick` now and then, and returns the stray processes that it ended.
fn run_on_workers(
    executor: &Executor,
    tests: &[Test],
    attendant: Option<&dyn Attendant>,
    workers: usize,
    report: impl FnMut(Event) + Send,
    tick: impl Fn() + Sync,
) -> Vec<String> {
    let context = &executor.context;
    let (next, report) = (AtomicUsize::new(0), Mutex::new(report));
    let end = |result: &TestResult, position: usize, worker| {
        if context.options.explains_ahead && result.code.is_failure() {
            result.trace.iter().for_each(|trace| trace.prepare_explanation());
        }
        let mut report = lock(&report);
        report(Event::TestEnded { test: &tests[position], result, position, worker });
    };
    let run_alone = |position: usize, worker| {
        let test = &tests[position];
        let result = executor.run_test(&Test { is_cold: true, ..test.clone() });
        attendant.inspect(|attendant| attendant.ran_alone(executor, test, &result));
        end(&result, position, worker);
    };
    let work = |worker, attendant: Option<&dyn Attendant>, hand_back: &dyn Fn(usize)| {
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(test) = tests.get(position) else { return };
            tick();
            match attendant
                .map_or_else(|| Some(executor.run_test(test)), |it| it.run(executor, test))
            {
                Some(result) => end(&result, position, worker),
                None => hand_back(position),
            }
        }
    };
    let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(workers).build() else {
        // The system has no more threads to give, and this one will do.
        work(0, None, &|_| {});
        return Vec::new();
    };
    if context.options.ends_daemons {
        context.shell.orphans.adopt();
    }
    pool.in_place_scope(|scope| {
        let (working, all_done) = mpsc::channel();
        for worker in 0..workers {
            let (work, working) = (&work, working.clone());
            scope.spawn(move |_| {
                let handed_back =
                    |position| HandedBack { position, worker, working: working.clone() };
                work(worker, attendant, &|position| _ = working.send(handed_back(position)));
            });
        }
        drop(working);
        std::thread::scope(|alone| {
            loop {
                match all_done.recv_timeout(TICK) {
                    // A thread that a worker starts is observed as the worker is.
                    Ok(HandedBack { position, worker, working }) => {
                        let run_alone = &run_alone;
                        let run = move || (run_alone(position, worker), drop(working));
                        if std::thread::Builder::new().spawn_scoped(alone, run).is_err() {
                            run_alone(position, worker);
                        }
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                tick();
                context.shell.orphans.reap();
            }
        });
    });
    context.shell.orphans.finish()
}
