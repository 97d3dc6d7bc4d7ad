//! Moves operations into and out of phis, and removes the phis that are not needed.

use smallvec::SmallVec;

use super::{Change, Site};
use crate::analysis::values::Expr::*;
use crate::ir::{Block, Detail, Inst, Opcode::*, Value};
use crate::plan::Slot;
use crate::simplify::Simplifier;

/// How many phis of a block are compared with each other, and how long a cycle of them may be.
const MAX_PHIS: usize = 16;

/// `op(phi)` is a phi of the results, if all inputs but at most one fold.
pub(super) fn push_into_inputs(site: &Site) -> Option<Change> {
    let (q, plan, func, operands) = (site.q, site.plan, site.q.func, site.operands());
    let value = *operands.iter().find(|operand| !operand.is_const())?;
    let phi = func.defined_by(value, Phi).filter(|_| q.one_use(value))?;
    let resizes_badly = matches!(site.expr(), Cast(..))
        && q.module.is_int(site.ty())
        && q.module.is_int(q.ty(value))
        && !q.is_better_type(q.ty(value), site.ty());
    let is_beside = func.parent(phi) == func.parent(site.inst)
        || func.is_speculatable(q.module, site.inst) && !func.opcode(site.inst).is_int_division();
    let is_choice = func.opcode(site.inst) == Select && operands[0] == value;
    let is_fixed = |it: Value| it.is_const() || is_choice && matches!(it, Value::Arg(_));
    (operands.iter().all(|&it| it == value || is_fixed(it)) && is_beside && !resizes_badly)
        .then_some(())?;
    let mut copies = 0;
    let inputs = func.phi_incoming(phi).map(|(input, block)| {
        let (end, args) = (
            func.terminator(block)?,
            operands.iter().map(|&it| if it == value { input } else { it }),
        );
        let args: SmallVec<[Value; 3]> = args.collect();
        let folded = Simplifier::new(q.at(end)).operation(func.op(site.inst), &args);
        if let Some(folded) = folded.filter(|&it| it != value) {
            return Some(Slot::from(folded));
        }
        // A copy on a back edge would only go round the loop.
        copies += 1;
        let dominators = &q.surroundings.dominators;
        let is_forward =
            dominators.is_reachable(block) && !can_reach(site, func.block_of(phi), block);
        let is_plain_edge = func.opcode(end) == Br && func.operands(end).len() == 1;
        (copies == 1 && is_forward && is_plain_edge && site.may_speculate()).then_some(())?;
        Some(plan.place_before(
            site.copy_with(site.inst, &args.into_iter().map(Slot::from).collect::<Vec<_>>()),
            end,
        ))
    });
    let inputs = inputs.collect::<Option<Vec<_>>>().filter(|inputs| inputs.len() > 1)?;
    Some(plan.name(plan.phi(phi, &inputs), Some(value), "").into())
}

/// An operation on two phis is a phi of the results, if all but at most one of them fold.
pub(super) fn merge_operands(site: &Site) -> Option<Change> {
    let (q, plan, func) = (site.q, site.plan, site.q.func);
    let &[a, b] = site.operands() else { return None };
    let phi = |it| {
        func.defined_by(it, Phi)
            .filter(|&phi| q.one_use(it) && func.parent(phi) == func.parent(site.inst))
    };
    let (first, second, block) = (phi(a)?, phi(b)?, func.block_of(site.inst));
    let mut copies = 0;
    let inputs = func.phi_incoming(first).take(MAX_PHIS).map(|(x, from)| {
        let (end, y) = (func.terminator(from)?, func.phi_input(second, from)?);
        let folded = Simplifier::new(q.at(end))
            .operation(func.op(site.inst), &[x, y])
            .filter(|_| x.is_const() || y.is_const());
        folded.map(Slot::from).or_else(|| {
            copies += 1;
            let is_sure = || {
                func.insts(block)
                    .take_while(|&it| it != site.inst)
                    .take(MAX_PHIS)
                    .enumerate()
                    .all(|(at, it)| at + 1 < MAX_PHIS && func.always_continues(q.module, it))
            };
            let is_plain_edge = func.opcode(end) == Br
                && func.operands(end).len() == 1
                && !can_reach(site, block, from);
            (copies == 1
                && is_plain_edge
                && q.surroundings.dominators.is_reachable(from)
                && is_sure())
            .then(|| plan.place_before(site.copy_with(site.inst, &[x.into(), y.into()]), end))
        })
    });
    let inputs = inputs
        .collect::<Option<Vec<_>>>()
        .filter(|it| it.len() > 1 && it.len() == func.operands(first).len())?;
    Some(plan.phi(first, &inputs).into())
}

