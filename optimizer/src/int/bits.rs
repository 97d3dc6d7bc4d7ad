//! Logic, shifts, bit counts and tests of shape on [`Int`].

use super::{Int, Repr, SMALL_WIDTH};

impl Int {
    #[inline]
    pub(crate) fn and(&self, other: &Self) -> Self {
        match self.both_small(other) {
            Some((a, b)) => Self::from_u128(self.width(), a & b),
            None => Self::from_big(self.width(), self.big() & other.big()),
        }
    }

    #[inline]
    pub(crate) fn or(&self, other: &Self) -> Self {
        match self.both_small(other) {
            Some((a, b)) => Self::from_u128(self.width(), a | b),
            None => Self::from_big(self.width(), self.big() | other.big()),
        }
    }

    #[inline]
    pub(crate) fn xor(&self, other: &Self) -> Self {
        match self.both_small(other) {
            Some((a, b)) => Self::from_u128(self.width(), a ^ b),
            None => Self::from_big(self.width(), self.big() ^ other.big()),
        }
    }

    #[inline]
    pub(crate) fn not(&self) -> Self {
        self.xor(&Self::all_ones(self.width()))
    }

    /// Like the other shifts, it shifts everything out when the amount is the width or more.
    #[inline]
    pub(crate) fn shl(&self, amount: u32) -> Self {
        match self.small() {
            _ if amount >= self.width() => Self::zero(self.width()),
            Some(value) => Self::from_u128(self.width(), value << amount),
            None => Self::from_big(self.width(), self.big() << amount),
        }
    }

    #[inline]
    pub(crate) fn lshr(&self, amount: u32) -> Self {
        match self.small() {
            _ if amount >= self.width() => Self::zero(self.width()),
            Some(value) => Self::from_u128(self.width(), value >> amount),
            None => Self::from_big(self.width(), self.big() >> amount),
        }
    }

    #[inline]
    pub(crate) fn ashr(&self, amount: u32) -> Self {
        if self.is_negative() { self.not().lshr(amount).not() } else { self.lshr(amount) }
    }

    /// The high half of `self:low` shifted left by `amount` modulo the width.
    pub(crate) fn funnel_left(&self, low: &Self, amount: u32) -> Self {
        let amount = amount % self.width();
        self.shl(amount).or(&low.lshr(self.width() - amount))
    }

    /// The low half of `self:low` shifted right by `amount` modulo the width.
    pub(crate) fn funnel_right(&self, low: &Self, amount: u32) -> Self {
        let amount = amount % self.width();
        self.shl(self.width() - amount).or(&low.lshr(amount))
    }

    /// The unsigned value modulo the width: the amount that a rotate or funnel shift uses.
    pub(crate) fn modulo_width(&self) -> u32 {
        let width = Self::from_u64(self.width(), self.width().into());
        self.urem(&width).map_or(0, |amount| amount.low_u64() as u32)
    }

    /// The `width` bits that start at bit `offset`.
    pub(crate) fn extract(&self, offset: u32, width: u32) -> Self {
        self.lshr(offset).zext_or_trunc(width)
    }

    /// A copy with `field` in the bits that start at bit `offset`.
    pub(crate) fn insert(&self, offset: u32, field: &Self) -> Self {
        let hole = Self::low_mask(self.width(), field.width()).shl(offset);
        self.and(&hole.not()).or(&field.zext(self.width()).shl(offset))
    }

    /// The width must be a whole number of bytes.
    pub(crate) fn swap_bytes(&self) -> Self {
        debug_assert!(self.width().is_multiple_of(8));
        let mut bytes = self.to_le_bytes();
        bytes.reverse();
        Self::from_le_bytes(self.width(), &bytes)
    }

    pub(crate) fn reverse_bits(&self) -> Self {
        let bytes: Vec<u8> = self.to_le_bytes().iter().rev().map(|b| b.reverse_bits()).collect();
        let padded = self.width().next_multiple_of(8);
        Self::from_le_bytes(padded, &bytes).extract(padded - self.width(), self.width())
    }

    /// Bit 0 is the least significant. Bits past the width are clear.
    #[inline]
    pub(crate) fn bit(&self, index: u32) -> bool {
        match &self.0 {
            Repr::Small { low, .. } if index < 64 => low >> index & 1 == 1,
            Repr::Small { high, .. } => index < SMALL_WIDTH && high >> (index - 64) & 1 == 1,
            Repr::Big { bits, .. } => bits.bit(index.into()),
        }
    }

    /// The fewest bits that hold the unsigned value; 0 for zero.
    #[inline]
    pub(crate) fn active_bits(&self) -> u32 {
        match self.small() {
            Some(value) => SMALL_WIDTH - value.leading_zeros(),
            None => self.big().bits() as u32,
        }
    }

    /// The fewest bits that hold the signed value; at least 1.
    pub(crate) fn significant_bits(&self) -> u32 {
        self.width() - self.sign_bits() + 1
    }

    /// How many of the highest bits equal the sign bit, itself included.
    pub(crate) fn sign_bits(&self) -> u32 {
        if self.is_negative() { self.leading_ones() } else { self.leading_zeros() }
    }

    pub(crate) fn leading_zeros(&self) -> u32 {
        self.width() - self.active_bits()
    }

    pub(crate) fn leading_ones(&self) -> u32 {
        self.not().leading_zeros()
    }

    /// The width, for zero.
    #[inline]
    pub(crate) fn trailing_zeros(&self) -> u32 {
        match self.small() {
            Some(value) => value.trailing_zeros().min(self.width()),
            None => self.big().trailing_zeros().map_or(self.width(), |n| n as u32),
        }
    }

    pub(crate) fn trailing_ones(&self) -> u32 {
        self.not().trailing_zeros()
    }

    #[inline]
    pub(crate) fn count_ones(&self) -> u32 {
        match self.small() {
            Some(value) => value.count_ones(),
            None => self.big().count_ones() as u32,
        }
    }

    /// The exponent, if this is a power of two.
    pub(crate) fn exact_log2(&self) -> Option<u32> {
        self.is_power_of_two().then(|| self.trailing_zeros())
    }

    #[inline]
    pub(crate) fn is_zero(&self) -> bool {
        self.to_u128() == Some(0)
    }

    #[inline]
    pub(crate) fn is_one(&self) -> bool {
        self.to_u128() == Some(1)
    }

    #[inline]
    pub(crate) fn is_all_ones(&self) -> bool {
        self.to_i128() == Some(-1)
    }

    #[inline]
    pub(crate) fn is_negative(&self) -> bool {
        self.bit(self.width() - 1)
    }

    /// Greater than zero, read as signed.
    pub(crate) fn is_positive(&self) -> bool {
        !self.is_negative() && !self.is_zero()
    }

    pub(crate) fn is_signed_min(&self) -> bool {
        self.trailing_zeros() == self.width() - 1
    }

    /// Exactly one bit is set; it may be the sign bit.
    pub(crate) fn is_power_of_two(&self) -> bool {
        self.count_ones() == 1
    }

    /// One run of ones that starts at bit 0. Zero is not a mask.
    pub(crate) fn is_low_mask(&self) -> bool {
        !self.is_zero() && self.count_ones() == self.active_bits()
    }

    /// Some bit is set in both.
    pub(crate) fn intersects(&self, other: &Self) -> bool {
        !self.and(other).is_zero()
    }

    /// Every bit set here is set in `other`.
    pub(crate) fn is_subset_of(&self, other: &Self) -> bool {
        self.and(other) == *self
    }
}
