//! The summary of an update by cause.

use std::io;

use alight_lit_runner::report::Causes;
use alight_lit_runner::report::grouping::Groups;
use termcolor::WriteColor;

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
        match are_written.then(|| groups.save()).transpose() {
            Ok(saved) => writeln!(out, "{}", Groups::where_the_rest_is(saved.as_deref()))?,
            Err(error) => writeln!(out, "The full list could not be saved: {error}")?,
        }
    }
    writeln!(out)
}
