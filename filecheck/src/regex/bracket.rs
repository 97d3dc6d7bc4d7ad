//! Sets of bytes, and the `[...]` expressions that spell them.

use bstr::ByteSlice;

use super::SyntaxError;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ByteSet([u64; 4]);

impl ByteSet {
    pub(super) const ALL_BUT_NEWLINE: Self = Self([!(1 << b'\n'), !0, !0, !0]);

    pub(super) fn of(byte: u8, ignore_case: bool) -> Self {
        let mut set = Self::default();
        set.extend([byte]);
        if ignore_case {
            set.extend([byte.to_ascii_lowercase(), byte.to_ascii_uppercase()]);
        }
        set
    }

    #[inline]
    pub(super) fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    /// How many bytes at the start of `bytes` are in the set.
    #[inline]
    pub(super) fn run_length(&self, bytes: &[u8]) -> usize {
        let outsider = if *self == Self::ALL_BUT_NEWLINE {
            memchr::memchr(b'\n', bytes)
        } else {
            bytes.iter().position(|&byte| !self.contains(byte))
        };
        outsider.unwrap_or(bytes.len())
    }

    pub(super) fn members(self) -> impl Iterator<Item = u8> {
        (0..=u8::MAX).filter(move |&byte| self.contains(byte))
    }

    fn extend(&mut self, bytes: impl IntoIterator<Item = u8>) {
        for byte in bytes {
            self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
        }
    }
}

/// Parses what follows a `[`, up to and including its `]`.
pub(super) fn parse(rest: &mut &[u8], ignore_case: bool) -> Result<ByteSet, SyntaxError> {
    let mut set = ByteSet::default();
    let negated = eat(rest, b"^");
    if let [first @ (b']' | b'-'), after @ ..] = *rest {
        set.extend([*first]);
        *rest = after;
    }
    while !matches!(rest, [] | [b']', ..] | [b'-', b']', ..]) {
        add_term(rest, &mut set)?;
    }
    if eat(rest, b"-") {
        set.extend([b'-']);
    }
    if !eat(rest, b"]") {
        return Err(SyntaxError::Brackets);
    }
    if ignore_case {
        set.extend(set.members().flat_map(|b| [b.to_ascii_lowercase(), b.to_ascii_uppercase()]));
    }
    if negated {
        set = ByteSet(std::array::from_fn(|i| !set.0[i] & ByteSet::ALL_BUT_NEWLINE.0[i]));
    }
    Ok(set)
}

/// Steps over `text`, if `rest` starts with it.
pub(super) fn eat(rest: &mut &[u8], text: &[u8]) -> bool {
    rest.strip_prefix(text).map(|after| *rest = after).is_some()
}

fn add_term(rest: &mut &[u8], set: &mut ByteSet) -> Result<(), SyntaxError> {
    if rest.starts_with(b"-") {
        return Err(SyntaxError::Range);
    }
    if eat(rest, b"[:") {
        let belongs = class(rest)?;
        set.extend((0..=127).filter(belongs));
    } else if eat(rest, b"[=") {
        if matches!(rest, [b'-' | b']', ..]) {
            return Err(SyntaxError::CollatingElement);
        }
        set.extend([collating_element(rest, b"=]")?]);
    } else {
        // LLVM orders the ends of a range as signed characters.
        let first = symbol(rest)?.cast_signed();
        let mut last = first;
        if matches!(rest, [b'-', end, ..] if *end != b']') {
            *rest = &rest[1..];
            last = symbol(rest)?.cast_signed();
        }
        if first > last {
            return Err(SyntaxError::Range);
        }
        set.extend((first..=last).map(i8::cast_unsigned));
    }
    Ok(())
}

/// Parses the `name:]` of a character class.
fn class(rest: &mut &[u8]) -> Result<fn(&u8) -> bool, SyntaxError> {
    if rest.is_empty() {
        return Err(SyntaxError::Brackets);
    }
    let (name, after) = rest.split_at(rest.iter().take_while(|b| b.is_ascii_alphabetic()).count());
    let belongs: fn(&u8) -> bool = match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| b" \t".contains(byte),
        b"cntrl" => |byte| byte.is_ascii_control() && *byte != 0,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| byte.is_ascii_graphic() || *byte == b' ',
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| b" \t\n\x0b\x0c\r".contains(byte),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return Err(SyntaxError::Class),
    };
    if after.is_empty() {
        return Err(SyntaxError::Brackets);
    }
    *rest = after.strip_prefix(b":]").ok_or(SyntaxError::Class)?;
    Ok(belongs)
}

fn symbol(rest: &mut &[u8]) -> Result<u8, SyntaxError> {
    if eat(rest, b"[.") {
        return collating_element(rest, b".]");
    }
    rest.split_off_first().copied().ok_or(SyntaxError::Brackets)
}

fn collating_element(rest: &mut &[u8], end: &[u8]) -> Result<u8, SyntaxError> {
    let (name, after) = rest.split_once_str(end).ok_or(SyntaxError::Brackets)?;
    *rest = after;
    if let [byte] = name {
        return Ok(*byte);
    }
    let unnamed = (0..=127u8).filter(|byte| !byte.is_ascii_alphabetic());
    unnamed
        .zip(CHARACTER_NAMES.split_ascii_whitespace())
        .find(|(_, names)| names.split('/').any(|known| known.as_bytes() == name))
        .map(|(byte, _)| byte)
        .ok_or(SyntaxError::CollatingElement)
}

/// POSIX's names for the ASCII characters other than letters, in order, with `/` between synonyms.
const CHARACTER_NAMES: &str = "\
    NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab \
    FF/form-feed CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC IS4/FS \
    IS3/GS IS2/RS IS1/US space exclamation-mark quotation-mark number-sign dollar-sign \
    percent-sign ampersand apostrophe left-parenthesis right-parenthesis asterisk plus-sign comma \
    hyphen/hyphen-minus period/full-stop slash/solidus zero one two three four five six seven \
    eight nine colon semicolon less-than-sign equals-sign greater-than-sign question-mark \
    commercial-at left-square-bracket backslash/reverse-solidus right-square-bracket \
    circumflex/circumflex-accent underscore/low-line grave-accent left-brace/left-curly-bracket \
    vertical-line right-brace/right-curly-bracket tilde DEL";
