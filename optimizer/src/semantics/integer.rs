//! Integer instructions and intrinsics.

use super::{Computed, Fault, poison_if};
use crate::int::Int;
use crate::ir::{Flags, Intrinsic, Opcode, Predicate};

type Overflowing = fn(&Int, &Int) -> (Int, bool);

/// An integer binary operator.
pub(crate) fn binary(opcode: Opcode, flags: Flags, a: &Int, b: &Int) -> Computed {
    let wraps = |unsigned: Overflowing, signed: Overflowing| {
        poison_if(
            flags.contains(Flags::NUW) && unsigned(a, b).1
                || flags.contains(Flags::NSW) && signed(a, b).1,
        )
    };
    match opcode {
        Opcode::Add => wraps(Int::uadd_overflow, Int::sadd_overflow).map(|()| a.add(b)),
        Opcode::Sub => wraps(Int::usub_overflow, Int::ssub_overflow).map(|()| a.sub(b)),
        Opcode::Mul => wraps(Int::umul_overflow, Int::smul_overflow).map(|()| a.mul(b)),
        Opcode::UDiv | Opcode::SDiv => {
            let quotient = if opcode == Opcode::UDiv { a.udiv(b) } else { a.sdiv(b) };
            let quotient = quotient.ok_or(Fault::Undefined)?;
            poison_if(flags.contains(Flags::EXACT) && quotient.mul(b) != *a).map(|()| quotient)
        }
        Opcode::URem => a.urem(b).ok_or(Fault::Undefined),
        Opcode::SRem => a.srem(b).ok_or(Fault::Undefined),
        Opcode::Shl => {
            let amount = shift_amount(b)?;
            poison_if(flags.contains(Flags::NUW) && a.ushl_overflow(amount).1)?;
            poison_if(flags.contains(Flags::NSW) && a.sshl_overflow(amount).1)?;
            Ok(a.shl(amount))
        }
        Opcode::LShr | Opcode::AShr => {
            let amount = shift_amount(b)?;
            poison_if(flags.contains(Flags::EXACT) && a.trailing_zeros() < amount)?;
            Ok(if opcode == Opcode::LShr { a.lshr(amount) } else { a.ashr(amount) })
        }
        Opcode::And => Ok(a.and(b)),
        Opcode::Or => {
            poison_if(flags.contains(Flags::DISJOINT) && a.intersects(b)).map(|()| a.or(b))
        }
        Opcode::Xor => Ok(a.xor(b)),
        _ => unreachable!("{opcode:?} is not an integer binary operator"),
    }
}

fn shift_amount(amount: &Int) -> Result<u32, Fault> {
    amount.below(amount.width()).ok_or(Fault::Poison)
}

pub(crate) fn icmp(predicate: Predicate, a: &Int, b: &Int) -> bool {
    let order = if predicate.is_signed() { a.scmp(b) } else { a.ucmp(b) };
    match predicate {
        Predicate::Eq => order.is_eq(),
        Predicate::Ne => order.is_ne(),
        Predicate::Ugt | Predicate::Sgt => order.is_gt(),
        Predicate::Uge | Predicate::Sge => order.is_ge(),
        Predicate::Ult | Predicate::Slt => order.is_lt(),
        Predicate::Ule | Predicate::Sle => order.is_le(),
        _ => unreachable!("{predicate:?} is not an integer predicate"),
    }
}

/// `trunc`, `zext` or `sext` to `width`.
pub(crate) fn int_cast(opcode: Opcode, flags: Flags, value: &Int, width: u32) -> Computed {
    poison_if(flags.contains(Flags::NUW) && value.active_bits() > width)?;
    poison_if(flags.contains(Flags::NSW) && value.significant_bits() > width)?;
    poison_if(flags.contains(Flags::NNEG) && value.is_negative())?;
    Ok(if opcode == Opcode::SExt { value.sext_or_trunc(width) } else { value.zext_or_trunc(width) })
}

