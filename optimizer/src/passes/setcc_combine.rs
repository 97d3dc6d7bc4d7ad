//! `setcc-combine`: rewrites integer compares into the forms that take the fewest machine instructions.

use super::dce::erase_if_dead;
use super::{PassContext, instcombine};
use crate::analysis::values::{Query, Surroundings};
use crate::ir::{Function, Inst, Module, Opcode};
use crate::plan::Plan;
use crate::rules;

pub(super) fn run(module: &mut Module, func: &mut Function, cx: &mut PassContext) {
    // The rules here match canonical forms, and some undo them, so the two sets take turns.
    instcombine::run_on_compares(module, func, cx);
    let surroundings = Surroundings::new(func);
    let mut pending: Vec<Inst> =
        func.all_insts().filter(|&inst| func.opcode(inst) == Opcode::ICmp).collect();
    while let Some(compare) = pending.pop() {
        if !func.parent(compare).is_some_and(|block| surroundings.dominators.is_reachable(block)) {
            continue;
        }
        let plan = Plan::new(Query::new(module, func, &surroundings, compare));
        let Some((rule, slot)) = rules::SETCC.rewrite(&plan, compare) else { continue };
        let rewrite = plan.finish();
        cx.rule_fired(rule, module, func, compare);
        let result = rewrite.replace(module, func, slot, compare);
        func.replace_all_uses(compare, result);
        erase_if_dead(module, func, compare);
        pending.extend(func.defined_by(result, Opcode::ICmp));
    }
}
