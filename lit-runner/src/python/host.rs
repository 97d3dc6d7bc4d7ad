//! The interpreter that holds a run's configurations: starting it, asking it and ending it.

use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::channel::Channel;
use super::package::Package;
use super::protocol::{Message, Request};
use super::services::Services;
use crate::os::{self, Group, Interrupt, Launch, Limits, Process, Readiness, Socket, Stop, Watch};
use crate::{Error, Runner};

const INTERPRETER_VARIABLE: &str = "ALIGHT_PYTHON";
/// How long a configuration's `atexit` handlers may take.
const TIME_TO_EXIT: Duration = Duration::from_secs(30);
const TIME_TO_EXIT_IN_HASTE: Duration = Duration::from_secs(1);

pub(crate) struct Host {
    state: Mutex<State>,
    _package: Package,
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
    pub(super) fn start() -> Result<Self, Stop> {
        let cwd = std::env::current_dir()?;
        let program = interpreter(&cwd).map_err(Stop::Fault)?;
        let package = Package::unpack()?;
        let [script, kind] = package.arguments();
        let (channel, socket) = Channel::open()?;
        let (stdout, stderr) = (io::stdout(), io::stderr());
        let launch = Launch {
            program: &program,
            // Paths cross the channel as UTF-8, whatever the locale.
            args: &[program.to_string_lossy().into_owned(), "-Xutf8".to_owned(), script, kind],
            cwd: &cwd,
            environment: &std::env::vars_os()
                .filter_map(|(name, value)| Some((name.into_string().ok()?, value)))
                .collect(),
            limits: &Limits::default(),
            streams: [socket.as_fd(), stdout.as_fd(), stderr.as_fd()],
        };
        let mut group = Group::default();
        let process = group
            .spawn(&launch)
            .map_err(|error| Stop::Fault(format!("cannot start {}: {error}", program.display())))?;
        Ok(Self {
            state: Mutex::new(State { channel, process, group, is_abandoned: false }),
            _package: package,
        })
    }

    pub fn ask<T: DeserializeOwned>(
        &self,
        runner: &Runner,
        request: &Request,
    ) -> Result<T, Failure> {
        self.ask_with(runner, request, None)
    }

    /// Asks, and meanwhile serves what Python asks in turn: configurations run commands too.
    pub(super) fn ask_with<T: DeserializeOwned>(
        &self,
        runner: &Runner,
        request: &Request,
        attached: Option<&Socket>,
    ) -> Result<T, Failure> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let watch = Watch::new(&runner.interrupt, None);
        watch.check()?;
        let ended = || Stop::Fault("Python ended unexpectedly".to_owned());
        if std::mem::replace(&mut state.is_abandoned, true) {
            return Err(ended().into());
        }
        state.channel.send(request, attached)?;
        let mut services = Services::new(runner);
        let answer = loop {
            match state.channel.receive(&watch)?.ok_or_else(ended)? {
                Message::Call(service) => state.channel.send(&services.serve(service)?, None)?,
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
            let watch = Watch::new(&never, Some(patience));
            let exit = Vec::from_iter(
                self.process.exit_descriptor().map(|exit| (exit, Readiness::Readable)),
            );
            let interval = exit.is_empty().then_some(Duration::from_millis(2));
            while matches!(self.process.status(), Ok(None)) && watch.wait(&exit, interval).is_ok() {
            }
        }
        self.group.end();
    }
}

/// The interpreter that the user named, or the active virtual environment's, or the one on PATH.
fn interpreter(cwd: &Path) -> Result<PathBuf, String> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&search_path);
    if let Some(name) = std::env::var(INTERPRETER_VARIABLE).ok().filter(|name| !name.is_empty()) {
        return os::find_program(&name, on_path, cwd)
            .ok_or(format!("{INTERPRETER_VARIABLE} names '{name}', which was not found"));
    }
    let active = std::env::var_os("VIRTUAL_ENV").map(|root| Path::new(&root).join("bin"));
    os::find_program("python3", active.into_iter().chain(on_path), cwd)
        .ok_or(format!("this file needs Python, and python3 is not on PATH; {INTERPRETER_VARIABLE} can name an interpreter"))
}
