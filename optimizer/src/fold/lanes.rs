//! Folds an arithmetic operation, a cast or a compare on scalar constants.

use smallvec::SmallVec;

use super::addresses;
use crate::analysis::library::Libc;
use crate::analysis::values::extreme_predicate;
use crate::int::Int;
use crate::ir::{Const, Flags, Intrinsic as I, Module, Opcode, Opcode::*, Predicate, Type};
use crate::semantics::float::Format;
use crate::semantics::{Kind, LaneOp, Operator, libm};

pub(super) fn fold(module: &Module, operator: Operator, ty: Type, args: &[Const]) -> Option<Const> {
    if let Operator::Compare(predicate @ (Predicate::FFalse | Predicate::FTrue)) = operator {
        return Some(module.const_bool(predicate == Predicate::FTrue));
    } else if args.iter().any(|&arg| module.is_poison(arg))
        && !matches!(
            operator,
            Operator::Intrinsic(
                I::FpToSiSat | I::FpToUiSat | I::MinNum | I::MaxNum | I::Minimum | I::Maximum
            )
        )
    {
        return Some(module.const_poison(ty));
    } else if args.iter().any(|&arg| module.is_undef_or_poison(arg)) {
        return with_undef(module, operator, ty, args);
    }
    let Some(bits) =
        args.iter().map(|&arg| module.const_bits(arg)).collect::<Option<SmallVec<[Int; 3]>>>()
    else {
        return addresses::fold(module, operator, ty, args);
    };
    let (Some(operand), Some(result)) =
        (Kind::of(module, args.first()?.ty()), Kind::of(module, ty))
    else {
        return addresses::fold(module, operator, ty, args);
    };
    match (LaneOp { operator, flags: Flags::NONE, operand, result }).evaluate(&bits) {
        Some(Ok(bits)) => module.const_from_bits(ty, bits),
        Some(Err(_)) => Some(module.const_poison(ty)),
        None => module.const_from_bits(ty, by_host(operator, result, &bits)?),
    }
}

/// The functions whose results are not specified exactly.
fn by_host(operator: Operator, result: Kind, args: &[Int]) -> Option<Int> {
    let (Operator::Intrinsic(intrinsic), Kind::Float(format)) = (operator, result) else {
        return None;
    };
    let x = format.read(args.first().filter(|_| format.width() <= 64)?);
    let value = match intrinsic {
        I::PowI => format.nearest(x.to_f64().powf(args[1].to_i64()? as f64)),
        _ => libm::evaluate(Libc::of_intrinsic(intrinsic)?, format, args)?,
    };
    // What is too large for a `float` alone is still computed without an error.
    let overflows = value.is_infinite() && (format == Format::Double || x.is_zero());
    (!x.is_nan() && !x.is_infinite() && !value.is_nan() && !overflows).then(|| value.to_bits())
}

fn with_undef(module: &Module, operator: Operator, ty: Type, args: &[Const]) -> Option<Const> {
    let (undef, zero) = (module.const_undef(ty), module.const_zero(ty));
    let is_undef = |index: usize| module.is_undef_or_poison(args[index]);
    let all_undef = (0..args.len()).all(is_undef);
    Some(match operator {
        Operator::Plain(ZExt | SExt | UIToFP | SIToFP | FPExt) => zero,
        Operator::Plain(opcode) if opcode.is_binary() => {
            binary_with_undef(module, opcode, args[0], args[1])?
        }
        Operator::Plain(_) => undef,
        Operator::Compare(predicate) if predicate.opcode() == FCmp => {
            module.const_bool(predicate.float_mask() & 8 != 0)
        }
        Operator::Compare(predicate) if predicate.is_equality() || all_undef => undef,
        Operator::Compare(predicate) => module.const_bool(predicate.holds_when_equal()),
        Operator::Intrinsic(I::Ctlz | I::Cttz) if !module.is_zero(args[1]) => {
            module.const_poison(ty)
        }
        Operator::Intrinsic(I::CtPop | I::Ctlz | I::Cttz | I::Abs | I::SCmp | I::UCmp) => zero,
        Operator::Intrinsic(I::FpToSiSat | I::FpToUiSat | I::Cos | I::Canonicalize) => zero,
        Operator::Intrinsic(I::BSwap | I::BitReverse | I::FShl | I::FShr) if all_undef => undef,
        Operator::Intrinsic(I::UAddSat | I::SAddSat | I::USubSat | I::SSubSat) if all_undef => {
            undef
        }
        Operator::Intrinsic(I::UAddSat | I::SAddSat) => module.const_i64(ty, -1),
        Operator::Intrinsic(I::USubSat | I::SSubSat) => zero,
        Operator::Intrinsic(I::MinNum | I::MaxNum | I::Minimum | I::Maximum) => {
            if all_undef && args[0] != args[1] { undef } else { args[usize::from(is_undef(0))] }
        }
        Operator::Intrinsic(I::FShl | I::FShr) if is_undef(0) && is_undef(1) => undef,
        Operator::Intrinsic(I::FShl) if is_undef(2) || module.is_zero(args[2]) => args[0],
        Operator::Intrinsic(I::FShr) if is_undef(2) || module.is_zero(args[2]) => args[1],
        Operator::Intrinsic(I::SMulFix | I::SMulFixSat) => zero,
        Operator::Intrinsic(I::FShl | I::FShr) => {
            let chosen: Vec<Const> =
                (0..3).map(|at| if is_undef(at) { zero } else { args[at] }).collect();
            fold(module, operator, ty, &chosen)?
        }
        Operator::Intrinsic(intrinsic) => match extreme_predicate(intrinsic)? {
            _ if all_undef => undef,
            order => module.const_scalar(farthest(order, module.int_width(ty)?)),
        },
    })
}

/// The value that a minimum or maximum with this order always prefers.
pub(crate) fn farthest(order: Predicate, width: u32) -> Int {
    match order {
        Predicate::Sgt => Int::signed_max(width),
        Predicate::Slt => Int::signed_min(width),
        Predicate::Ugt => Int::all_ones(width),
        _ => Int::zero(width),
    }
}

fn binary_with_undef(module: &Module, opcode: Opcode, a: Const, b: Const) -> Option<Const> {
    let ty = a.ty();
    let (undef, zero) = (module.const_undef(ty), module.const_zero(ty));
    let other = module.as_int(if a == undef { b } else { a });
    Some(match opcode {
        Shl | LShr | AShr | UDiv | SDiv | URem | SRem if b == undef => module.const_poison(ty),
        Xor if a == b => zero,
        _ if a == b => undef,
        Add | Sub | Xor => undef,
        Or if other.is_some_and(Int::is_zero) => undef,
        Or => module.const_i64(ty, -1),
        Mul if other.is_some_and(|int| int.bit(0)) => undef,
        And if other.is_some_and(Int::is_all_ones) => undef,
        UDiv | SDiv if other.is_some_and(Int::is_one) => undef,
        Shl | LShr | AShr if other.is_some_and(Int::is_zero) => undef,
        FAdd | FSub | FMul | FDiv | FRem => {
            let Kind::Float(format) = Kind::of(module, ty)? else { return None };
            let negates =
                opcode == FSub && module.const_bits(a).is_some_and(|bits| bits.is_signed_min());
            if negates { undef } else { module.const_from_bits(ty, format.nan().to_bits())? }
        }
        _ => zero,
    })
}
