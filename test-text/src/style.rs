//! How explanations and findings show colour and other programs' text.

use std::borrow::Cow;
use std::fmt::Display;
use std::io;

use termcolor::{Color, ColorSpec, WriteColor};

/// A colour or a weight.
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named as it looks")]
pub enum Paint {
    Bold,
    Faint,
    Red,
    Green,
    Yellow,
}

/// Writes `text` in `paint`.
pub fn paint(out: &mut dyn WriteColor, paint: Paint, text: impl Display) -> io::Result<()> {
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

/// `text` with nothing in it that a terminal would obey.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_control = |c: char| c.is_control() && c != '\t';
    if text.contains(is_control) {
        text.replace(is_control, "\u{fffd}").into()
    } else {
        text.into()
    }
}

impl Paint {
    /// For a line of a diff, by its sign.
    pub fn of_diff_line(line: &str) -> Self {
        match line.as_bytes().first() {
            Some(b'-') => Self::Red,
            Some(b'+') => Self::Green,
            _ => Self::Faint,
        }
    }
}
