//! Two's-complement integers of any width: the type, its constructors and its conversions.

mod arithmetic;
mod bits;
#[cfg(test)]
mod tests;
mod text;

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint};
use num_traits::{One, ToPrimitive};

/// A bit pattern of a fixed width, at least 1. It has no sign: each operation says how it reads it.
///
/// Operations on two integers need equal widths, and wrap unless their name says otherwise.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Int(Repr);

/// The width alone decides the variant, and bits above it are zero, so equality is structural.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    /// Two halves, because the alignment of `u128` would double the size.
    Small {
        width: u32,
        low: u64,
        high: u64,
    },
    Big {
        width: u32,
        bits: Box<BigUint>,
    },
}

const SMALL_WIDTH: u32 = 128;

impl Int {
    /// `value`, truncated or zero-extended to `width`.
    #[inline]
    pub(crate) fn from_u128(width: u32, value: u128) -> Self {
        debug_assert!(width > 0);
        if width > SMALL_WIDTH {
            return Self::from_big(width, value.into());
        }
        let value = value & (u128::MAX >> (SMALL_WIDTH - width));
        let (low, high) = (value as u64, (value >> 64) as u64);
        Self(Repr::Small { width, low, high })
    }

    /// `value`, truncated or sign-extended to `width`.
    #[inline]
    pub(crate) fn from_i128(width: u32, value: i128) -> Self {
        if width > SMALL_WIDTH {
            return Self::from_signed_big(width, value.into());
        }
        Self::from_u128(width, value as u128)
    }

    /// `value`, truncated or zero-extended to `width`.
    #[inline]
    pub(crate) fn from_u64(width: u32, value: u64) -> Self {
        Self::from_u128(width, value.into())
    }

    /// `value`, truncated or sign-extended to `width`.
    #[inline]
    pub(crate) fn from_i64(width: u32, value: i64) -> Self {
        Self::from_i128(width, value.into())
    }

    /// An `i1`.
    pub(crate) fn from_bool(value: bool) -> Self {
        Self::from_u128(1, value.into())
    }

    /// The first byte is the least significant.
    pub(crate) fn from_le_bytes(width: u32, bytes: &[u8]) -> Self {
        if width > SMALL_WIDTH {
            return Self::from_big(width, BigUint::from_bytes_le(bytes));
        }
        let value = bytes.iter().rfold(0, |sum, &b| sum << 8 | u128::from(b));
        Self::from_u128(width, value)
    }

    pub(crate) fn zero(width: u32) -> Self {
        Self::from_u128(width, 0)
    }

    pub(crate) fn one(width: u32) -> Self {
        Self::from_u128(width, 1)
    }

    /// -1, which is also the largest unsigned value.
    pub(crate) fn all_ones(width: u32) -> Self {
        Self::from_i128(width, -1)
    }

    /// Only the sign bit.
    pub(crate) fn signed_min(width: u32) -> Self {
        Self::single_bit(width, width - 1)
    }

    pub(crate) fn signed_max(width: u32) -> Self {
        Self::low_mask(width, width - 1)
    }

    /// 2 to the power `index`; zero if that does not fit.
    pub(crate) fn single_bit(width: u32, index: u32) -> Self {
        Self::one(width).shl(index)
    }

    /// The lowest `count` bits set.
    pub(crate) fn low_mask(width: u32, count: u32) -> Self {
        Self::all_ones(width).shl(count).not()
    }

    /// The highest `count` bits set.
    pub(crate) fn high_mask(width: u32, count: u32) -> Self {
        Self::all_ones(width).lshr(count).not()
    }

