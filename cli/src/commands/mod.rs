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
#[cfg(feature = "optimizer")]
mod opt;
mod run;
mod update;
mod utility;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Arg, Parser, ValueHint};
pub use link::AS_FLAG;

use crate::shared::exit_status;

/// A subcommand, and the programs that it stands in for when the binary is linked under their names.
pub struct Command {
    pub name: &'static str,
    pub about: &'static str,
    examples: &'static [&'static str],
    /// The long names of the flags that `-h` lists, between spaces. Empty for all of them.
    chief_flags: &'static str,
    pub replaces: &'static [&'static str],
    /// Takes the whole command line. The first word is `alight NAME` or the replaced program's path.
    pub main: fn(Vec<OsString>) -> ExitCode,
    /// For completions and manual pages. A command with a `--help` of its own making has none.
    pub parser: Option<fn() -> clap::Command>,
}

impl Command {
    /// Gives `parser` a `-h` that fits a screen, and leaves its other flags and notes to `--help`.
    fn with_help(&self, parser: clap::Command) -> clap::Command {
        let examples = format!("Examples:\n  {}", self.examples.join("\n  "));
        let notes = parser.get_after_help().map(|notes| format!("\n\n{notes}"));
        let mut parser = parser.about(self.about).max_term_width(80).after_help(&examples);
        if self.parser.is_some() && self.chief_flags.is_empty() {
            return parser;
        }
        parser = parser.mut_args(|arg| match arg.get_long() {
            Some(flag) if !self.chief_flags.split(' ').any(|chief| chief == flag) => {
                arg.hide_short_help(true)
            }
            _ => arg.help_heading(None).hide_env(true),
        });
        parser
            .after_help(format!("{examples}\n\n`alight {} --help` lists every option.", self.name))
            .after_long_help(examples + &notes.unwrap_or_default())
    }

    /// Exits if `args` are wrong, or ask for help.
    fn parse<T: Parser>(&self, args: Vec<OsString>) -> T {
        let mut parser = self.with_help(T::command());
        let matches = parser.try_get_matches_from_mut(args).unwrap_or_else(|error| error.exit());
        T::from_arg_matches(&matches).unwrap_or_else(|error| error.format(&mut parser).exit())
    }
}

pub const COMMANDS: &[Command] = &[
    run::COMMAND,
    launch::COMMAND,
    Command {
        name: "check",
        about: "Check a text against a file's CHECK lines, as FileCheck does",
        examples: &[
            "myc a.my | alight check a.my",
            "alight check a.my --input-file=output.txt --check-prefixes=ALL,FAST --diff",
        ],
        chief_flags: "",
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
        examples: &[
            "alight opt -passes=instcombine,dce -S a.ll -o b.ll",
            "alight opt -passes=instcombine -check-refinement a.ll",
            "alight opt -print-passes",
        ],
        chief_flags: "",
        replaces: &[],
        #[cfg(feature = "optimizer")]
        main: opt::main,
        #[cfg(not(feature = "optimizer"))]
        main: |_| {
            exit_status(Err(
                "this Alight has no optimizer: it was built without the Cargo feature `optimizer`",
            ))
        },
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
        let file = Arg::new("FILE").num_args(0..).value_hint(ValueHint::AnyPath);
        clap::Command::new("")
            .disable_help_flag(true)
            .arg(file.help("Options, and the file to read"))
    };
    let subcommands = COMMANDS.iter().map(|command| {
        command.with_help(command.parser.unwrap_or(takes_files)()).name(command.name)
    });
    clap::Command::new("alight")
        .version(clap::crate_version!())
        .about("A regression-test harness for compilers")
        .max_term_width(80)
        .help_template("{about}\n\n{usage-heading} {usage}\n\nCommands:\n{subcommands}{after-help}")
        .after_help("`alight COMMAND -h` describes a command, and `alight -V` prints the version.")
        .subcommands(subcommands)
        .disable_help_subcommand(true)
        .subcommand_required(true)
        .arg_required_else_help(true)
}

/// The `-h` of a subcommand that reads its own arguments.
pub fn print_short_help(name: &str) -> ExitCode {
    let mut whole = whole_command_line();
    whole.build();
    exit_status(
        whole.find_subcommand_mut(name).map_or(Ok(()), clap::Command::print_help).map(|()| 0),
    )
}
