//! Numeric formats and expressions, on integers of any size.

use std::ops::Range;

use num_bigint::{BigInt, Sign};

use crate::check_file::VariableId;
use crate::limits;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Notation {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

/// A printf-like format, such as `%#.8x`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Format {
    pub(crate) notation: Notation,
    pub(crate) precision: u32,
    /// Whether the digits come after `0x`.
    pub(crate) prefixed: bool,
}

impl Format {
    pub(crate) fn name(self) -> &'static str {
        match self.notation {
            Notation::Unsigned => "%u",
            Notation::Signed => "%d",
            Notation::LowerHex => "%x",
            Notation::UpperHex => "%X",
        }
    }

    pub(crate) fn is_hex(self) -> bool {
        matches!(self.notation, Notation::LowerHex | Notation::UpperHex)
    }

    fn radix(self) -> u32 {
        if self.is_hex() { 16 } else { 10 }
    }

    fn prefix(self) -> &'static str {
        if self.prefixed { "0x" } else { "" }
    }

    /// A regex for any number in this format.
    pub(crate) fn regex(self) -> String {
        let (lead, letters) = match self.notation {
            Notation::Unsigned => ("", ""),
            Notation::Signed => ("-?", ""),
            Notation::LowerHex => (self.prefix(), "a-f"),
            Notation::UpperHex => (self.prefix(), "A-F"),
        };
        match self.precision {
            0 => format!("{lead}[0-9{letters}]+"),
            least => format!("{lead}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{least}}}"),
        }
    }

    /// None if the format cannot show `value`.
    pub(crate) fn write(self, value: &BigInt) -> Option<String> {
        let negative = value.sign() == Sign::Minus;
        let width = self.precision as usize;
        if (negative && self.notation != Notation::Signed) || width > limits::DIGITS {
            return None;
        }
        let mut digits = value.magnitude().to_str_radix(self.radix());
        if self.notation == Notation::UpperHex {
            digits.make_ascii_uppercase();
        }
        Some(format!("{}{}{digits:0>width$}", if negative { "-" } else { "" }, self.prefix()))
    }

    /// The value of text that this format matched. None if it is too long.
    pub(crate) fn read(self, text: &[u8]) -> Option<BigInt> {
        let digits =
            text.get(self.prefix().len()..).filter(|digits| digits.len() <= limits::DIGITS)?;
        BigInt::parse_bytes(digits, self.radix())
    }
}

/// The length of the marker that `text` starts with, such as `0x`, and the radix that it selects.
pub(crate) fn radix_marker(text: &[u8]) -> (usize, u32) {
    match text {
        [b'0', b'x' | b'X', ..] => (2, 16),
        [b'0', b'b' | b'B', ..] => (2, 2),
        [b'0', b'o', ..] => (2, 8),
        [b'0', b'0'..=b'9', ..] => (1, 8),
        _ => (0, 10),
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
}

impl Operator {
    fn apply(self, left: BigInt, right: BigInt) -> Option<BigInt> {
        let result = match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left.checked_div(&right)?,
            Self::Min => left.min(right),
            Self::Max => left.max(right),
        };
        (result.bits() <= 4 * limits::DIGITS as u64).then_some(result)
    }
}

#[derive(Debug)]
pub(crate) enum Term {
    Literal(BigInt),
    /// A variable, and where its name is.
    Variable(VariableId, Range<usize>),
    Apply(Operator),
}

/// Why an expression has no value.
#[derive(Debug)]
pub(crate) enum Fault {
    /// The variable whose name is here has none.
    Undefined(Range<usize>),
    Overflow,
}

/// Terms in postfix order, so that a long sum needs no recursion.
#[derive(Debug, Default)]
pub(crate) struct Expression(pub(crate) Vec<Term>);

impl Expression {
    /// `lookup` gives a variable's value from its id and the place of its name.
    pub(crate) fn evaluate(
        &self,
        lookup: impl Fn(VariableId, Range<usize>) -> Result<BigInt, Fault>,
    ) -> Result<BigInt, Vec<Fault>> {
        let mut faults = Vec::new();
        let mut stack: Vec<Option<BigInt>> = Vec::new();
        for term in &self.0 {
            let value = match term {
                Term::Literal(value) => Some(Ok(value.clone())),
                Term::Variable(id, name) => Some(lookup(*id, name.clone())),
                Term::Apply(operator) => {
                    let (right, left) = (stack.pop().flatten(), stack.pop().flatten());
                    left.zip(right)
                        .map(|(left, right)| operator.apply(left, right).ok_or(Fault::Overflow))
                }
            };
            stack.push(value.and_then(|value| value.map_err(|fault| faults.push(fault)).ok()));
        }
        stack.pop().flatten().ok_or(faults)
    }
}
