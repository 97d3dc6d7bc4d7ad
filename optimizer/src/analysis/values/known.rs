//! The bits of an integer that are known, and how each operation passes that knowledge on.

use crate::int::Int;
use crate::ir::{Flags, Opcode};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Known {
    pub(crate) zeros: Int,
    pub(crate) ones: Int,
}

impl Known {
    pub(crate) fn nothing(width: u32) -> Self {
        Self { zeros: Int::zero(width), ones: Int::zero(width) }
    }

    pub(crate) fn exactly(value: &Int) -> Self {
        Self { zeros: value.not(), ones: value.clone() }
    }

    /// Only that the value is at most `limit`.
    pub(crate) fn at_most(limit: &Int) -> Self {
        let width = limit.width();
        Self { zeros: Int::high_mask(width, limit.leading_zeros()), ones: Int::zero(width) }
    }

    pub(crate) fn width(&self) -> u32 {
        self.zeros.width()
    }

    pub(crate) fn mask(&self) -> Int {
        self.zeros.or(&self.ones)
    }

    pub(crate) fn is_nothing(&self) -> bool {
        self.zeros.is_zero() && self.ones.is_zero()
    }

    pub(crate) fn constant(&self) -> Option<&Int> {
        self.mask().is_all_ones().then_some(&self.ones)
    }

    pub(crate) fn is_negative(&self) -> bool {
        self.ones.is_negative()
    }

    pub(crate) fn is_non_negative(&self) -> bool {
        self.zeros.is_negative()
    }

    pub(crate) fn is_nonzero(&self) -> bool {
        !self.ones.is_zero()
    }

    pub(crate) fn leading_zeros(&self) -> u32 {
        self.zeros.leading_ones()
    }

    pub(crate) fn trailing_zeros(&self) -> u32 {
        self.zeros.trailing_ones()
    }

    pub(crate) fn sign_bits(&self) -> u32 {
        self.zeros.leading_ones().max(self.ones.leading_ones()).max(1)
    }

    fn unknown_sign(&self, signed: bool) -> Int {
        match signed && !self.mask().is_negative() {
            true => Int::signed_min(self.width()),
            false => Int::zero(self.width()),
        }
    }

    pub(crate) fn min(&self, signed: bool) -> Int {
        self.ones.xor(&self.unknown_sign(signed))
    }

    pub(crate) fn max(&self, signed: bool) -> Int {
        self.zeros.not().xor(&self.unknown_sign(signed))
    }

    /// Whether no value has both sets of bits.
    pub(crate) fn differs_from(&self, other: &Self) -> bool {
        self.zeros.intersects(&other.ones) || self.ones.intersects(&other.zeros)
    }

    /// What is known of a value that is one of the two.
    pub(crate) fn common(&self, other: &Self) -> Self {
        Self { zeros: self.zeros.and(&other.zeros), ones: self.ones.and(&other.ones) }
    }

    /// What is known of a value of which both are true. If they conflict, the value is poison.
    pub(crate) fn and_also(self, other: &Self) -> Self {
        if self.differs_from(other) {
            return self;
        }
        Self { zeros: self.zeros.or(&other.zeros), ones: self.ones.or(&other.ones) }
    }

    pub(crate) fn with_zeros(self, zeros: Int) -> Self {
        let ones = Int::zero(self.width());
        self.and_also(&Self { zeros, ones })
    }

    pub(crate) fn with_ones(self, ones: Int) -> Self {
        let zeros = Int::zero(self.width());
        self.and_also(&Self { zeros, ones })
    }

    pub(crate) fn with_sign(self, negative: bool) -> Self {
        let sign = Int::signed_min(self.width());
        if negative { self.with_ones(sign) } else { self.with_zeros(sign) }
    }

    /// Moves the bits as `permute` does.
    pub(crate) fn map(&self, permute: impl Fn(&Int) -> Int) -> Self {
        Self { zeros: permute(&self.zeros), ones: permute(&self.ones) }
    }

    pub(crate) fn not(&self) -> Self {
        Self { zeros: self.ones.clone(), ones: self.zeros.clone() }
    }

    pub(crate) fn zext_or_trunc(&self, width: u32) -> Self {
        Self {
            zeros: self.zeros.not().zext_or_trunc(width).not(),
            ones: self.ones.zext_or_trunc(width),
        }
    }

