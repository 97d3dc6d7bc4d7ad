//! The one error type: something is wrong with a file, often at a known line.

use std::fmt;
use std::path::{Path, PathBuf};

/// A fault in a test, a configuration or the files around them. It prints as `file:line: cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    path: PathBuf,
    line: Option<usize>,
    cause: String,
    exit_status: Option<u8>,
}

impl Error {
    pub(crate) fn in_file(path: &Path, cause: impl fmt::Display) -> Self {
        Self { path: path.to_owned(), line: None, cause: cause.to_string(), exit_status: None }
    }

    /// Line 0, as of a command that a configuration adds, is no line.
    pub(crate) fn at_line(
        path: &Path,
        line: impl Into<Option<usize>>,
        cause: impl fmt::Display,
    ) -> Self {
        Self { line: line.into().filter(|line| *line > 0), ..Self::in_file(path, cause) }
    }

    /// A Python configuration has ended the run, and printed its own reasons.
    pub(crate) fn exit(path: &Path, status: u8) -> Self {
        Self {
            exit_status: Some(status),
            ..Self::in_file(path, format!("Python exited with status {status}"))
        }
    }

    /// Set when Python code has asked to exit with this status. It has already printed why.
    pub fn exit_status(&self) -> Option<u8> {
        self.exit_status
    }

    /// The file at fault.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The line at fault, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// What is wrong, without the place.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        write!(f, ": {}", self.cause)
    }
}

impl std::error::Error for Error {}
