//! Moves operations into and out of selects, and uses what a condition says of the arms.

use smallvec::SmallVec;

use super::inversion::spells_logic;
use super::{Change, Site};
use crate::analysis::values::Expr::*;
use crate::analysis::values::{Query, extreme_predicate};
use crate::int::Int;
use crate::ir::Inst;
use crate::ir::{Flags, Intrinsic, Opcode::*, Predicate, Value};
use crate::plan::Slot;
use crate::semantics;

/// `op(select c, a, b)` is `select c, op(a), op(b)`, if at least one of those folds.
pub(super) fn push_into_arms(site: &Site) -> Option<Change> {
    let (q, plan, operands) = (site.q, site.plan, site.operands());
    let select = *operands.iter().find(|operand| !operand.is_const())?;
    let Choice(condition, yes, no) = q.expr(select) else { return None };
    let others_are_constant = operands.iter().all(|&it| it == select || it.is_const());
    let moves_lanes = q.func.intrinsic(site.inst).is_some_and(|it| !it.is_lanewise());
    let same_lanes = q.truth(site.value(), true) == q.truth(select, true)
        && !(moves_lanes && q.is_vector(condition));
    let is_float_extreme =
        matches!(q.expr(condition), FloatCompare(..)) && q.compares(condition, yes, no);
    if !others_are_constant
        || !same_lanes
        || is_float_extreme
        || !q.one_use(select)
        || q.module.int_width(q.ty(select)) == Some(1)
    {
        return None;
    }
    let with = |arm: Value| {
        operands
            .iter()
            .map(|&it| if it == select { arm } else { it })
            .collect::<SmallVec<[Value; 4]>>()
    };
    let fold = |arm: Value| {
        arm.is_const().then(|| site.simplifier().operation(q.func.op(site.inst), &with(arm)))?
    };
    let (first, second) = (fold(yes), fold(no));
    first.or(second)?;
    (first.and(second).is_some() || site.may_speculate()).then_some(())?;
    let arm = |folded: Option<Value>, arm| {
        let copy = || {
            site.copy_with(site.inst, &with(arm).into_iter().map(Slot::from).collect::<Vec<_>>())
        };
        folded.map_or_else(copy, Slot::from)
    };
    Some(plan.select(condition, arm(first, yes), arm(second, no)).into())
}

/// An operation on a select, or on two with one condition, whose arms simplify.
pub(super) fn merge_operands(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let Binary(opcode, a, b) = site.expr() else { return None };
    // An extension of the condition is a select of constants.
    let as_choice = |value, other| match (q.expr(value), q.expr(other)) {
        (Cast(extend @ (ZExt | SExt), bit), Choice(condition, ..))
            if bit == condition || q.as_not(bit) == Some(condition) =>
        {
            let (set, clear) =
                (q.number(value, if extend == ZExt { 1 } else { -1 }), q.number(value, 0));
            if bit == condition {
                Choice(condition, set, clear)
            } else {
                Choice(condition, clear, set)
            }
        }
        (expr, _) => expr,
    };
    let (condition, yes, no, both_go) = match (as_choice(a, b), as_choice(b, a)) {
        (Choice(c, w, x), Choice(d, y, z)) if c == d => {
            (c, (w, y), (x, z), q.one_use(a) && q.one_use(b))
        }
        (Choice(c, w, x), _) if q.one_use(a) => (c, (w, b), (x, b), false),
        (_, Choice(c, y, z)) if q.one_use(b) => (c, (a, y), (a, z), false),
        _ => return None,
    };
    let simplify = |(x, y)| site.simplifier().binary(opcode, x, y).map(Slot::from);
    let (first, second) = (simplify(yes), simplify(no));
    (first.and(second).is_some() || both_go && first.or(second).is_some()).then_some(())?;
    let arm = |done: Option<Slot>, (x, y): (Value, Value)| {
        done.unwrap_or_else(|| plan.binary(opcode, x, y))
    };
    Some(plan.select(condition, arm(first, yes), arm(second, no)).into())
}

/// In each arm, the condition's outcome is known.
pub(super) fn simplify_arms(site: &Site) -> Option<Change> {
    let q = site.q;
    let Choice(condition, yes, no) = site.expr() else { return None };
    if let Some(inner) = q.as_not(condition).filter(|_| !spells_logic(q, site.inst)) {
        return Some(site.plan.with_flags(site.flags(), site.plan.select(inner, no, yes)).into());
    }
    [(1, yes, true), (2, no, false)].into_iter().filter(|it| !it.1.is_const()).find_map(
        |(index, arm, truth)| {
            let nested = || match q.expr(arm) {
                Choice(inner, a, b) => {
                    Some(if q.implied(condition, truth, inner)? { a } else { b })
                }
                _ => None,
            };
            let decided = || Some(q.truth(arm, q.implied(condition, truth, arm)?));
            let constant = || {
                let known = q.is_integer(arm).then(|| q.known_in_arm(arm, condition, truth))?;
                Some(q.constant(arm, known.constant()?.clone()))
            };
            let better = nested()
                .or_else(decided)
                .or_else(|| given_equality(site, condition, arm, truth))
                .or_else(constant)?;
            Some(site.set_operand(index, better))
        },
    )
}

