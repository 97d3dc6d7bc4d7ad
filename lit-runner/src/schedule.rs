//! Runs tests on a pool of workers, and reports each step as an event.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use crate::explain::Hints;
use crate::{ResultCode, Runner, Test, TestResult};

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
    /// By a signal, or by [`Runner::interrupt`].
    Interrupted,
    /// By [`Options::max_failures`](crate::Options::max_failures).
    MaxFailures,
    /// By [`Options::max_time`](crate::Options::max_time).
    MaxTime,
}

impl Runner {
    /// Runs `selected`, starting them in order. `report` is called by one thread at a time.
    pub fn run(&self, selected: &[Test], excluded: &[Test], mut report: impl FnMut(Event) + Send) {
        let start = Instant::now();
        let workers = self.options().workers.min(selected.len()).max(1);
        report(Event::Started { selected, excluded, workers });
        let limit_reached = OnceLock::new();
        let stop_for = |limit| {
            if !self.is_interrupted() && limit_reached.set(limit).is_ok() {
                self.interrupt();
            }
        };
        let mut failures = 0;
        let count_and_report = |event: Event| {
            if matches!(event, Event::TestEnded { result, .. } if result.code.is_failure()) {
                failures += 1;
                if Some(failures) == self.options().max_failures {
                    stop_for(EarlyStop::MaxFailures);
                }
            }
            report(event);
        };
        let check_time = || {
            if self.options().max_time.is_some_and(|limit| start.elapsed() >= limit) {
                stop_for(EarlyStop::MaxTime);
            }
        };
        let strays = &self.run_on_workers(selected, workers, count_and_report, check_time);
        let interruption = self.is_interrupted().then_some(EarlyStop::Interrupted);
        let stop = limit_reached.into_inner().or(interruption);
        report(Event::Finished { elapsed: start.elapsed(), stop, strays });
    }

    /// Calls `tick` now and then, and returns the stray processes that it ended.
    fn run_on_workers(
        &self,
        tests: &[Test],
        workers: usize,
        report: impl FnMut(Event) + Send,
        tick: impl Fn() + Sync,
    ) -> Vec<String> {
        let (next, report) = (AtomicUsize::new(0), Mutex::new(report));
        let work = |worker| {
            loop {
                let position = next.fetch_add(1, Ordering::Relaxed);
                let Some(test) = tests.get(position) else { return };
                tick();
                let result = &self.run_test(test);
                let mut report = report.lock().unwrap_or_else(PoisonError::into_inner);
                report(Event::TestEnded { test, result, position, worker });
            }
        };
        let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(workers).build() else {
            // The system has no more threads to give, and this one will do.
            work(0);
            return Vec::new();
        };
        if self.options().ends_daemons {
            self.orphans.adopt();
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
                self.orphans.reap();
            }
        });
        self.orphans.finish()
    }

    /// Runs one test on this thread.
    pub fn run_test(&self, test: &Test) -> TestResult {
        let _place = test.parallelism_group().and_then(|name| self.groups.enter(name));
        if self.is_interrupted() {
            return TestResult::new(ResultCode::SKIPPED, "");
        }
        let (start, clock) = (SystemTime::now(), Instant::now());
        let execute = || {
            let mut result = test.config.format.execute(test, self);
            self.apply_updaters(test, &mut result);
            result
        };
        let result = catch_unwind(AssertUnwindSafe(execute)).unwrap_or_else(|panic| {
            let message = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            TestResult::new(
                ResultCode::UNRESOLVED,
                format!("internal error in Alight: {}", message.unwrap_or("a panic")),
            )
        });
        let hints = result.code.is_failure().then(|| Hints::new(self, test));
        TestResult { start, elapsed: clock.elapsed(), hints, ..result }
    }
}
