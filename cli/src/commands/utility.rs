//! `not`, `count` and `split-file`.

use std::ffi::OsString;
use std::process::ExitCode;

pub fn main(name: &str, args: &[OsString]) -> ExitCode {
    ExitCode::from(alight_lit_runner::run_utility(name, &args[1..]).unwrap_or_else(|error| {
        eprintln!("{name}: error: {error}");
        1
    }))
}
