//! Colour, messages and exit statuses.

use std::error::Error;
use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use alight_lit_runner::report::github;
use clap::ColorChoice;
use termcolor::{Buffer, ColorSpec, WriteColor};

const SIGPIPE: u8 = 13;

/// Standard output, which must be flushed.
pub fn stdout(choice: ColorChoice) -> Stdout {
    let buffer = if uses_colour(choice) { Buffer::ansi() } else { Buffer::no_color() };
    Stdout { buffer }
}

/// Holds what is written until a flush. Under GitHub Actions, if that has text which would be read
/// as a workflow command, it is printed unchanged between lines that turn commands off and on.
pub struct Stdout {
    buffer: Buffer,
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let (mut out, bytes) = (io::stdout().lock(), self.buffer.as_slice());
        let written = match github::is_active() {
            true => github::write_as_text(&mut out, bytes),
            false => out.write_all(bytes),
        };
        self.buffer.clear();
        written.and_then(|()| out.flush())
    }
}

impl WriteColor for Stdout {
    fn supports_color(&self) -> bool {
        self.buffer.supports_color()
    }

    fn set_color(&mut self, spec: &ColorSpec) -> io::Result<()> {
        self.buffer.set_color(spec)
    }

    fn reset(&mut self) -> io::Result<()> {
        self.buffer.reset()
    }
}

impl Drop for Stdout {
    fn drop(&mut self) {
        _ = self.flush();
    }
}

/// Whether to use colour on standard output.
pub fn uses_colour(choice: ColorChoice) -> bool {
    match choice {
        ColorChoice::Auto => {
            io::stdout().is_terminal()
                && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
                && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
        }
        choice => choice == ColorChoice::Always,
    }
}

/// Prints a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn say(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", defused(&message.to_string()));
}

/// `text` for standard error, in a form that GitHub Actions cannot take for a workflow command.
pub fn defused(text: &str) -> String {
    if github::is_active() { github::defused(text) } else { text.to_owned() }
}

/// `error`, as one in writing to standard output.
pub fn in_stdout(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("standard output: {error}"))
}

/// Prints why standard output could not be written, unless its reader has only gone.
pub fn complain_of_stdout(error: io::Error) {
    if error.kind() != ErrorKind::BrokenPipe {
        say(format_args!("error: {}", in_stdout(error)));
    }
}

/// Prints any error, which makes the status 2.
pub fn exit_status(outcome: Result<u8, impl Display>) -> std::process::ExitCode {
    outcome.inspect_err(|error| say(format_args!("error: {error}"))).unwrap_or(2).into()
}

/// The status that a shell gives a process which `signal` ended.
pub const fn signal_status(signal: u8) -> u8 {
    128 + signal
}

/// Prints an error of a run, unless Python already has or nobody is reading, and returns the exit status.
pub fn status_of_error(error: &(dyn Error + 'static)) -> u8 {
    if let Some(status) = error.downcast_ref().and_then(alight_lit_runner::Error::exit_status) {
        return status;
    }
    if error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::BrokenPipe) {
        return signal_status(SIGPIPE);
    }
    say(format_args!("error: {error}"));
    2
}
