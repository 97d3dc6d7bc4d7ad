//! Decides the fate of each scalar in a tree, and adds up what vectorizing it would cost.

use rustc_hash::FxHashSet;

use super::Vectorizer;
use super::tree::{Kind, Node, Tree};
use crate::ir::{Inst, Opcode, Value};
use crate::semantics::Operator;
use crate::target::costs::{Element, Operand};

/// What a seed will do with the root vector.
pub(super) struct Consumer {
    /// The root vector is needed before this.
    pub(super) at: Inst,
    /// Instructions that the seed will erase.
    pub(super) absorbed: FxHashSet<Inst>,
    /// Scalars that its new code at `at` will use.
    pub(super) needs: Vec<Value>,
    /// The cost of its new code, less that of the absorbed.
    pub(super) cost: i64,
}

impl Consumer {
    pub(super) fn none(at: Inst) -> Self {
        Self { at, absorbed: FxHashSet::default(), needs: Vec::new(), cost: 0 }
    }
}

pub(super) struct Plan {
    pub(super) tree: Tree,
    /// Scalars that are needed before their vector is ready, and so stay.
    pub(super) kept: FxHashSet<Value>,
    /// Scalars whose remaining users get a lane of the vector instead.
    pub(super) extracted: FxHashSet<Value>,
    /// Negative for a saving.
    pub(super) cost: i64,
}

impl Plan {
    /// `None` for a tree that only moves scalars into a vector.
    pub(super) fn new(vectorizer: &Vectorizer, tree: Tree, consumer: &Consumer) -> Option<Self> {
        let is_piecemeal =
            |node: &Node| matches!(&node.kind, Kind::Gather(gather) if gather.is_piecemeal());
        let computes = |node: &Node| {
            matches!(node.kind, Kind::Operation { .. })
                && vectorizer.func.opcode(node.at) != Opcode::Store
        };
        if !tree.nodes.iter().any(computes) && tree.nodes.iter().any(is_piecemeal) {
            return None;
        }
        // Through a phi, a tree can reach the code that consumes it.
        if consumer.absorbed.iter().any(|&inst| tree.homes.contains_key(&inst.into())) {
            return None;
        }
        let mut plan =
            Self { tree, kept: FxHashSet::default(), extracted: FxHashSet::default(), cost: 0 };
        let new_uses = plan.new_uses(consumer);
        plan.decide_fates(vectorizer, consumer, &new_uses);
        let nodes: Option<i64> =
            plan.tree.nodes.iter().map(|node| plan.node_cost(vectorizer, node)).sum();
        plan.cost = nodes? - plan.dying_extracts_cost(vectorizer, consumer, &new_uses);
        Some(plan)
    }

    /// The scalars that the new code uses, and where.
    fn new_uses(&self, consumer: &Consumer) -> Vec<(Value, Inst)> {
        let mut uses: Vec<_> = consumer.needs.iter().map(|&scalar| (scalar, consumer.at)).collect();
        for node in &self.tree.nodes {
            if let Kind::Gather(gather) = &node.kind {
                uses.extend(gather.inserted.iter().map(|&lane| (node.lanes[lane], node.at)));
            }
        }
        uses
    }

    fn decide_fates(
        &mut self,
        vectorizer: &Vectorizer,
        consumer: &Consumer,
        new_uses: &[(Value, Inst)],
    ) {
        let func = &vectorizer.func;
        // Each use that outlives the tree, and the instruction that it comes before; a phi has none.
        let place = |user: Inst| Some(user).filter(|&user| func.opcode(user) != Opcode::Phi);
        let mut uses: Vec<(Value, Option<Inst>)> =
            new_uses.iter().map(|&(scalar, at)| (scalar, Some(at))).collect();
        for &scalar in self.tree.homes.keys() {
            let outside = func.users(scalar).filter(|user| !self.disappears(*user, consumer));
            uses.extend(outside.map(|user| (scalar, place(user))));
        }
        while let Some((scalar, at)) = uses.pop() {
            let (Some(&(node, _)), Some(inst)) = (self.tree.homes.get(&scalar), scalar.as_inst())
            else {
                continue;
            };
            if at.is_none_or(|at| vectorizer.is_ready(&self.tree.nodes[node], at)) {
                self.extracted.insert(scalar);
            } else if self.kept.insert(scalar) {
                uses.extend(func.operands(inst).iter().map(|&operand| (operand, place(inst))));
            }
        }
        self.extracted.retain(|scalar| !self.kept.contains(scalar));
    }

