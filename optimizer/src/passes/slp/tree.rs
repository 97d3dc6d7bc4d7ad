//! Grows the tree of vectors that would compute some lanes, from those lanes up through their operands.

use rustc_hash::FxHashMap;

use super::Vectorizer;
use super::gather::Gather;
use crate::analysis::address::Address;
use crate::ir::{Inst, Opcode, Value};
use crate::semantics::Operator;
use crate::target::costs;

const MAX_DEPTH: u32 = 12;
/// A scalar with more uses stays one, since every plan that held it would look at them all.
const MAX_USES: usize = 256;

pub(super) type NodeId = usize;

/// One vector.
pub(super) struct Node {
    pub(super) lanes: Vec<Value>,
    /// The vector is made just before this instruction.
    pub(super) at: Inst,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    /// One vector instruction stands for all the scalars; or two and a blend, if they have two opcodes.
    Operation { scalars: Vec<Inst>, alternate: Option<Opcode>, operands: Vec<NodeId> },
    /// Lanes of one other node or two, reordered or repeated.
    Permutation { sources: Vec<NodeId>, mask: Vec<Option<u32>> },
    /// A leaf: the scalars stay as they are, and are put into a vector.
    Gather(Gather),
}

#[derive(Default)]
pub(super) struct Tree {
    pub(super) nodes: Vec<Node>,
    pub(super) root: NodeId,
    /// The operation node, and the lane of it, that computes each scalar.
    pub(super) homes: FxHashMap<Value, (NodeId, u32)>,
}

struct Grower<'a, 'b> {
    vectorizer: &'a Vectorizer<'b>,
    tree: Tree,
    /// The root's scalars, if they are stores.
    stores: Vec<Inst>,
}

impl Tree {
    /// The root vector will be ready before `at`.
    pub(super) fn build(vectorizer: &Vectorizer, lanes: &[Value], at: Inst) -> Self {
        let stores = lanes
            .iter()
            .filter_map(|&lane| vectorizer.func.defined_by(lane, Opcode::Store))
            .collect();
        let mut grower = Grower { vectorizer, tree: Self::default(), stores };
        grower.tree.root = grower.grow(lanes, at, MAX_DEPTH);
        grower.tree
    }

    pub(super) fn has_vector_code(&self) -> bool {
        !self.homes.is_empty()
    }
}

impl Vectorizer<'_> {
    /// Whether `node` is ready for an instruction that one of its scalars dominates.
    pub(super) fn is_ready(&self, node: &Node, user: Inst) -> bool {
        let func = &self.func;
        func.parent(node.at) != func.parent(user) || func.comes_before(node.at, user)
    }
}

impl Grower<'_, '_> {
    fn push(&mut self, lanes: &[Value], at: Inst, kind: Kind) -> NodeId {
        self.tree.nodes.push(Node { lanes: lanes.to_vec(), at, kind });
        self.tree.nodes.len() - 1
    }

    fn grow(&mut self, lanes: &[Value], at: Inst, depth: u32) -> NodeId {
        self.add_operation(lanes, depth);
        self.reuse(lanes, at).unwrap_or_else(|| {
            let gather = Gather::new(self.vectorizer, lanes);
            self.push(lanes, at, Kind::Gather(gather))
        })
    }

    /// The lanes as a node that is in the tree, or a permutation of up to two.
    fn reuse(&mut self, lanes: &[Value], at: Inst) -> Option<NodeId> {
        let (mut sources, mut mask) = (Vec::new(), Vec::new());
        for lane in lanes {
            let &(source, index) = self.tree.homes.get(lane)?;
            if !sources.contains(&source) {
                sources.push(source);
            }
            let length = self.tree.nodes[source].lanes.len();
            let fits = sources.len() <= 2 && length == self.tree.nodes[sources[0]].lanes.len();
            if !fits || !self.vectorizer.is_ready(&self.tree.nodes[source], at) {
                return None;
            }
            mask.push(Some(if source == sources[0] { index } else { length as u32 + index }));
        }
        if self.tree.nodes[sources[0]].lanes == lanes {
            return Some(sources[0]);
        }
        Some(self.push(lanes, at, Kind::Permutation { sources, mask }))
    }

