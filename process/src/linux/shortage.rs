//! Living within the system's limits on descriptors and processes. Running short is the runner's own
//! trouble: it waits, and if that does not help it stops the test. It is never a command's status.

use std::fs;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::{Watch, lock};
use crate::Stop;

/// More than any run needs. The kernel refuses an unlimited one.
const WANTED_DESCRIPTORS: u64 = 1 << 16;
/// For the runner's own files, and for what it opens for a moment.
const SPARE_DESCRIPTORS: usize = 16;
/// What a test keeps open between its pipelines, and its share of theirs.
const DESCRIPTORS_PER_WORKER: usize = 8;
/// A worker's thread, its group's leader, its commands and some of their children.
const PROCESSES_PER_WORKER: u64 = 8;
const RETRY: Duration = Duration::from_millis(10);
/// How long to go on trying when no other pipeline is running, which could give something back.
const PATIENCE: Duration = Duration::from_secs(3);

struct Descriptors {
    /// The limit that the runner was started with, if it has raised that.
    original: Option<Rlimit>,
    /// How many it can open. Half are for pipelines.
    room: usize,
}

static DESCRIPTORS: LazyLock<Descriptors> = LazyLock::new(|| {
    let original = getrlimit(Resource::Nofile);
    let soft = original.current.unwrap_or(u64::MAX);
    let wanted = original.maximum.unwrap_or(u64::MAX).min(WANTED_DESCRIPTORS);
    let is_raised = wanted > soft
        && setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..original }).is_ok();
    let limit = if is_raised { wanted } else { soft.min(WANTED_DESCRIPTORS) } as usize;
    let open = fs::read_dir("/proc/self/fd").map_or(0, Iterator::count);
    let room = limit.saturating_sub(open + SPARE_DESCRIPTORS);
    Descriptors { original: is_raised.then_some(original), room }
});

/// The limit for commands, if the runner's own is another. It has been settled once a guard exists.
pub(super) fn original_descriptor_limit() -> Option<Rlimit> {
    LazyLock::get(&DESCRIPTORS)?.original
}

/// How many descriptors the runner can open, once it has raised its limit as far as it may.
pub(super) fn descriptor_room() -> usize {
    DESCRIPTORS.room
}

/// `wanted`, or as many tests as the limits let run at once.
pub fn most_workers(wanted: usize) -> usize {
    let needed = (wanted as u64).saturating_mul(PROCESSES_PER_WORKER);
    let for_processes = process_room(needed) / PROCESSES_PER_WORKER;
    wanted.min(descriptor_room() / DESCRIPTORS_PER_WORKER).min(for_processes as usize).max(1)
}

/// How many more processes and threads may start, up to `needed`.
fn process_room(needed: u64) -> u64 {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let groups =
        groups.lines().filter_map(|line| match line.split_once(':')?.1.split_once(':')? {
            (controller @ ("" | "pids"), group) => {
                Some(format!("/sys/fs/cgroup/{controller}/{group}"))
            }
            _ => None,
        });
    let groups = Vec::from_iter(groups);
    let in_groups =
        groups.iter().flat_map(|group| Path::new(group).ancestors()).filter_map(|group| {
            let number =
                |name| fs::read_to_string(group.join(name)).ok()?.trim().parse::<u64>().ok();
            Some(number("pids.max")?.saturating_sub(number("pids.current")?))
        });
    // Counting the user's threads reads the whole table, so the machine's count is tried first.
    let is_near = |limit: &u64| super::table::all_threads().saturating_add(needed) > *limit;
    let for_user = (getrlimit(Resource::Nproc).current.filter(is_near))
        .map(|limit| limit.saturating_sub(super::table::own_users_threads()));
    in_groups.chain(for_user).fold(needed, u64::min)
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

/// Whether `error` says that descriptors, processes or memory ran out.
pub fn is_shortage(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE | libc::EAGAIN | libc::ENOMEM))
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
