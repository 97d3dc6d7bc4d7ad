//! `alight check`, also known as `FileCheck`.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use alight_filecheck::command::Host;
use alight_shell::{journaled_check, read_standard_input};
use termcolor::{BufferedStandardStream, ColorChoice};

pub fn main(args: Vec<OsString>) -> ExitCode {
    let (call, exit_code) = journaled_check(&args, &mut ThisProcess);
    let color = if io::stderr().is_terminal() { ColorChoice::Auto } else { ColorChoice::Never };
    let mut stderr = BufferedStandardStream::stderr(color);
    // The verdict stands even if nobody reads the messages.
    _ = call.render(&mut io::stdout(), &mut stderr).and_then(|()| stderr.flush());
    exit_code.into()
}

struct ThisProcess;

impl Host for ThisProcess {
    fn env(&self, name: &str) -> Option<OsString> {
        std::env::var_os(name)
    }

    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        std::fs::read(path)
    }

    fn read_stdin(&mut self) -> io::Result<Vec<u8>> {
        read_standard_input()
    }
}
