//! Canonical forms of floating-point signs, compares and class tests.

use super::{Change, Site, is_short_climb};
use crate::analysis::values::{Classes, Expr::*};
use crate::ir::{
    AttrKind, Flags, Intrinsic as I, Opcode, Opcode::*, Predicate, Predicate::*, Type, Value,
};
use crate::plan::Slot;
use crate::semantics::float::Float;

pub(super) fn fold(site: &Site) -> Option<Change> {
    let slot = match site.expr() {
        Unary(FNeg, x) => return negation(site, x).map(Change::from),
        Binary(opcode, a, b) => arithmetic(site, opcode, a, b),
        FloatCompare(predicate, a, b) => compare(site, predicate, a, b),
        Call2(I::IsFpClass, x, mask) => return class_call(site, x, mask),
        _ => return sign_call(site),
    };
    Some(site.plan.with_flags(site.flags(), slot?).into())
}

fn negated_constant(site: &Site, value: Value) -> Option<Slot> {
    site.q.is_immediate(value).then(|| site.plan.unary(FNeg, value))
}

fn negation(site: &Site, x: Value) -> Option<Slot> {
    let (q, plan) = (site.q, site.plan);
    q.one_use(x).then_some(())?;
    // What these flags say of the result need not hold of the operands that it is made from.
    let doubtful =
        if let Binary(FDiv, ..) = q.expr(x) { Flags::NINF | Flags::NSZ } else { Flags::NINF };
    let first_factor = |value| match q.expr(value) {
        Binary(FMul | FDiv, a, _) if q.one_use(value) => Some(a),
        _ => None,
    };
    let negated = match q.expr(x) {
        Binary(opcode @ (FMul | FDiv), a, b) => {
            match (negated_constant(site, a), negated_constant(site, b)) {
                (_, Some(b)) => plan.binary(opcode, a, b),
                (Some(a), _) => plan.binary(opcode, a, b),
                _ if !is_short_climb(x, first_factor) => return None,
                _ => plan.binary(
                    opcode,
                    plan.with_flags(site.flags() - Flags::NINF, plan.unary(FNeg, a)),
                    b,
                ),
            }
        }
        Binary(FAdd, a, b) if site.flags().contains(Flags::NSZ) => {
            plan.binary(FSub, negated_constant(site, b)?, a)
        }
        Binary(FSub, a, b) if site.flags().contains(Flags::NSZ) => plan.binary(FSub, b, a),
        _ => return None,
    };
    Some(plan.with_flags(site.flags() - (doubtful - q.flags(x)), negated))
}

fn arithmetic(site: &Site, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
    let (q, plan, flags) = (site.q, site.plan, site.flags());
    let flagged = |slot| plan.with_flags(flags, slot);
    let magnitude = |value| if let Call1(I::FAbs, x) = q.expr(value) { Some(x) } else { None };
    Some(match (opcode, q.as_fneg(a), q.as_fneg(b)) {
        (FSub, ..) if q.as_fneg(site.value()).is_some() => plan.unary(FNeg, b),
        (FMul, ..) if q.is_float(b, -1.0) => plan.unary(FNeg, a),
        (FAdd, Some(x), _) => plan.binary(FSub, b, x),
        (FAdd, _, Some(y)) => plan.binary(FSub, a, y),
        (FSub, _, Some(y)) => plan.binary(FAdd, a, y),
        (FSub, ..) if b.is_const() => plan.binary(FAdd, a, negated_constant(site, b)?),
        (FSub, Some(x), _) if flags.contains(Flags::NSZ) && q.one_use(a) => {
            plan.unary(FNeg, flagged(plan.binary(FAdd, x, b)))
        }
        (FMul | FDiv, Some(x), Some(y)) => plan.binary(opcode, x, y),
        (FMul | FDiv, Some(x), _) if b.is_const() => {
            plan.binary(opcode, x, negated_constant(site, b)?)
        }
        (FDiv, _, Some(y)) if a.is_const() => plan.binary(FDiv, negated_constant(site, a)?, y),
        (FDiv, ..) if b.is_const() => {
            plan.binary(FMul, a, q.float_constant(b, reciprocal(q.float(b)?, flags)?)?)
        }
        (FMul | FDiv, ..) if a == b && !q.may_be_undef(a) => {
            plan.binary(opcode, magnitude(a)?, magnitude(a)?)
        }
        (FMul | FDiv, ..) if a != b && (q.one_use(a) || q.one_use(b)) => {
            plan.call(I::FAbs, &[flagged(plan.binary(opcode, magnitude(a)?, magnitude(b)?))])
        }
        _ => return None,
    })
}

fn reciprocal(divisor: Float, flags: Flags) -> Option<Float> {
    let is_normal =
        |it: &Float| !it.is_zero() && !it.is_nan() && !it.is_infinite() && !it.is_denormal();
    let rounded = || {
        Some(divisor.format().nearest(1.0).div(divisor))
            .filter(|it| flags.contains(Flags::ARCP) && is_normal(it))
    };
    divisor.exact_inverse().or_else(rounded)
}