/// What an arm simplifies to where the condition makes a value equal to a constant.
fn given_equality(site: &Site, condition: Value, arm: Value, truth: bool) -> Option<Value> {
    let q = site.q;
    let (predicate, x, y) = q.compare_given(condition, truth)?;
    (predicate == Predicate::Eq && q.is_integer(x)).then_some(())?;
    [(x, y), (y, x)].into_iter().find_map(|(from, to)| {
        let better = site
            .simplifier()
            .substituted(arm, from, to, true)
            .filter(|&it| it != arm && it != from)?;
        (q.is_immediate(better) && !q.may_be_undef(better)
            || (to.is_const() || better == to) && arm != from && !q.may_be_undef(to))
        .then_some(better)
    })
}

/// `select c, op(x, y), op(x, z)` is `op(x, select c, y, z)`.
pub(super) fn hoist_operation(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let Choice(condition, yes, no) = site.expr() else { return None };
    let (first, second) = (q.func.op(yes.as_inst()?), q.func.op(no.as_inst()?));
    let (ours, theirs) = (q.func.operands(yes.as_inst()?), q.func.operands(no.as_inst()?));
    let (both_go, one_goes) = (q.one_use(yes) && q.one_use(no), q.one_use(yes) || q.one_use(no));
    if (first.opcode, &first.detail, ours.len()) != (second.opcode, &second.detail, theirs.len())
        || q.compares(condition, yes, no)
        || q.has_call_attributes(yes.as_inst()?)
    {
        return None;
    }
    let (pays, commutes, suffix) = match q.expr(yes) {
        Cast(..) => (both_go, false, ".v"),
        Binary(opcode, ..) => (both_go, opcode.is_commutative(), ".v"),
        Other(GetElementPtr) => (both_go && ours.len() == 2, false, ".v"),
        Unary(FNeg, _) => (one_goes, false, ".v"),
        IntCompare(predicate, ..) => (one_goes, predicate.is_equality(), ".v"),
        Call2(Intrinsic::LdExp, a, b)
            if one_goes
                && ours[..2].iter().zip(theirs).all(|(x, y)| x != y && q.ty(*x) == q.ty(*y)) =>
        {
            let condition =
                if q.may_be_undef(condition) { plan.freeze(condition) } else { condition.into() };
            let args = [plan.select(condition, a, theirs[0]), plan.select(condition, b, theirs[1])];
            return Some(
                plan.with_flags(first.flags & second.flags, plan.call(Intrinsic::LdExp, &args))
                    .into(),
            );
        }
        Call2(Intrinsic::LdExp, ..) => (one_goes, false, ".v"),
        Call2(intrinsic, ..) => {
            (one_goes && extreme_predicate(intrinsic).is_some(), true, "minmaxop")
        }
        _ => return None,
    };
    let (index, other) = match (ours, theirs) {
        ([_], [y]) => (0, *y),
        ([a, _, ..], [c, d, ..]) if a == c => (1, *d),
        ([_, b, ..], [c, d, ..]) if b == d => (0, *c),
        ([a, _, ..], [c, d, ..]) if commutes && a == d => (1, *c),
        ([_, b, ..], [c, d, ..]) if commutes && b == c => (0, *d),
        _ => return None,
    };
    let lanes_fit = !q.is_vector(condition) || q.truth(other, true) == q.truth(condition, true);
    (pays && lanes_fit && q.ty(other) == q.ty(ours[index])).then_some(())?;
    let mut operands: Vec<Slot> = ours.iter().map(|&it| it.into()).collect();
    // Poison in a divisor, or in a signed dividend, is undefined behaviour.
    let may_trap = first.opcode.is_int_division()
        && (index == 1 || matches!(first.opcode, SDiv | SRem))
        && !q.is_well_defined(condition);
    let condition = if may_trap { plan.freeze(condition) } else { condition.into() };
    operands[index] = plan.name(
        plan.select(condition, ours[index], other),
        (suffix == ".v").then(|| site.value()),
        suffix,
    );
    if first.opcode == Call && commutes && index == 1 {
        operands.swap(0, 1);
    }
    Some(plan.operation(first.clone().with_flags(first.flags & second.flags), &operands).into())
}

