//! `alight link`: the names of the programs that Alight replaces, in a folder of the user's choice.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alight_process::{is_machine_code, make_link, write_script};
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

/// Likewise. Python's launcher for Windows would try to follow the `#!`.
const WINDOWS_START: &str = "# Made by `alight link`.";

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
    let names = COMMANDS.iter().flat_map(|command| command.replaces);
    for (name, file) in
        names.flat_map(|name| file_names(name).into_iter().map(move |file| (name, file)))
    {
        let path = folder.join(file);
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

/// On Windows a name is a program or a Python script, and LLVM's builds start lit as the latter.
fn file_names(name: &str) -> Vec<String> {
    match name {
        _ if !cfg!(windows) || name.ends_with(".py") => vec![name.to_owned()],
        // Python would take a `lit.py` for the package of that name.
        "llvm-lit" => vec![format!("{name}.exe"), format!("{name}.py")],
        _ => vec![format!("{name}.exe")],
    }
}

fn is_ours(path: &Path, alight: &Path) -> bool {
    match fs::read_link(path) {
        // It may lead to where Alight used to be.
        Ok(target) => target == alight || target.ends_with("alight"),
        Err(_) => {
            // A copy of any release has the launchers' text in it.
            let mark = LAUNCHER_START.as_bytes();
            let is_copy = |bytes: &[u8]| {
                cfg!(windows)
                    && is_machine_code(bytes)
                    && bytes.windows(mark.len()).any(|it| it == mark)
            };
            path.is_file()
                && fs::read(path).is_ok_and(|bytes| {
                    bytes.starts_with(mark)
                        || bytes.starts_with(WINDOWS_START.as_bytes())
                        || is_copy(&bytes)
                })
        }
    }
}

/// The new file is renamed into place, so that a build that is running never finds the name missing.
fn link(path: &Path, name: &str, alight: &Path) -> io::Result<()> {
    let draft = path.with_file_name(format!(".alight-{}", std::process::id()));
    if path.extension().is_some_and(|ending| ending == "exe") {
        // A hard link to a running program could not be replaced.
        fs::copy(alight, &draft)?;
    } else if cfg!(windows) {
        write_script(&draft, &windows_launcher(name, alight))?;
    } else if name.ends_with("lit") || name.ends_with(".py") {
        // CMake and some configurations start these with Python, whatever they are.
        write_script(&draft, &launcher(name, alight)?)?;
    } else {
        make_link(alight, &draft)?;
    }
    fs::rename(&draft, path).inspect_err(|_| _ = fs::remove_file(draft))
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

fn windows_launcher(name: &str, alight: &Path) -> String {
    // A Windows path has no quote in it, and that of a file does not end in a backslash.
    let path = alight.display();
    format!(
        r#"{WINDOWS_START}
import os, signal, subprocess, sys
os.environ.setdefault("ALIGHT_PYTHON", sys.executable)
signal.signal(signal.SIGINT, lambda *_: None)
sys.exit(subprocess.call([r"{path}", "{AS_FLAG}{name}", *sys.argv[1:]]))
"#
    )
}
