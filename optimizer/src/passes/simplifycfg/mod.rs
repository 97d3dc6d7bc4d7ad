//! `simplifycfg`: removes the blocks and branches that decide nothing, and turns small ones into selects.

mod flatten;
mod terminators;

use super::PassContext;
use super::dce::erase_if_dead;
use crate::analysis::dominators::DomTree;
use crate::ir::{Block, Function, Module, Opcode, Value};

/// Tells whether it has changed anything at this block.
type Step = fn(&mut Module, &mut Function, Block) -> Option<()>;

const STEPS: [Step; 8] = [
    terminators::stop_at_dead_end,
    terminators::decide,
    terminators::avoid_unreachable,
    drop_trivial_phis,
    absorb_successor,
    flatten::to_selects,
    flatten::join_branches,
    bypass_if_empty,
];

pub(super) fn run(module: &mut Module, func: &mut Function, _: &mut PassContext) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        erase_unreachable(func);
        for block in func.blocks().collect::<Vec<_>>() {
            // A block that has lost its last edge waits for the next round to erase it.
            while func.terminator(block).is_some()
                && (block == func.entry() || func.predecessors(block).any(|it| it != block))
                && STEPS.iter().any(|step| step(module, func, block).is_some())
            {
                changed = true;
            }
        }
    }
}

fn erase_unreachable(func: &mut Function) {
    let dominators = DomTree::new(func);
    let dead: Vec<Block> = func.blocks().filter(|&it| !dominators.is_reachable(it)).collect();
    dead.iter().for_each(|&block| func.terminate(block, Opcode::Unreachable, &[]));
    for block in dead {
        if func.is_address_taken(block) {
            func.insts(block).collect::<Vec<_>>().into_iter().for_each(|inst| func.erase(inst));
            func.terminate(block, Opcode::Unreachable, &[]);
        } else {
            func.erase_block(block);
        }
    }
}

/// The operands of the `br` that ends a block.
fn branch(func: &Function, block: Block) -> Option<&[Value]> {
    func.terminator(block).filter(|&it| func.opcode(it) == Opcode::Br).map(|it| func.operands(it))
}

fn jump_target(func: &Function, block: Block) -> Option<Block> {
    let &[target] = branch(func, block)? else { return None };
    target.as_block()
}

/// Whether `from` has the only edge to `block`, and nothing else refers to it.
fn is_entered_only_from(func: &Function, block: Block, from: Block) -> bool {
    block != from && !func.is_address_taken(block) && func.predecessors(block).eq([from])
}

/// Like [`Function::terminate`], and erases a condition that is no longer needed.
fn end_with(
    module: &Module,
    func: &mut Function,
    block: Block,
    opcode: Opcode,
    operands: &[Value],
) {
    let condition = func.terminator(block).and_then(|it| func.operands(it).first()?.as_inst());
    func.terminate(block, opcode, operands);
    condition.into_iter().for_each(|it| erase_if_dead(module, func, it));
}

fn drop_trivial_phis(module: &mut Module, func: &mut Function, block: Block) -> Option<()> {
    let has_one_edge = func.predecessors(block).nth(1).is_none();
    let (phi, only) = func.phis(block).find_map(|phi| {
        let only = *func.operands(phi).first()?;
        // Code that has just become unreachable may compute a phi's input from the phi.
        let is_outside = only.as_inst().is_none_or(|it| func.parent(it) != Some(block));
        let is_trivial = has_one_edge || func.operands(phi).iter().all(|&it| it == only);
        is_trivial.then(|| {
            (phi, if is_outside { only } else { module.const_poison(func.ty(phi)).into() })
        })
    })?;
    func.replace_all_uses(phi, only);
    func.erase(phi);
    Some(())
}

fn absorb_successor(module: &mut Module, func: &mut Function, block: Block) -> Option<()> {
    let next = jump_target(func, block).filter(|&it| is_entered_only_from(func, it, block))?;
    while drop_trivial_phis(module, func, next).is_some() {}
    let (jump, first) = (func.terminator(block)?, func.first_inst(next)?);
    func.move_tail(first, block);
    func.erase(jump);
    if func.name(block).is_empty() {
        func.take_name(block, next);
    }
    func.erase_block(next);
    Some(())
}

/// Sends each edge to a block that only jumps straight to that jump's target, if its phis can tell.
fn bypass_if_empty(_: &mut Module, func: &mut Function, block: Block) -> Option<()> {
    let next = jump_target(func, block).filter(|&it| it != block && block != func.entry())?;
    let jump = func.terminator(block)?;
    let feeds_next = |phi| {
        func.uses(phi).all(|it| {
            func.parent(it.user) == Some(next)
                && func.phi_blocks(it.user).get(it.index) == Some(&block)
        })
    };
    let is_empty =
        func.insts(block).all(|it| it == jump || func.opcode(it) == Opcode::Phi && feeds_next(it));
    (is_empty && !func.is_address_taken(block)).then_some(())?;
    let mut inputs = Vec::new();
    for from in func.predecessors(block) {
        matches!(func.opcode(func.terminator(from)?), Opcode::Br | Opcode::Switch).then_some(())?;
        for phi in func.phis(next) {
            let passed = func.phi_input(phi, block)?;
            let own = passed.as_inst().filter(|&it| func.parent(it) == Some(block));
            let value = own.map_or(Some(passed), |own| func.phi_input(own, from))?;
            func.phi_input(phi, from).is_none_or(|direct| direct == value).then_some(())?;
            inputs.push((phi, value, from));
        }
    }
    func.forget_edge(block, next);
    inputs.into_iter().for_each(|(phi, value, from)| func.add_phi_incoming(phi, value, from));
    func.replace_all_uses(block, next);
    func.erase_block(block);
    Some(())
}
