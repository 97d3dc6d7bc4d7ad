//! Sees the files that a test uses and the functions that it enters.
//!
//! The thread that runs the test is put under a [filter], which every process that it starts
//! inherits. The kernel holds up each call that names a file until a supervising thread has noted it.
//! So the built-ins are seen in the same way as programs, whether those are static, dynamic or scripts.
//!
//! A process belongs to a test by its process group. As it loads a program, the supervisor borrows it
//! for a moment to map [`Probes`] over the code.

mod calls;
mod filter;
mod paths;
mod probes;
mod subject;
mod tracee;

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex, Weak, mpsc};

use filter::Listener;
pub use probes::Probes;
use subject::Subject;

use crate::{Doubt, Observation, Witness, lock};

/// Whose each process group is.
type Groups = Mutex<HashMap<i32, Arc<Subject>>>;

/// Watches what tests do, on many threads at once.
pub struct Observer {
    groups: Arc<Groups>,
}

/// What a filtered thread tells its supervisor.
#[derive(Default)]
struct Post {
    groups: Mutex<Weak<Groups>>,
    task: Mutex<Task>,
}

/// What a filtered thread is doing.
#[derive(Clone, Default)]
enum Task {
    /// The runner's own work.
    #[default]
    Own,
    Test(Arc<Subject>),
    /// Getting a warm fork for this test. A tool that it starts meanwhile is held for all tests.
    Warming(Arc<Subject>),
}

thread_local! {
    static POST: RefCell<Option<Arc<Post>>> = const { RefCell::new(None) };
}

impl Observer {
    /// An error says why observing is not possible here.
    pub fn new() -> io::Result<Self> {
        keep_allocator_from_files();
        let trial = std::thread::Builder::new().spawn(|| Listener::install().map(drop))?;
        trial.join().unwrap_or_else(|_| Err(io::ErrorKind::Other.into()))?;
        Ok(Self { groups: Arc::default() })
    }

    /// Describes what every process that this one starts takes from it, apart from its environment.
    pub fn circumstances(&self) -> String {
        use rustix::process::{Resource, geteuid, getrlimit};
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let mask = status.lines().find(|line| line.starts_with("Umask:"));
        let limits =
            [Resource::Stack, Resource::As, Resource::Data, Resource::Fsize, Resource::Cpu];
        format!("{:?}", (geteuid().is_root(), mask, limits.map(|limit| getrlimit(limit).current)))
    }

    /// Opens the program of this process, even if another has taken its name since.
    pub fn own_program(&self) -> io::Result<File> {
        File::open("/proc/self/exe")
    }

    /// Does `work`, and tells `witness` what it and the processes that it starts do.
    ///
    /// This thread stays filtered until it ends. It must name no file while it has a lock that
    /// `witness` takes.
    pub fn observe<T>(
        &self,
        witness: Arc<dyn Witness>,
        work: impl FnOnce() -> T,
    ) -> (T, Observation) {
        let post = POST.with_borrow(Clone::clone).map_or_else(filter_this_thread, Ok);
        let subject = Arc::new(Subject::of_test(witness));
        match post {
            Ok(post) => {
                *lock(&post.groups) = Arc::downgrade(&self.groups);
                POST.set(Some(post));
            }
            Err(_) => subject.doubt(Doubt::Unseen),
        }
        let outcome = during(Task::Test(Arc::clone(&subject)), work);
        lock(&self.groups).retain(|_, owner| !Arc::ptr_eq(owner, &subject));
        (outcome, subject.conclude())
    }
}

/// Does `work`, whose files are the runner's business and no test's.
pub fn unobserved<T>(work: impl FnOnce() -> T) -> T {
    during(Task::Own, work)
}

/// Does `fork`, which may start a tool that is held for all tests, and may return a fork of one.
pub(super) fn while_warming<T>(fork: impl FnOnce() -> Option<T>) -> Option<T> {
    let task = POST.with_borrow(|post| post.as_ref().map(|post| lock(&post.task).clone()));
    let Some(Task::Test(subject)) = task else { return fork() };
    let forks = subject.forks();
    let fork = during(Task::Warming(Arc::clone(&subject)), fork);
    // The tool was held before this observer began.
    if fork.is_some() && subject.forks() == forks {
        subject.doubt(Doubt::Unseen);
    }
    fork
}

fn during<T>(task: Task, work: impl FnOnce() -> T) -> T {
    struct Restore(Arc<Post>, Task);
    impl Drop for Restore {
        fn drop(&mut self) {
            std::mem::swap(&mut *lock(&self.0.task), &mut self.1);
        }
    }
    let _restore = POST.with_borrow(Clone::clone).map(|post| {
        let earlier = std::mem::replace(&mut *lock(&post.task), task);
        Restore(post, earlier)
    });
    work()
}

fn filter_this_thread() -> io::Result<Arc<Post>> {
    let (post, (sender, receiver)) = (Arc::<Post>::default(), mpsc::channel::<Listener>());
    let shared = Arc::clone(&post);
    // It must exist before the filter does, or it would inherit it.
    std::thread::Builder::new().name("observer".to_owned()).spawn(move || {
        receiver.recv().into_iter().for_each(|listener| calls::supervise(&listener, &shared));
    })?;
    sender.send(Listener::install()?).map_err(|_| io::ErrorKind::BrokenPipe)?;
    Ok(post)
}

/// Before glibc first shrinks a heap it reads a file, with a lock held that the supervisor may need.
#[allow(unsafe_code)]
fn keep_allocator_from_files() {
    // SAFETY: these only set limits. The first alone would also fix the second at its lowest.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
    }
}
