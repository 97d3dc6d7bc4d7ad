//! Quoting, wording and the marks of a text file, for all of Alight's crates.

use std::borrow::Cow;
use std::path::Path;

pub use alight_filecheck::{BYTE_ORDER_MARK, without_mark};

/// The line end that `file` uses, going by its first line.
pub fn line_end(file: &[u8]) -> &'static str {
    match memchr::memchr(b'\n', file) {
        Some(end) if file[..end].ends_with(b"\r") => "\r\n",
        _ => "\n",
    }
}

/// `word` as one word of a POSIX shell command.
pub(crate) fn shell_quoted(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r#"'"'"'"#)).into()
}

/// `path` as one word of a POSIX shell command.
pub(crate) fn path_quoted(path: &Path) -> String {
    shell_quoted(&path.to_string_lossy()).into_owned()
}

/// `1 test`, `2 tests`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `text` and blanks up to `width`. A width in a format string panics above 65,535.
pub fn padded(text: &str, width: usize) -> String {
    text.to_owned() + &" ".repeat(width.saturating_sub(text.chars().count()))
}
