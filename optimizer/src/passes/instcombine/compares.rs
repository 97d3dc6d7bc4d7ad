//! Integer compares: their canonical predicates, and what known bits and ranges make of them.

use super::{Change, Site, addresses, demanded};
use crate::analysis::values::{Expr::*, Known, Range};
use crate::int::Int;
use crate::ir::{Flags, Opcode::*, Predicate, Predicate::*, Value};
use crate::plan::Slot;

/// `x <= C` is `x < C + 1`.
pub(super) fn make_strict(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let IntCompare(predicate @ (Ule | Uge | Sle | Sge), x, bound) = site.expr() else {
        return None;
    };
    let can_move =
        q.all_lanes(bound, |int| !Range::satisfying(predicate, int).is_full()) && q.width(x) > 1;
    can_move.then_some(())?;
    let step = q.number(bound, if matches!(predicate, Ule | Sle) { 1 } else { -1 });
    Some(plan.compare(predicate.inverse().swapped(), x, plan.binary(Add, bound, step)).into())
}

/// The bits of `x` that `x predicate bound` depends on.
fn bits_compared(predicate: Predicate, bound: &Int) -> Int {
    let all = Int::all_ones(bound.width());
    match predicate {
        Slt if bound.is_zero() => Int::signed_min(bound.width()),
        Sgt if bound.is_all_ones() => Int::signed_min(bound.width()),
        Ugt => all.shl(bound.trailing_ones()),
        Ult => all.shl(bound.trailing_zeros()),
        _ => all,
    }
}

pub(super) fn by_known_bits(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let IntCompare(predicate, x, y) = site.expr() else { return None };
    q.is_integer(x).then_some(())?;
    let wanted =
        q.int(y).map_or(Int::all_ones(q.width(x)), |bound| bits_compared(predicate, bound));
    let found = demanded::of_operand(site, 0, &wanted)
        .and_then(|a| Ok((a, demanded::of_operand(site, 1, &Int::all_ones(q.width(x)))?)));
    let (a, b): (Known, Known) = match found {
        Ok((a, b)) => (if wanted.is_all_ones() { a } else { q.known(x) }, b),
        Err(change) => return Some(change),
    };
    let signed = predicate.is_signed();
    let (left, right) = (Range::of_known(&a, signed), Range::of_known(&b, signed));
    let differ = (predicate.is_equality() && a.differs_from(&b)).then_some(predicate == Ne);
    if let Some(outcome) = left.compare(predicate, &right).or(differ) {
        return Some(q.truth(x, outcome).into());
    }
    let same_sign =
        a.is_non_negative() && b.is_non_negative() || a.is_negative() && b.is_negative();
    let by_bound = q
        .int(y)
        .filter(|_| !feeds_extreme(site, x, y))
        .and_then(|bound| near_bound(site, predicate, x, bound, &a));
    by_bound
        .or_else(|| (signed && same_sign).then(|| plan.compare(predicate.flip_signedness(), x, y)))
        .map(Change::from)
}

/// Whether the only user selects between the operands, which makes it a minimum or a maximum.
fn feeds_extreme(site: &Site, x: Value, y: Value) -> bool {
    let selects =
        |user| matches!(site.q.expr(user), Choice(_, a, b) if (a, b) == (x, y) || (b, a) == (x, y));
    site.q.one_use(site.value()) && site.q.func.users(site.inst).all(selects)
}

/// An order with only one value on one side of the bound is an equality.
fn near_bound(
    site: &Site,
    predicate: Predicate,
    x: Value,
    bound: &Int,
    known: &Known,
) -> Option<Slot> {
    let (min, max) = (known.min(predicate.is_signed()), known.max(predicate.is_signed()));
    let coarse = known.trailing_zeros();
    let (predicate, value) = match predicate {
        Ult | Slt if max == *bound => (Ne, max),
        Ugt | Sgt if min == *bound => (Ne, min),
        Ult | Slt if min.offset(1) == *bound => (Eq, min),
        Ugt | Sgt if max.offset(-1) == *bound => (Eq, max),
        Ult if coarse >= bound.offset(-1).active_bits() => (Eq, Int::zero(bound.width())),
        Ugt if coarse >= bound.active_bits() => (Ne, Int::zero(bound.width())),
        Eq | Ne if bound.is_power_of_two() && max == *bound && min.is_zero() => {
            (predicate.inverse(), min)
        }
        _ => return None,
    };
    Some(site.plan.compare(predicate, x, site.q.constant(x, value)))
}

/// Plans the test of `x` for membership of `range`, with a strict predicate.
pub(super) fn range_test(site: &Site, x: Slot, range: &Range) -> Slot {
    let (plan, ty) = (site.plan, site.plan.ty(x));
    let constant = |int: Int| site.q.module.const_int(ty, int);
    let (predicate, bound, offset) = range.as_compare();
    let x = if offset.is_zero() { x } else { plan.binary(Add, x, constant(offset)) };
    plan.compare(predicate, x, constant(bound))
}

