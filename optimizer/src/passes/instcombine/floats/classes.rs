//! Tests of the class of a float, and pairs of compares.

use super::super::{Change, Site};
use crate::analysis::values::{Classes, Expr::*};
use crate::int::Int;
use crate::ir::{
    AttrKind, Intrinsic as I, Opcode, Opcode::*, Predicate, Predicate::*, Type, Value,
};
use crate::plan::Slot;
use crate::semantics::float::{Float, Format};

fn class_test(site: &Site, x: Value, classes: Classes) -> Slot {
    let mask = site.q.module.const_i64(Type::I32, classes.bits().into());
    site.plan.call_returning(site.ty(), I::IsFpClass, &[x.into(), mask.into()])
}

/// A class test is a plain compare if one does the same, and leaves out the classes that cannot be.
pub(super) fn class_call(site: &Site, x: Value, mask: Value) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let wanted = Classes::from_bits_truncate(q.int(mask)?.low_u64() as u32);
    match q.expr(x) {
        Unary(FNeg, inner) => return Some(class_test(site, inner, wanted.negated()).into()),
        Call1(I::FAbs, inner) => return Some(class_test(site, inner, wanted.before_abs()).into()),
        _ => {}
    }
    let possible = q.classes(x);
    if wanted.is_empty() || wanted.is_all() {
        return Some(q.truth(x, wanted.is_all()).into());
    }
    let format = q.format(x)?;
    let as_compare = |bound: Float, predicates: &[Predicate], magnitude: bool| {
        let bound = q.float_constant(x, bound)?;
        let same = |predicate: &&Predicate| {
            q.compare_as_test(**predicate, x, bound).is_some_and(|test| {
                test.is_exact()
                    && wanted == if magnitude { test.passing.before_abs() } else { test.passing }
            })
        };
        let predicate = *predicates.iter().find(same)?;
        Some(plan.compare(
            predicate,
            if magnitude { plan.call(I::FAbs, &[x.into()]) } else { x.into() },
            bound,
        ))
    };
    let (equalities, all) =
        ([FOeq, FOne, FUeq, FUne], &Predicate::ALL[FOeq as usize..FTrue as usize]);
    let may_trap = q.module.attrs_of(q.func).function.has(AttrKind::StrictFp);
    let compare = as_compare(format.zero(), all, false)
        .or_else(|| as_compare(format.infinity(), &equalities, true))
        .or_else(|| as_compare(format.infinity(), &equalities, false))
        .or_else(|| as_compare(format.infinity().neg(), &equalities, false));
    compare.filter(|_| !may_trap).map(Change::from).or_else(|| match wanted & possible {
        all if all == possible => Some(q.truth(x, true).into()),
        fewer => {
            (fewer != wanted).then(|| site.set_operand(1, q.number(mask, fewer.bits().into())))
        }
    })
}

/// Two tests of the class of one value are one test, and two tests for NaN are one compare.
pub(crate) fn join_tests(site: &Site, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
    let q = site.q;
    if let (FloatCompare(first, x, zero), FloatCompare(second, y, other), Binary(..)) =
        (q.expr(a), q.expr(b), site.expr())
        && matches!((opcode, first), (And, FOrd) | (Or, FUno))
        && (first, zero) == (second, other)
        && q.module.is_zero(zero)
    {
        return Some(site.plan.with_flags(q.flags(a) & q.flags(b), site.plan.compare(first, x, y)));
    }
    if let Some(magnitude) = symmetric_range(site, opcode, a, b) {
        return Some(magnitude);
    }
    let exact = |value| q.as_class_test(value).filter(|test| test.is_exact() && q.one_use(value));
    let (first, second) = (exact(a)?, exact(b)?);
    let classes = match opcode {
        And => first.passing & second.passing,
        Or => first.passing | second.passing,
        _ => first.passing ^ second.passing,
    };
    (first.value == second.value).then(|| class_test(site, first.value, classes))
}

/// `x < C && x > -C` is `fabs(x) < C`.
fn symmetric_range(site: &Site, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
    let (q, plan) = (site.q, site.plan);
    (q.one_use(a) && q.one_use(b) && opcode != Xor).then_some(())?;
    [(a, b), (b, a)].into_iter().find_map(|(upper, lower)| {
        let (FloatCompare(predicate, x, high), FloatCompare(other, y, low)) =
            (q.expr(upper), q.expr(lower))
        else {
            return None;
        };
        let side = if opcode == And { 4 } else { 2 };
        (x == y
            && other == predicate.swapped()
            && predicate.float_mask() & 6 == side
            && q.float(high)?.neg() == q.float(low)?)
        .then(|| {
            let flags = q.flags(a) & q.flags(b);
            plan.with_flags(
                flags,
                plan.compare(
                    predicate,
                    plan.with_flags(flags, plan.call(I::FAbs, &[x.into()])),
                    high,
                ),
            )
        })
    })
}

