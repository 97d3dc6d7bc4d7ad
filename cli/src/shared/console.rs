//! Colour, messages and exit statuses.

use std::error::Error;
use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use alight_lit_runner::report::github;
use clap::ColorChoice;
use termcolor::BufferedStandardStream;

const SIGPIPE: u8 = 13;

/// Standard output, which must be flushed.
pub fn stdout(choice: ColorChoice) -> BufferedStandardStream {
    BufferedStandardStream::stdout(match uses_colour(choice) {
        true => termcolor::ColorChoice::Always,
        false => termcolor::ColorChoice::Never,
    })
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
    let _ = match github::is_active() {
        true => writeln!(io::stderr(), "{}", github::defused(&message.to_string())),
        false => writeln!(io::stderr(), "{message}"),
    };
}

/// Lets `print` quote tests on standard output, without GitHub Actions taking that for commands.
pub fn as_plain_text<T>(print: impl FnOnce() -> T) -> io::Result<T> {
    if !github::is_active() {
        return Ok(print());
    }
    github::stop_commands(&mut io::stdout())?;
    let outcome = print();
    github::resume_commands(&mut io::stdout()).map(|()| outcome)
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
