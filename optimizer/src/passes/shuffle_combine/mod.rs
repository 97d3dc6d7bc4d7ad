//! `shuffle-combine`: replaces a chain of operations that only move bytes by one shuffle.
//!
//! It first works out where each byte of each value comes from. Then, last value first, it rebuilds
//! those whose bytes come from at most two vectors, if that takes fewer instructions than it frees.

mod provenance;
mod rebuild;
mod x86;

use provenance::Provenance;
use rebuild::Recipe;
use rustc_hash::FxHashMap;
pub(crate) use x86::ByteShuffle;

use super::PassContext;
use super::dce::erase_if_dead;
use crate::analysis::dominators::DomTree;
use crate::ir::{Builder, Function, Inst, Module, Opcode};

/// How many instructions are looked at to find what a replacement frees.
const MAX_FREED: usize = 32;

pub(super) fn run(module: &mut Module, func: &mut Function, context: &mut PassContext) {
    if module.data_layout.big_endian {
        return;
    }
    let tree = DomTree::new(func);
    let order: Vec<Inst> =
        tree.reverse_postorder().iter().flat_map(|&block| func.insts(block)).collect();
    let provenance = Provenance::new(module, func, &order);
    for &root in order.iter().rev() {
        let Some(bytes) =
            provenance.of(root).filter(|_| func.is_live(root) && !func.is_unused(root))
        else {
            continue;
        };
        let Some(recipe) = Recipe::new(module, func, bytes, func.ty(root)) else { continue };
        if recipe.cost() < freed_cost(func, &provenance, root) {
            context.rule_fired("combine-shuffles", module, func, root);
            let first_new = func.inst_capacity();
            let ty = func.ty(root);
            let value = recipe.build(&mut Builder::before(module, func, root), ty);
            if value.as_inst().is_some_and(|it| it.as_u32() as usize >= first_new) {
                func.take_name(value, root);
            }
            func.replace_all_uses(root, value);
            erase_if_dead(module, func, root);
        }
    }
}

/// The cost of the traced instructions that only `root` keeps alive. A bitcast is free, and an
/// intrinsic counts double because other passes cannot see through it.
fn freed_cost(func: &Function, provenance: &Provenance, root: Inst) -> u32 {
    let mut released: FxHashMap<Inst, usize> = FxHashMap::default();
    let (mut pending, mut cost) = (vec![root], 0);
    while let Some(inst) = pending.pop().filter(|_| released.len() < MAX_FREED) {
        cost += match func.opcode(inst) {
            Opcode::BitCast => 0,
            Opcode::Call => 2,
            _ => 1,
        };
        for operand in func.operands(inst).iter().filter_map(|it| it.as_inst()) {
            let count = released.entry(operand).or_default();
            *count += 1;
            if *count == func.use_count(operand) && provenance.of(operand).is_some() {
                pending.push(operand);
            }
        }
    }
    cost
}
