//! `dce`: erases instructions whose results are unused and that have no effect.

use super::PassContext;
use crate::ir::{Function, Inst, Module};

pub(super) fn run(module: &mut Module, func: &mut Function, _: &mut PassContext) {
    for inst in func.all_insts().collect::<Vec<_>>() {
        erase_if_dead(module, func, inst);
    }
}

/// Erases `inst` if it is trivially dead, and then whatever only it kept alive.
pub(super) fn erase_if_dead(module: &Module, func: &mut Function, inst: Inst) {
    let mut candidates: smallvec::SmallVec<[Inst; 8]> = smallvec::smallvec![inst];
    while let Some(inst) = candidates.pop() {
        if func.is_live(inst) && func.is_trivially_dead(module, inst) {
            candidates.extend(func.operands(inst).iter().filter_map(|operand| operand.as_inst()));
            func.erase(inst);
        }
    }
}
