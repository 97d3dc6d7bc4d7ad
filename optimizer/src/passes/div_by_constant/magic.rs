//! The numbers that turn a division into a multiplication.
//!
//! With `m` the first integer above `2^p / d` and `e = m * d - 2^p`, the product `x * m / 2^p` exceeds
//! `x / d` by `x * e / (d * 2^p)`. So both round down to the same integer while `x * e < 2^p`
//! (Granlund and Montgomery, "Division by Invariant Integers using Multiplication").

use crate::int::Int;

/// `x / d` is `x * multiplier >> (width + shift)`, computed at twice the width.
struct Reciprocal {
    multiplier: Int,
    shift: u32,
}

/// The one with the least shift for which `x * e <= 2^p` whenever `x <= 2^dividend_bits`.
/// `divisor` is at least 2, read as unsigned. `strictly_above` rules out an `e` of zero.
fn reciprocal(divisor: &Int, dividend_bits: u32, strictly_above: bool) -> Reciprocal {
    let (width, wide) = (divisor.width(), 3 * divisor.width() + 1);
    let divisor = divisor.zext(wide);
    let candidate = |shift| {
        let power = Int::single_bit(wide, width + shift);
        let multiplier =
            power.offset(if strictly_above { 0 } else { -1 }).udiv(&divisor)?.offset(1);
        let error = multiplier.mul(&divisor).sub(&power);
        error
            .shl(dividend_bits)
            .ucmp(&power)
            .is_le()
            .then(|| Reciprocal { multiplier: multiplier.trunc(2 * width), shift })
    };
    (0..=width)
        .find_map(candidate)
        .expect("the error is at most the divisor, which a shift by the width exceeds")
}

/// `high` is the upper half of `(x >> pre_shift) * multiplier`. The quotient is `high >> post_shift`,
/// or with `overflows`, `((x - high) / 2 + high) >> post_shift`.
pub(super) struct Unsigned {
    pub(super) pre_shift: u32,
    /// At twice the divisor's width.
    pub(super) multiplier: Int,
    /// The true multiplier has one more bit than the width, which is left out of `multiplier`.
    pub(super) overflows: bool,
    pub(super) post_shift: u32,
}

impl Unsigned {
    /// `divisor` is at least 2.
    pub(super) fn new(divisor: &Int) -> Self {
        let (width, pre_shift) = (divisor.width(), divisor.trailing_zeros());
        let Reciprocal { multiplier, shift } = reciprocal(divisor, width, false);
        if multiplier.active_bits() <= width {
            Self { pre_shift: 0, multiplier, overflows: false, post_shift: shift }
        } else if pre_shift > 0 {
            // A narrower dividend tolerates a larger error.
            let Reciprocal { multiplier, shift } =
                reciprocal(&divisor.lshr(pre_shift), width - pre_shift, false);
            Self { pre_shift, multiplier, overflows: false, post_shift: shift }
        } else {
            let multiplier = multiplier.and(&Int::low_mask(2 * width, width));
            Self { pre_shift: 0, multiplier, overflows: true, post_shift: shift - 1 }
        }
    }
}

/// The quotient by the divisor's magnitude is `high >> shift`, plus 1 if `x` is negative. `high` is
/// the upper half of `sext(x) * multiplier`.
pub(super) struct Signed {
    /// Positive, at twice the divisor's width.
    pub(super) multiplier: Int,
    pub(super) shift: u32,
}

impl Signed {
    /// `magnitude` is at least 2, read as unsigned.
    pub(super) fn new(magnitude: &Int) -> Self {
        let Reciprocal { multiplier, shift } = reciprocal(magnitude, magnitude.width() - 1, true);
        Self { multiplier, shift }
    }
}

/// `x % d == k` exactly when `rotate_right((x - first) * inverse, rotation) <= last_index`, unsigned.
///
/// The solutions are `first + i * d` for `i` up to `last_index`. The left side is a permutation of
/// all values that takes each solution to its `i`, so it takes nothing else that low.
pub(super) struct Congruence {
    pub(super) first: Int,
    pub(super) inverse: Int,
    pub(super) rotation: u32,
    pub(super) last_index: Int,
}

impl Congruence {
    /// `None` if nothing leaves that remainder.
    pub(super) fn new(divisor: &Int, remainder: &Int, signed: bool) -> Option<Self> {
        let width = divisor.width();
        let magnitude = |value: &Int| if signed { value.abs() } else { value.clone() };
        let step = magnitude(divisor);
        if magnitude(remainder).ucmp(&step).is_ge() {
            return None;
        }
        let steps_up_to = |limit: Int| limit.sub(remainder).udiv(&step);
        let above = match signed {
            false => steps_up_to(Int::all_ones(width))?,
            true if remainder.is_negative() => Int::zero(width),
            true => steps_up_to(Int::signed_max(width))?,
        };
        let below = match signed && !remainder.is_positive() {
            true => remainder.sub(&Int::signed_min(width)).udiv(&step)?,
            false => Int::zero(width),
        };
        let rotation = step.trailing_zeros();
        let inverse = step.lshr(rotation).multiplicative_inverse()?;
        Some(Self {
            first: remainder.sub(&below.mul(&step)),
            inverse,
            rotation,
            last_index: above.add(&below),
        })
    }
}
