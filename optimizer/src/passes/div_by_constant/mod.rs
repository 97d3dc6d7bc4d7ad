//! `div-by-constant`: replaces integer division and remainder by a constant with cheaper arithmetic.

mod lower;
mod magic;
#[cfg(test)]
mod tests;

use lower::Lowering;

use super::PassContext;
use super::dce::erase_if_dead;
use crate::int::Int;
use crate::ir::{Builder, Function, Inst, Module, Opcode, Value};

/// Twice this is still a type that every target can multiply, and finding the multiplier is quick.
const MAX_WIDTH: u32 = 512;

pub(super) fn run(module: &mut Module, func: &mut Function, cx: &mut PassContext) {
    let divisions: Vec<Inst> =
        func.all_insts().filter(|&inst| func.opcode(inst).is_int_division()).collect();
    for division in divisions {
        // Only unreachable code can be defined by itself, and then nothing can stand in for it.
        if !func.is_live(division) || func.operand(division, 0) == division.into() {
            continue;
        }
        let divisors = int_lanes(module, func.operand(division, 1));
        let usable = |lanes: &Vec<Int>| {
            lanes.iter().all(|lane| !lane.is_zero() && lane.width() <= MAX_WIDTH)
        };
        let Some(divisors) = divisors.filter(usable) else { continue };
        if !replace_comparisons(module, func, cx, division, &divisors) {
            cx.rule_fired("divide-by-multiplying", module, func, division);
            let (op, dividend) = (func.op(division).clone(), func.operand(division, 0));
            let result = Lowering::new(Builder::before(module, func, division), op.ty, &divisors)
                .divide(&op, dividend);
            replace(func, division, result);
        }
    }
}

/// The lanes of an integer constant; just one for a scalar or a splat.
fn int_lanes(module: &Module, value: Value) -> Option<Vec<Int>> {
    match module.splat_int(value) {
        Some(lane) => Some(vec![lane.clone()]),
        None => module
            .const_lanes(value)?
            .into_iter()
            .map(|lane| module.as_int(lane).cloned())
            .collect(),
    }
}

/// Rewrites each `x % C == K` if the remainder has no other use, and tells whether it did.
fn replace_comparisons(
    module: &mut Module,
    func: &mut Function,
    cx: &mut PassContext,
    division: Inst,
    divisors: &[Int],
) -> bool {
    let signed = match func.opcode(division) {
        // A mask is cheaper still.
        Opcode::URem if !divisors.iter().all(Int::is_power_of_two) => false,
        Opcode::SRem => true,
        _ => return false,
    };
    let comparison = |used: crate::ir::Use| {
        let predicate =
            func.op(used.user).predicate().filter(|predicate| predicate.is_equality())?;
        Some((used.user, predicate, int_lanes(module, func.operand(used.user, 1 - used.index))?))
    };
    let Some(comparisons) = func.uses(division).map(comparison).collect::<Option<Vec<_>>>() else {
        return false;
    };
    for (compare, predicate, remainders) in comparisons {
        cx.rule_fired("remainder-equals-constant", module, func, compare);
        let (ty, dividend) = (func.ty(division), func.operand(division, 0));
        let mut lowering = Lowering::new(Builder::before(module, func, compare), ty, divisors);
        let result = lowering.has_remainder(dividend, &remainders, signed, predicate);
        replace(func, compare, result);
    }
    erase_if_dead(module, func, division);
    true
}

fn replace(func: &mut Function, old: Inst, new: Value) {
    if new.as_inst().is_some() && func.name(new).is_empty() && func.is_unused(new) {
        func.take_name(new, old);
    }
    func.replace_all_uses(old, new);
    func.erase(old);
}
