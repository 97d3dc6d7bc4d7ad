//! A tool's launcher where there is no `sh`: Alight under the tool's name, beside a file that says what to
//! start. Other programs can start that as they would the tool, which is not so for a batch file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use alight_process as process;

/// The file has the folders to take off PATH, then the tool's words, with a NUL between each and the next.
const ENDING: &str = "alight-launcher";

/// Makes a launcher whose path is `base` and an ending.
pub(crate) fn write(
    base: &Path,
    words: &[String],
    hidden: &[PathBuf],
    alight: Option<&Path>,
) -> io::Result<()> {
    let hidden = env::join_paths(hidden).map_err(io::Error::other)?.to_string_lossy().into_owned();
    let Some(alight) = alight else {
        let literal = |text: &str| text.replace('%', "%%");
        let removal = |folder: PathBuf| format!("@set \"PATH=%PATH:{};=%\"\r\n", folder.display());
        let removals =
            String::from_iter(env::split_paths(&hidden).filter(|it| it.has_root()).map(removal));
        let command =
            words.iter().map(|word| format!("\"{}\" ", literal(word).replace('"', "\"\"")));
        let text = format!("@setlocal\r\n{removals}@{}%*\r\n", String::from_iter(command));
        return process::write_script(&base.with_added_extension("cmd"), &text);
    };
    fs::write(base.with_added_extension(ENDING), [&[hidden], words].concat().join("\0"))?;
    process::make_link(alight, &base.with_added_extension("exe"))
}

fn description() -> Option<String> {
    let program = cfg!(windows).then(env::current_exe)?.ok()?;
    fs::read_to_string(program.with_extension(ENDING)).ok()
}

/// Whether this program has been started as a tool's launcher.
pub fn is_launcher() -> bool {
    description().is_some()
}

/// If this program is a tool's launcher, runs the tool with `args` and exits as it does.
pub fn follow_launcher(args: &[OsString]) -> io::Result<()> {
    let Some(description) = description() else { return Ok(()) };
    let mut parts = description.split('\0');
    let hidden = Vec::from_iter(env::split_paths(parts.next().unwrap_or_default()));
    let name = parts.next().unwrap_or_default();
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = || env::split_paths(&path).filter(|folder| !hidden.contains(folder));
    let program = process::find_program(name, folders(), Path::new("."))
        .ok_or_else(|| io::Error::other(format!("'{name}': command not found")))?;
    let path = env::join_paths(folders()).map_err(io::Error::other)?;
    Err(process::become_program(Command::new(program).args(parts).args(args).env("PATH", path)))
}
