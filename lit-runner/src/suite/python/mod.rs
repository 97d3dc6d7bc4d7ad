//! The bridge to Python, which evaluates `lit.cfg.py` files and runs the formats that they define.
//!
//! One interpreter, the host, lives as long as the run and keeps the configurations alive. It has
//! Alight's own `lit` package, from `lit-runner/python`. A plain `ShTest` suite needs it only to
//! load; each test of another format runs in a fork of it, which calls back for the shell. Windows
//! cannot fork, so there the host packs the test for a new interpreter.

mod channel;
mod host;
mod package;
pub(crate) mod protocol;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use channel::{Channel, malformed};
pub(crate) use host::{Failure, Host};

/// A Python script that has called `lit.main.main`, and is waiting to serve a run.
///
/// Put it in [`Options::launcher`](crate::Options::launcher): configurations are then evaluated in the
/// script's own process, with its built-in parameters, such as `config_map`.
#[derive(Clone)]
pub struct Launcher {
    pub(crate) host: Arc<Host>,
    pub(crate) script: PathBuf,
    pub(crate) call: protocol::MainCall,
}

impl fmt::Debug for Launcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.call.fmt(f)
    }
}
