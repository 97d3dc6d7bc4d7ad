//! Moves a computation into the one block that uses it, if that runs no more often.

use crate::analysis::dominators::DomTree;
use crate::ir::{AttrKind, Function, Inst, Module, Opcode};

/// How many instructions a read of memory may move past, which keeps the pass linear.
const MAX_PASSED: usize = 256;

/// The instruction that `inst` should go before, if it should move.
pub(super) fn destination(
    module: &Module,
    func: &Function,
    dominators: &DomTree,
    inst: Inst,
) -> Option<Inst> {
    let block = func.block_of(inst);
    let mut places = func
        .uses(inst)
        .map(|it| *func.phi_blocks(it.user).get(it.index).unwrap_or(&func.block_of(it.user)));
    let target =
        places.next().filter(|&target| target != block && places.all(|other| other == target))?;
    let follows = func.predecessors(target).all(|from| from == block);
    let reads_too_late = || {
        let mut later = std::iter::successors(Some(inst), |&it| func.next_inst(it)).enumerate();
        !follows
            || later.any(|(passed, it)| passed > MAX_PASSED || func.may_write_memory(module, it))
    };
    let is_pinned = matches!(func.opcode(inst), Opcode::Phi | Opcode::Alloca)
        || !func.is_removable_if_unused(module, inst)
        || func.has_side_effects(module, inst)
        || func.call_has_attr(module, inst, AttrKind::Convergent)
        || func.may_read_memory(module, inst) && reads_too_late();
    let runs_less = follows || func.successors(target).next().is_none();
    (runs_less && !is_pinned && dominators.is_reachable(target))
        .then(|| func.first_insertion_point(target))?
}
