//! Branches, switches, and what comes before `unreachable`.

use super::{Change, Site};
use crate::analysis::values::Expr::*;
use crate::ir::{Opcode::*, Value};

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
