//! `alight opt`: the bundled optimizer.

use std::ffi::OsString;
use std::io::{self, stderr, stdin, stdout};
use std::path::Path;
use std::process::ExitCode;

use alight_process::replace_file;

pub fn main(args: Vec<OsString>) -> ExitCode {
    let (stdin, stdout) = (&mut stdin().lock(), &mut stdout().lock());
    alight_optimizer::run_with(&args[1..], stdin, stdout, &mut stderr(), write_file).into()
}

/// A file that is there already may be the input, so a failed write must leave it whole.
fn write_file(path: &Path, text: &str) -> io::Result<()> {
    match path.is_file() {
        true => replace_file(path, |out| out.write_all(text.as_bytes())),
        false => std::fs::write(path, text),
    }
}
