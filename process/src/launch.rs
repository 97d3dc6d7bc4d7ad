//! A command that is ready to start, and how one ended.

use std::fs::File;
use std::path::Path;

use crate::Environment;

/// What `ulimit` can limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// Bytes of address space.
    Memory,
    /// Bytes of stack.
    Stack,
    /// Open descriptors.
    Descriptors,
    /// Bytes in a file.
    FileSize,
    /// Bytes in a core file.
    CoreSize,
}

/// What `umask` and `ulimit` have set.
#[derive(Clone, Default, PartialEq)]
pub struct Limits {
    /// Absent if it is the runner's own.
    pub umask: Option<u32>,
    /// `None` is unlimited.
    pub resources: Vec<(Resource, Option<u64>)>,
}

/// A command, ready to start.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    /// The file to run.
    pub program: &'a Path,
    /// Includes the name that the program is called by.
    pub args: &'a [String],
    /// The folder to run in.
    pub cwd: &'a Path,
    /// All of its variables.
    pub environment: &'a Environment,
    /// Where they differ from the runner's.
    pub limits: &'a Limits,
    /// Standard input, output and error.
    pub streams: [&'a File; 3],
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// With this exit code.
    Exited(i32),
    /// By this signal, or on Windows by the exception with this code, which is negative.
    Signalled(i32),
}

impl Status {
    /// The exit code, or for a crash a negative number.
    pub fn code(self) -> i32 {
        match self {
            Self::Exited(code) => code,
            Self::Signalled(signal) => signal.min(signal.wrapping_neg()),
        }
    }

    /// The signal, if one ended the process.
    pub fn signal(self) -> Option<i32> {
        if let Self::Signalled(signal) = self { Some(signal) } else { None }
    }
}

/// The signal that a shell passes on as the exit code `code`, if it is such a code.
pub fn signal_in_exit_code(code: i32) -> Option<i32> {
    (129..160).contains(&code).then(|| code - 128)
}
