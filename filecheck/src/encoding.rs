//! The marks with which a file says how it is encoded.

/// UTF-8's, which some editors start a file with.
pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub(crate) fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}

/// A file's bytes, or the first of them, without a byte order mark. An error if that says UTF-16.
pub fn without_mark(bytes: &[u8]) -> Result<&[u8], &'static str> {
    if is_utf16(bytes) {
        return Err("the file is UTF-16; save it as UTF-8");
    }
    Ok(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes))
}
