//! Empties the blocks that constant conditions keep from running. No edge is removed.

use rustc_hash::FxHashSet;

use crate::ir::{Block, Function, Module, Opcode, Type};

/// Returns the blocks that can run.
pub(super) fn clear(module: &Module, func: &mut Function) -> FxHashSet<Block> {
    let mut live: FxHashSet<Block> = FxHashSet::from_iter([func.entry()]);
    let mut pending = vec![func.entry()];
    while let Some(block) = pending.pop() {
        pending.extend(
            live_successors(module, func, block).into_iter().filter(|&next| live.insert(next)),
        );
    }
    for block in func.blocks().collect::<Vec<_>>() {
        let taken =
            if live.contains(&block) { live_successors(module, func, block) } else { Vec::new() };
        poison_dead_edges(module, func, block, &taken);
        if !live.contains(&block) {
            empty_block(module, func, block);
        }
    }
    live
}

fn live_successors(module: &Module, func: &Function, block: Block) -> Vec<Block> {
    let all = || func.successors(block).collect();
    let Some(branch) = func.terminator(block) else { return all() };
    match (func.opcode(branch), func.operands(branch)) {
        (Opcode::Br | Opcode::Switch, &[condition, ..]) if module.is_undef_or_poison(condition) => {
            Vec::new()
        }
        (Opcode::Br, &[condition, yes, no]) if module.as_int(condition).is_some() => {
            Vec::from_iter(if module.is_zero(condition) { no } else { yes }.as_block())
        }
        (Opcode::Switch, &[value, default, ref cases @ ..]) if module.as_int(value).is_some() => {
            Vec::from_iter(
                cases
                    .chunks(2)
                    .find(|case| case[0] == value)
                    .map_or(default, |case| case[1])
                    .as_block(),
            )
        }
        _ => all(),
    }
}

fn poison_dead_edges(module: &Module, func: &mut Function, from: Block, taken: &[Block]) {
    let successors: Vec<Block> = func.successors(from).collect();
    if successors.len() == taken.len() {
        return;
    }
    for to in successors.into_iter().filter(|to| !taken.contains(to)) {
        for phi in func.phis(to).collect::<Vec<_>>() {
            let poison = module.const_poison(func.ty(phi));
            for index in 0..func.operands(phi).len() {
                if func.phi_blocks(phi)[index] == from {
                    func.set_operand(phi, index, poison.into());
                }
            }
        }
    }
}

fn empty_block(module: &Module, func: &mut Function, block: Block) {
    for inst in func.insts(block).collect::<Vec<_>>() {
        let (opcode, ty) = (func.opcode(inst), func.ty(inst));
        if ty == Type::TOKEN || opcode.is_terminator() {
            continue;
        } else if !func.is_unused(inst) {
            func.replace_all_uses(inst, module.const_poison(ty));
        }
        if !opcode.is_exception_pad() {
            func.erase(inst);
        }
    }
}
