//! Living within the system's limits on descriptors and processes. Running short is the runner's own
//! trouble: it waits, and if that does not help it stops the test. It is never a command's status.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::system::{descriptor_room, process_room};
use crate::{Stop, Watch, is_shortage, lock};

/// What a test keeps open between its pipelines, and its share of theirs.
const DESCRIPTORS_PER_WORKER: usize = 8;
/// A worker's thread, its group's leader, its commands and some of their children.
const PROCESSES_PER_WORKER: u64 = 8;
const RETRY: Duration = Duration::from_millis(10);
/// How long to go on trying when no other pipeline is running, which could give something back.
const PATIENCE: Duration = Duration::from_secs(3);

/// `wanted`, or as many tests as the limits let run at once.
pub fn most_workers(wanted: usize) -> usize {
    let needed = (wanted as u64).saturating_mul(PROCESSES_PER_WORKER);
    let for_processes = process_room(needed) / PROCESSES_PER_WORKER;
    wanted.min(descriptor_room() / DESCRIPTORS_PER_WORKER).min(for_processes as usize).max(1)
}

static ALLOWED: Mutex<usize> = Mutex::new(0);
static RETURNED: Condvar = Condvar::new();
static ASKING: AtomicUsize = AtomicUsize::new(0);
static RUNNING: AtomicUsize = AtomicUsize::new(0);
static STALLED: AtomicUsize = AtomicUsize::new(0);

/// Leave to open some descriptors. A pipeline asks for all of its own at once, so that pipelines
/// never wait for one another with half of what they need.
pub struct Allowance(usize);

impl Allowance {
    /// Waits until `count` more fit, or until no other pipeline has any.
    pub fn of(count: usize, watch: &Watch) -> Result<Self, Stop> {
        let fits = |allowed: usize| allowed == 0 || allowed + count <= descriptor_room() / 2;
        let mut allowed = lock(&ALLOWED);
        while !fits(*allowed) {
            watch.check()?;
            ASKING.fetch_add(1, Ordering::Relaxed);
            let waited = watch.off_the_clock(|| RETURNED.wait_timeout(allowed, 10 * RETRY));
            allowed = waited.unwrap_or_else(PoisonError::into_inner).0;
            ASKING.fetch_sub(1, Ordering::Relaxed);
        }
        *allowed += count;
        RUNNING.fetch_add(1, Ordering::Relaxed);
        Ok(Self(count))
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        *lock(&ALLOWED) -= self.0;
        RUNNING.fetch_sub(1, Ordering::Relaxed);
        if ASKING.load(Ordering::Relaxed) > 0 {
            RETURNED.notify_all();
        }
    }
}

/// Repeats `attempt` while it fails for a shortage. If that lasts, `watch` has a fault.
pub fn patiently<T>(watch: &Watch, mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let mut last_hope = None;
    loop {
        let error = match attempt() {
            Err(error) if is_shortage(&error) => error,
            outcome => return outcome,
        };
        let stalled = STALLED.fetch_add(1, Ordering::Relaxed) + 1;
        if RUNNING.load(Ordering::Relaxed) > stalled {
            last_hope = None;
        }
        let waited = watch.off_the_clock(|| watch.wait(&[], Some(RETRY)));
        STALLED.fetch_sub(1, Ordering::Relaxed);
        waited.map_err(|stop| watch.defer(stop))?;
        if last_hope.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            return Err(watch.defer(Stop::Fault(format!("the runner has run short: {error}"))));
        }
    }
}
