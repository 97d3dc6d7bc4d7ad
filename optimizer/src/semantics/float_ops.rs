//! Floating-point instructions and intrinsics, and how far their results are left open.

use std::cmp::Ordering;

use rustc_apfloat::Round as Rounding;
use smallvec::SmallVec;

use super::float::{Float, Format};
use super::{Computed, Fault, Kind, LaneOp, Operator, poison_if};
use crate::int::Int;
use crate::ir::{Flags, Intrinsic, Opcode, Predicate};

/// Which other results an operation may have than the one that [`LaneOp::evaluate`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Latitude {
    Exact,
    EitherSign,
    AnyNan,
    /// A fast-math flag allows another way of computing it.
    Approximate,
}

pub(crate) fn fcmp(predicate: Predicate, a: Float, b: Float) -> bool {
    let relation = match a.compare(b) {
        Some(Ordering::Equal) => 1,
        Some(Ordering::Greater) => 2,
        Some(Ordering::Less) => 4,
        None => 8,
    };
    predicate.float_mask() & relation != 0
}

impl Float {
    /// Whether `nnan` or `ninf` among `flags` makes this operand or result poison.
    pub(crate) fn breaks(self, flags: Flags) -> bool {
        flags.contains(Flags::NNAN) && self.is_nan()
            || flags.contains(Flags::NINF) && self.is_infinite()
    }
}

impl LaneOp {
    /// The operands that are floats, which come first.
    fn floats(&self, args: &[Int]) -> SmallVec<[Float; 3]> {
        let Kind::Float(format) = self.operand else { return SmallVec::new() };
        let count = match self.operator {
            Operator::Intrinsic(Intrinsic::IsFpClass | Intrinsic::LdExp | Intrinsic::PowI) => 1,
            _ => args.len(),
        };
        args.iter().take(count).map(|bits| format.read(bits)).collect()
    }

    pub(super) fn evaluate_float(&self, args: &[Int]) -> Option<Computed> {
        let floats = self.floats(args);
        let result = match self.result {
            Kind::Int(width) => self.float_to_int(&floats, args, width)?,
            Kind::Float(format) => {
                let value = self.float_result(&floats, args, format)?;
                let negative = self.flags.contains(Flags::NNEG) && args[0].is_negative();
                poison_if(negative || value.breaks(self.flags)).map(|()| value.to_bits())
            }
        };
        Some(poison_if(floats.iter().any(|operand| operand.breaks(self.flags))).and(result))
    }

    fn float_to_int(&self, floats: &[Float], args: &[Int], width: u32) -> Option<Computed> {
        Some(match (self.operator, floats) {
            (Operator::Compare(predicate), &[a, b]) => Ok(Int::from_bool(fcmp(predicate, a, b))),
            (Operator::Plain(Opcode::FPToSI), [a]) => a.to_int(width, true).ok_or(Fault::Poison),
            (Operator::Plain(Opcode::FPToUI), [a]) => a.to_int(width, false).ok_or(Fault::Poison),
            (Operator::Intrinsic(Intrinsic::FpToSiSat), &[a]) => Ok(saturate(a, width, true)),
            (Operator::Intrinsic(Intrinsic::FpToUiSat), &[a]) => Ok(saturate(a, width, false)),
            (Operator::Intrinsic(Intrinsic::IsFpClass), [a]) => {
                Ok(Int::from_bool(args.get(1)?.low_u64() & u64::from(a.class()) != 0))
            }
            _ => return None,
        })
    }

    fn float_result(&self, floats: &[Float], args: &[Int], format: Format) -> Option<Float> {
        Some(match (self.operator, floats) {
            (Operator::Plain(Opcode::FNeg), [a]) => a.neg(),
            (Operator::Plain(Opcode::FAdd), &[a, b]) => a.add(b),
            (Operator::Plain(Opcode::FSub), &[a, b]) => a.sub(b),
            (Operator::Plain(Opcode::FMul), &[a, b]) => a.mul(b),
            (Operator::Plain(Opcode::FDiv), &[a, b]) => a.div(b),
            (Operator::Plain(Opcode::FRem), &[a, b]) => a.rem(b),
            (Operator::Plain(Opcode::FPTrunc | Opcode::FPExt), [a]) => a.convert(format).0,
            (Operator::Plain(Opcode::SIToFP), []) => format.nearest_to_int(args.first()?, true),
            (Operator::Plain(Opcode::UIToFP), []) => format.nearest_to_int(args.first()?, false),
            (Operator::Intrinsic(Intrinsic::LdExp), [a]) => {
                // Far enough to overflow or underflow any format.
                let exponent = args.get(1)?.to_i64()?.clamp(-(1 << 20), 1 << 20);
                a.scale(exponent as i32)
            }
            (Operator::Intrinsic(intrinsic), _) => return float_intrinsic(intrinsic, floats),
            _ => return None,
        })
    }

