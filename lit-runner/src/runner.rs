//! The [`Runner`]: what all the tests of a run share.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tempfile::TempDir;

use crate::groups::ParallelismGroups;
use crate::os::{Environment, Interrupt, Orphans, Watch};
use crate::python::Host;
use crate::shell::{Mode, Setting, Trace};
use crate::shims::{self, Shims};
use crate::warm::WarmState;
use crate::{Error, Options, RunLine, Test, limits};

pub(crate) const TEST_NAME_VARIABLE: &str = "LIT_CURRENT_TESTCASE";
const TEMPORARY_FOLDER_VARIABLES: [&str; 4] = ["TMPDIR", "TMP", "TEMP", "TEMPDIR"];

/// Finds and runs tests. Its methods may be called from many threads at once.
pub struct Runner {
    options: Options,
    pub(crate) interrupt: Interrupt,
    scratch: OnceLock<io::Result<TempDir>>,
    shims: Shims,
    pub(crate) orphans: Orphans,
    pub(crate) python: OnceLock<Result<Arc<Host>, Error>>,
    pub(crate) groups: ParallelismGroups,
    pub(crate) warm: WarmState,
}

impl Runner {
    /// Fails only if the process has no descriptors left.
    pub fn new(options: Options) -> io::Result<Self> {
        Ok(Self {
            options,
            interrupt: Interrupt::new()?,
            scratch: OnceLock::new(),
            shims: Shims::default(),
            orphans: Orphans::default(),
            python: OnceLock::new(),
            groups: ParallelismGroups::default(),
            warm: WarmState::default(),
        })
    }

    /// Makes Ctrl-C, SIGTERM, SIGQUIT and SIGHUP [`interrupt`](Self::interrupt) this runner instead of ending the process.
    pub fn interrupt_on_signals(&self) -> io::Result<()> {
        self.interrupt.raise_on_signals()
    }

    /// Ends the running tests and their processes, and starts no more.
    pub fn interrupt(&self) {
        self.interrupt.raise();
    }

    /// Whether the runner has been interrupted.
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.is_raised()
    }

    /// The number of the signal that interrupted the runner, if one did.
    pub fn interrupting_signal(&self) -> Option<u8> {
        self.interrupt.signal()
    }

    /// Executes `lines` in `test`'s folder, shell and environment, with no regard to REQUIRES or XFAIL.
    pub fn execute(&self, test: &Test, lines: &[RunLine], mode: Mode) -> Trace {
        self.execute_warm(Setting::new(self, test, mode), lines)
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    pub(crate) fn timeout(&self, test: &Test) -> Option<Duration> {
        self.options.timeout.or(test.config.timeout).filter(|timeout| !timeout.is_zero())
    }

    /// Starts `test`'s clock.
    pub(crate) fn watch(&self, test: &Test) -> Watch<'_> {
        Watch::new(&self.interrupt, self.timeout(test))
    }

    pub(crate) fn shown_output(&self) -> usize {
        let setting = self.options.parameters.iter().rev().find(|(name, _)| name == "output_limit");
        setting.and_then(|(_, bytes)| bytes.parse().ok()).unwrap_or(limits::SHOWN_OUTPUT)
    }

    /// A folder that is removed when the runner is dropped.
    pub(crate) fn scratch_folder(&self) -> io::Result<&Path> {
        match self.scratch.get_or_init(|| TempDir::with_prefix("lit-tmp-")) {
            Ok(folder) => Ok(folder.path()),
            Err(error) => Err(io::Error::new(
                error.kind(),
                format!("cannot make a temporary folder: {error}"),
            )),
        }
    }

    /// The environment of `test`'s commands.
    pub(crate) fn environment(&self, test: &Test) -> io::Result<Environment> {
        let mut environment = test.config.environment.clone();
        environment.insert(TEST_NAME_VARIABLE.to_owned(), test.full_name().into());
        for (name, folder) in self.temporary_variables()? {
            // A Python format had these to begin with, and may have changed them.
            if test.placement.is_none() || !environment.contains_key(&name) {
                environment.insert(name, folder.into());
            }
        }
        if test.config.relies_on_stand_ins {
            self.add_shims(test, &mut environment)?;
        }
        Ok(environment)
    }

    /// `TMPDIR` and its kin, so that temporary files that tools forget go away with the run.
    pub(crate) fn temporary_variables(&self) -> io::Result<Vec<(String, PathBuf)>> {
        if std::env::var_os("LIT_PRESERVES_TMP").is_some() {
            return Ok(Vec::new());
        }
        let scratch = self.scratch_folder()?;
        Ok(TEMPORARY_FOLDER_VARIABLES.map(|name| (name.to_owned(), scratch.into())).into())
    }

    /// Kills what `test` started that escaped its process group, and returns the command lines.
    pub(crate) fn end_daemons(&self, test: &Test) -> Vec<String> {
        self.orphans.end_those_with(&format!("{TEST_NAME_VARIABLE}={}", test.full_name()))
    }

    /// Puts the configured tools and the stand-ins on PATH, for programs that start programs.
    pub(crate) fn add_shims(&self, test: &Test, environment: &mut Environment) -> io::Result<()> {
        self.shims.add_to_path(self, &test.config, environment)
    }

    pub(crate) fn is_shim_folder(&self, folder: &Path) -> bool {
        self.scratch.get().is_some_and(|scratch| {
            scratch
                .as_ref()
                .is_ok_and(|scratch| folder.starts_with(scratch.path().join(shims::FOLDER)))
        })
    }

    /// A configured tool's command, with `alight` as the running binary.
    pub(crate) fn tool_words(&self, tool: &[String]) -> Vec<String> {
        let mut words = tool.to_vec();
        if let (Some(program), Some(alight)) =
            (words.first_mut().filter(|program| *program == "alight"), &self.options.alight)
        {
            *program = alight.to_string_lossy().into_owned();
        }
        words
    }
}
