//! `mkdir [-p]` and `rm [-rf]`.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::options::Arguments;
use super::{Invocation, describe};

pub(super) fn mkdir(call: &mut Invocation) -> Result<i32, String> {
    for_each_operand(call, "mkdir", &["-p"], |path, arguments| {
        if arguments.has(&["-p"]) {
            fs::create_dir_all(path)
        } else {
            fs::create_dir(path).or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })
        }
    })
}

pub(super) fn rm(call: &mut Invocation) -> Result<i32, String> {
    for_each_operand(call, "rm", &["-f", "-r", "-R", "--recursive"], |path, arguments| {
        let is_absent = |error: &io::Error| {
            // On Windows, a wildcard that matched nothing is no valid name.
            matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                || cfg!(windows) && error.kind() == ErrorKind::InvalidFilename
        };
        let is_recursive = arguments.has(&["-r", "-R", "--recursive"]);
        match fs::symlink_metadata(path) {
            Err(error) if is_absent(&error) && arguments.has(&["-f"]) => Ok(()),
            // There a file may be read-only, or still in use for a moment.
            Ok(metadata) if cfg!(windows) && (is_recursive || !metadata.is_dir()) => {
                alight_process::remove_all(path)
            }
            Ok(metadata) if metadata.is_dir() && is_recursive => fs::remove_dir_all(path),
            _ => fs::remove_file(path),
        }
    })
}

fn for_each_operand(
    call: &mut Invocation,
    name: &str,
    known: &[&'static str],
    action: fn(&Path, &Arguments) -> io::Result<()>,
) -> Result<i32, String> {
    let arguments = Arguments::parse(call.args, known)
        .map_err(|cause| format!("Unsupported: '{name}':  {cause}"))?;
    if arguments.operands.is_empty() {
        return Err(format!("Error: '{name}' is missing an operand"));
    }
    let mut code = 0;
    for operand in &arguments.operands {
        // Joined to the current folder, an empty name would be that folder.
        let path = if operand.is_empty() { operand.into() } else { call.cwd.join(operand) };
        if let Err(error) = alight_process::patiently(call.watch, || action(&path, &arguments)) {
            code = call.fail(
                1,
                format_args!(
                    "Error: '{name}' command failed, {}: '{}'",
                    describe(&error),
                    path.display()
                ),
            )?;
        }
    }
    Ok(code)
}