    /// How open `result`, which [`Self::evaluate`] gave for `args`, is.
    pub(crate) fn latitude(&self, args: &[Int], result: &Int) -> Latitude {
        use Intrinsic::{CopySign, FAbs, FMulAdd, MaxNum, MinNum};
        let Kind::Float(format) = self.result else { return Latitude::Exact };
        let (floats, result) = (self.floats(args), format.read(result));
        let loose = Flags::REASSOC | Flags::ARCP | Flags::CONTRACT | Flags::AFN;
        let meets_zero = result.is_zero() || floats.iter().any(|operand| operand.is_zero());
        let sign_is_open = self.flags.contains(Flags::NSZ) && meets_zero;
        match (self.operator, &floats[..]) {
            (Operator::Plain(Opcode::BitCast), _) => Latitude::Exact,
            // These touch the sign bit alone, even of a NaN.
            (Operator::Plain(Opcode::FNeg) | Operator::Intrinsic(FAbs | CopySign), _) => {
                if sign_is_open {
                    Latitude::EitherSign
                } else {
                    Latitude::Exact
                }
            }
            _ if self.flags.intersects(loose) => Latitude::Approximate,
            (Operator::Intrinsic(FMulAdd), &[a, b, c]) if a.mul_add(b, c) != result => {
                Latitude::Approximate
            }
            _ if result.is_nan() => Latitude::AnyNan,
            (Operator::Intrinsic(MinNum | MaxNum), [a, b])
                if a.is_signaling() || b.is_signaling() =>
            {
                Latitude::Approximate
            }
            (Operator::Intrinsic(MinNum | MaxNum), [a, b]) if a.is_zero() && *b == a.neg() => {
                Latitude::EitherSign
            }
            // A zero's sign reaches any other result only by division.
            _ if sign_is_open
                && (result.is_zero() || self.operator == Operator::Plain(Opcode::FDiv)) =>
            {
                Latitude::EitherSign
            }
            _ => Latitude::Exact,
        }
    }
}

fn saturate(value: Float, width: u32, signed: bool) -> Int {
    value.to_int(width, signed).unwrap_or_else(|| match (signed, value.is_negative()) {
        _ if value.is_nan() => Int::zero(width),
        (true, true) => Int::signed_min(width),
        (true, false) => Int::signed_max(width),
        (false, true) => Int::zero(width),
        (false, false) => Int::all_ones(width),
    })
}

fn float_intrinsic(intrinsic: Intrinsic, args: &[Float]) -> Option<Float> {
    use Intrinsic::*;
    Some(match (intrinsic, args) {
        (FAbs, [a]) => a.abs(),
        (ArithmeticFence, &[a]) => a,
        (CopySign, [a, b]) => a.with_sign(b.is_negative()),
        (Sqrt, [a]) => a.sqrt()?,
        (Canonicalize, [a]) => a.mul(a.format().nearest(1.0)),
        (Fma, &[a, b, c]) => a.mul_add(b, c),
        (FMulAdd, &[a, b, c]) => a.mul(b).add(c),
        (Floor, [a]) => a.round_to_integral(Rounding::TowardNegative),
        (Ceil, [a]) => a.round_to_integral(Rounding::TowardPositive),
        (Trunc, [a]) => a.round_to_integral(Rounding::TowardZero),
        (Round, [a]) => a.round_to_integral(Rounding::NearestTiesToAway),
        (Rint | NearbyInt | RoundEven, [a]) => a.round_to_integral(Rounding::NearestTiesToEven),
        (MinNum | MaxNum, &[nan, other] | &[other, nan]) if nan.is_nan() => other,
        (Minimum | Maximum, &[nan, _] | &[_, nan]) if nan.is_nan() => nan,
        (MinNum | Minimum, &[a, b]) => std::cmp::min_by(a, b, order_with_signed_zeros),
        (MaxNum | Maximum, &[a, b]) => std::cmp::max_by(a, b, order_with_signed_zeros),
        _ => return None,
    })
}

fn order_with_signed_zeros(a: &Float, b: &Float) -> Ordering {
    a.compare(*b).unwrap_or(Ordering::Equal).then(b.is_negative().cmp(&a.is_negative()))
}
