//! Changes in place that every instruction gets: operand order, and the flags that can be proved.

use super::{Change, Site};
use crate::analysis::values::{Expr::*, Query, Range};
use crate::fold;
use crate::int::Int;
use crate::ir::{Attr, AttrKind, AttrValue, Detail, Flags, Intrinsic as I, Opcode::*, Use, Value};

/// The more complex operand goes first.
fn complexity(q: Query, value: Value) -> u8 {
    match value {
        Value::Inst(_) => match q.expr(value) {
            Cast(..) | Unary(FNeg, _) => 4,
            _ if q.as_not(value).is_some() || q.as_neg(value).is_some() => 4,
            _ => 5,
        },
        Value::Arg(_) => 3,
        _ if q.module.is_undef_or_poison(value) => 0,
        _ => 1,
    }
}

pub(super) fn order_operands(site: &Site) -> Option<Change> {
    let less_complex = |a, b| complexity(site.q, a) < complexity(site.q, b);
    let swaps = match site.expr() {
        Binary(opcode, a, b) => opcode.is_commutative() && less_complex(a, b),
        IntCompare(_, a, b) | FloatCompare(_, a, b) => less_complex(a, b),
        Call2(intrinsic, a, b) | Call3(intrinsic, a, b, _) => {
            let has_no_attributes = !(0..2).any(|index| site.has_promise_for_argument(index));
            intrinsic.is_commutative() && a.is_const() && !b.is_const() && has_no_attributes
        }
        _ => false,
    };
    swaps.then(|| {
        site.edit(|func, inst| {
            func.swap_operands(inst, 0, 1);
            if let Some(predicate) = func.op(inst).predicate() {
                func.op_mut(inst).detail = Detail::Predicate(predicate.swapped());
            }
        })
    })
}

/// A constant expression is written as its folded form.
pub(super) fn fold_constant_operand(site: &Site) -> Option<Change> {
    let module = site.q.module;
    site.operands().iter().enumerate().find_map(|(index, &operand)| {
        let folded = fold::expressions_in(module, operand.as_const()?);
        (Value::from(folded) != operand)
            .then(|| site.edit(move |func, inst| func.set_operand(inst, index, folded.into())))
    })
}

pub(super) fn infer_flags(site: &Site) -> Option<Change> {
    let (q, has) = (site.q, site.flags());
    let missing = q.func.opcode(site.inst).allowed_flags() - has;
    let proved: Flags = missing.iter().filter(|&flag| holds(site, flag).unwrap_or(false)).collect();
    (!proved.is_empty()).then(|| site.edit(move |func, inst| func.op_mut(inst).flags |= proved))
}

fn holds(site: &Site, flag: Flags) -> Option<bool> {
    let (q, signed) = (site.q, flag == Flags::NSW);
    let width = q.width(site.value());
    let spare_bits = |x| if signed { q.sign_bits(x) - 1 } else { q.known(x).leading_zeros() };
    let farthest = |by| q.known(by).max(false).below(width).unwrap_or(width - 1);
    Some(match site.expr() {
        Binary(Mul, a, b)
            if !signed
                && site.flags().contains(Flags::NSW)
                && q.is_non_negative(a)
                && q.is_non_negative(b) =>
        {
            true
        }
        Binary(opcode @ (Add | Sub | Mul), a, b) => q.fits(opcode, signed, a, b),
        Binary(Shl, x, by) => spare_bits(x) >= farthest(by),
        Binary(LShr | AShr, x, by) => {
            matches!(q.expr(x), Binary(Shl, _, same) if same == by)
                || q.known(x).trailing_zeros() >= farthest(by)
        }
        Cast(Trunc, x) => spare_bits(x) >= q.width(x) - width,
        Cast(ZExt | UIToFP, x) => {
            // As the amount of a shift, a negative number is too large anyway.
            let is_amount = |used: Use| used.index == 1 && q.func.opcode(used.user).is_shift();
            let is_too_large =
                1u64.checked_shl(q.width(x) - 1).is_none_or(|least| least >= width.into());
            q.is_non_negative(x)
                || is_too_large && q.one_use(site.value()) && q.func.uses(site.inst).all(is_amount)
        }
        _ => return None,
    })
}

/// Notes on a count of bits the range that its operand's known bits leave.
pub(super) fn bound_count(site: &Site) -> Option<Change> {
    let (Call1(intrinsic @ I::CtPop, x) | Call2(intrinsic @ (I::Ctlz | I::Cttz), x, _)) =
        site.expr()
    else {
        return None;
    };
    let known = site.q.known(x);
    let (least, most) = match intrinsic {
        I::CtPop => (known.ones.count_ones(), known.max(false).count_ones()),
        I::Ctlz => (known.leading_zeros(), known.ones.leading_zeros()),
        _ => (known.trailing_zeros(), known.ones.trailing_zeros()),
    };
    let count = |bits: u32| Int::from_u64(known.width(), bits.into());
    if least == most {
        return Some(site.q.constant(x, count(least)).into());
    } else if known.width() == 1 || site.q.declared_range(site.value()).is_some() {
        return None;
    }
    let range = Range::inclusive(count(least), &count(most));
    let bounds = Box::new((range.bounds().0.clone(), range.bounds().1.clone()));
    Some(site.edit(move |func, inst| {
        if let Detail::Call(call) = &mut func.op_mut(inst).detail {
            call.attrs.result.insert(Attr::Known(AttrKind::Range, AttrValue::Range(bounds)));
        }
    }))
}