/// A phi of `start` and `start op next`, beside a phi of a neutral value and `next`, is `start op` that.
pub(super) fn follow_other(site: &Site) -> Option<Change> {
    let (q, func, block) = (site.q, site.q.func, site.q.func.block_of(site.inst));
    let (&[a, b], &[from_a, from_b]) = (site.operands(), func.phi_blocks(site.inst)) else {
        return None;
    };
    func.first_insertion_point(block)?;
    [(a, from_a, b, from_b), (b, from_b, a, from_a)].into_iter().find_map(
        |(start, outside, update, inside)| {
            let update = update
                .as_inst()
                .filter(|_| start.as_inst().is_none_or(|it| func.parent(it) != Some(block)))?;
            let (opcode, &[x, y]) = (func.opcode(update), func.operands(update)) else {
                return None;
            };
            let next = if x == start {
                y
            } else {
                (y == start && opcode.is_commutative()).then_some(x)?
            };
            let neutral = if opcode == GetElementPtr {
                0
            } else {
                opcode.right_identity().filter(|_| opcode.is_commutative())?
            };
            let other = func.phis(block).take(MAX_PHIS).find(|&it| {
                it != site.inst
                    && func.phi_input(it, inside) == Some(next)
                    && func.phi_input(it, outside) == Some(q.number(next, neutral))
            })?;
            let operands =
                if opcode == GetElementPtr { [start, other.into()] } else { [other.into(), start] };
            (q.ty(start) == site.ty()
                && q.surroundings.dominators.is_available_at(func, start, site.inst))
            .then(|| site.copy_with(update, &operands.map(Slot::from)).into())
        },
    )
}

/// A phi of like operations that differ in one operand is that operation on a phi.
pub(super) fn hoist_operation(site: &Site) -> Option<Change> {
    let (q, plan, func) = (site.q, site.plan, site.q.func);
    let inputs = site.operands().iter().map(|it| it.as_inst().filter(|&it| q.one_use(it.into())));
    let inputs = inputs.collect::<Option<Vec<Inst>>>()?;
    let (&first, block) = (inputs.first()?, func.block_of(site.inst));
    let (mut op, model) = (func.op(first).clone(), func.operands(first));
    func.first_insertion_point(block)?;
    let suits = match q.expr(first) {
        Cast(_, x) => {
            !q.module.is_int(site.ty())
                || !q.module.is_int(q.ty(x))
                || q.is_better_type(site.ty(), q.ty(x))
        }
        Binary(..) | IntCompare(..) | FloatCompare(..) => true,
        // An offset into a stack slot is better left where `mem2reg` and the target can see it.
        Other(GetElementPtr) => model.len() == 2 && func.defined_by(model[0], Alloca).is_none(),
        _ => false,
    };
    for &input in &inputs {
        let other = func.op(input);
        let same_types =
            func.operands(input).iter().map(|&it| q.ty(it)).eq(model.iter().map(|&it| q.ty(it)));
        (suits && (other.opcode, &other.detail) == (op.opcode, &op.detail) && same_types)
            .then_some(())?;
        op.flags &= other.flags;
    }
    let mut differing =
        (0..model.len()).filter(|&at| inputs.iter().any(|&it| func.operand(it, at) != model[at]));
    let mut operands: Vec<Slot> = model.iter().map(|&it| it.into()).collect();
    let Some(index) = differing.next() else {
        let is_early =
            model.iter().all(|it| it.as_inst().is_none_or(|it| func.parent(it) != Some(block)));
        return (is_early && inputs.len() > 1).then(|| plan.operation(op, &operands).into());
    };
    let is_constant_offset = op.opcode == GetElementPtr
        && index == 1
        && inputs.iter().any(|&it| func.operand(it, 1).is_const());
    (differing.next().is_none() && !is_constant_offset).then_some(())?;
    let is_shared_early = |(at, it): (usize, &Value)| {
        at == index || it.as_inst().is_none_or(|it| func.parent(it) != Some(block))
    };
    model.iter().enumerate().all(is_shared_early).then_some(())?;
    let column: Vec<Slot> = inputs.iter().map(|&it| func.operand(it, index).into()).collect();
    // The same test in reverse would push the operation back in.
    (column.iter().filter(|it| it.value().is_some_and(|it| !it.is_const())).count() > 1
        || !model.iter().any(|it| it.is_const())
        || model.len() == 2 && !model[1 - index].is_const())
    .then_some(())?;
    let (stem, suffix) = if model.len() == 1 || model[1].is_const() && index == 0 {
        (site.value(), ".in")
    } else {
        (model[index], ".pn")
    };
    operands[index] = plan.name(plan.phi(site.inst, &column), Some(stem), suffix);
    Some(plan.operation(op, &operands).into())
}

