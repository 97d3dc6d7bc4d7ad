//! Removes a `not` by inverting what it applies to, or what uses it.

use super::{Change, Site};
use crate::analysis::values::{Expr::*, Query, opposite_extreme};
use crate::ir::{
    Field, Flags, Function, Inst, MetaData, MetaKind, Module, Opcode, Opcode::*, Predicate::*,
    Value,
};
use crate::plan::Slot;

pub(super) fn push_not(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let both = |a, b| {
        let (a, b) = (plan.inverted(a)?, plan.inverted(b)?);
        (a.absorbs_not || b.absorbs_not).then_some((a.slot, b.slot))
    };
    if let Some(inner) = q.as_not(site.value()) {
        let logical = q.as_logical(inner).filter(|_| q.one_use(inner));
        let by_parts = logical.and_then(|parts| by_de_morgan(site, inner, parts));
        return by_parts.or_else(|| Some(plan.inverted(inner)?.slot)).map(Change::from);
    } else if let Some(parts) = q.as_logical(site.value()) {
        return into_other_operand(site, parts);
    }
    match site.expr() {
        Binary(Add, a, b) => {
            let absorbing = |value| Some(plan.inverted(value).filter(|it| it.absorbs_not)?.slot);
            Some(
                plan.binary(Sub, q.number(a, -2), plan.binary(Add, absorbing(a)?, absorbing(b)?))
                    .into(),
            )
        }
        Binary(Sub, a, b) if !a.is_const() => {
            both(a, b).map(|(a, b)| plan.binary(Sub, b, a).into())
        }
        IntCompare(predicate, a, b) if q.is_integer(a) => {
            both(a, b).map(|(a, b)| plan.compare(predicate.swapped(), a, b).into())
        }
        Call2(extreme, a, b) => {
            let opposite = opposite_extreme(extreme)?;
            [(a, b), (b, a)].into_iter().find_map(|(negated, other)| {
                let x = q
                    .as_not(negated)
                    .filter(|&x| q.one_use(negated) && plan.inverted(x).is_none())?;
                Some(plan.not(plan.call(opposite, &[x.into(), plan.inverted(other)?.slot])).into())
            })
        }
        _ => None,
    }
}

/// `!x & y` is `!(x | !y)`, which is a gain if `y` inverts for free and the users take the outer `not`.
fn into_other_operand(site: &Site, parts: (Opcode, Value, Value)) -> Option<Change> {
    let (q, (_, a, b)) = (site.q, parts);
    if a == b || q.as_not(a).or(q.as_not(b)).is_none() || !users_can_invert(q, site.value()) {
        return None;
    }
    by_de_morgan(site, site.value(), parts).map(Change::Invert)
}

/// The inverse of an `and` or `or` of booleans, whose operands are inverted where they stand.
fn by_de_morgan(site: &Site, whole: Value, (opcode, a, b): (Opcode, Value, Value)) -> Option<Slot> {
    let (q, plan) = (site.q, site.plan);
    let invert = |value: Value| {
        let inverse = plan.inverted(value)?.slot;
        let suffix =
            if matches!(q.expr(value), IntCompare(..) | FloatCompare(..)) { "" } else { ".not" };
        Some(
            value
                .as_inst()
                .map_or(inverse, |inst| plan.name_and_place(inverse, value, suffix, inst)),
        )
    };
    let (a, b, dual) = (invert(a)?, invert(b)?, if opcode == And { Or } else { And });
    let inverse = if let Choice(..) = q.expr(whole) {
        plan.logical(dual, a, b)
    } else {
        plan.binary(dual, a, b)
    };
    Some(plan.name_and_place(inverse, whole, ".not", whole.as_inst()?))
}

/// Turns `ne` and the non-strict predicates into their inverses, if no user minds.
pub(super) fn prefer_plain_predicate(site: &Site) -> Option<Change> {
    let (IntCompare(predicate, a, b) | FloatCompare(predicate, a, b)) = site.expr() else {
        return None;
    };
    let only_branches = || {
        site.q.one_use(site.value())
            && site.q.func.users(site.inst).all(|it| site.q.func.opcode(it) == Br)
    };
    let is_plain = !(matches!(predicate, Ne | Ule | Sle | Uge | Sge)
        || matches!(predicate, FOne | FOle | FOge) && only_branches());
    let negated = || site.q.func.users(site.inst).any(|user| site.q.as_not(user.into()).is_some());
    if is_plain && !negated() || !users_can_invert(site.q, site.value()) {
        return None;
    }
    let inverse: Slot = site
        .plan
        .with_flags(site.flags() & Flags::FAST, site.plan.compare(predicate.inverse(), a, b));
    Some(Change::Invert(site.plan.name(
        inverse,
        Some(site.value()),
        if is_plain { "" } else { ".not" },
    )))
}

/// A select of booleans with a constant arm is an `and` or an `or`, whose arms have one right order.
pub(super) fn spells_logic(q: Query, select: Inst) -> bool {
    q.module.int_width(q.func.ty(select)) == Some(1)
        && q.func.operands(select)[1..].iter().any(|arm| arm.is_const())
}

fn users_can_invert(q: Query, value: Value) -> bool {
    q.func.uses(value).all(|used| match q.func.opcode(used.user) {
        Br => true,
        Select => used.index == 0 && !spells_logic(q, used.user),
        _ => q.as_not(used.user.into()).is_some(),
    })
}

/// Exchanges what a branch or a select does for true and for false. Other users are left alone.
pub(super) fn swap_outcomes(module: &mut Module, func: &mut Function, user: Inst) -> bool {
    if !matches!(func.opcode(user), Br | Select) {
        return false;
    }
    func.swap_operands(user, 1, 2);
    let weights =
        func.attachments(user).get(MetaKind::PROF).and_then(|it| module.metadata.node(it));
    if let Some(mut node) =
        weights.filter(|node| matches!(node.fields[..], [_, .., (_, Field::Meta(_)), _])).cloned()
    {
        let last = node.fields.len() - 1;
        node.fields.swap(last - 1, last);
        func.attachments_mut(user)
            .set(MetaKind::PROF, Some(module.metadata.intern(MetaData::Node(node))));
    }
    true
}
