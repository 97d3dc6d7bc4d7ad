//! The marks that editors leave in a text file.

use std::borrow::Cow;

pub use alight_filecheck::encoding::{BYTE_ORDER_MARK, without_mark};

/// The text of a user's file, without any byte order mark. It is owned exactly if bytes that are not
/// UTF-8 had to be replaced. UTF-16 is an error.
pub fn decode(file: &[u8]) -> Result<Cow<'_, str>, &'static str> {
    without_mark(file).map(String::from_utf8_lossy)
}

/// Like [`decode`], for a file in which every byte counts.
pub fn decode_strictly(file: &[u8]) -> Result<&str, String> {
    str::from_utf8(without_mark(file)?).map_err(|error| error.to_string())
}

/// The line end that `file` uses, going by its first line.
pub fn line_end(file: &[u8]) -> &'static str {
    match memchr::memchr(b'\n', file) {
        Some(end) if file[..end].ends_with(b"\r") => "\r\n",
        _ => "\n",
    }
}