/// An integer compare of a float's bits that asks for its class.
pub(crate) fn of_bits(site: &Site) -> Option<Change> {
    let q = site.q;
    let IntCompare(predicate @ (Eq | Ne), left, right) = site.expr() else { return None };
    let (cast, mask) = match q.expr(left) {
        Binary(And, cast, mask) if q.one_use(left) => (cast, q.int(mask)?.clone()),
        _ => (left, Int::all_ones(q.width(left).max(1))),
    };
    let x = super::casts::float_behind(q, cast).filter(|_| q.one_use(cast))?;
    let (format, bits) = (q.format(x)?, q.int(right)?);
    (format != Format::X87 && !matches!(q.expr(x), Cast(SIToFP | UIToFP, _))).then_some(())?;
    let number = format.read(bits);
    let class = Classes::from_bits_truncate(number.class());
    let classes = match () {
        _ if !number.is_zero() && !number.is_infinite() => return None,
        _ if mask.is_all_ones() => class,
        _ if mask == format.infinity().to_bits() && !number.is_negative() => {
            class.either_sign() | if number.is_zero() { Classes::SUBNORMAL } else { Classes::NAN }
        }
        _ => return None,
    };
    Some(class_test(site, x, if predicate == Eq { classes } else { !classes }).into())
}

/// What is returned need not be right in the classes that `nofpclass` rules out.
pub(crate) fn of_result(site: &Site) -> Option<Change> {
    let (q, value) = (site.q, *site.operands().first()?);
    let excluded = q.module.attrs_of(q.func).result.number(AttrKind::NoFpClass)?;
    let better = demand(site, value, !Classes::from_bits_truncate(excluded as u32), 6)?;
    Some(site.set_operand(0, better))
}

/// Something simpler than `value` that equals it wherever it is in a wanted class.
fn demand(site: &Site, value: Value, wanted: Classes, levels: u32) -> Option<Slot> {
    let (q, plan, format) = (site.q, site.plan, site.q.format(value)?);
    let left = q.classes(value) & wanted;
    let only = [format.zero(), format.zero().neg(), format.infinity(), format.infinity().neg()]
        .into_iter()
        .find(|it| it.class() == left.bits())
        .and_then(|it| q.float_constant(value, it));
    if let Some(constant) =
        only.or(left.is_empty().then(|| q.module.const_poison(q.ty(value)).into()))
    {
        return (constant != value).then_some(constant.into());
    }
    let (inst, levels) = (
        value.as_inst().filter(|&it| q.one_use(value) && !q.has_call_attributes(it))?,
        levels.checked_sub(1)?,
    );
    let in_operand = |index: usize, wanted| {
        let mut operands: Vec<Slot> = q.func.operands(inst).iter().map(|&it| it.into()).collect();
        operands[index] = demand(site, q.func.operand(inst, index), wanted, levels)?;
        Some(plan.name_and_place(site.copy_with(inst, &operands), value, "", inst))
    };
    // With `nsz`, one zero may turn into the other.
    let wanted = if wanted.intersects(Classes::ZERO) && q.has(value, crate::ir::Flags::NSZ) {
        wanted | Classes::ZERO
    } else {
        wanted
    };
    match q.expr(value) {
        Unary(FNeg, _) => in_operand(0, wanted.negated()),
        Call1(I::FAbs, _) => in_operand(0, wanted.before_abs()),
        Call1(I::ArithmeticFence, _) => in_operand(0, wanted),
        Call2(I::CopySign, x, _) => in_operand(0, wanted.either_sign()).or_else(|| {
            let magnitude = plan.call(I::FAbs, &[x.into()]);
            match wanted {
                _ if !wanted.intersects(Classes::NEGATIVE | Classes::NAN) => Some(magnitude),
                _ => Classes::NEGATIVE.contains(wanted).then(|| plan.unary(FNeg, magnitude)),
            }
        }),
        Choice(_, a, b) if q.is_never(a, wanted) => Some(b.into()),
        Choice(_, a, b) if q.is_never(b, wanted) => Some(a.into()),
        Choice(..) => in_operand(2, wanted).or_else(|| in_operand(1, wanted)),
        _ => None,
    }
}
