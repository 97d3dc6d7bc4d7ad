//! Wrapping, overflow-reporting and saturating arithmetic on [`Int`].

use super::Int;

impl Int {
    #[inline]
    pub(crate) fn add(&self, other: &Self) -> Self {
        match self.both_small(other) {
            Some((a, b)) => Self::from_u128(self.width(), a.wrapping_add(b)),
            None => Self::from_big(self.width(), self.big() + other.big()),
        }
    }

    #[inline]
    pub(crate) fn sub(&self, other: &Self) -> Self {
        match self.both_small(other) {
            Some((a, b)) => Self::from_u128(self.width(), a.wrapping_sub(b)),
            None => Self::from_signed_big(self.width(), self.signed_big() - other.signed_big()),
        }
    }

    #[inline]
    pub(crate) fn mul(&self, other: &Self) -> Self {
        match self.both_small(other) {
            Some((a, b)) => Self::from_u128(self.width(), a.wrapping_mul(b)),
            None => Self::from_big(self.width(), self.big() * other.big()),
        }
    }

    /// Adds a small signed number: `c.offset(-1)` is `C - 1`.
    pub(crate) fn offset(&self, by: i64) -> Self {
        self.add(&Self::from_i64(self.width(), by))
    }

    pub(crate) fn neg(&self) -> Self {
        Self::zero(self.width()).sub(self)
    }

    /// The signed minimum stays as it is, which is its magnitude when read as unsigned.
    pub(crate) fn abs(&self) -> Self {
        if self.is_negative() { self.neg() } else { self.clone() }
    }

    /// `None` for a zero divisor.
    pub(crate) fn udiv(&self, divisor: &Self) -> Option<Self> {
        (!divisor.is_zero()).then(|| match self.both_small(divisor) {
            Some((a, b)) => Self::from_u128(self.width(), a / b),
            None => Self::from_big(self.width(), self.big() / divisor.big()),
        })
    }

    /// `None` for a zero divisor.
    pub(crate) fn urem(&self, divisor: &Self) -> Option<Self> {
        Some(self.sub(&self.udiv(divisor)?.mul(divisor)))
    }

    /// Rounds towards zero. `None` for a zero divisor, and for the signed minimum over -1.
    pub(crate) fn sdiv(&self, divisor: &Self) -> Option<Self> {
        if self.is_signed_min() && divisor.is_all_ones() {
            return None;
        }
        let magnitude = self.abs().udiv(&divisor.abs())?;
        let negative = self.is_negative() != divisor.is_negative();
        Some(if negative { magnitude.neg() } else { magnitude })
    }

    /// Has the dividend's sign. `None` where [`Self::sdiv`] is.
    pub(crate) fn srem(&self, divisor: &Self) -> Option<Self> {
        Some(self.sub(&self.sdiv(divisor)?.mul(divisor)))
    }

    /// The wrapped result, and whether it overflowed; likewise the other `_overflow` methods.
    #[inline]
    pub(crate) fn uadd_overflow(&self, other: &Self) -> (Self, bool) {
        let sum = self.add(other);
        let overflow = sum.ucmp(self).is_lt();
        (sum, overflow)
    }

    #[inline]
    pub(crate) fn sadd_overflow(&self, other: &Self) -> (Self, bool) {
        let sum = self.add(other);
        let overflow = sum.scmp(self).is_lt() != other.is_negative();
        (sum, overflow)
    }

    #[inline]
    pub(crate) fn usub_overflow(&self, other: &Self) -> (Self, bool) {
        (self.sub(other), self.ucmp(other).is_lt())
    }

    #[inline]
    pub(crate) fn ssub_overflow(&self, other: &Self) -> (Self, bool) {
        let difference = self.sub(other);
        let overflow = difference.is_negative() != self.scmp(other).is_lt();
        (difference, overflow)
    }

    pub(crate) fn umul_overflow(&self, other: &Self) -> (Self, bool) {
        let width = self.width();
        let product = self.zext(2 * width).mul(&other.zext(2 * width));
        (product.trunc(width), product.active_bits() > width)
    }

    pub(crate) fn smul_overflow(&self, other: &Self) -> (Self, bool) {
        let width = self.width();
        let product = self.sext(2 * width).mul(&other.sext(2 * width));
        (product.trunc(width), product.significant_bits() > width)
    }

    /// Overflows when a set bit is shifted out, or the amount is the width or more.
    pub(crate) fn ushl_overflow(&self, amount: u32) -> (Self, bool) {
        let overflow = amount >= self.width() || amount > self.leading_zeros();
        (self.shl(amount), overflow)
    }

    /// Overflows when a bit unlike the result's sign is shifted out, or the amount is the width or more.
    pub(crate) fn sshl_overflow(&self, amount: u32) -> (Self, bool) {
        (self.shl(amount), amount >= self.sign_bits())
    }

    pub(crate) fn uadd_sat(&self, other: &Self) -> Self {
        saturate(self.uadd_overflow(other), Self::all_ones)
    }

    pub(crate) fn usub_sat(&self, other: &Self) -> Self {
        saturate(self.usub_overflow(other), Self::zero)
    }

    pub(crate) fn ushl_sat(&self, amount: u32) -> Self {
        saturate(self.ushl_overflow(amount), Self::all_ones)
    }

    pub(crate) fn sadd_sat(&self, other: &Self) -> Self {
        saturate(self.sadd_overflow(other), self.limit_of_same_sign())
    }

    pub(crate) fn ssub_sat(&self, other: &Self) -> Self {
        saturate(self.ssub_overflow(other), self.limit_of_same_sign())
    }

    pub(crate) fn sshl_sat(&self, amount: u32) -> Self {
        saturate(self.sshl_overflow(amount), self.limit_of_same_sign())
    }

    fn limit_of_same_sign(&self) -> fn(u32) -> Self {
        if self.is_negative() { Self::signed_min } else { Self::signed_max }
    }

    /// The number that this one multiplies to 1, which only odd numbers have.
    pub(crate) fn multiplicative_inverse(&self) -> Option<Self> {
        if !self.bit(0) {
            return None;
        }
        // Newton's iteration doubles the number of correct low bits each time.
        let two = Self::from_u64(self.width(), 2);
        let mut inverse = self.clone();
        while !inverse.mul(self).is_one() {
            inverse = inverse.mul(&two.sub(&inverse.mul(self)));
        }
        Some(inverse)
    }
}

fn saturate((value, overflow): (Int, bool), limit: fn(u32) -> Int) -> Int {
    if overflow { limit(value.width()) } else { value }
}
