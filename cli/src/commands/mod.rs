//! The subcommands, one file each.

mod bisect;
mod check;
mod completions;
mod init;
mod launch;
mod link;
mod lint;
mod man;
mod merge;
mod opt;
mod run;
mod update;
mod utility;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Arg, ValueHint};
pub use link::AS_FLAG;

/// A subcommand, and the programs that it stands in for when the binary is linked under their names.
pub struct Command {
    pub name: &'static str,
    pub about: &'static str,
    pub replaces: &'static [&'static str],
    /// Takes the whole command line. The first word is `alight NAME` or the replaced program's path.
    pub main: fn(Vec<OsString>) -> ExitCode,
    /// For completions and manual pages. A command with a `--help` of its own making has none.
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
    man::COMMAND,
    utility::NOT,
    utility::COUNT,
    utility::SPLIT_FILE,
];

/// `alight` with all its subcommands, for describing them. Each parses its own arguments.
pub fn whole_command_line() -> clap::Command {
    let takes_files = || {
        clap::Command::new("").arg(Arg::new("FILE").num_args(0..).value_hint(ValueHint::AnyPath))
    };
    let subcommands = COMMANDS.iter().map(|command| {
        command.parser.unwrap_or(takes_files)().name(command.name).about(command.about)
    });
    clap::Command::new("alight")
        .version(clap::crate_version!())
        .about(clap::crate_description!())
        .after_help("`alight COMMAND --help` describes a command.")
        .subcommands(subcommands)
        .disable_help_subcommand(true)
        .subcommand_required(true)
        .arg_required_else_help(true)
}
