//! The marks that editors leave in a text file.

pub use alight_filecheck::{BYTE_ORDER_MARK, without_mark};

/// The line end that `file` uses, going by its first line.
pub fn line_end(file: &[u8]) -> &'static str {
    match memchr::memchr(b'\n', file) {
        Some(end) if file[..end].ends_with(b"\r") => "\r\n",
        _ => "\n",
    }
}
