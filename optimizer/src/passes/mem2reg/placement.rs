//! Where a slot needs phis: at the joins that its stores reach, and where its value is still wanted.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::dominators::DomTree;
use crate::ir::{Block, Function, Inst, Opcode};

pub(super) struct Placement {
    /// The joins at which each block's dominance ends.
    frontiers: SecondaryMap<Block, Vec<Block>>,
    /// Each block's place in the function.
    places: SecondaryMap<Block, usize>,
}

impl Placement {
    pub(super) fn new(func: &Function, tree: &DomTree) -> Self {
        let mut frontiers: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
        for &join in tree.reverse_postorder() {
            for source in func.predecessors(join).filter(|&it| tree.is_reachable(it)) {
                let mut runner = Some(source);
                while let Some(block) = runner.filter(|_| runner != tree.immediate_dominator(join))
                    && frontiers[block].last() != Some(&join)
                {
                    frontiers[block].push(join);
                    runner = tree.immediate_dominator(block);
                }
            }
        }
        Self { frontiers, places: func.blocks().zip(0..).collect() }
    }

    /// In the function's order.
    pub(super) fn phi_blocks(&self, func: &Function, alloca: Inst) -> Vec<Block> {
        let stores = func.users(alloca).filter(|&user| func.opcode(user) == Opcode::Store);
        let storing: FxHashSet<Block> = stores.map(|store| func.block_of(store)).collect();
        if storing.iter().all(|&block| self.frontiers[block].is_empty()) {
            return Vec::new();
        }
        let mut wanted = live_in_blocks(func, alloca, &storing);
        let (mut pending, mut joins): (Vec<Block>, _) =
            (storing.iter().copied().collect(), Vec::new());
        while let Some(block) = pending.pop() {
            for &join in self.frontiers[block].iter().filter(|join| wanted.remove(join)) {
                joins.push(join);
                pending.extend((!storing.contains(&join)).then_some(join));
            }
        }
        joins.sort_unstable_by_key(|&join| self.places[join]);
        joins
    }
}

/// The blocks from whose start a load of the slot can be reached without a store to it.
fn live_in_blocks(func: &Function, alloca: Inst, storing: &FxHashSet<Block>) -> FxHashSet<Block> {
    let mut first_access: FxHashMap<Block, Inst> = FxHashMap::default();
    for user in func.users(alloca) {
        let first = first_access.entry(func.block_of(user)).or_insert(user);
        if func.comes_before(user, *first) {
            *first = user;
        }
    }
    let loads_first =
        first_access.into_iter().filter(|&(_, inst)| func.opcode(inst) == Opcode::Load);
    let mut pending: Vec<Block> = loads_first.map(|(block, _)| block).collect();
    let mut live = FxHashSet::default();
    while let Some(block) = pending.pop() {
        if live.insert(block) {
            pending.extend(func.predecessors(block).filter(|it| !storing.contains(it)));
        }
    }
    live
}
