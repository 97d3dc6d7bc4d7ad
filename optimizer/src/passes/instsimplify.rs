//! `instsimplify`: replaces instructions by values that exist already, and creates none.

use super::PassContext;
use super::dce::erase_if_dead;
use crate::analysis::values::{Query, Surroundings};
use crate::ir::{Function, Inst, Module};
use crate::simplify;

pub(super) fn run(module: &mut Module, func: &mut Function, context: &mut PassContext) {
    let surroundings = Surroundings::new(func);
    let is_reachable =
        |func: &Function, inst| surroundings.dominators.is_reachable(func.block_of(inst));
    // Later rounds visit only the users of what the last one replaced.
    let mut round: Vec<Inst> = func.all_insts().collect();
    while !round.is_empty() {
        let mut affected = Vec::new();
        for &inst in &round {
            if !func.is_live(inst) || func.is_unused(inst) || !is_reachable(func, inst) {
                continue;
            }
            let query = Query::new(module, func, &surroundings, inst);
            if let Some((rule, value)) = simplify::instruction(query, inst) {
                context.rule_fired(rule, module, func, inst);
                affected.extend(func.users(inst));
                func.replace_all_uses(inst, value);
            }
        }
        for inst in round {
            if func.is_live(inst) && is_reachable(func, inst) {
                erase_if_dead(module, func, inst);
            }
        }
        affected.sort_unstable();
        affected.dedup();
        round = affected;
    }
}
