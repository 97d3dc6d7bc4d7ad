//! The summary of an update by cause.

use std::io::{self, Write};
use std::path::PathBuf;

use alight_lit_runner::report::Causes;
use alight_test_text::differences::Groups;
use termcolor::{Buffer, WriteColor};

/// Once files `are_written`, no second update can tell what this one changed, so what a brief summary
/// leaves out is saved.
pub fn write(
    groups: &Groups,
    causes: Causes,
    are_written: bool,
    out: &mut dyn WriteColor,
) -> io::Result<()> {
    match causes {
        Causes::All if !groups.groups.is_empty() => return groups.write_all(out),
        Causes::Brief if groups.are_informative() => writeln!(out)?,
        _ => return Ok(()),
    }
    if groups.write_brief(out)? {
        match are_written.then(|| save(groups)).transpose() {
            Ok(saved) => writeln!(out, "{}", Groups::where_the_rest_is(saved.as_deref()))?,
            Err(error) => writeln!(out, "The full list could not be saved: {error}")?,
        }
    }
    writeln!(out)
}

/// Writes every group to a new file in the temporary folder.
fn save(groups: &Groups) -> io::Result<PathBuf> {
    let mut text = Buffer::no_color();
    groups.write_all(&mut text)?;
    let mut file = tempfile::Builder::new().prefix("alight-causes-").suffix(".txt").tempfile()?;
    file.write_all(text.as_slice())?;
    Ok(file.keep()?.1)
}
