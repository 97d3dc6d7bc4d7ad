//! `alight link`: the names of the programs that Alight replaces, in a folder of the user's choice.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alight_process::{make_link, write_script};
use clap::{CommandFactory, Parser};

use super::{COMMANDS, Command};
use crate::shared::{exit_status, say};

pub const COMMAND: Command = Command {
    name: "link",
    about: "Add the names lit, FileCheck and their kin to a folder",
    examples: &["alight link ~/alight-names"],
    chief_flags: "",
    replaces: &[],
    main,
    parser: Some(Arguments::command),
};

/// `alight --as=NAME` acts as if it had been started under NAME, which `sh` cannot arrange.
pub const AS_FLAG: &str = "--as=";

/// How a later `alight link` knows a launcher for its own. It must never change.
const LAUNCHER_START: &str = "#!/bin/sh\n# Made by `alight link`.";

#[derive(Parser)]
struct Arguments {
    /// The folder, which is made if need be. Files there that are not Alight's are left alone
    folder: PathBuf,
}

fn main(args: Vec<OsString>) -> ExitCode {
    let folder = COMMAND.parse::<Arguments>(args).folder;
    exit_status(link_all(&folder).map_err(|error| format!("{}: {error}", folder.display())))
}

fn link_all(folder: &Path) -> io::Result<u8> {
    let alight = std::env::current_exe()?;
    fs::create_dir_all(folder)?;
    let mut status = 0;
    for name in COMMANDS.iter().flat_map(|command| command.replaces) {
        let path = folder.join(name);
        if path.symlink_metadata().is_ok() && !is_ours(&path, &alight) {
            say(format_args!("error: {} is not Alight's, and was left alone", path.display()));
            status = 1;
        } else {
            link(&path, name, &alight)?;
            say(format_args!("Linked {}", path.display()));
        }
    }
    Ok(status)
}

fn is_ours(path: &Path, alight: &Path) -> bool {
    match fs::read_link(path) {
        // It may lead to where Alight used to be.
        Ok(target) => target == alight || target.ends_with("alight"),
        Err(_) => {
            path.is_file()
                && fs::read(path).is_ok_and(|text| text.starts_with(LAUNCHER_START.as_bytes()))
        }
    }
}

/// The new file is renamed into place, so that a build that is running never finds the name missing.
fn link(path: &Path, name: &str, alight: &Path) -> io::Result<()> {
    let draft = path.with_file_name(format!(".alight-{}", std::process::id()));
    // CMake and some configurations start these with Python, whatever they are.
    if name.ends_with("lit") || name.ends_with(".py") {
        write_script(&draft, &launcher(name, alight)?)?;
    } else {
        make_link(alight, &draft)?;
    }
    fs::rename(draft, path)
}

/// A script that both `sh` and Python can run: to Python, the shell's line is inside a string.
fn launcher(name: &str, alight: &Path) -> io::Result<String> {
    let Some(path) = alight.to_str().filter(|path| !path.contains(['"', '\\', '\n', '\r'])) else {
        return Err(io::Error::other(format!(
            "cannot name {alight:?} in a script; install it under a plainer path"
        )));
    };
    let in_shell = path.replace('\'', r"'\''");
    Ok(format!(
        r#"{LAUNCHER_START} It runs under sh and under Python.
""":"
exec '{in_shell}' {AS_FLAG}{name} "$@"
"""
import os, sys
os.environ.setdefault("ALIGHT_PYTHON", sys.executable)
os.execv("{path}", ["{name}", *sys.argv[1:]])
"#
    ))
}
