//! The bridge to Python, which evaluates `lit.cfg.py` files and runs the formats that they define.
//!
//! One interpreter, the host, lives as long as the run and keeps the configurations alive. It has
//! Alight's own `lit` package, from `lit-runner/python`. A plain `ShTest` suite needs it only to
//! load; each test of another format runs in a fork of it, which calls back for the shell.

mod channel;
mod host;
mod launcher;
mod package;
pub(crate) mod protocol;
mod services;
mod worker;

pub(crate) use host::Host;
pub use launcher::Launcher;
pub(crate) use worker::run_test;
