//! `alight completions`: a script that teaches a shell the subcommands and their flags.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use super::Command;
use crate::shared::{in_stdout, status_of_error};

pub const COMMAND: Command = Command {
    name: "completions",
    about: "Print a script that completes Alight's arguments in a shell",
    examples: &["alight completions fish > ~/.config/fish/completions/alight.fish"],
    chief_flags: "",

    replaces: &[],
    main,
    parser: Some(Arguments::command),
};

#[derive(Parser)]
struct Arguments {
    /// The shell to write it for
    shell: Shell,
}

fn main(args: Vec<OsString>) -> ExitCode {
    let shell = COMMAND.parse::<Arguments>(args).shell;
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut super::whole_command_line(), "alight", &mut script);
    let written = io::stdout().write_all(&script).map_err(in_stdout);
    written.map_or_else(|error| status_of_error(&error), |()| 0).into()
}