    pub(crate) fn sext_or_trunc(&self, width: u32) -> Self {
        self.map(|bits| bits.sext_or_trunc(width))
    }

    pub(crate) fn binary(opcode: Opcode, flags: Flags, a: &Self, b: &Self) -> Self {
        match opcode {
            Opcode::And => Self { zeros: a.zeros.or(&b.zeros), ones: a.ones.and(&b.ones) },
            Opcode::Or => Self { zeros: a.zeros.and(&b.zeros), ones: a.ones.or(&b.ones) },
            Opcode::Xor => {
                let (known, value) = (a.mask().and(&b.mask()), a.ones.xor(&b.ones));
                Self { zeros: known.and(&value.not()), ones: known.and(&value) }
            }
            Opcode::Add | Opcode::Sub => Self::sum(opcode == Opcode::Sub, flags, a, b),
            Opcode::Mul => Self::product(flags, a, b),
            Opcode::Shl | Opcode::LShr | Opcode::AShr => a.shift(opcode, flags, b),
            Opcode::UDiv | Opcode::SDiv => Self::quotient(opcode == Opcode::SDiv, flags, a, b),
            Opcode::URem | Opcode::SRem => Self::remainder(opcode == Opcode::SRem, a, b),
            _ => Self::nothing(a.width()),
        }
    }

    fn sum(subtract: bool, flags: Flags, a: &Self, b: &Self) -> Self {
        if a.is_nothing() && b.is_nothing() {
            return a.clone();
        }
        // A carry is known where the least and the greatest sum agree on it.
        let addend = if subtract { b.not() } else { b.clone() };
        let least = a.ones.add(&addend.ones).offset(subtract.into());
        let most = a.zeros.not().add(&addend.zeros.not()).offset(subtract.into());
        let carries = |sum: &Int, x: &Int, y: &Int| sum.xor(x).xor(y);
        let unsure =
            carries(&least, &a.ones, &addend.ones).xor(&carries(&most, &a.zeros, &addend.zeros));
        let known = a.mask().and(&addend.mask()).and(&unsure.not());
        let mut sum = Self { zeros: known.and(&least.not()), ones: known.and(&least) };

        for (flag, signed) in [(Flags::NUW, false), (Flags::NSW, true)] {
            if flags.contains(flag) {
                let (low, high) = (b.min(signed), b.max(signed));
                let (min, max) = (a.min(signed), a.max(signed));
                let (min, max) = match (subtract, signed) {
                    (false, false) => (min.uadd_sat(&low), max.uadd_sat(&high)),
                    (false, true) => (min.sadd_sat(&low), max.sadd_sat(&high)),
                    (true, false) => (min.usub_sat(&high), max.usub_sat(&low)),
                    (true, true) => (min.ssub_sat(&high), max.ssub_sat(&low)),
                };
                sum = sum.and_also(&super::Range::inclusive(min, &max).known());
            }
        }
        sum
    }

    fn product(flags: Flags, a: &Self, b: &Self) -> Self {
        let width = a.width();
        let known_low = |it: &Self| it.mask().trailing_ones() - it.trailing_zeros();
        let zeros = a.trailing_zeros() + b.trailing_zeros();
        let low = Int::low_mask(width, (zeros + known_low(a).min(known_low(b))).min(width));
        let mut product = Self::exactly(&a.ones.mul(&b.ones)).map(|bits| bits.and(&low));
        if let (limit, false) = a.max(false).umul_overflow(&b.max(false)) {
            product = product.and_also(&Self::at_most(&limit));
        }
        if flags.contains(Flags::NSW) {
            let positive = |it: &Self| it.is_non_negative() && it.is_nonzero();
            if a.is_non_negative() && b.is_non_negative() || a.is_negative() && b.is_negative() {
                product = product.with_sign(false);
            } else if a.is_negative() && positive(b) || b.is_negative() && positive(a) {
                product = product.with_sign(true);
            }
        }
        product
    }

    fn shift_by(&self, opcode: Opcode, amount: u32) -> Self {
        let width = self.width();
        match opcode {
            Opcode::Shl => {
                self.map(|bits| bits.shl(amount)).with_zeros(Int::low_mask(width, amount))
            }
            Opcode::LShr => {
                self.map(|bits| bits.lshr(amount)).with_zeros(Int::high_mask(width, amount))
            }
            _ => self.map(|bits| bits.ashr(amount)),
        }
    }

