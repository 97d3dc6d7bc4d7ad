//! Branches, switches, freezes, and arithmetic that reports overflow.

use super::{Change, Site};
use crate::analysis::values::{Expr::*, Range};
use crate::int::Int;
use crate::ir::{Detail, Flags, Intrinsic as I, Opcode, Opcode::*, Operation, Predicate, Value};
use crate::plan::Slot;

pub(super) fn fold(site: &Site) -> Option<Change> {
    let q = site.q;
    match (q.func.opcode(site.inst), site.operands()) {
        (Br, &[condition, yes, no]) if yes == no && !condition.is_const() => {
            Some(site.set_operand(0, q.truth(condition, false)))
        }
        (Br, &[condition, _, _]) => q.as_not(condition).map(Change::SwapOutcomes),
        (Switch, &[value, ..]) => switch_on_operand(site, value),
        (Unreachable, _) => {
            let previous = q.func.previous_inst(site.inst)?;
            let is_idle = q.func.always_continues(q.module, previous)
                && !q.func.opcode(previous).is_exception_pad();
            (is_idle && q.func.is_unused(previous)).then_some(Change::Erase(previous))
        }
        (Freeze, &[value]) => freeze(site, value),
        (ExtractValue, &[aggregate]) => one_field(site, aggregate),
        _ => None,
    }
}

/// `switch x + C` is `switch x`, with the cases moved.
fn switch_on_operand(site: &Site, value: Value) -> Option<Change> {
    let q = site.q;
    let Binary(Add, x, offset) = q.expr(value) else { return None };
    let mut operands = site.operands().to_vec();
    operands[0] = x;
    for case in operands.iter_mut().skip(2).step_by(2) {
        *case = q.constant(x, q.int(*case)?.sub(q.int(offset)?));
    }
    q.int(offset).map(|_| site.edit(move |func, inst| func.set_operands(inst, &operands)))
}

fn freeze(site: &Site, value: Value) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    if q.module.is_undef_or_poison(value) {
        // A shuffle takes a frozen vector of undef to mean lanes that do not matter.
        q.func.users(site.inst).all(|user| q.func.opcode(user) != ShuffleVector).then_some(())?;
        let all_ors = q.func.users(site.inst).all(|user| q.func.opcode(user) == Or);
        return Some(
            if all_ors && q.is_integer(value) {
                q.number(value, -1)
            } else {
                q.module.const_zero(site.ty()).into()
            }
            .into(),
        );
    }
    // Freezing the one doubtful operand leaves the operation open to other folds.
    let inst = value.as_inst().filter(|&it| {
        q.one_use(value) && q.func.opcode(it) != Phi && !q.creates_poison_without_flags(it)
    })?;
    (!q.has_call_attributes(inst)).then_some(())?;
    let mut operands: Vec<Slot> = q.func.operands(inst).iter().map(|&it| it.into()).collect();
    let mut doubtful =
        q.func.operands(inst).iter().enumerate().filter(|(_, it)| !q.is_well_defined(**it));
    if let Some((index, &operand)) = doubtful.next() {
        doubtful.next().is_none().then_some(())?;
        operands[index] = plan.name(plan.freeze(operand), Some(operand), ".fr");
    }
    let op = q.func.op(inst).clone().with_flags(q.flags(value) - Flags::POISON_GENERATING);
    Some(plan.name_and_place(plan.operation(op, &operands), value, "", inst).into())
}

/// The operation of an `llvm.*.with.overflow`, and whether it is signed.
fn checked_operation(intrinsic: I) -> Option<(Opcode, bool)> {
    Some(match intrinsic {
        I::SAddWithOverflow => (Add, true),
        I::UAddWithOverflow => (Add, false),
        I::SSubWithOverflow => (Sub, true),
        I::USubWithOverflow => (Sub, false),
        I::SMulWithOverflow => (Mul, true),
        I::UMulWithOverflow => (Mul, false),
        _ => return None,
    })
}

/// Only the result is wanted, or only the overflow; or the field was not the one inserted.
fn one_field(site: &Site, aggregate: Value) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let Detail::Indices(path) = &q.func.op(site.inst).detail else { return None };
    if let Some(insert) = q.func.defined_by(aggregate, InsertValue) {
        let Detail::Indices(inserted) = &q.func.op(insert).detail else { return None };
        let apart = inserted.iter().zip(path).any(|(a, b)| a != b);
        return apart.then(|| site.set_operand(0, q.func.operand(insert, 0)));
    }
    let Call2(intrinsic, a, b) = q.expr(aggregate) else { return None };
    let (opcode, signed) = checked_operation(intrinsic).filter(|_| q.one_use(aggregate))?;
    if path[0] == 0 {
        return Some(plan.binary(opcode, a, b).into());
    } else if (opcode, signed) == (Sub, false) {
        return Some(plan.compare(Predicate::Ult, a, b).into());
    }
    let safe = without_overflow(opcode, signed, q.int(b)?)?;
    Some(super::compares::range_test(site, a.into(), &safe.complement()).into())
}

/// The `x` for which `x opcode c` does not overflow.
fn without_overflow(opcode: Opcode, signed: bool, c: &Int) -> Option<Range> {
    let (min, max) = (Int::signed_min(c.width()), Int::signed_max(c.width()));
    Some(match (opcode, signed) {
        (Add, false) => Range::satisfying(Predicate::Ule, &c.not()),
        (Mul, false) => Range::satisfying(Predicate::Ule, &Int::all_ones(c.width()).udiv(c)?),
        (Add, true) => Range::inclusive(min.ssub_sat(c), &max.ssub_sat(c)),
        (Sub, true) => Range::inclusive(min.sadd_sat(c), &max.sadd_sat(c)),
        _ if c.is_negative() => Range::inclusive(max.sdiv(c)?, &min.sdiv(c).unwrap_or(max)),
        _ => Range::inclusive(min.sdiv(c)?, &max.sdiv(c)?),
    })
}

/// Arithmetic whose overflow is known is plain arithmetic.
pub(super) fn known_overflow(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let Call2(intrinsic, a, b) = site.expr() else { return None };
    let (opcode, signed) = checked_operation(intrinsic)?;
    let overflows = q.overflows(opcode, signed, a, b)?;
    let flags = if overflows {
        Flags::NONE
    } else if signed {
        Flags::NSW
    } else {
        Flags::NUW
    };
    let fields = [q.module.const_poison(q.ty(a)), q.truth(a, overflows).as_const()?];
    let result = plan.name(plan.binary_with(opcode, flags, a, b), Some(site.value()), "");
    let insert = Operation::new(InsertValue, site.ty()).with_detail(Detail::Indices([0].into()));
    Some(
        plan.operation(insert, &[q.module.const_aggregate(site.ty(), &fields).into(), result])
            .into(),
    )
}
