//! The `FileCheck` command: arguments in, the record of the call out.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use termcolor::WriteColor;

/// The surroundings of a call: its environment, files and standard input.
pub trait Host {
    /// The value of an environment variable.
    fn env(&self, name: &str) -> Option<OsString>;
    /// The content of a file named on the command line.
    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>>;
    /// All of standard input.
    fn read_stdin(&mut self) -> io::Result<Vec<u8>>;
    /// Whether to abandon the call, which then fails.
    fn should_stop(&self) -> bool {
        false
    }
}

/// The record of one call.
#[derive(Debug)]
#[non_exhaustive]
pub struct Call {}

/// Runs the command. `args` starts with the program's name.
pub fn run(_args: &[OsString], _host: &mut dyn Host) -> Call {
    Call {}
}

/// Whether [`run`] knows every option in `args`.
pub fn accepts(_args: &[OsString]) -> bool {
    false
}

impl Call {
    /// 0 if the checks hold, 1 if they do not, 2 if they could not be made.
    pub fn exit_code(&self) -> u8 {
        2
    }

    /// Writes what LLVM's FileCheck prints for this call.
    pub fn render(&self, _stdout: &mut dyn Write, stderr: &mut dyn WriteColor) -> io::Result<()> {
        writeln!(stderr, "error: this build has no matcher")
    }
}