    /// What all the amounts that are possible, and give no poison, agree on.
    fn shift(&self, opcode: Opcode, flags: Flags, amount: &Self) -> Self {
        let width = self.width();
        let mut last = amount.max(false).below(width).unwrap_or(width - 1);
        if flags.contains(Flags::EXACT) {
            last = last.min(self.ones.trailing_zeros());
        }
        if flags.contains(Flags::NUW) {
            last = last.min(self.ones.leading_zeros());
        }
        let first = amount.min(false).below(width).unwrap_or(width);
        if self.is_nothing() && first <= last {
            last = first;
        }
        let (must, must_not) = (amount.ones.low_u64(), amount.zeros.low_u64());
        let possible = |by: &u32| u64::from(*by) & must == must && u64::from(*by) & must_not == 0;
        let mut result: Option<Self> = None;
        for by in (first..=last).filter(possible) {
            let shifted = self.shift_by(opcode, by);
            if result
                .insert(result.as_ref().map_or(shifted.clone(), |it| it.common(&shifted)))
                .is_nothing()
            {
                break;
            }
        }
        let Some(result) = result else { return Self::exactly(&Int::zero(width)) };
        if !flags.contains(Flags::NSW) {
            return result;
        }
        // The sign is like each bit that is shifted out.
        let lost = Int::high_mask(width, first + 1);
        if self.zeros.intersects(&lost) || flags.contains(Flags::NUW) && first > 0 {
            result.with_sign(false)
        } else if self.ones.intersects(&lost) {
            result.with_sign(true)
        } else {
            result
        }
    }

    fn quotient(signed: bool, flags: Flags, a: &Self, b: &Self) -> Self {
        let width = a.width();
        let mut quotient = Self::nothing(width);
        if !signed || a.is_non_negative() && b.is_non_negative() {
            let most = a.max(false);
            quotient = Self::at_most(&most.udiv(&b.min(false)).unwrap_or(most));
        } else if a.is_negative() && b.is_negative() {
            quotient = quotient.with_sign(false);
        }
        if flags.contains(Flags::EXACT) {
            let zeros = a.trailing_zeros().saturating_sub(b.ones.trailing_zeros());
            quotient = quotient.with_zeros(Int::low_mask(width, zeros));
            if a.ones.bit(0) {
                quotient = quotient.with_ones(Int::one(width));
            }
        }
        quotient
    }

    fn remainder(signed: bool, a: &Self, b: &Self) -> Self {
        let low = Int::low_mask(a.width(), b.trailing_zeros());
        let remainder = a.map(|bits| bits.and(&low));
        if b.constant().is_some_and(Int::is_power_of_two) {
            if !signed || a.is_non_negative() || low.is_subset_of(&a.zeros) {
                return remainder.with_zeros(low.not());
            } else if a.is_negative() && low.intersects(&a.ones) {
                return remainder.with_ones(low.not());
            }
        }
        if !signed {
            remainder.and_also(&Self::at_most(&a.max(false).umin(&b.max(false))))
        } else if a.is_non_negative() {
            remainder.and_also(&Self::at_most(&a.max(false)))
        } else {
            remainder
        }
    }

    /// The greater of two values, or the lesser.
    pub(crate) fn extreme(greater: bool, signed: bool, a: &Self, b: &Self) -> Self {
        let pick = match (greater, signed) {
            (true, true) => Int::smax,
            (true, false) => Int::umax,
            (false, true) => Int::smin,
            (false, false) => Int::umin,
        };
        let (min, max) =
            (pick(&a.min(signed), &b.min(signed)), pick(&a.max(signed), &b.max(signed)));
        a.common(b).and_also(&super::Range::inclusive(min, &max).known())
    }

    pub(crate) fn abs(&self, min_is_poison: bool) -> Self {
        if self.is_non_negative() {
            return self.clone();
        }
        let flags = if min_is_poison { Flags::NSW } else { Flags::NONE };
        let negated = Self::sum(true, flags, &Self::exactly(&Int::zero(self.width())), self);
        let result = if self.is_negative() { negated } else { negated.common(self) };
        let never_min = min_is_poison || !self.ones.shl(1).is_zero();
        if never_min { result.with_sign(false) } else { result }
    }
}
