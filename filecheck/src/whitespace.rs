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

/// Turns each run of blanks in `text[from..]` into one space, eight bytes at a time.
pub(crate) fn collapse_blanks(text: &mut Vec<u8>, from: usize) {
    let padding = (text.len() - from).next_multiple_of(8) - (text.len() - from);
    // Growing by the usual half or double could claim far more memory than a large input needs.
    text.reserve_exact(padding);
    text.extend(std::iter::repeat_n(0, padding));
    let tail = &mut text[from..];
    let (mut kept, mut carry) = (0, 0);
    for at in (0..tail.len()).step_by(8) {
        let word = u64::from_le_bytes(*tail[at..].first_chunk().expect("the tail is padded"));
        let tabs = bytes_equal_to(b'\t', word);
        let blanks = tabs | bytes_equal_to(b' ', word);
        let repeats = blanks & (blanks << 8 | carry);
        carry = blanks >> 56;
        let bytes = (word ^ (tabs * u64::from(b'\t' ^ b' '))).to_le_bytes();
        if repeats == 0 {
            tail[kept..kept + 8].copy_from_slice(&bytes);
            kept += 8;
        } else {
            for (byte, is_repeat) in bytes.into_iter().zip(repeats.to_le_bytes()) {
                tail[kept] = byte;
                kept += usize::from(1 - is_repeat);
            }
        }
    }
    text.truncate(from + kept - padding);
}

/// A word with 1 in each byte where `word` has `byte`, and 0 in the others.
#[inline]
fn bytes_equal_to(byte: u8, word: u64) -> u64 {
    const ONES: u64 = u64::MAX / 0xff;
    let difference = word ^ (ONES * u64::from(byte));
    !((((difference & (ONES * 0x7f)) + ONES * 0x7f) | difference) >> 7) & ONES
}

/// Where `offset` in the collapsed form of `original` lies in `original`.
pub(crate) fn original_offset(original: &[u8], offset: usize) -> usize {
    (0..offset).fold(0, |at, _| at + leading_blanks(&original[at..]).max(1))
}

#[cfg(test)]
mod tests {
    #[test]
    fn blanks_collapse_wherever_they_fall_in_a_word() {
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..2000 {
            let mut text: Vec<u8> =
                (0..rng.usize(..40)).map(|_| *rng.choice(b"  \ta!\0\x89\xa0").unwrap()).collect();
            let from = rng.usize(..=text.len());
            let mut tail: Vec<u8> =
                text[from..].iter().map(|&byte| if byte == b'\t' { b' ' } else { byte }).collect();
            tail.dedup_by(|one, other| (*one, *other) == (b' ', b' '));
            let expected = [&text[..from], &tail].concat();
            super::collapse_blanks(&mut text, from);
            assert_eq!(text, expected);
        }
    }
}
