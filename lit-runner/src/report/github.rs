//! GitHub Actions' workflow commands: writing them, and keeping other text from being read as one.
//!
//! GitHub takes for a command a line that starts with `::`, and one with `##[` anywhere in it. That
//! could be a test's name as well as its log, so commands are off for all that a run prints.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use alight_process as process;

use crate::diagnose::Cause;

/// Turns commands on again, so no test may be able to guess it.
static TOKEN: LazyLock<String> = LazyLock::new(|| format!("alight-{:032x}", fastrand::u128(..)));

/// Whether this process's output goes to GitHub Actions.
pub fn is_active() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Keeps what is printed from here on from being read as commands.
pub(super) fn stop_commands(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "::stop-commands::{}", *TOKEN).and_then(|()| out.flush())
}

/// Undoes [`stop_commands`].
pub(super) fn resume_commands(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "::{}::", *TOKEN).and_then(|()| out.flush())
}

/// Writes whole lines unchanged. Only if one could be read as a command are commands stopped
/// around them, so that a list or a diff is nearly always just that.
pub fn write_as_text(out: &mut dyn Write, lines: &[u8]) -> io::Result<()> {
    let text = String::from_utf8_lossy(lines);
    if defused(&text) == text {
        return out.write_all(lines);
    }
    stop_commands(out)?;
    out.write_all(lines)?;
    if !lines.ends_with(b"\n") {
        writeln!(out)?;
    }
    resume_commands(out)
}

/// `text` with a space put into whatever would start a command. This is for standard error, which
/// GitHub does not read in step with the output that `::stop-commands::` is in.
pub fn defused(text: &str) -> String {
    let defuse = |line| match str::trim_start(line).starts_with("::") {
        true => Cow::from(line.replacen("::", ": :", 1)),
        false => Cow::from(line),
    };
    String::from_iter(text.split_inclusive(['\n', '\r']).map(defuse)).replace("##[", "## [")
}

/// `cause`'s file, by its path in the checkout if it is in that.
pub(super) fn file_of(cause: &Cause, workspace: &Path) -> PathBuf {
    let file = process::real_path(Path::new(&cause.file));
    let inside = file.strip_prefix(process::real_path(workspace)).unwrap_or(&file);
    PathBuf::from(&*process::with_slashes(&inside.to_string_lossy()))
}

/// Puts a failure beside its line in a pull request. Commands are stopped before and after.
pub(super) fn annotate(
    out: &mut dyn Write,
    workspace: &Path,
    title: &str,
    cause: &Cause,
) -> io::Result<()> {
    resume_commands(out)?;
    writeln!(
        out,
        "::error file={},line={},title={}::{}",
        property(&file_of(cause, workspace).to_string_lossy()),
        cause.line.unwrap_or(1),
        property(title),
        data(&cause.message)
    )?;
    stop_commands(out)
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
