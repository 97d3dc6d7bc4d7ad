//! Constant folding, with LLVM's choices wherever `undef` leaves one.
//!
//! Flags are ignored, as LLVM ignores them: a wrapped value refines poison.

mod addresses;
mod lanes;
mod memory;
mod structure;

pub(crate) use addresses::constant_offset;
pub(crate) use lanes::farthest;
pub(crate) use memory::{load, reinterpret};
use smallvec::SmallVec;

use crate::ir::{Const, ConstData, Intrinsic, Module, Opcode, Operation, Type};
use crate::semantics::{self, Operator};

/// The result of `op` on constants. A call's `args` may end with its callee.
pub(crate) fn operation(module: &Module, op: &Operation, args: &[Const]) -> Option<Const> {
    match (op.opcode, args) {
        (Opcode::Call, _) => {
            let call = op.call()?;
            intrinsic(module, call.intrinsic?, op.ty, &args[..call.arg_count as usize])
        }
        (Opcode::Select, _) => {
            lanewise(module, op.ty, args, &|_, it| structure::select(module, it))
        }
        (Opcode::BitCast, &[value]) => memory::bit_cast(module, value, op.ty),
        (Opcode::GetElementPtr, _) => addresses::element_address(module, op, args),
        _ => match Operator::of(op) {
            Some(operator) => apply(module, operator, op.ty, args),
            None => structure::rearrange(module, op, args),
        },
    }
}

pub(crate) fn intrinsic(
    module: &Module,
    intrinsic: Intrinsic,
    ty: Type,
    args: &[Const],
) -> Option<Const> {
    if let Some(step) = Operator::folded_by(intrinsic) {
        return reduce(module, step, ty, args);
    }
    match (intrinsic, args) {
        (Intrinsic::SAddWithOverflow | Intrinsic::UAddWithOverflow, &[a, b])
        | (Intrinsic::SSubWithOverflow | Intrinsic::USubWithOverflow, &[a, b])
        | (Intrinsic::SMulWithOverflow | Intrinsic::UMulWithOverflow, &[a, b]) => {
            let (value, flag) =
                semantics::with_overflow(intrinsic, module.splat_int(a)?, module.splat_int(b)?)?;
            let flag = module.const_i64(module.element_type(ty, 1)?, flag.into());
            Some(module.const_aggregate(ty, &[module.const_int(a.ty(), value), flag]))
        }
        (Intrinsic::VectorReverse, &[vector]) if module.splat_lane(vector).is_some() => {
            Some(vector)
        }
        _ if intrinsic.is_lanewise() && intrinsic != Intrinsic::PtrMask => {
            apply(module, Operator::Intrinsic(intrinsic), ty, args)
        }
        _ => None,
    }
}

fn apply(module: &Module, operator: Operator, ty: Type, args: &[Const]) -> Option<Const> {
    if let (Operator::Plain(opcode), &[_, divisor]) = (operator, args)
        && opcode.is_int_division()
        && has_unusable_lane(module, divisor)
    {
        return Some(module.const_poison(ty));
    }
    lanewise(module, ty, args, &|ty, args| lanes::fold(module, operator, ty, args))
}

/// Whether dividing by this constant is undefined.
pub(crate) fn has_unusable_lane(module: &Module, divisor: Const) -> bool {
    let lanes = module.lanes_or_self(divisor);
    lanes.into_iter().any(|lane| module.is_zero(lane) || module.is_undef_or_poison(lane))
}

type LaneFolder<'a> = dyn Fn(Type, &[Const]) -> Option<Const> + 'a;

/// Folds each lane. A scalar argument stands for itself in all of them.
fn lanewise(module: &Module, ty: Type, args: &[Const], fold: &LaneFolder) -> Option<Const> {
    if !module.is_vector(ty) {
        return fold(ty, args);
    }
    let lane = |index: u32| {
        let of = |&arg: &Const| match module.is_vector(arg.ty()) {
            true => module.const_element(arg, index.into()),
            false => Some(arg),
        };
        fold(
            module.scalar_type(ty),
            &args.iter().map(of).collect::<Option<SmallVec<[Const; 3]>>>()?,
        )
    };
    if args.iter().all(|&arg| !matches!(module.const_data(arg), ConstData::Aggregate(_))) {
        return Some(module.const_splat(ty, lane(0)?));
    }
    Some(module.const_vector(&(0..module.vector_len(ty)?).map(lane).collect::<Option<Vec<_>>>()?))
}

fn reduce(module: &Module, step: Operator, ty: Type, args: &[Const]) -> Option<Const> {
    let (&vector, start) = args.split_last()?;
    let lanes = module.const_lanes(vector)?;
    if lanes.iter().any(|&lane| module.is_poison(lane)) {
        return Some(module.const_poison(ty));
    }
    lanes.iter().all(|&lane| module.as_int(lane).is_some()).then_some(())?;
    let mut values = start.iter().copied().chain(lanes);
    let first = values.next()?;
    values.try_fold(first, |so_far, next| lanes::fold(module, step, ty, &[so_far, next]))
}
