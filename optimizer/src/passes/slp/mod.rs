//! `slp-vectorizer`: turns like operations on neighbouring scalars into vector operations.
//!
//! A seed (`stores`, `inserts`, `reductions`, or a pair of operands) proposes some scalars as the lanes of a vector.
//! `tree` follows their operands upwards for as long as the lanes stay alike, `plan` works out which
//! scalars that makes redundant and what it costs, and `emit` writes the vector code.
//!
//! Nothing is rescheduled. Each vector operation goes where the last of its scalars is, and a scalar
//! that is needed before that point simply stays.

mod dependence;
mod emit;
mod gather;
mod inserts;
mod operands;
mod plan;
mod reductions;
mod stores;
mod tree;

use plan::{Consumer, Plan};
use tree::Tree;

use super::PassContext;
use crate::analysis::dominators::DomTree;
use crate::ir::{AttrKind, Block, Function, Inst, Module, Opcode, Value};
use crate::target::Target;
use crate::target::costs::{Costs, Element};

struct Vectorizer<'a> {
    module: &'a mut Module,
    func: &'a mut Function,
    cx: &'a mut PassContext,
    costs: Costs,
    dominators: DomTree,
}

pub(super) fn run(module: &mut Module, func: &mut Function, cx: &mut PassContext) {
    let Some(costs) = Costs::of(&Target::of(module, func)) else { return };
    if module.attrs_of(func).function.has(AttrKind::NoImplicitFloat) {
        return;
    }
    let dominators = DomTree::new(func);
    let blocks = dominators.reverse_postorder().to_vec();
    let mut vectorizer = Vectorizer { module, func, cx, costs, dominators };
    // Users come before what they use, so that each tree is as tall as it can be.
    for &block in blocks.iter().rev() {
        vectorizer.vectorize_block(block);
    }
}

impl Vectorizer<'_> {
    fn vectorize_block(&mut self, block: Block) {
        self.vectorize_stores(block);
        let seeds: [fn(&mut Self, Inst); 3] =
            [Self::vectorize_inserts, Self::vectorize_reduction, Self::vectorize_operands];
        for seed in seeds {
            for inst in self.func.insts(block).collect::<Vec<_>>().into_iter().rev() {
                if self.func.is_live(inst) {
                    seed(self, inst);
                }
            }
        }
    }

    /// Tries the two operands of an operator or a comparison as the lanes of one vector.
    fn vectorize_operands(&mut self, inst: Inst) {
        let opcode = self.func.opcode(inst);
        let (true, &[a, b]) = (opcode.is_binary() || opcode.is_compare(), self.func.operands(inst))
        else {
            return;
        };
        let is_near = |value: Value| {
            value.as_inst().is_some_and(|it| self.func.parent(it) == self.func.parent(inst))
        };
        if a == b || !is_near(a) || !is_near(b) {
            return;
        }
        let mut lanes = [a, b];
        lanes.sort_by_key(|&lane| self.natural_position(lane));
        if let Some(plan) = self
            .profitable_plan(&lanes, &Consumer::none(inst))
            .filter(|plan| plan.tree.has_vector_code())
        {
            self.cx.rule_fired("slp-operand-pair", self.module, self.func, inst);
            self.commit(&plan, |_, _| {});
        }
    }

    /// The plan for making a vector of `lanes`, if it saves more than `-slp-threshold`.
    fn profitable_plan(&self, lanes: &[Value], consumer: &Consumer) -> Option<Plan> {
        self.element(lanes[0])?;
        let tree = Tree::build(self, lanes, consumer.at);
        let plan = Plan::new(self, tree, consumer)?;
        (plan.cost + consumer.cost < -i64::from(self.cx.tuning.slp_threshold)).then_some(plan)
    }

    /// The kind of lane that a scalar makes, or that a store writes.
    fn element(&self, scalar: Value) -> Option<Element> {
        let stored =
            self.func.defined_by(scalar, Opcode::Store).map(|store| self.func.operand(store, 0));
        let ty = self.func.ty(stored.unwrap_or(scalar));
        Element::of(self.module, ty).filter(|_| !self.module.is_vector(ty))
    }

    /// Offers runs of `count` lanes to `attempt`, widest first, leaving out the lanes that it took.
    fn try_runs(
        &mut self,
        count: usize,
        widest: usize,
        mut attempt: impl FnMut(&mut Self, std::ops::Range<usize>) -> bool,
    ) {
        let mut taken = vec![false; count];
        for width in (1..=widest.min(count).max(1).ilog2()).rev().map(|power| 1 << power) {
            for start in 0..=count - width {
                let run = start..start + width;
                if !taken[run.clone()].contains(&true) && attempt(self, run.clone()) {
                    taken[run].fill(true);
                }
            }
        }
    }
}
