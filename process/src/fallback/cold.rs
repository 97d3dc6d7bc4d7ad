//! No tool is held warm: every command starts afresh.

use std::ffi::OsStr;

use crate::{Group, Launch, Process};

/// The held tools of one run, of which there are none on this system.
#[derive(Default)]
#[non_exhaustive]
pub struct WarmTools {}

/// The address layouts that one test has had from held tools.
#[derive(Default)]
#[non_exhaustive]
pub struct Layouts {}

/// Keeps some tools from being held, until it is dropped.
#[derive(Default)]
#[non_exhaustive]
pub struct Released {}

impl WarmTools {
    /// Lets go of the tools whose file has a name that `is_named`.
    pub fn release(&self, _is_named: impl Fn(&OsStr) -> bool) -> Released {
        Released {}
    }

    /// Lets go of such tools for good, and says whether any of them was held.
    pub fn give_up(&self, _is_named: impl Fn(&OsStr) -> bool) -> bool {
        false
    }
}

pub(crate) fn fork_warm(
    _: &mut Group,
    _: &Launch,
    _: &WarmTools,
    _: &Layouts,
    _is_eager: bool,
) -> Option<Process> {
    None
}
