//! How explanations and findings show paths, colour and other programs' text.

use std::borrow::Cow;
use std::fmt::Display;
use std::io;
use std::path::Path;

use termcolor::{Color, ColorSpec, WriteColor};

#[derive(Clone, Copy)]
pub(crate) enum Paint {
    Bold,
    Faint,
    Red,
    Green,
    Yellow,
}

pub(crate) fn paint(out: &mut dyn WriteColor, paint: Paint, text: impl Display) -> io::Result<()> {
    let mut spec = ColorSpec::new();
    out.set_color(match paint {
        Paint::Bold => spec.set_bold(true),
        Paint::Faint => spec.set_dimmed(true),
        Paint::Red => spec.set_fg(Some(Color::Red)).set_bold(true),
        Paint::Green => spec.set_fg(Some(Color::Green)),
        Paint::Yellow => spec.set_fg(Some(Color::Yellow)),
    })?;
    write!(out, "{text}")?;
    out.reset()
}

/// `path` from the current folder, if it is below that.
pub(crate) fn short_path(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(&here).unwrap_or(path).display().to_string()
}

/// `text` with nothing in it that a terminal would obey.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let is_control = |c: char| c.is_control() && c != '\t';
    if text.contains(is_control) {
        text.replace(is_control, "\u{fffd}").into()
    } else {
        text.into()
    }
}
