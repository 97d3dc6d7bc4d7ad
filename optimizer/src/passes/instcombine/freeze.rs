//! Chooses a value for a frozen `undef`, and moves a freeze towards what may be poison.

use super::{Change, Site, is_short_climb};
use crate::analysis::values::Query;
use crate::ir::{Attr, AttrKind, Flags, Inst, MetaKind, Opcode::*, Value};
use crate::plan::Slot;

pub(super) fn fold(site: &Site) -> Option<Change> {
    let (q, plan, value) = (site.q, site.plan, site.operands()[0]);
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
    let (inst, doubtful) = passable(q, value)?;
    is_short_climb(value, |it| Some(passable(q, it)?.1?.1)).then_some(())?;
    let mut operands: Vec<Slot> = q.func.operands(inst).iter().map(|&it| it.into()).collect();
    if let Some((index, operand)) = doubtful {
        operands[index] = plan.name(plan.freeze(operand), Some(operand), ".fr");
    }
    let op = q.func.op(inst).clone().with_flags(q.flags(value) - Flags::POISON_GENERATING);
    Some(plan.name_and_place(plan.operation(op, &operands), value, "", inst).into())
}

fn promises_more_than_noundef(q: Query, inst: Inst) -> bool {
    let is_noundef = |attr: &Attr| matches!(attr, Attr::Known(AttrKind::NoUndef, _));
    let others = q
        .func
        .op(inst)
        .call()
        .is_none_or(|it| !it.attrs.sets().flat_map(|set| set.iter()).all(is_noundef));
    q.has_call_attributes(inst)
        && (others || q.func.attachments(inst).get(MetaKind::RANGE).is_some())
}

/// An instruction that a freeze can move above, and its one operand that may be poison or `undef`.
fn passable(q: Query, value: Value) -> Option<(Inst, Option<(usize, Value)>)> {
    let inst = value.as_inst().filter(|&it| {
        q.one_use(value)
            && q.func.opcode(it) != Phi
            && !q.creates_poison_without_flags(it)
            && !promises_more_than_noundef(q, it)
    })?;
    let operands = q.func.operands(inst).iter().copied().enumerate();
    let is_promised = |index| {
        q.func.op(inst).call().is_some_and(|it| it.attrs.param(index).has(AttrKind::NoUndef))
    };
    let mut doubtful =
        operands.filter(|&(index, operand)| !q.is_well_defined(operand) && !is_promised(index));
    let first = doubtful.next();
    doubtful.next().is_none().then_some((inst, first))
}