fn compare(site: &Site, predicate: Predicate, a: Value, b: Value) -> Option<Slot> {
    let (q, plan) = (site.q, site.plan);
    let zero = |like| Value::from(q.module.const_zero(q.ty(like)));
    if a == b {
        return Some(plan.compare(
            if predicate.float_mask() & 8 != 0 { FUno } else { FOrd },
            a,
            zero(a),
        ));
    } else if b != zero(b)
        && (q.is_float(b, -0.0) || matches!(predicate, FOrd | FUno) && q.is_never(b, Classes::NAN))
    {
        return Some(plan.compare(predicate, a, zero(b)));
    } else if q.as_fneg(b) == Some(a) {
        return Some(plan.compare(predicate, a, zero(a)));
    } else if q.as_fneg(a) == Some(b) {
        return Some(plan.compare(predicate.swapped(), b, zero(b)));
    } else if let Some(x) = q.as_fneg(a) {
        return Some(plan.compare(
            predicate.swapped(),
            x,
            q.as_fneg(b).map(Slot::from).or_else(|| negated_constant(site, b))?,
        ));
    }
    if let Cast(opcode @ (SIToFP | UIToFP), x) = q.expr(a)
        && b == zero(b)
        && let Some(order) = Predicate::from_int_mask(predicate.float_mask(), opcode == SIToFP)
    {
        return Some(plan.compare(order, x, zero(x)));
    }
    let bound = q.float(b);
    if bound.is_some_and(Float::is_infinite) {
        // Nothing lies beyond an infinity, so that outcome can count with either of the others.
        let (inside, unordered) =
            (if q.is_float(b, f64::INFINITY) { 4 } else { 2 }, predicate.float_mask() & 8);
        match predicate.float_mask() & 7 {
            ordered if ordered == inside => {
                return Some(plan.compare(Predicate::from_float_mask(6 | unordered), a, b));
            }
            ordered if ordered == inside | 1 => {
                return Some(plan.compare(if unordered == 0 { FOrd } else { FTrue }, a, zero(a)));
            }
            ordered if ordered == 7 - inside => {
                return Some(plan.compare(Predicate::from_float_mask(1 | unordered), a, b));
            }
            ordered if ordered == 6 - inside && unordered != 0 => {
                return Some(plan.compare(FUno, a, zero(a)));
            }
            _ => {}
        }
    }
    match (q.expr(a), q.expr(b)) {
        (Call1(I::FAbs, x), _) if b == zero(b) => {
            let mask = predicate.float_mask();
            Some(plan.compare(
                Predicate::from_float_mask(mask & 9 | if mask & 2 != 0 { 6 } else { 0 }),
                x,
                b,
            ))
        }
        (Cast(FPExt, x), Cast(FPExt, y)) if q.ty(x) == q.ty(y) => {
            Some(plan.compare(predicate, x, y))
        }
        (Cast(FPExt, x), _) => {
            let (narrow, inexact) = bound?.convert(q.format(x)?);
            (!inexact && !narrow.is_denormal())
                .then(|| Some(plan.compare(predicate, x, q.float_constant(x, narrow)?)))?
        }
        _ => None,
    }
}

/// Calls that ignore an operand's sign, or all but its sign.
fn sign_call(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let unsigned = |value| match q.expr(value) {
        Call1(I::FAbs, x) | Call2(I::CopySign, x, _) => Some(x),
        _ => q.as_fneg(value),
    };
    let flagged = |slot| plan.with_flags(site.flags(), slot);
    match site.expr() {
        Call2(I::CopySign, x, sign) if q.is_never(sign, Classes::NEGATIVE | Classes::NAN) => {
            Some(flagged(plan.call(I::FAbs, &[x.into()])).into())
        }
        Call2(I::CopySign, x, sign) if q.is_never(sign, !Classes::NEGATIVE) => {
            Some(flagged(plan.unary(FNeg, flagged(plan.call(I::FAbs, &[x.into()])))).into())
        }
        Call1(I::FAbs | I::Cos, x) | Call2(I::CopySign, x, _) => {
            let operand = unsigned(x).filter(|_| !site.has_promise_for_argument(0))?;
            Some(site.set_operand(0, operand))
        }
        Call1(intrinsic, x) if intrinsic.is_rounding() && q.one_use(x) => {
            let Cast(FPExt, narrow) = q.expr(x) else { return None };
            Some(
                plan.cast(FPExt, flagged(plan.call(intrinsic, &[narrow.into()])), site.ty()).into(),
            )
        }
        _ => None,
    }
}

fn class_test(site: &Site, x: Value, classes: Classes) -> Slot {
    let mask = site.q.module.const_i64(Type::I32, classes.bits().into());
    site.plan.call_returning(site.ty(), I::IsFpClass, &[x.into(), mask.into()])
}

/// A class test is a plain compare if one does the same, and leaves out the classes that cannot be.
fn class_call(site: &Site, x: Value, mask: Value) -> Option<Change> {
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
pub(super) fn join_tests(site: &Site, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
    let q = site.q;
    if let (FloatCompare(first, x, zero), FloatCompare(second, y, other), Binary(..)) =
        (q.expr(a), q.expr(b), site.expr())
        && matches!((opcode, first), (And, FOrd) | (Or, FUno))
        && (first, zero) == (second, other)
        && q.module.is_zero(zero)
    {
        return Some(site.plan.with_flags(q.flags(a) & q.flags(b), site.plan.compare(first, x, y)));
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
