//! The [`Shell`]: what all the jobs of a run share.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use alight_process::{Group, Guard, Interrupt, Orphans, Stop, WarmTools, Watch, ensure_folder};
use tempfile::TempDir;

use crate::launchers::Launchers;
use crate::session::Session;
use crate::stand_ins::Recogniser;
use crate::{Halt, Job, NAME_VARIABLE, Trace, Work, faults};

/// What is the same for every job.
#[derive(Default)]
pub struct Settings {
    /// The `alight` binary, which tools and bash scripts may call.
    pub alight: Option<PathBuf>,
    /// Whether FileCheck, `not`, `count` and `split-file` run inside the shell.
    pub stands_in: bool,
}

/// Runs jobs, from many threads at once. Nothing that a job starts outlives it, or this process.
pub struct Shell {
    /// Stops every job.
    pub interrupt: Interrupt,
    /// The daemons that jobs have left behind.
    pub orphans: Orphans,
    pub(crate) settings: Settings,
    pub(crate) warm_tools: WarmTools,
    pub(crate) launchers: Launchers,
    pub(crate) recogniser: Recogniser,
    scratch: OnceLock<Result<TempDir, String>>,
    warm_commands: AtomicUsize,
    guard: Arc<Guard>,
}

impl Shell {
    /// Raises this process's limit on descriptors. Commands get the limit that it had before.
    pub fn new(settings: Settings) -> io::Result<Self> {
        let guard = Guard::get()?;
        Ok(Self {
            interrupt: Interrupt::new()?,
            orphans: Orphans::new(Arc::clone(&guard)),
            settings,
            warm_tools: WarmTools::default(),
            launchers: Launchers::default(),
            recogniser: Recogniser::default(),
            scratch: OnceLock::new(),
            warm_commands: AtomicUsize::new(0),
            guard,
        })
    }

    /// A folder that is removed when the shell is dropped, or its process is killed.
    pub fn scratch_folder(&self) -> io::Result<&Path> {
        let make = || {
            let folder = self.temporary_folder("lit-tmp-", &tempfile::env::temp_dir());
            folder.inspect(|folder| self.orphans.recognise_by(folder.path()))
        };
        let made = self.scratch.get_or_init(|| make().map_err(|error| error.to_string()));
        made.as_ref().map(TempDir::path).map_err(|cause| io::Error::other(&**cause))
    }

    pub(crate) fn temporary_folder(&self, prefix: &str, parent: &Path) -> io::Result<TempDir> {
        let folder = TempDir::with_prefix_in(prefix, parent).map_err(|error| {
            io::Error::other(format!("cannot make a temporary folder; check TMPDIR: {error}"))
        })?;
        self.guard.look_after(folder.path()).map(|()| folder)
    }

    /// Gives `work` a process group and a deadline, and leaves nothing of it running.
    pub fn run(&self, job: &Job, work: Work) -> Trace {
        let watch = Watch::new(&self.interrupt, job.timeout);
        let mut session = Session::new(self, job, &watch);
        let folder = job.output_folder();
        let outcome = ensure_folder(folder)
            .map_err(|error| Stop::Fault(format!("cannot create {}: {error}", folder.display())))
            .map_err(Into::into)
            .and_then(|()| session.run(work));
        let Session { mut group, mut trace, .. } = session;
        trace.halt = outcome.err();
        if group.was_used() {
            alight_process::unobserved(|| self.clear_up(job, &mut group, &mut trace));
        }
        self.warm_commands.fetch_add(trace.warm_commands, Ordering::Relaxed);
        trace
    }

    /// Ends what the job's processes have left running, and looks for trouble that no status shows.
    fn clear_up(&self, job: &Job, group: &mut Group, trace: &mut Trace) {
        let mut survivors = group.end();
        // One that has just been killed may still be there to find again.
        let mut daemons =
            self.orphans.end_those_with(format!("{NAME_VARIABLE}={}", job.name).as_bytes());
        daemons.retain(|daemon| !survivors.contains(daemon));
        survivors.extend(daemons);
        let stand_ins = self.launchers.existing_stand_in_folder();
        let reported = stand_ins.map_or(Ok(()), |folder| faults::require_none(&folder, &job.name));
        let trouble = reported.and_then(|()| self.require_no_obstruction(trace));
        trace.halt = trace.halt.take().or(trouble.err().map(Halt::from));
        let note = |command| format!("ended a process that was left running: {command}");
        trace.notes.extend(survivors.iter().filter(|_| trace.halt.is_none()).map(note));
    }

    /// How many commands have been started warm.
    pub fn warm_commands(&self) -> usize {
        self.warm_commands.load(Ordering::Relaxed)
    }

    /// A configured tool's command, with `alight` as the running binary.
    pub fn tool_words(&self, tool: &[String]) -> Vec<String> {
        let mut words = tool.to_vec();
        if let (Some(program), Some(alight)) =
            (words.first_mut().filter(|program| *program == "alight"), &self.settings.alight)
        {
            *program = alight.to_string_lossy().into_owned();
        }
        words
    }
}
