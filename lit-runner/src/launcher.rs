//! Scripts such as `llvm-lit`, which start lit with parameters that no command line can carry.

use std::path::Path;
use std::sync::Arc;

use crate::Runner;
use crate::suite::python::protocol::Request;
use crate::suite::python::{Failure, Host};
use crate::suite::{Error, Launcher, Options};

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
            runner.context().ask_host(&host, request, None)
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
