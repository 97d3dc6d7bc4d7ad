//! Waiting that ends when a test's time is up or the run is interrupted.

use std::cell::{Cell, OnceCell};
use std::io;
use std::time::{Duration, Instant};

use crate::system::{self, Awaited};
use crate::{Interrupt, Stop};

/// One test's reasons to stop.
pub struct Watch<'a> {
    interrupt: &'a Interrupt,
    deadline: Cell<Option<Instant>>,
    fault: OnceCell<String>,
}

impl<'a> Watch<'a> {
    /// Starts the clock.
    pub fn new(interrupt: &'a Interrupt, timeout: Option<Duration>) -> Self {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Self { interrupt, deadline: Cell::new(deadline), fault: OnceCell::new() }
    }

    /// Does `wait`, which is for the runner's sake and so costs the test none of its time.
    pub(crate) fn off_the_clock<T>(&self, wait: impl FnOnce() -> T) -> T {
        let (start, deadline) = (Instant::now(), self.deadline.take());
        let outcome = wait();
        self.deadline.set(deadline.and_then(|deadline| deadline.checked_add(start.elapsed())));
        outcome
    }

    /// An error if the work must stop.
    pub fn check(&self) -> Result<(), Stop> {
        if self.interrupt.is_raised() {
            Err(Stop::Interrupted)
        } else if let Some(fault) = self.fault.get() {
            Err(Stop::Fault(fault.clone()))
        } else if self.deadline.get().is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Stop::Timeout)
        } else {
            Ok(())
        }
    }

    /// Passes a stop through code that only knows I/O errors: the next [`check`](Self::check) finds it again.
    pub fn defer(&self, stop: Stop) -> io::Error {
        if let Stop::Fault(cause) = stop {
            self.fault.get_or_init(|| cause);
        }
        io::Error::other("the test was stopped")
    }

    /// The stop that `error` stands for.
    pub fn explain(&self, error: io::Error) -> Stop {
        self.check().err().unwrap_or_else(|| error.into())
    }

    /// Sleeps until one of `awaited` is ready or `at_most` has passed, and says which are ready.
    pub(crate) fn wait(
        &self,
        awaited: &[Awaited],
        at_most: Option<Duration>,
    ) -> Result<Vec<bool>, Stop> {
        self.check()?;
        let left =
            self.deadline.get().map(|deadline| deadline.saturating_duration_since(Instant::now()));
        Ok(system::wait(self.interrupt, awaited, left.into_iter().chain(at_most).min())?)
    }
}