    /// Adds a node that computes each distinct lane, if they are alike and new.
    fn add_operation(&mut self, lanes: &[Value], depth: u32) -> Option<()> {
        let (vectorizer, func) = (self.vectorizer, &*self.vectorizer.func);
        let depth = depth.checked_sub(1)?;
        let mut scalars: Vec<Inst> = Vec::new();
        for lane in lanes {
            let inst = lane.as_inst().filter(|&it| {
                !self.tree.homes.contains_key(lane) && func.use_count(it) <= MAX_USES
            })?;
            if !scalars.contains(&inst) {
                scalars.push(inst);
            }
        }
        let in_one_block = scalars.iter().all(|&inst| func.parent(inst) == func.parent(scalars[0]));
        if scalars.len() < 2 || !scalars.len().is_power_of_two() || !in_one_block {
            return None;
        }
        vectorizer.element(lanes[0])?;
        let alternate = self.second_opcode(&scalars)?;
        let last = vectorizer.last_of(&scalars);
        let operand_lanes = match func.opcode(last) {
            Opcode::Load | Opcode::Store => self.memory_operands(&mut scalars, last)?,
            Opcode::Phi => self.phi_operands(&scalars)?,
            _ => {
                vectorizer.operand_lanes(&scalars)?.into_iter().map(|lanes| (lanes, last)).collect()
            }
        };
        let lanes: Vec<Value> = scalars.iter().map(|&inst| inst.into()).collect();
        let id =
            self.push(&lanes, last, Kind::Operation { scalars, alternate, operands: Vec::new() });
        self.tree.homes.extend((0..).zip(lanes).map(|(lane, scalar)| (scalar, (id, lane))));
        if let [(left, _), (right, _)] = &operand_lanes[..] {
            for lanes in vectorizer.regrouped_by_opcode(left, right).iter().flatten() {
                self.add_operation(lanes, depth);
            }
        }
        let grown = operand_lanes.iter().map(|(lanes, at)| self.grow(lanes, *at, depth)).collect();
        if let Kind::Operation { operands, .. } = &mut self.tree.nodes[id].kind {
            *operands = grown;
        }
        Some(())
    }

    /// The opcode that some scalars have in place of the first one's, if any. `None` if they are unlike.
    fn second_opcode(&self, scalars: &[Inst]) -> Option<Option<Opcode>> {
        let func = &self.vectorizer.func;
        let main = func.opcode(scalars[0]);
        let mut others =
            scalars.iter().map(|&inst| func.opcode(inst)).filter(|&opcode| opcode != main);
        let Some(other) = others.next() else {
            let is_priced = Operator::of(func.op(scalars[0])).is_some_and(costs::is_priced);
            let is_plain = matches!(
                main,
                Opcode::Load | Opcode::Store | Opcode::Phi | Opcode::Select | Opcode::Freeze
            );
            return (is_priced || is_plain).then_some(None);
        };
        // Both are computed for every lane, so neither may trap.
        let alternates = |opcode: Opcode| {
            opcode.class() == main.class()
                && !opcode.is_int_division()
                && costs::is_priced(Operator::Plain(opcode))
        };
        let fits = (main.is_binary() || main.is_cast()) && alternates(main) && alternates(other);
        (fits && others.all(|opcode| opcode == other)).then_some(Some(other))
    }

    /// Puts the accesses in the order of their addresses, which must leave no gap.
    fn memory_operands(
        &self,
        accesses: &mut [Inst],
        last: Inst,
    ) -> Option<Vec<(Vec<Value>, Inst)>> {
        let (vectorizer, module, func) =
            (self.vectorizer, &*self.vectorizer.module, &*self.vectorizer.func);
        let located = |&inst: &Inst| {
            Some((
                Address::of(module, func, inst).filter(|_| func.op(inst).is_simple_access())?,
                inst,
            ))
        };
        let mut sorted: Vec<(Address, Inst)> =
            accesses.iter().map(located).collect::<Option<_>>()?;
        sorted.sort_by_key(|(address, _)| address.offset);
        accesses.iter_mut().zip(&sorted).for_each(|(access, (_, inst))| *access = *inst);
        let stores_follow = self.stores.iter().any(|&store| {
            func.parent(store) == func.parent(last) && func.comes_before(last, store)
        });
        let is_store = func.opcode(last) == Opcode::Store;
        let legal = sorted.windows(2).all(|pair| pair[0].0.is_followed_by(&pair[1].0))
            && module.is_unpadded(if is_store {
                func.ty(func.operand(last, 0))
            } else {
                func.ty(last)
            })
            && vectorizer
                .may_sink_together(accesses, if stores_follow { &self.stores } else { &[] });
        let stored = || (accesses.iter().map(|&store| func.operand(store, 0)).collect(), last);
        legal.then(|| Vec::from_iter(is_store.then(stored)))
    }

    /// The lanes that arrive on each edge, which are made into a vector at the end of its source.
    fn phi_operands(&self, phis: &[Inst]) -> Option<Vec<(Vec<Value>, Inst)>> {
        let func = &self.vectorizer.func;
        func.first_insertion_point(func.block_of(phis[0]))?;
        let blocks = func.phi_blocks(phis[0]);
        let arriving = |(index, &block)| {
            let branch = func
                .terminator(block)
                .filter(|&it| matches!(func.opcode(it), Opcode::Br | Opcode::Switch))?;
            let is_plain =
                self.vectorizer.dominators.is_reachable(block) && !blocks[..index].contains(&block);
            let value = |&phi: &Inst| {
                func.phi_incoming(phi).find(|&(_, from)| from == block).map(|(value, _)| value)
            };
            Some((phis.iter().map(value).collect::<Option<_>>().filter(|_| is_plain)?, branch))
        };
        blocks.iter().enumerate().map(arriving).collect()
    }
}