/// An intrinsic from integers to an integer of `width`; `None` for any other. `args` includes the
/// `i1` of `abs`, `ctlz` and `cttz`.
pub(crate) fn int_intrinsic(intrinsic: Intrinsic, args: &[Int], width: u32) -> Option<Computed> {
    let count = |bits: u32| Int::from_u64(width, bits.into());
    let unless =
        |broken: bool, flag: &Int, value: Int| poison_if(broken && flag.is_one()).map(|()| value);
    Some(match (intrinsic, args) {
        (Intrinsic::Abs, [a, flag]) => unless(a.is_signed_min(), flag, a.abs()),
        (Intrinsic::Ctlz, [a, flag]) => unless(a.is_zero(), flag, count(a.leading_zeros())),
        (Intrinsic::Cttz, [a, flag]) => unless(a.is_zero(), flag, count(a.trailing_zeros())),
        (Intrinsic::CtPop, [a]) => Ok(count(a.count_ones())),
        (Intrinsic::BSwap, [a]) if width.is_multiple_of(16) => Ok(a.swap_bytes()),
        (Intrinsic::BitReverse, [a]) => Ok(a.reverse_bits()),
        (Intrinsic::SMax, [a, b]) => Ok(a.smax(b)),
        (Intrinsic::SMin, [a, b]) => Ok(a.smin(b)),
        (Intrinsic::UMax, [a, b]) => Ok(a.umax(b)),
        (Intrinsic::UMin, [a, b]) => Ok(a.umin(b)),
        (Intrinsic::SCmp, [a, b]) => Ok(Int::from_i64(width, a.scmp(b) as i64)),
        (Intrinsic::UCmp, [a, b]) => Ok(Int::from_i64(width, a.ucmp(b) as i64)),
        (Intrinsic::SAddSat, [a, b]) => Ok(a.sadd_sat(b)),
        (Intrinsic::UAddSat, [a, b]) => Ok(a.uadd_sat(b)),
        (Intrinsic::SSubSat, [a, b]) => Ok(a.ssub_sat(b)),
        (Intrinsic::USubSat, [a, b]) => Ok(a.usub_sat(b)),
        (Intrinsic::SShlSat, [a, b]) => shift_amount(b).map(|amount| a.sshl_sat(amount)),
        (Intrinsic::UShlSat, [a, b]) => shift_amount(b).map(|amount| a.ushl_sat(amount)),
        (Intrinsic::SMulFix | Intrinsic::SMulFixSat, [a, b, scale]) => {
            let product = a.sext(2 * width).mul(&b.sext(2 * width)).ashr(scale.below(width + 1)?);
            let (min, max) =
                (Int::signed_min(width).sext(2 * width), Int::signed_max(width).sext(2 * width));
            Ok(if intrinsic == Intrinsic::SMulFix {
                product
            } else {
                product.smax(&min).smin(&max)
            }
            .trunc(width))
        }
        (Intrinsic::FShl, [a, b, amount]) => Ok(a.funnel_left(b, amount.modulo_width())),
        (Intrinsic::FShr, [a, b, amount]) => Ok(a.funnel_right(b, amount.modulo_width())),
        _ => return None,
    })
}

/// The two fields of an `llvm.*.with.overflow`; `None` for any other intrinsic.
pub(crate) fn with_overflow(intrinsic: Intrinsic, a: &Int, b: &Int) -> Option<(Int, bool)> {
    Some(match intrinsic {
        Intrinsic::SAddWithOverflow => a.sadd_overflow(b),
        Intrinsic::UAddWithOverflow => a.uadd_overflow(b),
        Intrinsic::SSubWithOverflow => a.ssub_overflow(b),
        Intrinsic::USubWithOverflow => a.usub_overflow(b),
        Intrinsic::SMulWithOverflow => a.smul_overflow(b),
        Intrinsic::UMulWithOverflow => a.umul_overflow(b),
        _ => return None,
    })
}