    fn disappears(&self, inst: Inst, consumer: &Consumer) -> bool {
        let value = inst.into();
        consumer.absorbed.contains(&inst)
            || self.tree.homes.contains_key(&value) && !self.kept.contains(&value)
    }

    /// An extract that dies saves what it costs on its own source, which need not have the tree's type.
    fn dying_extracts_cost(
        &self,
        vectorizer: &Vectorizer,
        consumer: &Consumer,
        new_uses: &[(Value, Inst)],
    ) -> i64 {
        let gathers = self.tree.nodes.iter().filter(|node| matches!(node.kind, Kind::Gather(_)));
        let mut leaves: FxHashSet<Value> =
            gathers.flat_map(|node| node.lanes.iter().copied()).collect();
        for (scalar, _) in new_uses {
            leaves.remove(scalar);
        }
        let saving = |leaf: Value| {
            let (_, lane) = vectorizer.extracted(leaf)?;
            let dies = vectorizer.func.users(leaf).all(|user| self.disappears(user, consumer));
            Some(vectorizer.costs.extract(vectorizer.element(leaf).filter(|_| dies)?, lane))
        };
        leaves.into_iter().filter_map(saving).sum()
    }

    fn node_cost(&self, vectorizer: &Vectorizer, node: &Node) -> Option<i64> {
        let (costs, count) = (&vectorizer.costs, node.lanes.len() as u32);
        let element = vectorizer.element(node.lanes[0])?;
        let (scalars, alternate, operands) = match &node.kind {
            Kind::Gather(gather) => return Some(gather.cost(vectorizer, element, count)),
            Kind::Permutation { sources, mask } => {
                return Some(costs.shuffle(
                    element,
                    self.tree.nodes[sources[0]].lanes.len() as u32,
                    mask,
                ));
            }
            Kind::Operation { scalars, alternate, operands } => (scalars, alternate, operands),
        };
        let second = operands.get(1).map_or(&[][..], |&operand| &self.tree.nodes[operand].lanes);
        let mut cost = vectorizer.operation_cost(scalars[0], second, count)?;
        if let Some(&other) =
            scalars.iter().find(|&&inst| Some(vectorizer.func.opcode(inst)) == *alternate)
        {
            cost += vectorizer.operation_cost(other, second, count)?;
            cost += costs.shuffle(element, count, &vectorizer.blend_mask(scalars));
        }
        for (lane, &inst) in
            (0..).zip(scalars).filter(|(_, inst)| !self.kept.contains(&Value::from(**inst)))
        {
            cost -= vectorizer.operation_cost(
                inst,
                vectorizer.func.operands(inst).get(1..2).unwrap_or(&[]),
                1,
            )?;
            cost += if self.extracted.contains(&inst.into()) {
                costs.extract(element, lane)
            } else {
                0
            };
        }
        Some(cost)
    }
}

impl Vectorizer<'_> {
    /// The cost of doing what `inst` does on `count` lanes, whose second operands are `second`.
    fn operation_cost(&self, inst: Inst, second: &[Value], count: u32) -> Option<i64> {
        let (func, result) = (&self.func, self.element(inst.into())?);
        let source = || -> Option<Element> { self.element(func.operand(inst, 0)) };
        Some(match func.opcode(inst) {
            Opcode::Phi | Opcode::Freeze => 0,
            Opcode::Load | Opcode::Store => self.costs.registers(result, count),
            Opcode::Select => self.costs.select(result, count),
            // A scalar load can extend as it loads.
            Opcode::ZExt | Opcode::SExt
                if count == 1 && func.defined_by(func.operand(inst, 0), Opcode::Load).is_some() =>
            {
                0
            }
            _ => {
                let operator = Operator::of(func.op(inst))?;
                self.costs.operation(
                    operator,
                    source()?,
                    result,
                    Operand::of(self.module, second),
                    count,
                )?
            }
        })
    }

    /// Takes each lane from the vector of the first scalar's opcode, or from that of the other.
    pub(super) fn blend_mask(&self, scalars: &[Inst]) -> Vec<Option<u32>> {
        let from_second = |inst: Inst| self.func.opcode(inst) != self.func.opcode(scalars[0]);
        (0..)
            .zip(scalars)
            .map(|(lane, &inst)| Some(lane + u32::from(from_second(inst)) * scalars.len() as u32))
            .collect()
    }
}
