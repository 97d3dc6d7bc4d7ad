//! Reading and printing [`Int`].

use std::fmt;

use num_bigint::BigUint;

use super::Int;

impl Int {
    /// Reads digits in `radix` after an optional `-`. A value too wide wraps, as in LLVM's reader.
    pub(crate) fn parse(width: u32, text: &str, radix: u32) -> Option<Self> {
        let digits = text.strip_prefix('-').unwrap_or(text);
        if !digits.chars().all(|c| c.is_digit(radix)) {
            return None;
        }
        let magnitude = match u128::from_str_radix(digits, radix) {
            Ok(value) => Self::from_u128(width, value),
            Err(_) => Self::from_big(width, BigUint::parse_bytes(digits.as_bytes(), radix)?),
        };
        Some(if digits.len() < text.len() { magnitude.neg() } else { magnitude })
    }
}

/// Signed decimal, as IR has it, except that an `i1` is `0` or `-1`.
impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.small_signed() {
            Some(value) => fmt::Display::fmt(&value, f),
            None => fmt::Display::fmt(&self.signed_big(), f),
        }
    }
}

impl fmt::UpperHex for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::UpperHex::fmt(&self.big(), f)
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self}", self.width())
    }
}
