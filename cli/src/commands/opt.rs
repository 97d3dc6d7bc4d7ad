//! `alight opt`: the bundled optimizer.

use std::ffi::OsString;
use std::io::{stderr, stdin, stdout};
use std::process::ExitCode;

pub fn main(args: Vec<OsString>) -> ExitCode {
    alight_optimizer::run(&args[1..], &mut stdin().lock(), &mut stdout().lock(), &mut stderr())
        .into()
}
