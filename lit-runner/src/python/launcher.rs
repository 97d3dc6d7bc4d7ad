//! Scripts such as `llvm-lit`, which start lit with parameters that no command line can carry.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use super::host::{Failure, Host};
use super::protocol::{Request, Settings};
use crate::{Error, Options, Runner};

/// A Python script that has called `lit.main.main`, and is waiting to serve a run.
///
/// Put it in [`Options::launcher`]: configurations are then evaluated in the script's own process, with
/// its built-in parameters, such as `config_map`.
#[derive(Clone)]
pub struct Launcher {
    host: Arc<Host>,
    script: PathBuf,
    call: Call,
}

#[derive(Clone, Debug, Deserialize)]
struct Call {
    arguments: Vec<String>,
    folder: PathBuf,
}

impl Launcher {
    /// Runs `script` until it calls `lit.main.main`. If it exits instead, the error has its status.
    ///
    /// From here on Ctrl-C and SIGTERM no longer end the process, as after [`Runner::interrupt_on_signals`].
    pub fn start(script: &Path, arguments: &[String]) -> Result<Self, Error> {
        std::fs::metadata(script).map_err(|error| Error::in_file(script, error))?;
        let host = Host::start().map_err(|stop| Failure::from(stop).in_file(script))?;
        Self::await_call(Arc::new(host), script, &Request::Launch { script, arguments })
    }

    /// Lets the script go on after a run that succeeded, as far as [`start`](Self::start) does.
    pub fn resume(self) -> Result<Self, Error> {
        Self::await_call(self.host, &self.script, &Request::Resume {})
    }

    fn await_call(host: Arc<Host>, script: &Path, request: &Request) -> Result<Self, Error> {
        let ask = || {
            let runner = Runner::new(Options::default())?;
            runner.interrupt_on_signals()?;
            host.ask(&runner, request)
        };
        let call = ask().map_err(|failure| failure.in_file(script))?;
        Ok(Self { host, script: script.to_owned(), call })
    }

    /// The command line that the script gave to lit, without the program's name.
    pub fn arguments(&self) -> &[String] {
        &self.call.arguments
    }

    /// The folder that the script was in by then.
    pub fn folder(&self) -> &Path {
        &self.call.folder
    }
}

impl fmt::Debug for Launcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.call.fmt(f)
    }
}

impl Runner {
    /// The run's Python, started when the file `needed_for` is the first to need it.
    pub(crate) fn python(&self, needed_for: &Path) -> Result<&Host, Error> {
        let start = || {
            let host = match &self.options().launcher {
                Some(launcher) => Arc::clone(&launcher.host),
                None => Arc::new(Host::start()?),
            };
            host.ask::<()>(self, &Request::Configure(Settings::new(self.options())))?;
            Ok(host)
        };
        let host = self
            .python
            .get_or_init(|| start().map_err(|failure: Failure| failure.in_file(needed_for)));
        host.as_deref().map_err(Clone::clone)
    }
}
