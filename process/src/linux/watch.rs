//! Waiting that ends when a test's time is up or the run is interrupted.

use std::cell::{Cell, OnceCell};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::Interrupt;
use crate::Stop;

#[derive(Clone, Copy)]
pub(super) enum Readiness {
    Readable,
    Writable,
}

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
    pub(super) fn off_the_clock<T>(&self, wait: impl FnOnce() -> T) -> T {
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

    /// Sleeps until a descriptor is ready or `at_most` has passed, and says which are ready.
    pub(super) fn wait(
        &self,
        descriptors: &[(BorrowedFd, Readiness)],
        at_most: Option<Duration>,
    ) -> Result<Vec<bool>, Stop> {
        self.check()?;
        let mut polled: Vec<PollFd> = descriptors
            .iter()
            .chain(&[(self.interrupt.reader.as_fd(), Readiness::Readable)])
            .map(|(descriptor, readiness)| {
                let flags = if matches!(readiness, Readiness::Readable) {
                    PollFlags::IN
                } else {
                    PollFlags::OUT
                };
                PollFd::from_borrowed_fd(*descriptor, flags)
            })
            .collect();
        let left =
            self.deadline.get().map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let timeout =
            left.into_iter().chain(at_most).min().and_then(|time| Timespec::try_from(time).ok());
        match poll(&mut polled, timeout.as_ref()) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(io::Error::from(error).into()),
        }
        Ok(polled[..descriptors.len()].iter().map(|entry| !entry.revents().is_empty()).collect())
    }
}

pub(super) fn set_nonblocking(descriptor: impl AsFd, nonblocking: bool) -> io::Result<()> {
    Ok(rustix::io::ioctl_fionbio(descriptor, nonblocking)?)
}
