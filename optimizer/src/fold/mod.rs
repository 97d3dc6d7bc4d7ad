//! Constant folding, with LLVM's choices wherever `undef` leaves one.
//!
//! Flags are ignored, as LLVM ignores them: a wrapped value refines poison.

mod addresses;
mod lanes;
mod memory;
mod structure;

pub(crate) use addresses::constant_offset;
pub(crate) use lanes::farthest;
pub(crate) use memory::{bytes_from, load, reinterpret, relative_target};
use smallvec::SmallVec;

use crate::ir::{Const, ConstData, Intrinsic, Module, Opcode, Operation, Type};
use crate::semantics::float::{Float, Format};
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
        (Intrinsic::FrExp, &[value]) => split_floats(module, ty, value),
        (Intrinsic::FromHalf | Intrinsic::ToHalf, &[value]) => {
            let format = |ty| Format::of(module.float_kind(ty)?);
            let (from, to) =
                (format(value.ty()).unwrap_or(Format::Half), format(ty).unwrap_or(Format::Half));
            let bits = module.const_bits(value).filter(|it| it.width() == from.width())?;
            (module.primitive_bits(ty) == Some(to.width().into())).then_some(())?;
            module.const_from_bits(ty, from.read(&bits).convert(to).0.to_bits())
        }
        (Intrinsic::ActiveLaneMask, &[base, limit]) if module.int_width(ty) == Some(1) => {
            let room = module.as_u64(limit)?.saturating_sub(module.as_u64(base)?);
            let lanes =
                (0..module.vector_len(ty)?).map(|lane| module.const_bool(u64::from(lane) < room));
            Some(module.const_vector(&lanes.collect::<Vec<_>>()))
        }
        (Intrinsic::IsConstant, &[value])
            if module.const_bits(value).is_some() || module.is_zero(value) =>
        {
            Some(module.const_bool(true))
        }
        (Intrinsic::SMulFix | Intrinsic::SMulFixSat, _) => {
            apply(module, Operator::Intrinsic(intrinsic), ty, args)
        }
        _ if intrinsic.is_lanewise() && intrinsic != Intrinsic::PtrMask => {
            apply(module, Operator::Intrinsic(intrinsic), ty, args)
        }
        _ => None,
    }
}

/// `llvm.frexp`
fn split_floats(module: &Module, ty: Type, value: Const) -> Option<Const> {
    if module.is_undef_or_poison(value) {
        return module.is_poison(value).then(|| module.const_poison(ty));
    }
    let format = Format::of(
        module.float_kind(value.ty()).filter(|_| !module.is_scalable_vector(value.ty()))?,
    )?;
    let field = |index| {
        lanewise(module, module.element_type(ty, index)?, &[value], &|ty, lane| {
            if module.is_poison(lane[0]) {
                return Some(module.const_poison(ty));
            }
            let (fraction, exponent) = format.read(&module.const_bits(lane[0])?).split();
            if index == 0 {
                module.const_from_bits(ty, fraction.to_bits())
            } else {
                Some(module.const_i64(ty, exponent.into()))
            }
        })
    };
    Some(module.const_aggregate(ty, &[field(0)?, field(1)?]))
}

/// Applies `change` to each lane of a float constant that is a number.
pub(crate) fn map_floats(
    module: &Module,
    value: Const,
    change: impl Fn(Float) -> Option<Float>,
) -> Option<Const> {
    let format = Format::of(module.float_kind(value.ty())?)?;
    lanewise(module, value.ty(), &[value], &|ty, lane| match module.const_bits(lane[0]) {
        Some(bits) => module.const_from_bits(ty, change(format.read(&bits))?.to_bits()),
        None => module.is_undef_or_poison(lane[0]).then_some(lane[0]),
    })
}

/// Folds the expressions that were written inside a constant.
pub(crate) fn expressions_in(module: &Module, constant: Const) -> Const {
    let Some(expr) = module.as_expr(constant).filter(|it| it.in_range.is_none()) else {
        return constant;
    };
    let args: SmallVec<[Const; 4]> =
        expr.operands.iter().map(|&it| expressions_in(module, it)).collect();
    operation(module, &expr.op, &args).unwrap_or(constant)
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
