//! `alight man`: manual pages, made from what `--help` is made from.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::{COMMANDS, Command};
use crate::shared::{exit_status, say};

pub const COMMAND: Command = Command {
    name: "man",
    about: "Write Alight's manual pages to a folder",
    examples: &["alight man ~/.local/share/man/man1"],
    chief_flags: "",
    replaces: &[],
    main,
    parser: Some(Arguments::command),
};

#[derive(Parser)]
struct Arguments {
    /// The folder, such as ~/.local/share/man/man1, which is made if need be
    folder: PathBuf,
}

fn main(args: Vec<OsString>) -> ExitCode {
    let folder = COMMAND.parse::<Arguments>(args).folder;
    exit_status(write_all(&folder).map_err(|error| format!("{}: {error}", folder.display())))
}

fn write_all(folder: &Path) -> io::Result<u8> {
    std::fs::create_dir_all(folder)?;
    let mut whole = super::whole_command_line();
    whole.build();
    let own_help = COMMANDS.iter().map(|command| command.parser.is_none());
    let pages = whole.get_subcommands().zip(own_help).chain([(&whole, false)]);
    for (command, has_own_help) in pages {
        let man = Man::new(command.clone()).source(concat!("Alight ", clap::crate_version!()));
        let mut page = Vec::new();
        if has_own_help {
            man.render_title(&mut page)?;
            man.render_name_section(&mut page)?;
            help_section(command.get_name())?.to_writer(&mut page)?;
        } else {
            man.render(&mut page)?;
        }
        alight_process::replace_file(&folder.join(man.get_filename()), |out| out.write_all(&page))?;
    }
    say(format_args!("Wrote {} pages to {}", COMMANDS.len() + 1, folder.display()));
    Ok(0)
}

/// The help of a subcommand that reads its own arguments, laid out as it prints it.
fn help_section(subcommand: &str) -> io::Result<Roff> {
    let mut command = std::process::Command::new(std::env::current_exe()?);
    let help = command.args([subcommand, "--help"]).env_remove("FILECHECK_OPTS").output()?.stdout;
    let mut section = Roff::new();
    section.control("SH", ["DESCRIPTION"]).control("nf", []);
    for line in String::from_utf8_lossy(&help).lines() {
        section.text([roman(line)]);
    }
    section.control("fi", []);
    Ok(section)
}
