//! Quoting, wording and the marks of a text file, for all of Alight's crates.

use std::borrow::Cow;
use std::path::Path;

/// UTF-8's, which some editors start a file with.
pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The line end that `file` uses, going by its first line.
pub fn line_end(file: &[u8]) -> &'static str {
    match memchr::memchr(b'\n', file) {
        Some(end) if file[..end].ends_with(b"\r") => "\r\n",
        _ => "\n",
    }
}

/// A file's bytes, or the first of them, without a byte order mark. An error if that says UTF-16.
pub fn without_mark(bytes: &[u8]) -> Result<&[u8], &'static str> {
    match bytes {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Err("the file is UTF-16; save it as UTF-8"),
        _ => Ok(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)),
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
