//! What everything in one run shares: the options, the shell and the Python interpreter.

use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use alight_process::Stop;
use alight_shell::{Settings, Shell};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::python::protocol::{self, Reply, Request};
use super::python::{Failure, Host};
use super::{Error, Options, bazel};

/// Answers what Python asks in turn. Configurations run commands too, which is a higher layer's job.
pub(crate) type Serve = fn(&Context, Value) -> Result<Reply, Stop>;

pub(crate) struct Context {
    pub options: Arc<Options>,
    /// Before the shell, so that it ends while its temporary folder is still there.
    python: OnceLock<Result<Arc<Host>, Error>>,
    pub shell: Shell,
    serve: Serve,
}

impl Context {
    pub fn new(options: Options, serve: Serve) -> io::Result<Self> {
        // This fails only if it has been done already.
        bazel::temporary_folder().map(tempfile::env::override_temp_dir);
        let settings = Settings { alight: options.alight.clone(), stands_in: options.builtins };
        let shell = Shell::new(settings)?;
        Ok(Self { options: Arc::new(options), python: OnceLock::new(), shell, serve })
    }

    pub fn is_interrupted(&self) -> bool {
        self.shell.interrupt.is_raised()
    }

    /// A folder that is removed after the run.
    pub fn scratch_folder(&self) -> Result<&Path, Error> {
        (self.shell.scratch_folder()).map_err(|it| Error::in_file(&tempfile::env::temp_dir(), it))
    }

    pub fn has_python(&self) -> bool {
        self.python.get().is_some()
    }

    /// Asks Python about the file `subject`, which any error names.
    pub fn ask<T: DeserializeOwned>(&self, subject: &Path, request: &Request) -> Result<T, Error> {
        self.ask_host(self.python(subject)?, request, None).map_err(|it| it.in_file(subject))
    }

    pub fn ask_host<T: DeserializeOwned>(
        &self,
        host: &Host,
        request: &Request,
        attached: Option<&std::fs::File>,
    ) -> Result<T, Failure> {
        host.ask(&self.shell.interrupt, request, attached, |call| (self.serve)(self, call))
    }

    /// The run's Python, started when the file `needed_for` is the first to need it.
    pub fn python(&self, needed_for: &Path) -> Result<&Host, Error> {
        let start = || {
            let host = match &self.options.launcher {
                Some(launcher) => Arc::clone(&launcher.host),
                None => Arc::new(Host::start()?),
            };
            let settings = protocol::Settings::new(&self.options);
            self.ask_host(&host, &Request::Configure(settings), None).map(|()| host)
        };
        let host = self.python.get_or_init(|| start().map_err(|it| it.in_file(needed_for)));
        host.as_deref().map_err(Clone::clone)
    }
}
