//! `alight completions`: a script that teaches a shell the subcommands and their flags.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use super::Command;
use crate::shared::exit_status;

const ABOUT: &str = "Print a script that completes Alight's arguments in a shell";

pub const COMMAND: Command = Command {
    name: "completions",
    about: ABOUT,
    replaces: &[],
    main,
    parser: Some(Arguments::command),
};

#[derive(Parser)]
#[command(about = ABOUT)]
struct Arguments {
    /// The shell to write it for
    shell: Shell,
}

fn main(args: Vec<OsString>) -> ExitCode {
    let shell = Arguments::parse_from(args).shell;
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut super::whole_command_line(), "alight", &mut script);
    exit_status(io::stdout().write_all(&script).map(|()| 0))
}
