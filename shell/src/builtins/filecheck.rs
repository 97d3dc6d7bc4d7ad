//! FileCheck, called as a library.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use alight_filecheck::command::{self, Host};
use termcolor::NoColor;

use super::Invocation;
use crate::CheckRecord;

fn os_strings(args: &[String]) -> Vec<OsString> {
    args.iter().map(OsString::from).collect()
}

pub(super) fn accepts(args: &[String]) -> bool {
    command::accepts(&os_strings(args))
}

pub(super) fn run(invocation: &mut Invocation) -> Result<i32, String> {
    let stdin = invocation.keeps_stdin.then(|| invocation.read_stdin().unwrap_or_default());
    let call = command::run(
        &os_strings(invocation.args),
        &mut ShellHost { invocation, stdin: stdin.as_deref() },
    );
    call.render(&mut invocation.stdout, &mut NoColor::new(&mut invocation.stderr))
        .map_err(|error| error.to_string())?;
    let code = call.exit_code().into();
    let input = match call.arguments().input_path().filter(|_| stdin.is_some()) {
        Some(path) => invocation.read_file(path).ok(),
        None => stdin,
    };
    invocation.check = Some(CheckRecord { call, input });
    Ok(code)
}

struct ShellHost<'a, 'b> {
    invocation: &'a mut Invocation<'b>,
    /// Standard input, if it has been read already.
    stdin: Option<&'a [u8]>,
}

impl Host for ShellHost<'_, '_> {
    fn env(&self, name: &str) -> Option<OsString> {
        self.invocation.environment.get(name).cloned()
    }

    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.invocation.read_file(path)
    }

    fn read_stdin(&mut self) -> io::Result<Vec<u8>> {
        self.stdin.take().map_or_else(|| self.invocation.read_stdin(), |bytes| Ok(bytes.to_vec()))
    }

    fn should_stop(&self) -> bool {
        self.invocation.watch.check().is_err()
    }
}