/// Solves a compare with a constant for the operand of an addition, a division or an extension.
pub(super) fn by_range(site: &Site) -> Option<Change> {
    let q = site.q;
    let IntCompare(predicate, left, bound) = site.expr() else { return None };
    let region = Range::satisfying(predicate, q.int(bound)?);
    let (x, range) = match q.expr(left) {
        Binary(Add, x, offset) if !predicate.is_equality() => {
            let range = region.shifted(&q.int(offset)?.neg());
            (x, Some(range).filter(|range| range.as_compare().2.is_zero())?)
        }
        Binary(opcode @ (UDiv | SDiv), x, divisor)
            if predicate.is_equality() || predicate.is_signed() == (opcode == SDiv) =>
        {
            (x, dividends(&region, q.int(divisor)?, opcode == SDiv, q.has(left, Flags::EXACT))?)
        }
        _ => return by_dominating_range(site, left, &region),
    };
    if range.is_empty() || range.is_full() {
        return Some(q.truth(x, range.is_full()).into());
    }
    Some(range_test(site, x.into(), &range).into())
}

/// The values whose quotient by `divisor` lies in `quotients`, which is a compare's region.
fn dividends(quotients: &Range, divisor: &Int, signed: bool, exact: bool) -> Option<Range> {
    let width = divisor.width();
    if divisor.is_zero()
        || divisor.is_one()
        || signed && divisor.is_all_ones()
        || quotients.is_full()
        || quotients.is_empty()
    {
        return None;
    }
    let least = if signed { Int::signed_min(width) } else { Int::zero(width) };
    if quotients.contains(&least) && quotients.contains(&least.not()) {
        return Some(dividends(&quotients.complement(), divisor, signed, exact)?.complement());
    }
    // Wide enough for every product, read as signed.
    let widen = |int: &Int| if signed { int.sext(2 * width + 2) } else { int.zext(2 * width + 2) };
    let (mut low, mut high, mut step) =
        (widen(&quotients.min(signed)), widen(&quotients.max(signed)), widen(divisor));
    if step.is_negative() {
        (low, high, step) = (high.neg(), low.neg(), step.neg());
    }
    let slack = if exact { Int::zero(step.width()) } else { step.offset(-1) };
    let first = if low.is_positive() { low.mul(&step) } else { low.mul(&step).sub(&slack) };
    let last = if high.is_negative() { high.mul(&step) } else { high.mul(&step).add(&slack) };
    let (first, last) = (first.smax(&widen(&least)), last.smin(&widen(&least.not())));
    Some(if first.scmp(&last).is_gt() {
        Range::empty(width)
    } else {
        Range::inclusive(first.trunc(width), &last.trunc(width))
    })
}

/// A dominating compare of the same value may leave one value on a side of this one.
fn by_dominating_range(site: &Site, x: Value, region: &Range) -> Option<Change> {
    let q = site.q;
    let IntCompare(predicate, _, bound) = site.expr() else { return None };
    let tests_sign = bits_compared(predicate, q.int(bound)?).is_signed_min();
    let branches = || q.func.users(site.inst).any(|user| q.func.opcode(user) == Br);
    if predicate.is_equality() || tests_sign && branches() || feeds_extreme(site, x, bound) {
        return None;
    }
    q.conditions_on(x).into_iter().find_map(|(condition, truth)| {
        let (earlier, _, limit) = q.compare_given(condition, truth).filter(|it| {
            it.1 == x && q.func.users(condition).any(|user| q.func.opcode(user) == Br)
        })?;
        let possible = Range::satisfying(earlier, q.int(limit)?);
        [(Eq, region.clone()), (Ne, region.complement())].into_iter().find_map(
            |(predicate, side)| {
                let only = possible.exact_intersection(&side)?.only_member()?.clone();
                Some(site.plan.compare(predicate, x, q.constant(x, only)).into())
            },
        )
    })
}

/// Compares each arm of a select, if that settles at least one of them.
pub(super) fn of_select(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let IntCompare(predicate, a, b) = site.expr() else { return None };
    [(predicate, a, b), (predicate.swapped(), b, a)].into_iter().find_map(
        |(predicate, select, other)| {
            let Choice(condition, yes, no) = q.expr(select) else { return None };
            let settle = |arm, truth| {
                let implied = || {
                    Some(
                        q.truth(arm, q.implied_compare(condition, truth, (predicate, arm, other))?),
                    )
                };
                site.simplifier().compare(predicate, arm, other).or_else(implied)
            };
            let (first, second) = (settle(yes, true), settle(no, false));
            (first.and(second).is_some() || first.or(second).is_some() && q.one_use(select))
                .then_some(())?;
            let arm = |settled: Option<Value>, arm| {
                settled.map_or_else(
                    || plan.name(plan.compare(predicate, arm, other), Some(site.value()), ""),
                    Slot::from,
                )
            };
            Some(plan.select(condition, arm(first, yes), arm(second, no)).into())
        },
    )
}

