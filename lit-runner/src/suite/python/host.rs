//! The interpreter that holds a run's configurations: starting it, asking it and ending it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use alight_process::{
    self as process, Group, Interrupt, Launch, Limits, Process, Stop, Watch, lock,
};
use serde::de::DeserializeOwned;

use super::channel::Channel;
use super::package::Package;
use super::protocol::{Message, Reply, Request};
use crate::suite::Error;

const INTERPRETER_VARIABLE: &str = "ALIGHT_PYTHON";
/// How long a configuration's `atexit` handlers may take.
const TIME_TO_EXIT: Duration = Duration::from_secs(30);
const TIME_TO_EXIT_IN_HASTE: Duration = Duration::from_secs(1);

pub(crate) struct Host {
    state: Mutex<State>,
    program: PathBuf,
    package: Package,
}

struct State {
    channel: Channel,
    process: Process,
    /// Ends the interpreter, and whatever the configurations left running, when dropped.
    group: Group,
    /// A request was given up on, so the two sides are out of step.
    is_abandoned: bool,
}

/// Why a request has no answer.
pub(crate) enum Failure {
    /// Python has printed the reason, if any, and wants the run to end with this status.
    Exit(u8),
    Stopped(Stop),
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Stopped(Stop::Fault(format!("cannot talk to Python: {error}")))
    }
}

impl Failure {
    /// As an error in the file that Python was working on.
    pub fn in_file(self, path: &Path) -> Error {
        match self {
            Self::Exit(status) => Error::exit(path, status),
            Self::Stopped(Stop::Fault(cause)) => Error::in_file(path, cause.trim_end()),
            Self::Stopped(_) => Error::in_file(path, "interrupted"),
        }
    }
}

impl Host {
    pub fn start() -> Result<Self, Stop> {
        let cwd = std::env::current_dir()?;
        let program = interpreter(&cwd).map_err(Stop::Fault)?;
        let package = Package::unpack()?;
        let (channel, process, group) = Self::start_interpreter(&program, &package)?;
        let state = Mutex::new(State { channel, process, group, is_abandoned: false });
        Ok(Self { state, program, package })
    }

    /// Starts another interpreter like the host's, for a system where that cannot fork.
    pub fn start_worker(&self) -> Result<(Channel, Process, Group), Stop> {
        Self::start_interpreter(&self.program, &self.package)
    }

    fn start_interpreter(
        program: &Path,
        package: &Package,
    ) -> Result<(Channel, Process, Group), Stop> {
        let cwd = std::env::current_dir()?;
        let [script, kind] = package.arguments();
        let (channel, socket) = Channel::open()?;
        let (stdout, stderr) = (process::own_stream(1)?, process::own_stream(2)?);
        let launch = Launch {
            program,
            // Paths cross the channel as UTF-8, whatever the locale.
            args: &[program.to_string_lossy().into_owned(), "-Xutf8".to_owned(), script, kind],
            cwd: &cwd,
            environment: &std::env::vars_os()
                .filter_map(|(name, value)| Some((name.into_string().ok()?, value)))
                .collect(),
            limits: &Limits::default(),
            streams: [&socket, &stdout, &stderr],
        };
        let mut group = Group::default();
        let process = group
            .spawn(&launch, &Watch::new(&Interrupt::new()?, None))
            .map_err(|error| Stop::Fault(format!("cannot start {}: {error}", program.display())))?;
        Ok((channel, process, group))
    }

    /// Asks, and meanwhile has `serve` answer what Python asks in turn.
    pub fn ask<T: DeserializeOwned>(
        &self,
        interrupt: &Interrupt,
        request: &Request,
        attached: Option<&File>,
        serve: impl Fn(serde_json::Value) -> Result<Reply, Stop>,
    ) -> Result<T, Failure> {
        let mut state = lock(&self.state);
        let watch = Watch::new(interrupt, None);
        watch.check()?;
        let ended = || Stop::Fault("Python ended unexpectedly".to_owned());
        if std::mem::replace(&mut state.is_abandoned, true) {
            return Err(ended().into());
        }
        state.channel.send(request, attached)?;
        let answer = loop {
            match state.channel.receive(&watch)?.ok_or_else(ended)? {
                Message::Call(call) => state.channel.send(&serve(call)?, None)?,
                Message::Return(value) => break Ok(value),
                Message::Exit(status) => break Err(Failure::Exit(status)),
                Message::Error(traceback) => break Err(Stop::Fault(traceback).into()),
            }
        };
        state.is_abandoned = false;
        answer
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.channel.hang_up();
        let patience = if self.is_abandoned { TIME_TO_EXIT_IN_HASTE } else { TIME_TO_EXIT };
        if let Ok(never) = Interrupt::new() {
            _ = self.process.wait(&Watch::new(&never, Some(patience)));
        }
        self.group.end();
    }
}

/// The interpreter that the user named, or the active virtual environment's, or the one on PATH.
fn interpreter(cwd: &Path) -> Result<PathBuf, String> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&search_path);
    if let Some(name) = std::env::var(INTERPRETER_VARIABLE).ok().filter(|name| !name.is_empty()) {
        return process::find_program(&name, on_path, cwd)
            .ok_or(format!("{INTERPRETER_VARIABLE} names '{name}', which was not found"));
    }
    let (folder, name) = if cfg!(windows) { ("Scripts", "python") } else { ("bin", "python3") };
    let active = std::env::var_os("VIRTUAL_ENV").map(|root| Path::new(&root).join(folder));
    let launcher = || {
        process::find_program("py", std::env::split_paths(&search_path), cwd)
            .filter(|_| cfg!(windows))
    };
    let found = process::find_program(name, active.into_iter().chain(on_path), cwd);
    // Unless Python came from Microsoft's store, the one in this folder only offers to get it there.
    let is_offer =
        |program: &PathBuf| program.parent().is_some_and(|it| it.ends_with("WindowsApps"));
    (found.clone().filter(|program| !is_offer(program)).or_else(launcher).or(found))
        .ok_or(format!("this file needs Python, and {name} is not on PATH; {INTERPRETER_VARIABLE} can name an interpreter"))
}
