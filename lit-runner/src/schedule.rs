//! Runs tests on a pool of workers, and reports each step as an event.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use crate::{ResultCode, Runner, Test, TestResult};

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
    },
    /// Always last.
    #[non_exhaustive]
    Finished {
        /// The run's wall time.
        elapsed: Duration,
        /// Whether the run was interrupted.
        interrupted: bool,
    },
}

impl Runner {
    /// Runs `selected`, starting them in order. `report` is called by one thread at a time.
    pub fn run(&self, selected: &[Test], excluded: &[Test], mut report: impl FnMut(Event) + Send) {
        let start = Instant::now();
        let workers = self.options().workers.min(selected.len()).max(1);
        report(Event::Started { selected, excluded, workers });
        let (next, shared_report) = (AtomicUsize::new(0), Mutex::new(&mut report));
        let work = || {
            while let Some(test) = selected.get(next.fetch_add(1, Ordering::Relaxed)) {
                let result = self.run_test(test);
                shared_report.lock().unwrap_or_else(PoisonError::into_inner)(Event::TestEnded {
                    test,
                    result: &result,
                });
            }
        };
        match rayon::ThreadPoolBuilder::new().num_threads(workers).build() {
            Ok(pool) => drop(pool.broadcast(|_| work())),
            // The system has no more threads to give, and this one will do.
            Err(_) => work(),
        }
        report(Event::Finished { elapsed: start.elapsed(), interrupted: self.is_interrupted() });
    }

    /// Runs one test on this thread.
    pub fn run_test(&self, test: &Test) -> TestResult {
        let _place = test.parallelism_group().and_then(|name| self.groups.enter(name));
        if self.is_interrupted() {
            return TestResult::new(ResultCode::SKIPPED, "");
        }
        let (start, clock) = (SystemTime::now(), Instant::now());
        let result = catch_unwind(AssertUnwindSafe(|| test.config.format.execute(test, self)))
            .unwrap_or_else(|panic| {
                let message = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref::<&str>().copied());
                TestResult::new(
                    ResultCode::UNRESOLVED,
                    format!("internal error in Alight: {}", message.unwrap_or("a panic")),
                )
            });
        TestResult { start, elapsed: clock.elapsed(), ..result }
    }
}
