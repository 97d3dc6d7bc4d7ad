//! A unified diff in which colour picks out the words that changed.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use similar::{ChangeTag, DiffOp, TextDiff};
use termcolor::{Color, ColorSpec, WriteColor};

/// After this long, the diff settles for being correct but not the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

pub(crate) fn steps(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    TextDiff::configure().timeout(PATIENCE).diff_slices(old, new).ops().to_vec()
}

/// Writes the hunks whose old lines, counted from 1, are wanted.
pub(crate) fn write(
    name: &Path,
    old: &[u8],
    new: &[u8],
    is_wanted: impl Fn(Range<usize>) -> bool,
    out: &mut dyn WriteColor,
) -> io::Result<()> {
    let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&*old, &*new);
    let mut unified = diff.unified_diff();
    let hunks = unified.context_radius(3).iter_hunks().filter(|hunk| {
        let lines = |step: &DiffOp| step.old_range().start + 1..step.old_range().end + 1;
        hunk.ops().iter().map(lines).any(&is_wanted)
    });
    for (index, hunk) in hunks.enumerate() {
        if index == 0 {
            paint(
                out,
                ColorSpec::new().set_bold(true),
                &format!("--- {0}\n+++ {0}", name.display()),
            )?;
            writeln!(out)?;
        }
        paint(out, ColorSpec::new().set_fg(Some(Color::Cyan)), &hunk.header().to_string())?;
        writeln!(out)?;
        for change in hunk.ops().iter().flat_map(|op| diff.iter_inline_changes(op)) {
            let (sign, colour) = match change.tag() {
                ChangeTag::Equal => (" ", None),
                ChangeTag::Delete => ("-", Some(Color::Red)),
                ChangeTag::Insert => ("+", Some(Color::Green)),
            };
            paint(out, ColorSpec::new().set_fg(colour), sign)?;
            for (is_changed, words) in change.iter_strings_lossy() {
                let mut style = ColorSpec::new();
                style.set_fg(colour).set_bold(is_changed).set_underline(is_changed);
                paint(out, &style, words.trim_end_matches('\n'))?;
            }
            writeln!(out)?;
            if change.missing_newline() {
                writeln!(out, "\\ No newline at end of file")?;
            }
        }
    }
    Ok(())
}

fn paint(out: &mut dyn WriteColor, style: &ColorSpec, text: &str) -> io::Result<()> {
    out.set_color(style)?;
    out.write_all(text.as_bytes())?;
    out.reset()
}
