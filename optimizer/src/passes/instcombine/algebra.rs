//! Uses the associative and distributive laws wherever they save an instruction.

use super::{Change, Site};
use crate::analysis::values::Expr::*;
use crate::int::Int;
use crate::ir::{Flags, Opcode, Opcode::*, Value};
use crate::plan::Slot;
use crate::semantics;

pub(super) fn reassociate(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let Binary(opcode, left, right) = site.expr() else { return None };
    let parts = |value| match q.expr(value) {
        Binary(inner, a, b) if inner == opcode => Some((a, b)),
        _ => None,
    };
    let join = |a, b| site.simplifier().binary(opcode, a, b);
    if let Some((a, b)) = parts(left) {
        if let Some(joined) = join(b, right) {
            let exact = |(b, c)| semantics::binary(opcode, Flags::NSW, b, c).is_ok();
            let kept = if q.int(b).zip(q.int(right)).is_some_and(exact) {
                Flags::NO_WRAP
            } else {
                Flags::NUW
            };
            return Some(
                plan.binary_with(opcode, site.flags() & q.flags(left) & kept, a, joined).into(),
            );
        } else if let Some(joined) = join(right, a) {
            return Some(plan.binary(opcode, joined, b).into());
        }
    }
    let (c, d) = parts(right)?;
    if let Some(joined) = join(left, c) {
        return Some(plan.binary(opcode, joined, d).into());
    } else if let Some(joined) = join(d, left) {
        return Some(plan.binary(opcode, c, joined).into());
    }
    let (a, b) = parts(left).filter(|&(_, b)| {
        q.is_immediate(b) && q.is_immediate(d) && q.one_use(left) && q.one_use(right)
    })?;
    let flags = if opcode == Add {
        site.flags() & q.flags(left) & q.flags(right) & Flags::NUW
    } else {
        Flags::NONE
    };
    Some(
        plan.binary_with(
            opcode,
            flags,
            plan.binary_with(opcode, flags, a, c),
            plan.binary(opcode, b, d),
        )
        .into(),
    )
}

/// Whether `x inner (y outer z)` is `(x inner y) outer (x inner z)`.
fn distributes(inner: Opcode, outer: Opcode) -> bool {
    matches!((inner, outer), (And, Or | Xor) | (Or, And) | (Mul, Add | Sub))
}

/// An operand seen as a product, with the flags that hold of it as one.
#[derive(Clone, Copy)]
struct Product {
    opcode: Opcode,
    factors: [Value; 2],
    flags: Flags,
}

pub(super) fn factor_or_expand(site: &Site) -> Option<Change> {
    let Binary(outer, left, right) = site.expr() else { return None };
    let (first, second) = (as_product(site, outer, left), as_product(site, outer, right));
    let alone = |value: Value, like: Option<Product>| {
        let opcode = like?.opcode;
        let is_factor = matches!(opcode, And | Or | Mul) && !value.is_const();
        let neutral = opcode.right_identity().filter(|_| is_factor)?;
        Some(Product {
            opcode,
            factors: [value, site.q.number(value, neutral)],
            flags: Flags::NO_WRAP,
        })
    };
    let pairs = [(first, second), (first, alone(right, first)), (alone(left, second), second)];
    let factored = pairs.into_iter().find_map(|(a, b)| factor(site, outer, a?, b?));
    factored
        .or_else(|| expand(site, outer, left, right))
        .or_else(|| expand(site, outer, right, left))
        .map(Change::from)
}

fn as_product(site: &Site, outer: Opcode, value: Value) -> Option<Product> {
    let q = site.q;
    let Binary(opcode, a, b) = q.expr(value) else { return None };
    if let (Add | Sub, Shl, Some(by)) =
        (outer, opcode, q.int(b).and_then(|by| by.below(q.width(a))))
    {
        let flags = if by + 1 == q.width(a) { q.flags(value) - Flags::NSW } else { q.flags(value) };
        return Some(Product {
            opcode: Mul,
            factors: [a, q.constant(a, Int::single_bit(q.width(a), by))],
            flags,
        });
    }
    Some(Product { opcode, factors: [a, b], flags: q.flags(value) })
}

fn factor(site: &Site, outer: Opcode, first: Product, second: Product) -> Option<Slot> {
    let (q, plan, inner) = (site.q, site.plan, first.opcode);
    let ([a, b], [c, d]) = (first.factors, second.factors);
    let shifts = inner.is_shift() && matches!(outer, And | Or | Xor);
    if inner != second.opcode || !shifts && !distributes(inner, outer) {
        return None;
    }
    let (shared, x, y, shared_first) = match () {
        () if a == c && !shifts => (a, b, d, true),
        () if a == d && !shifts => (a, b, c, true),
        () if b == d => (b, a, c, false),
        () if b == c && !shifts => (b, a, d, false),
        () => return None,
    };
    let &[left, right] = site.operands() else { return None };
    let joined = site.simplifier().binary(outer, x, y).map(Slot::from).or_else(|| {
        let name = Some(if shared_first { right } else { left });
        (q.one_use(left) || q.one_use(right)).then(|| plan.name(plan.binary(outer, x, y), name, ""))
    })?;
    let mut flags = if (outer, inner) == (Add, Mul) {
        site.flags() & first.flags & second.flags
    } else {
        Flags::NONE
    };
    if joined.value().and_then(|it| q.int(it)).is_none_or(Int::is_signed_min) {
        flags -= Flags::NSW;
    }
    let (a, b) = if shared_first { (shared.into(), joined) } else { (joined, shared.into()) };
    Some(plan.binary_with(inner, flags, a, b))
}

/// `(a inner b) outer other`, where `outer` applied to the parts leaves less to do.
fn expand(site: &Site, outer: Opcode, group: Value, other: Value) -> Option<Slot> {
    let Binary(inner, a, b) = site.q.expr(group) else { return None };
    distributes(outer, inner).then_some(())?;
    let part = |x| site.simplifier().without_undef().binary(outer, x, other);
    let neutral = Some(site.q.number(group, inner.right_identity()?));
    let alone = |x| match site.operands()[0] == group {
        true => site.plan.binary(outer, x, other),
        false => site.plan.binary(outer, other, x),
    };
    match (part(a), part(b)) {
        (Some(a), Some(b)) if !site.q.may_be_undef(other) || a != other || b != other => {
            Some(site.plan.binary(inner, a, b))
        }
        (vanishes, _) if vanishes == neutral && inner != Sub => Some(alone(b)),
        (_, vanishes) if vanishes == neutral => Some(alone(a)),
        _ => None,
    }
}
