//! For the systems on which a test's processes cannot be observed.

use std::convert::Infallible;
use std::fs::File;
use std::io;
use std::sync::Arc;

use crate::{Observation, ProbedCode, Witness};

fn impossible() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "it needs Linux on x86-64")
}

/// Watches what tests do. There is none on this system.
pub struct Observer(Infallible);

impl Observer {
    /// Always an error.
    pub fn new() -> io::Result<Self> {
        Err(impossible())
    }

    /// Cannot be called.
    pub fn circumstances(&self) -> String {
        match self.0 {}
    }

    /// Cannot be called.
    pub fn own_program(&self) -> io::Result<File> {
        match self.0 {}
    }

    /// Cannot be called.
    pub fn observe<T>(&self, _: Arc<dyn Witness>, _: impl FnOnce() -> T) -> (T, Observation) {
        match self.0 {}
    }
}

/// Code that is ready to be loaded in place of a program's. There is none on this system.
pub struct Probes(());

impl Probes {
    /// Always an error.
    pub fn new(_: &ProbedCode) -> io::Result<Self> {
        Err(impossible())
    }
}

/// Does `work`.
pub fn unobserved<T>(work: impl FnOnce() -> T) -> T {
    work()
}
