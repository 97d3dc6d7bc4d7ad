//! GitHub Actions' workflow commands, which put a failure beside its line in a pull request.

use std::io::{self, Write};
use std::path::Path;

use super::cause::Cause;
use crate::os;

pub(super) fn annotate(
    out: &mut dyn Write,
    workspace: &Path,
    title: &str,
    cause: &Cause,
) -> io::Result<()> {
    let file = os::real_path(Path::new(&cause.file));
    let file = file.strip_prefix(os::real_path(workspace)).unwrap_or(&file);
    writeln!(
        out,
        "::error file={},line={},title={}::{}",
        property(&file.to_string_lossy()),
        cause.line.unwrap_or(1),
        property(title),
        data(&cause.message)
    )
}

/// Lines to print before and after a test's log, so that nothing in it is taken for a command.
pub(super) fn guard() -> [String; 2] {
    let token = format!("alight-{:032x}", fastrand::u128(..));
    [format!("::stop-commands::{token}\n"), format!("::{token}::\n")]
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
