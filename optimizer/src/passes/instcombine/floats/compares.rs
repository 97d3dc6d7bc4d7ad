//! Compares of floats.

use std::cmp::Ordering;

use rustc_apfloat::Round;

use super::super::Site;
use super::Math;
use crate::analysis::values::{Classes, Expr::*, Query};
use crate::int::Int;
use crate::ir::{Flags, Intrinsic as I, Opcode::*, Predicate, Predicate::*, Value};
use crate::plan::Slot;
use crate::semantics::float::Float;

pub(super) fn compare(site: &Site, predicate: Predicate, a: Value, b: Value) -> Option<Slot> {
    let (q, plan) = (site.q, site.plan);
    let zero = |like| Value::from(q.module.const_zero(q.ty(like)));
    if a == b {
        return Some(plan.compare(
            if predicate.float_mask() & 8 != 0 { FUno } else { FOrd },
            a,
            zero(a),
        ));
    } else if b != zero(b)
        && (super::is_zero(q, b) || matches!(predicate, FOrd | FUno) && q.is_never(b, Classes::NAN))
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
            q.as_fneg(b).map(Slot::from).or_else(|| Math::at(site).negated_constant(b))?,
        ));
    }
    if let Some(result) = of_integer(site, predicate, a, b) {
        return Some(result);
    } else if same_number(q, a).or(same_number(q, b)).is_some() {
        return Some(plan.compare(
            predicate,
            same_number(q, a).unwrap_or(a),
            same_number(q, b).unwrap_or(b),
        ));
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
        (Cast(FPExt, x), _) if b == zero(b) => Some(plan.compare(predicate, x, zero(x))),
        (Cast(FPExt, x), _) => match bound?.convert(q.format(x)?) {
            (narrow, false) if !narrow.is_denormal() => {
                Some(plan.compare(predicate, x, q.float_constant(x, narrow)?))
            }
            // No narrow number is equal to it.
            (_, true) if matches!(predicate.float_mask() & 7, 1 | 6) && q.keeps_subnormals(x) => {
                let ordered = if predicate.float_mask() & 1 == 0 { 7 } else { 0 };
                Some(plan.compare(
                    Predicate::from_float_mask(predicate.float_mask() & 8 | ordered),
                    x,
                    zero(x),
                ))
            }
            _ => None,
        },
        (Call1(I::FAbs, x), _)
            if matches!(q.subnormal_modes(x).1, "preserve-sign" | "positive-zero") =>
        {
            let least_normal =
                bound.filter(|it| !it.is_negative() && !it.is_denormal() && !it.is_zero())?;
            least_normal
                .format()
                .read(&least_normal.to_bits().offset(-1))
                .is_denormal()
                .then_some(())?;
            let ordered =
                [(4, 1), (3, 6)].into_iter().find(|it| it.0 == predicate.float_mask() & 7)?.1;
            Some(plan.compare(
                Predicate::from_float_mask(predicate.float_mask() & 8 | ordered),
                x,
                zero(x),
            ))
        }
        _ if b == zero(b) => with_zero(site, predicate, a, b),
        _ => None,
    }
}

/// An operand that compares as `value` does.
fn same_number(q: Query, value: Value) -> Option<Value> {
    match q.expr(value) {
        Call1(I::Canonicalize, x) => Some(x),
        Binary(FAdd, x, zero) if super::is_zero(q, zero) => Some(x),
        _ => None,
    }
    .filter(|&x| matches!(q.subnormal_modes(x), (output, input) if output == "ieee" || output == input && input != "dynamic"))
}

fn with_zero(site: &Site, predicate: Predicate, a: Value, zero: Value) -> Option<Slot> {
    let (q, plan, mask) = (site.q, site.plan, predicate.float_mask());
    let is_plain = |it| {
        q.float(it)
            .filter(|it| !it.is_zero() && !it.is_nan() && !it.is_infinite() && !it.is_denormal())
    };
    match q.expr(a) {
        // Two equal infinities have no difference, which matters unless "unordered" counts as "equal".
        Binary(FSub, x, y) if q.one_use(a) && q.keeps_subnormals(a) => {
            let is_finite = q.flags(a).intersects(Flags::NNAN | Flags::NINF)
                || [x, y].iter().any(|&it| q.is_never(it, Classes::INFINITY));
            let keeps_flags =
                !site.flags().contains(Flags::NINF) || q.has(a, Flags::NINF) || is_finite;
            ((is_finite || (mask & 1 == 0) == (mask & 8 == 0)) && keeps_flags)
                .then(|| plan.compare(predicate, x, y))
        }
        Binary(FDiv, top, x)
            if matches!(predicate, FOlt | FOgt | FOle | FOge)
                && (site.flags() & q.flags(a)).contains(Flags::NINF) =>
        {
            let top =
                is_plain(top).filter(|it| it.abs().to_f64() >= 1.0 && q.keeps_subnormals(a))?;
            Some(plan.compare(
                if top.is_negative() { predicate.swapped() } else { predicate },
                x,
                zero,
            ))
        }
        Choice(_, x, y) if predicate == predicate.swapped() => {
            let x = [(x, y), (y, x)].into_iter().find(|&(x, y)| q.as_fneg(y) == Some(x))?.0;
            Some(plan.compare(predicate, x, zero))
        }
        _ => None,
    }
}

/// A compare of a converted integer with a constant is a compare of integers.
fn of_integer(site: &Site, predicate: Predicate, a: Value, b: Value) -> Option<Slot> {
    let (q, plan) = (site.q, site.plan);
    let Cast(opcode @ (SIToFP | UIToFP), x) = q.expr(a) else { return None };
    let (bound, signed, width) =
        (q.float(b).filter(|it| !it.is_nan() && !it.is_denormal())?, opcode == SIToFP, q.width(x));
    let (format, mask) = (bound.format(), predicate.float_mask() & 7);
    let decided = |relation: u8| Some(q.truth(x, mask & relation != 0).into());
    let (least, most) = if signed {
        (Int::signed_min(width), Int::signed_max(width))
    } else {
        (Int::zero(width), Int::all_ones(width))
    };
    if format.nearest_to_int(&most, signed).compare(bound) == Some(Ordering::Less) {
        return decided(4);
    } else if format.nearest_to_int(&least, signed).compare(bound) == Some(Ordering::Greater) {
        return decided(2);
    }
    // Up to here, no other integer rounds to the bound or past it.
    let is_exact = bound.abs().to_f64() < 2f64.powi(format.precision() as i32)
        || width <= format.precision() + u32::from(signed);
    let floor = bound.round_to_integral(Round::TowardNegative);
    let whole = floor.to_int(width, signed).filter(|_| is_exact)?;
    let mask = if floor == bound { mask } else { mask & 6 | mask >> 2 };
    match Predicate::from_int_mask(mask, signed) {
        Some(order) => Some(plan.compare(order, x, q.constant(x, whole))),
        None => Some(q.truth(x, mask != 0).into()),
    }
}