    #[inline]
    pub(crate) fn width(&self) -> u32 {
        match self.0 {
            Repr::Small { width, .. } | Repr::Big { width, .. } => width,
        }
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub(crate) fn to_u128(&self) -> Option<u128> {
        self.small().or_else(|| self.big().to_u128())
    }

    /// The signed value, if it fits.
    #[inline]
    pub(crate) fn to_i128(&self) -> Option<i128> {
        self.small_signed().or_else(|| self.signed_big().to_i128())
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub(crate) fn to_u64(&self) -> Option<u64> {
        self.to_u128()?.try_into().ok()
    }

    /// The signed value, if it fits.
    #[inline]
    pub(crate) fn to_i64(&self) -> Option<i64> {
        self.to_i128()?.try_into().ok()
    }

    /// The unsigned value, if it is less than `limit`: a valid shift amount or lane, say.
    #[inline]
    pub(crate) fn below(&self, limit: u32) -> Option<u32> {
        let value = u32::try_from(self.to_u128()?).ok()?;
        (value < limit).then_some(value)
    }

    /// The lowest 64 bits.
    #[inline]
    pub(crate) fn low_u64(&self) -> u64 {
        match &self.0 {
            Repr::Small { low, .. } => *low,
            Repr::Big { bits, .. } => bits.iter_u64_digits().next().unwrap_or(0),
        }
    }

    /// As many bytes as the width needs, the least significant first.
    pub(crate) fn to_le_bytes(&self) -> Vec<u8> {
        let mut bytes = match self.small() {
            Some(value) => value.to_le_bytes().to_vec(),
            None => self.big().to_bytes_le(),
        };
        bytes.resize(self.width().div_ceil(8) as usize, 0);
        bytes
    }

    /// Truncates or zero-extends.
    #[inline]
    pub(crate) fn zext_or_trunc(&self, width: u32) -> Self {
        match self.small() {
            Some(value) => Self::from_u128(width, value),
            None => Self::from_big(width, self.big()),
        }
    }

    /// Truncates or sign-extends.
    #[inline]
    pub(crate) fn sext_or_trunc(&self, width: u32) -> Self {
        match self.small_signed() {
            Some(value) => Self::from_i128(width, value),
            None => Self::from_signed_big(width, self.signed_big()),
        }
    }

    pub(crate) fn zext(&self, width: u32) -> Self {
        debug_assert!(width >= self.width());
        self.zext_or_trunc(width)
    }

    pub(crate) fn sext(&self, width: u32) -> Self {
        debug_assert!(width >= self.width());
        self.sext_or_trunc(width)
    }

    pub(crate) fn trunc(&self, width: u32) -> Self {
        debug_assert!(width <= self.width());
        self.zext_or_trunc(width)
    }

    /// Compares as unsigned; `a.ucmp(&b).is_lt()` is `icmp ult`.
    #[inline]
    pub(crate) fn ucmp(&self, other: &Self) -> Ordering {
        match self.both_small(other) {
            Some((a, b)) => a.cmp(&b),
            None => self.big().cmp(&other.big()),
        }
    }

    /// Compares as signed; `a.scmp(&b).is_lt()` is `icmp slt`.
    #[inline]
    pub(crate) fn scmp(&self, other: &Self) -> Ordering {
        let by_sign = other.is_negative().cmp(&self.is_negative());
        by_sign.then_with(|| self.ucmp(other))
    }

    pub(crate) fn umin(&self, other: &Self) -> Self {
        std::cmp::min_by(self, other, |a, b| a.ucmp(b)).clone()
    }

    pub(crate) fn umax(&self, other: &Self) -> Self {
        std::cmp::max_by(self, other, |a, b| a.ucmp(b)).clone()
    }

    pub(crate) fn smin(&self, other: &Self) -> Self {
        std::cmp::min_by(self, other, |a, b| a.scmp(b)).clone()
    }

    pub(crate) fn smax(&self, other: &Self) -> Self {
        std::cmp::max_by(self, other, |a, b| a.scmp(b)).clone()
    }

    #[inline]
    fn small(&self) -> Option<u128> {
        match self.0 {
            Repr::Small { low, high, .. } => Some(u128::from(high) << 64 | u128::from(low)),
            Repr::Big { .. } => None,
        }
    }

    #[inline]
    fn small_signed(&self) -> Option<i128> {
        let value = self.small()?;
        let spare = SMALL_WIDTH - self.width();
        Some((value << spare) as i128 >> spare)
    }

    #[inline]
    fn both_small(&self, other: &Self) -> Option<(u128, u128)> {
        debug_assert_eq!(self.width(), other.width());
        Some((self.small()?, other.small()?))
    }

    fn big(&self) -> BigUint {
        match &self.0 {
            Repr::Small { low, high, .. } => (u128::from(*high) << 64 | u128::from(*low)).into(),
            Repr::Big { bits, .. } => (**bits).clone(),
        }
    }

    fn signed_big(&self) -> BigInt {
        let unsigned = BigInt::from(self.big());
        if self.is_negative() { unsigned - (BigInt::one() << self.width()) } else { unsigned }
    }

    fn from_big(width: u32, mut bits: BigUint) -> Self {
        if bits.bits() > width.into() {
            bits &= (BigUint::one() << width) - 1u8;
        }
        match bits.to_u128() {
            Some(value) if width <= SMALL_WIDTH => Self::from_u128(width, value),
            _ => Self(Repr::Big { width, bits: Box::new(bits) }),
        }
    }

    fn from_signed_big(width: u32, value: BigInt) -> Self {
        let mask = (BigInt::one() << width) - 1;
        let bits: BigInt = value & mask;
        Self::from_big(width, bits.into_parts().1)
    }
}
