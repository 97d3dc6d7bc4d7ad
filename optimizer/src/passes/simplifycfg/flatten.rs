//! Runs cheap conditional code unconditionally, so that a branch becomes a select.

use super::{branch, end_with, is_entered_only_from, jump_target};
use crate::ir::{Block, Builder, Flags, Function, Inst, Module, Opcode::*, Value};

/// The most instructions that may run in vain to save one branch, and the most selects.
const MAX_SPECULATED: usize = 3;
const MAX_SELECTS: usize = 3;

/// All of `arm` but its terminator, if only `head` leads there and it is cheap and harmless.
fn speculated(module: &Module, func: &Function, head: Block, arm: Block) -> Option<Vec<Inst>> {
    let body: Vec<Inst> = func
        .insts(arm)
        .take_while(|&it| !func.opcode(it).is_terminator())
        .take(MAX_SPECULATED + 1)
        .collect();
    let is_cheap = |&inst: &Inst| {
        !matches!(func.opcode(inst), Phi | FDiv | FRem)
            && !func.opcode(inst).is_int_division()
            && func.is_speculatable(module, inst)
            && func
                .op(inst)
                .call()
                .is_none_or(|it| it.intrinsic.is_some() && it.attrs.sets().all(|it| it.is_empty()))
    };
    (is_entered_only_from(func, arm, head)
        && body.len() <= MAX_SPECULATED
        && body.iter().all(is_cheap))
    .then_some(body)
}

/// Metadata may promise what held only under the condition.
fn hoist(func: &mut Function, insts: &[Inst], before: Inst) {
    for &inst in insts {
        func.insert_before(inst, before);
        *func.attachments_mut(inst) = Default::default();
    }
}

/// Two ways from a branch that meet again at once, in a triangle or a diamond.
pub(super) fn to_selects(module: &mut Module, func: &mut Function, head: Block) -> Option<()> {
    let &[condition, yes, no] = branch(func, head)? else { return None };
    // Where each way goes, the block that it comes from then, and what it runs.
    let follow = |target: Value| {
        let target = target.as_block()?;
        let through = jump_target(func, target).zip(speculated(module, func, head, target));
        Some([Some((target, head, Vec::new())), through.map(|(next, body)| (next, target, body))])
    };
    let (first, second) = (follow(yes)?, follow(no)?);
    let ((join, from_yes, body_yes), (_, from_no, body_no)) =
        first.iter().flatten().find_map(|a| {
            Some((a.clone(), second.iter().flatten().find(|b| b.0 == a.0 && b.1 != a.1)?.clone()))
        })?;
    let inputs = |phi| Some((phi, func.phi_input(phi, from_yes)?, func.phi_input(phi, from_no)?));
    let inputs: Vec<_> = func.phis(join).map(inputs).collect::<Option<_>>()?;
    let selects = inputs.iter().filter(|(_, a, b)| a != b).count();
    (join != head && selects <= MAX_SELECTS && body_yes.len() + body_no.len() <= MAX_SPECULATED)
        .then_some(())?;
    let last = func.terminator(head)?;
    hoist(func, &[body_yes, body_no].concat(), last);
    let is_whole = func.predecessors(join).nth(2).is_none();
    [from_yes, from_no].into_iter().for_each(|from| func.forget_edge(from, join));
    for (phi, a, b) in inputs {
        let value =
            if a == b { a } else { Builder::before(module, func, last).select(condition, a, b) };
        match is_whole {
            _ if value == a || value == b || value.is_const() => {}
            true => func.take_name(value, phi),
            false => func.set_name(value, "spec.select"),
        }
        func.add_phi_incoming(phi, value, head);
    }
    end_with(module, func, head, Br, &[join.into()]);
    [from_yes, from_no].into_iter().filter(|&it| it != head).for_each(|arm| func.erase_block(arm));
    Some(())
}

/// Two branches in a row with a common target are one, on both conditions.
pub(super) fn join_branches(module: &mut Module, func: &mut Function, head: Block) -> Option<()> {
    let &[first, yes, no] = branch(func, head)? else { return None };
    let (common, next, body, second, targets) =
        [(yes, no), (no, yes)].into_iter().find_map(|(common, next)| {
            let next = next.as_block()?;
            let &[second, a, b] = branch(func, next)? else { return None };
            let agree = |phi| func.phi_input(phi, head) == func.phi_input(phi, next);
            (a != b && (a == common || b == common) && func.phis(common.as_block()?).all(agree))
                .then_some(())?;
            let body =
                speculated(module, func, head, next).filter(|it| it.len() < MAX_SPECULATED)?;
            Some((common, next, body, second, [a, b]))
        })?;
    let last = func.terminator(head)?;
    hoist(func, &body, last);
    let (is_or, [truth, falsehood]) =
        (targets[0] == common, [true, false].map(|it| Value::from(module.const_bool(it))));
    let mut builder = Builder::before(module, func, last);
    let first = if (yes == common) == is_or {
        first
    } else {
        builder.binary(Xor, Flags::NONE, first, truth)
    };
    // A select, since the second condition may be poison where the first decides.
    let both = if is_or {
        builder.select(first, truth, second)
    } else {
        builder.select(first, second, falsehood)
    };
    func.set_name(both, "or.cond");
    func.forget_edge(head, common.as_block()?);
    let moved = func.terminator(next)?;
    func.move_tail(moved, head);
    func.erase(last);
    func.terminate(head, Br, &[both, targets[0], targets[1]]);
    func.erase_block(next);
    Some(())
}
