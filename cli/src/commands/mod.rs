//! The subcommands, one file each.

mod opt;

use std::ffi::OsString;
use std::process::ExitCode;

/// A subcommand, and the programs that it stands in for when the binary is linked under their names.
pub struct Command {
    pub name: &'static str,
    pub about: &'static str,
    pub replaces: &'static [&'static str],
    /// Takes the whole command line. The first word is `alight NAME` or the replaced program's path.
    pub main: fn(Vec<OsString>) -> ExitCode,
}

pub const COMMANDS: &[Command] = &[Command {
    name: "opt",
    about: "Optimize LLVM IR, as opt does",
    replaces: &[],
    main: opt::main,
}];