pub(super) fn tidy(site: &Site) -> Option<Change> {
    let func = site.q.func;
    let neighbours = || func.phis(func.block_of(site.inst)).take(MAX_PHIS);
    let twin = || {
        neighbours().find(|&other| {
            other != site.inst
                && func.op(other) == func.op(site.inst)
                && func.operands(other) == site.operands()
        })
    };
    if only_feeds_itself(site) {
        return Some(Value::from(site.q.module.const_poison(site.ty())).into());
    }
    order_like(site, neighbours().next()?).or_else(|| Some(Value::from(twin()?).into()))
}

fn only_feeds_itself(site: &Site) -> bool {
    let func = site.q.func;
    let is_pure = |inst| {
        func.opcode(inst).is_binary() || matches!(func.opcode(inst), Phi | GetElementPtr | FNeg)
    };
    let sole_user = |&inst: &Inst| {
        func.users(inst).next().filter(|&user| {
            func.has_one_use(inst) && is_pure(user) && !func.opcode(user).is_int_division()
        })
    };
    std::iter::successors(sole_user(&site.inst), sole_user)
        .take(MAX_PHIS)
        .any(|inst| inst == site.inst)
}

/// Lists the blocks in the order that the block's first phi has, so that equal phis look equal.
fn order_like(site: &Site, first: Inst) -> Option<Change> {
    let func = site.q.func;
    let blocks = (func.phi_blocks(first) != func.phi_blocks(site.inst))
        .then(|| func.phi_blocks(first).to_vec())?;
    let inputs: rustc_hash::FxHashMap<_, _> =
        func.phi_incoming(site.inst).map(|(value, block)| (block, value)).collect();
    let values =
        blocks.iter().map(|block| inputs.get(block).copied()).collect::<Option<Vec<_>>>()?;
    Some(site.edit(move |func, inst| {
        func.op_mut(inst).detail = Detail::Phi(blocks);
        func.set_operands(inst, &values);
    }))
}

/// Whether there may be a path between two blocks; a long search counts as finding one.
fn can_reach(site: &Site, from: Block, to: Block) -> bool {
    let mut seen = vec![from];
    for index in 0..2 * MAX_PHIS {
        let Some(&block) = seen.get(index) else { return seen.contains(&to) };
        for next in site.q.func.successors(block).take(2 * MAX_PHIS) {
            if !seen.contains(&next) {
                seen.push(next);
            }
        }
    }
    true
}
