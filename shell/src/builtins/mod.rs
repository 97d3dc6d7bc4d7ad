//! Commands that run inside the runner. Each gets its folder, environment and streams as arguments.

mod cat;
mod count;
mod diff;
mod echo;
mod filecheck;
mod folders;
mod options;
mod split_file;
mod standalone;

use std::io::{self, Write};
use std::path::Path;

use alight_process::{self as process, Environment, OpenMode, Watch};
pub(crate) use echo::portable_echo;
pub use split_file::with_part_replaced;
pub use standalone::{read_standard_input, run_utility};

use crate::CheckRecord;
use crate::redirect::{located, standard_stream};

/// Returns the exit code. An error is a misuse of the shell, which ends the RUN line.
pub(crate) type Builtin = fn(&mut Invocation) -> Result<i32, String>;

/// The built-in for one of LLVM's utilities. The shell itself handles `not`.
pub(crate) fn stand_in(name: &str) -> Option<Builtin> {
    Some(match name {
        "FileCheck" => filecheck::run,
        "count" => count::run,
        "split-file" => split_file::run,
        _ => return None,
    })
}

/// Whether the stand-in for `name` understands all of `args`.
pub(crate) fn accepts(name: &str, args: &[String]) -> bool {
    match name {
        "FileCheck" => filecheck::accepts(args),
        "count" => count::expected(args).is_some(),
        "split-file" => split_file::Request::parse(args).is_ok(),
        _ => args.len() > 1,
    }
}

/// lit's commands that may be part of a pipeline.
pub(crate) fn filter(name: &str) -> Option<Builtin> {
    Some(match name {
        "cat" => cat::run,
        "diff" => diff::run,
        _ => return None,
    })
}

/// lit's commands that must stand alone.
pub(crate) fn solitary(name: &str) -> Option<Builtin> {
    Some(match name {
        "echo" | "@echo" => echo::lit_echo,
        "mkdir" => folders::mkdir,
        "rm" => folders::rm,
        _ => return None,
    })
}

/// `env` with no command.
pub(crate) fn print_environment(call: &mut Invocation) -> Result<i32, String> {
    for (name, value) in call.environment {
        call.stdout.extend([name.as_bytes(), b"=", value.as_encoded_bytes(), b"\n"].concat());
    }
    Ok(0)
}

/// One call of a built-in.
pub(crate) struct Invocation<'a> {
    /// Includes the command's name.
    pub args: &'a [String],
    pub cwd: &'a Path,
    pub environment: &'a Environment,
    pub watch: &'a Watch<'a>,
    stdin: &'a mut dyn FnMut() -> io::Result<Vec<u8>>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Asks FileCheck to put a copy of its standard input in the record.
    pub keeps_stdin: bool,
    pub check: Option<CheckRecord>,
}

impl<'a> Invocation<'a> {
    pub fn new(
        args: &'a [String],
        cwd: &'a Path,
        environment: &'a Environment,
        watch: &'a Watch<'a>,
        stdin: &'a mut dyn FnMut() -> io::Result<Vec<u8>>,
    ) -> Self {
        let (stdout, stderr) = Default::default();
        Self {
            args,
            cwd,
            environment,
            watch,
            stdin,
            stdout,
            stderr,
            keeps_stdin: false,
            check: None,
        }
    }

    fn read_stdin(&mut self) -> io::Result<Vec<u8>> {
        (self.stdin)()
    }

    fn read_file(&mut self, name: &Path) -> io::Result<Vec<u8>> {
        if standard_stream(name) == Some(0) {
            return self.read_stdin();
        }
        process::read_file(
            &process::open(&located(self.cwd, name), OpenMode::Read, self.watch)?,
            self.watch,
        )
    }

    /// Reads a file, or standard input for `-`.
    fn read_operand(&mut self, name: impl AsRef<Path>) -> io::Result<Vec<u8>> {
        if name.as_ref() == Path::new("-") {
            self.read_stdin()
        } else {
            self.read_file(name.as_ref())
        }
    }

    /// Prints `message` as a line of standard error, and returns `code`.
    fn fail(&mut self, code: i32, message: impl std::fmt::Display) -> Result<i32, String> {
        let _ = writeln!(self.stderr, "{message}");
        Ok(code)
    }
}

/// The system's words for `error`, as C programs print them: without Rust's `(os error N)`.
fn describe(error: &io::Error) -> String {
    // Windows has other words than its C library, whose are the ones that tests expect.
    let text = match error.kind() {
        io::ErrorKind::NotFound if error.raw_os_error().is_some() => {
            "No such file or directory".to_owned()
        }
        _ => error.to_string(),
    };
    text.split(" (os error").next().unwrap_or_default().to_owned()
}