/// Compares pointers as they were before a cast, or by their offsets from one base.
pub(super) fn of_pointers(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let IntCompare(predicate, a, b) = site.expr() else { return None };
    let [x, y] = [a, b].map(|it| site.simplifier().before_round_trip(it));
    if (x, y) != (a, b) {
        return Some(plan.compare(predicate, x, y).into());
    } else if let Cast(opcode @ (PtrToInt | IntToPtr), x) = q.expr(a) {
        let y = match q.expr(b) {
            _ if let Some(cast) = q
                .module
                .as_expr(b)
                .filter(|it| it.op.opcode == opcode && it.operands[0].ty() == q.ty(x)) =>
            {
                cast.operands[0].into()
            }
            Cast(other, y) if other == opcode && q.ty(x) == q.ty(y) => y,
            _ => q.module.is_zero(b).then(|| q.module.const_zero(q.ty(x)).into())?,
        };
        return (q.width(x) == q.width(a)).then(|| plan.compare(predicate, x, y).into());
    }
    [(predicate, a, b), (predicate.swapped(), b, a)].into_iter().find_map(|(predicate, a, b)| {
        let is_inside = |it| q.has(it, Flags::INBOUNDS);
        let gep = |it| {
            q.func
                .defined_by(it, GetElementPtr)
                .filter(|_| is_inside(it) || predicate.is_equality())
        };
        let first = gep(a).filter(|_| !q.is_vector(a))?;
        let base = q.func.operand(first, 0);
        if predicate.is_equality()
            && is_inside(a)
            && q.module.is_zero(b)
            && !q.null_is_valid(a)
            && q.ty(base) == q.ty(b)
        {
            return Some(plan.compare(predicate, base, b).into());
        }
        let offset = addresses::byte_offset(site, first).filter(|_| !predicate.is_signed())?;
        let other = match gep(b) {
            _ if b == base => q.module.const_zero(plan.ty(offset)).into(),
            Some(other) if q.func.operand(other, 0) == base => addresses::byte_offset(site, other)?,
            _ => return None,
        };
        Some(plan.compare(predicate.flip_signedness(), offset, other).into())
    })
}

/// A test of all the lanes of a vector at once, by way of an integer with its bits.
pub(super) fn of_bitcast(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let IntCompare(predicate @ (Eq | Ne), word, bound) = site.expr() else { return None };
    let Cast(BitCast, lanes) = q.expr(word) else { return None };
    (q.one_use(word) && q.module.is_int(q.ty(word)) && q.is_integer(lanes)).then_some(())?;
    let as_word = |vector: Slot| {
        Some(plan.cast(
            BitCast,
            vector,
            q.module.int_type(q.module.primitive_bits(plan.ty(vector))? as u32),
        ))
    };
    let is_zero =
        |word: Slot| Some(plan.compare(predicate, word, q.module.const_zero(plan.ty(word))).into());
    match q.expr(lanes) {
        _ if q.is_all_ones(bound) => is_zero(as_word(plan.inverted(lanes)?.slot)?),
        _ if !q.is_zero(bound) => None,
        Cast(ZExt | SExt, narrow) => is_zero(as_word(narrow.into())?),
        IntCompare(Ne, x, y) if q.one_use(lanes) && q.is_integer(x) => {
            let (x, y) = (as_word(x.into())?, as_word(y.into())?);
            q.module
                .data_layout
                .is_native_width(q.module.int_width(plan.ty(x))?)
                .then(|| plan.compare(predicate, x, y).into())
        }
        _ => None,
    }
}

/// An integer that became a float has kept its sign, and whether it is zero.
pub(super) fn of_converted_bits(site: &Site) -> Option<Change> {
    let q = site.q;
    let IntCompare(predicate, bits, bound) = site.expr() else { return None };
    let Cast(BitCast, float) = q.expr(bits) else { return None };
    let Cast(opcode @ (SIToFP | UIToFP), x) = q.expr(float) else { return None };
    let bound = q.int_or_poison(bound)?.to_i64()?;
    let is_kept = match (predicate, bound) {
        (Eq | Ne, 0) => true,
        (Slt, 0 | 1) | (Sgt, 0 | -1) => opcode == SIToFP && q.width(x) > 1,
        _ => false,
    };
    let same_lanes = q.truth(x, true) == q.truth(bits, true);
    (is_kept && same_lanes).then(|| site.plan.compare(predicate, x, q.number(x, bound)).into())
}
