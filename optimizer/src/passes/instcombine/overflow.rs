//! Idioms around the pairs that `llvm.*.with.overflow` gives.

use super::aggregates::{checked_operation, without_overflow};
use super::compares::range_test;
use super::{Change, Site};
use crate::analysis::values::{Expr::*, Query, Range};
use crate::int::Int;
use crate::ir::{Detail, Flags, Intrinsic as I, Opcode::*, Operation, Predicate::*, Type, Value};
use crate::plan::Slot;

const RESULT: u32 = 0;
const OVERFLOW: u32 = 1;

/// The pair that `value` is this field of.
fn pair_of(q: Query, value: Value, field: u32) -> Option<Value> {
    let extract = q.func.defined_by(value, ExtractValue)?;
    matches!(&q.func.op(extract).detail, Detail::Indices(path) if **path == [field])
        .then(|| q.func.operand(extract, 0))
}

fn overflow_of(site: &Site, pair: impl Into<Slot>) -> Slot {
    let op =
        Operation::new(ExtractValue, site.ty()).with_detail(Detail::Indices([OVERFLOW].into()));
    site.plan.operation(op, &[pair.into()])
}

/// A constant operand is added rather than subtracted, and joins one that was added before.
pub(super) fn of_call(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let Call2(intrinsic, x, constant) = site.expr() else { return None };
    let with = |intrinsic, x: Value, constant: Slot| {
        Some(plan.call_returning(site.ty(), intrinsic, &[x.into(), constant]).into())
    };
    match (checked_operation(intrinsic)?, q.expr(x)) {
        ((Sub, true), _) if q.all_lanes(constant, |it| !it.is_signed_min()) => {
            with(I::SAddWithOverflow, x, plan.binary(Sub, q.number(x, 0), constant))
        }
        ((Add, signed), Binary(Add, y, first))
            if q.has(x, if signed { Flags::NSW } else { Flags::NUW }) =>
        {
            let (first, second) = (q.int(first)?, q.int(constant)?);
            let (sum, wraps) =
                if signed { first.sadd_overflow(second) } else { first.uadd_overflow(second) };
            with(intrinsic, y, (!wraps).then(|| q.constant(x, sum))?.into())
        }
        _ => None,
    }
}

/// A product by a power of two or by -1 needs no multiplication for either field.
pub(super) fn of_field(site: &Site) -> Option<Change> {
    let (q, plan, pair) = (site.q, site.plan, site.operands()[0]);
    let Call2(intrinsic @ (I::SMulWithOverflow | I::UMulWithOverflow), x, factor) = q.expr(pair)
    else {
        return None;
    };
    let number = q.int_or_poison(factor).filter(|it| it.is_all_ones() || it.is_power_of_two())?;
    if pair_of(q, site.value(), RESULT).is_some() {
        return Some(plan.binary(Mul, x, q.constant(x, number.clone())).into());
    }
    let safe = without_overflow(Mul, intrinsic == I::SMulWithOverflow, number)
        .filter(|_| q.one_use(pair))?;
    Some(range_test(site, x.into(), &safe.complement()).into())
}

/// A compare that repeats the overflow flag, or that a wide product stands in for.
pub(super) fn of_compare(site: &Site) -> Option<Change> {
    let q = site.q;
    let IntCompare(predicate, a, b) = site.expr() else { return None };
    let repeated = [(predicate, a, b), (predicate.swapped(), b, a)].into_iter().find_map(
        |(predicate, sum, other)| {
            let pair = pair_of(q, sum, RESULT)?;
            let Call2(I::UAddWithOverflow, x, y) = q.expr(pair) else { return None };
            let is_flag = match predicate {
                Ult => other == x || other == y,
                Eq => q.is_zero(other) && q.is_one(y),
                Ne => q.is_all_ones(other) && q.is_all_ones(y),
                _ => false,
            };
            is_flag.then(|| overflow_of(site, pair))
        },
    );
    repeated
        .or_else(|| {
            let Binary(Mul, left, right) = q.expr(a) else { return None };
            let (Cast(ZExt, x), Cast(ZExt, y)) = (q.expr(left), q.expr(right)) else { return None };
            let wider = if q.width(x) >= q.width(y) { x } else { y };
            let most = Int::low_mask(q.width(a), q.width(wider));
            let overflows =
                Range::satisfying(predicate, q.int(b)?) == Range::satisfying(Ugt, &most);
            let fits = Range::satisfying(predicate, q.int(b)?) == Range::satisfying(Ule, &most);
            ((overflows || fits)
                && q.one_use(a)
                && !q.is_vector(a)
                && q.width(a) >= q.width(x) + q.width(y))
            .then_some(())?;
            let (plan, ty) = (site.plan, q.module.struct_type(&[q.ty(wider), Type::I1]));
            let args = [x, y].map(|it| plan.cast(ZExt, it, q.ty(wider)));
            let flag = overflow_of(
                site,
                plan.name(plan.call_returning(ty, I::UMulWithOverflow, &args), None, "umul"),
            );
            Some(if overflows { flag } else { plan.not(flag) })
        })
        .map(Change::from)
}

/// A product overflows or is not zero if neither factor is zero.
pub(super) fn of_either(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let (Or, a, b) = q.as_logical(site.value())? else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(flag, test)| {
        let (pair, (predicate, product, zero)) = (pair_of(q, flag, OVERFLOW)?, q.as_compare(test)?);
        let Call2(I::UMulWithOverflow, x, y) = q.expr(pair) else { return None };
        (predicate == Ne
            && q.is_zero(zero)
            && pair_of(q, product, RESULT) == Some(pair)
            && q.one_use(flag))
        .then(|| plan.binary(And, plan.compare(Ne, x, zero), plan.compare(Ne, y, zero)).into())
    })
}

/// A select of the limit on overflow is saturating arithmetic.
pub(super) fn saturation(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let Choice(flag, limit, result) = site.expr() else { return None };
    let pair = pair_of(q, flag, OVERFLOW).filter(|&it| pair_of(q, result, RESULT) == Some(it))?;
    let Call2(checked, x, y) = q.expr(pair) else { return None };
    // The limit follows an operand's sign. On overflow some values near zero are impossible.
    let by_sign = |subtracts: bool| {
        let Choice(condition, yes, no) = q.expr(limit) else { return None };
        let (predicate, tested, bound) = q.as_compare(condition)?;
        let (low, high, first_high) = match (predicate, q.int(bound)?.to_i64()?) {
            (Slt, bound) => (yes, no, bound),
            (Sgt, bound) => (no, yes, bound.checked_add(1)?),
            _ => return None,
        };
        let (is_reversed, near) =
            (subtracts && tested == y, if subtracts && tested == x { -1..=0 } else { 0..=1 });
        let (min, max) = if is_reversed { (high, low) } else { (low, high) };
        Some(
            (x != y && (tested == x || tested == y))
                && near.contains(&first_high)
                && q.int(min)?.is_signed_min()
                && q.int(max)?.not().is_signed_min(),
        )
    };
    let saturating = match checked {
        I::UAddWithOverflow if q.is_all_ones(limit) => I::UAddSat,
        I::USubWithOverflow if q.is_zero(limit) => I::USubSat,
        I::SAddWithOverflow if by_sign(false)? => I::SAddSat,
        I::SSubWithOverflow if by_sign(true)? => I::SSubSat,
        _ => return None,
    };
    Some(plan.call(saturating, &[x.into(), y.into()]).into())
}
