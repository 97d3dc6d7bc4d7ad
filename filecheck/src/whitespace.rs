//! FileCheck's view of whitespace: CRLF is LF, and unless strict, a run of blanks is one space.

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// How many blanks `text` starts with.
pub(crate) fn leading_blanks(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| is_blank(byte)).count()
}

pub(crate) fn trim_end(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1)]
}

/// Turns each CRLF into LF.
pub(crate) fn unify_line_ends(text: &mut Vec<u8>) {
    let Some(first) = memchr::memchr(b'\r', text) else { return };
    let mut kept = first;
    for at in first..text.len() {
        text[kept] = text[at];
        kept += usize::from(!text[at..].starts_with(b"\r\n"));
    }
    text.truncate(kept);
}

/// Turns each run of blanks in `text[from..]` into one space.
pub(crate) fn collapse_blanks(text: &mut Vec<u8>, from: usize) {
    let tail = &mut text[from..];
    let mut kept = 0;
    let mut after_blank = false;
    for at in 0..tail.len() {
        let byte = tail[at];
        let blank = is_blank(byte);
        tail[kept] = if blank { b' ' } else { byte };
        kept += usize::from(!(blank & after_blank));
        after_blank = blank;
    }
    text.truncate(from + kept);
}

/// Where `offset` in the collapsed form of `original` lies in `original`.
pub(crate) fn original_offset(original: &[u8], offset: usize) -> usize {
    (0..offset).fold(0, |at, _| at + leading_blanks(&original[at..]).max(1))
}