/// `select c, op(x, y), x` is `op(x, select c, y, neutral)`.
pub(super) fn sink_into_operand(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let Choice(condition, yes, no) = site.expr() else { return None };
    [(yes, no, true), (no, yes, false)].into_iter().find_map(|(changed, x, truth)| {
        let Binary(opcode, a, b) = q.expr(changed) else { return None };
        let y = if a == x { b } else { (b == x && opcode.is_commutative()).then_some(a)? };
        let neutral = opcode.right_identity().filter(|_| !opcode.is_int_division())?;
        // A choice between two constants pays only if it is an extension of the condition.
        let is_unit = |int: &Int| {
            if neutral == 0 { int.is_one() || int.is_all_ones() } else { int.is_zero() }
        };
        (q.one_use(changed) && !x.is_const() && (!y.is_const() || q.int(y).is_some_and(is_unit)))
            .then_some(())?;
        let neutral = q.number(x, neutral);
        let choice = if truth {
            plan.select(condition, y, neutral)
        } else {
            plan.select(condition, neutral, y)
        };
        let flags: Flags = q.flags(changed);
        Some(plan.binary_with(opcode, flags, x, plan.name(choice, Some(changed), "")).into())
    })
}

/// A commutative operation does not mind that two selects may exchange its operands.
pub(super) fn of_exchanged_operands(site: &Site) -> Option<Change> {
    let (left, right) = match site.expr() {
        Binary(opcode, a, b) if opcode.is_commutative() => (a, b),
        IntCompare(predicate, a, b) | FloatCompare(predicate, a, b)
            if predicate == predicate.swapped() =>
        {
            (a, b)
        }
        Call2(intrinsic, a, b) | Call3(intrinsic, a, b, _)
            if intrinsic.is_commutative() && !site.q.has_call_attributes(site.inst) =>
        {
            (a, b)
        }
        _ => return None,
    };
    let (a, b) = exchanged(site.q, left, right)?;
    Some({
        site.edit(move |func, inst| {
            func.set_operand(inst, 0, a);
            func.set_operand(inst, 1, b);
        })
    })
}

/// The two values that `left` and `right` are, in one order or the other.
fn exchanged(q: Query, left: Value, right: Value) -> Option<(Value, Value)> {
    match (q.expr(left), q.expr(right)) {
        (Choice(condition, a, b), other) => (other == Choice(condition, b, a)).then_some((a, b)),
        (Other(Phi), Other(Phi)) => {
            let (left, right) = (left.as_inst()?, right.as_inst()?);
            let mut pairs =
                q.func.operands(left).iter().copied().zip(q.func.operands(right).iter().copied());
            let (a, b) = pairs.next().filter(|_| {
                q.func.parent(left) == q.func.parent(right)
                    && q.func.phi_blocks(left) == q.func.phi_blocks(right)
            })?;
            let is_early = |it| {
                q.surroundings.dominators.is_available_at(q.func, it, left)
                    && it.as_inst().is_none_or(|it| q.func.parent(it) != q.func.parent(left))
            };
            (pairs.all(|it| it == (a, b) || it == (b, a)) && is_early(a) && is_early(b))
                .then_some((a, b))
        }
        _ => None,
    }
}

/// `x == C ? f(C) : f(x)` is `f(x)`, without the flags that `C` breaks.
pub(super) fn without_special_case(site: &Site) -> Option<Change> {
    let q = site.q;
    let Choice(condition, yes, no) = site.expr() else { return None };
    let IntCompare(predicate @ (Predicate::Eq | Predicate::Ne), x, constant) = q.expr(condition)
    else {
        return None;
    };
    let (special, general) = if predicate == Predicate::Eq { (yes, no) } else { (no, yes) };
    let (special, mut broken) = (q.int(special)?, Vec::new());
    (q.ty(condition) == q.ty(q.truth(general, true))
        && value_given(q, general, (x, q.int(constant)?), &mut broken)? == *special)
        .then_some(())?;
    Some(site.edit(move |func, inst| {
        broken.into_iter().for_each(|it| func.op_mut(it).flags = Flags::NONE);
        func.replace_all_uses(inst, general);
    }))
}

/// What `value` comes to if `x` is `number`. Notes the instructions whose flags that would break.
fn value_given(
    q: Query,
    value: Value,
    given @ (x, number): (Value, &Int),
    broken: &mut Vec<Inst>,
) -> Option<Int> {
    if let Some(known) = q.int(value).or((value == x).then_some(number)) {
        return Some(known.clone());
    }
    let q = q.deeper()?.deeper()?;
    let (operator, args) = match q.expr(value) {
        Binary(opcode, a, b) => {
            (opcode, vec![value_given(q, a, given, broken)?, value_given(q, b, given, broken)?])
        }
        Cast(opcode @ (Trunc | ZExt | SExt), a) => {
            (opcode, vec![value_given(q, a, given, broken)?])
        }
        _ => return None,
    };
    let with = |flags| match &args[..] {
        [a, b] => semantics::binary(operator, flags, a, b).ok(),
        _ => semantics::int_cast(operator, flags, &args[0], q.width(value)).ok(),
    };
    with(q.flags(value)).or_else(|| {
        broken.extend(value.as_inst());
        with(Flags::NONE)
    })
}
