//! The subcommands, one file each.

mod bisect;
mod check;
mod completions;
mod init;
mod launch;
mod link;
mod lint;
mod merge;
mod opt;
mod run;
mod update;
mod utility;

use std::ffi::OsString;
use std::process::ExitCode;

pub use link::AS_FLAG;

/// A subcommand, and the programs that it stands in for when the binary is linked under their names.
pub struct Command {
    pub name: &'static str,
    pub about: &'static str,
    pub replaces: &'static [&'static str],
    /// Takes the whole command line. The first word is `alight NAME` or the replaced program's path.
    pub main: fn(Vec<OsString>) -> ExitCode,
    /// For shell completions. A command that reads its own arguments has none.
    pub parser: Option<fn() -> clap::Command>,
}

pub const COMMANDS: &[Command] = &[
    run::COMMAND,
    launch::COMMAND,
    Command {
        name: "check",
        about: "Check a text against the CHECK lines of a file, as FileCheck does",
        replaces: &["FileCheck"],
        main: check::main,
        parser: None,
    },
    update::COMMAND,
    bisect::COMMAND,
    lint::COMMAND,
    Command {
        name: "opt",
        about: "Optimize LLVM IR, as opt does",
        replaces: &[],
        main: opt::main,
        parser: None,
    },
    merge::COMMAND,
    init::COMMAND,
    link::COMMAND,
    completions::COMMAND,
    Command {
        name: "not",
        about: "Run a command and succeed if it fails",
        replaces: &["not"],
        main: |args| utility::main("not", &args),
        parser: None,
    },
    Command {
        name: "count",
        about: "Succeed if standard input has a given number of lines",
        replaces: &["count"],
        main: |args| utility::main("count", &args),
        parser: None,
    },
    Command {
        name: "split-file",
        about: "Write the parts of a file to a folder",
        replaces: &["split-file"],
        main: |args| utility::main("split-file", &args),
        parser: None,
    },
];
