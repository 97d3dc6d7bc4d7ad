//! The `FileCheck` command: arguments in, the record of the call out.
//!
//! ```
//! use std::{ffi::OsString, io, path::Path};
//! use alight_filecheck::command::{Host, run};
//!
//! struct InMemory;
//!
//! impl Host for InMemory {
//!     fn env(&self, _: &str) -> Option<OsString> { None }
//!     fn read_file(&mut self, _: &Path) -> io::Result<Vec<u8>> { Ok(b"A: one\nB: two\n".into()) }
//!     fn read_stdin(&mut self) -> io::Result<Vec<u8>> { Ok(b"two\n".into()) }
//! }
//!
//! let call = run(&["FileCheck", "test", "--check-prefix=A"].map(Into::into), &mut InMemory);
//! assert_eq!(call.exit_code(), 1);
//!
//! let mut options = call.options().clone();
//! options.check_prefixes = vec!["B".into()];
//! assert_eq!(call.with_options(options).exit_code(), 0);
//! assert_eq!(call.with_check_text("A: two").exit_code(), 0);
//! ```

mod arguments;
mod call;
mod output;
mod words;

use std::ffi::OsString;
use std::io;
use std::path::Path;

pub use arguments::Arguments;
use arguments::{Parser, split_program, to_bytes};
pub use call::Call;

/// The surroundings of a call: its environment, files and standard input.
pub trait Host {
    /// The value of an environment variable.
    fn env(&self, name: &str) -> Option<OsString>;
    /// The content of a file named on the command line.
    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>>;
    /// All of standard input. It is not asked for if the call fails before it needs the input.
    fn read_stdin(&mut self) -> io::Result<Vec<u8>>;
    /// Whether to abandon the call, which then exits with 2.
    fn should_stop(&self) -> bool {
        false
    }
}

/// Runs the command. `args` starts with the program's name.
pub fn run(args: &[OsString], host: &mut dyn Host) -> Call {
    let (program, rest) = split_program(args);
    let words = words::gather(rest, host)
        .map_err(|cause| crate::Error { exit_code: 1, ..crate::Error::plain(cause) });
    Call::make(args, words.and_then(|words| Parser::new(program, &words).finish()), host)
}

/// Whether [`run`] knows every option in `args`.
pub fn accepts(args: &[OsString]) -> bool {
    let (program, rest) = split_program(args);
    !Parser::new(program, &to_bytes(rest)).saw_unknown_option
}
