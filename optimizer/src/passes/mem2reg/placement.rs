//! Where a slot needs phis: at the joins that its stores reach, and where its value is still wanted.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::dominators::DomTree;
use crate::ir::{Block, Function, Inst, Opcode};

/// For each access of a slot, how many blocks are searched for where its value is wanted.
const SEARCH_PER_ACCESS: usize = 16;

pub(super) struct Placement<'a> {
    tree: &'a DomTree,
    /// The joins at which each block's dominance ends.
    frontiers: SecondaryMap<Block, Vec<Block>>,
    /// Each block's place in the function.
    places: SecondaryMap<Block, usize>,
}

impl<'a> Placement<'a> {
    pub(super) fn new(func: &Function, tree: &'a DomTree) -> Self {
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
        Self { tree, frontiers, places: func.blocks().zip(0..).collect() }
    }

    /// In the function's order.
    pub(super) fn phi_blocks(&self, func: &Function, alloca: Inst) -> Vec<Block> {
        let stores = func.users(alloca).filter(|&user| func.opcode(user) == Opcode::Store);
        let storing: FxHashSet<Block> = stores.map(|store| func.block_of(store)).collect();
        if storing.iter().all(|&block| self.frontiers[block].is_empty()) {
            return Vec::new();
        }
        let readers = blocks_that_load_first(func, alloca);
        let limit = SEARCH_PER_ACCESS * func.use_count(alloca);
        // A value that lives long would take a walk over most of the function, for each slot.
        let mut joins = match live_in_blocks(func, &readers, &storing, limit) {
            Some(live) => self.joins_reached(&storing, |join| live.contains(&join)),
            None => self.joins_read(func, &readers, &storing),
        };
        joins.sort_unstable_by_key(|&join| self.places[join]);
        joins
    }

    /// The iterated dominance frontier of the stores, as far as it stays among the wanted blocks.
    fn joins_reached(
        &self,
        storing: &FxHashSet<Block>,
        is_wanted: impl Fn(Block) -> bool,
    ) -> Vec<Block> {
        let (mut pending, mut joins) =
            (Vec::from_iter(storing.iter().copied()), FxHashSet::default());
        while let Some(block) = pending.pop() {
            let new =
                self.frontiers[block].iter().filter(|&&join| is_wanted(join) && joins.insert(join));
            pending.extend(new.filter(|join| !storing.contains(join)));
        }
        joins.into_iter().collect()
    }

    /// Of all the joins that the stores reach, those whose phi a load would read, perhaps through others.
    fn joins_read(
        &self,
        func: &Function,
        readers: &[Block],
        storing: &FxHashSet<Block>,
    ) -> Vec<Block> {
        let mut unread = FxHashSet::from_iter(self.joins_reached(storing, |_| true));
        let nearest = NearestDominator::among(self.tree, storing.union(&unread).copied());
        let phi_at_end_of = |block| nearest.of(block).filter(|it| !storing.contains(it));
        let phi_at_start_of = |&block: &Block| match unread.contains(&block) {
            true => Some(block),
            false => phi_at_end_of(self.tree.immediate_dominator(block)?),
        };
        let (mut pending, mut read) =
            (Vec::from_iter(readers.iter().filter_map(phi_at_start_of)), Vec::new());
        while let Some(join) = pending.pop() {
            if unread.remove(&join) {
                read.push(join);
                pending.extend(func.predecessors(join).filter_map(phi_at_end_of));
            }
        }
        read
    }
}

/// Finds the closest of some blocks that dominates a given one.
struct NearestDominator<'a> {
    tree: &'a DomTree,
    /// The places in the tree's walk at which the answer changes, in order.
    changes: Vec<(u32, Option<Block>)>,
}

impl<'a> NearestDominator<'a> {
    fn among(tree: &'a DomTree, blocks: impl Iterator<Item = Block>) -> Self {
        let mut blocks: Vec<Block> = blocks.filter(|&it| tree.is_reachable(it)).collect();
        blocks.sort_unstable_by_key(|&it| tree.span(it).start);
        let (mut changes, mut open) = (vec![(0, None)], Vec::new());
        for next in blocks.into_iter().map(Some).chain([None]) {
            let start = next.map_or(u32::MAX, |it| tree.span(it).start);
            while let Some(ended) = open.pop_if(|it| tree.span(*it).end <= start) {
                changes.push((tree.span(ended).end, open.last().copied()));
            }
            changes.push((start, next));
            open.extend(next);
        }
        Self { tree, changes }
    }

    fn of(&self, block: Block) -> Option<Block> {
        self.changes[self.changes.partition_point(|it| it.0 <= self.tree.span(block).start) - 1].1
    }
}

fn blocks_that_load_first(func: &Function, alloca: Inst) -> Vec<Block> {
    let mut first_access: FxHashMap<Block, Inst> = FxHashMap::default();
    for user in func.users(alloca) {
        let first = first_access.entry(func.block_of(user)).or_insert(user);
        if func.comes_before(user, *first) {
            *first = user;
        }
    }
    let loads_first =
        first_access.into_iter().filter(|&(_, inst)| func.opcode(inst) == Opcode::Load);
    loads_first.map(|(block, _)| block).collect()
}

/// The blocks from whose start a load of the slot can be reached without a store to it, unless they
/// have more than `limit` edges into them.
fn live_in_blocks(
    func: &Function,
    readers: &[Block],
    storing: &FxHashSet<Block>,
    mut limit: usize,
) -> Option<FxHashSet<Block>> {
    let (mut pending, mut live) = (readers.to_vec(), FxHashSet::default());
    while let Some(block) = pending.pop() {
        if live.insert(block) {
            for source in func.predecessors(block) {
                limit = limit.checked_sub(1)?;
                pending.extend((!storing.contains(&source)).then_some(source));
            }
        }
    }
    Some(live)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn both_searches_place_the_same_phis() {
        let mut placed = 0;
        for seed in 0..300 {
            let mut random = Random::new(seed);
            let mut text = "define void @f(i1 %c) {\n%slot = alloca i8\nbr label %b0\n".to_owned();
            for index in 0..12 {
                text += &format!("b{index}:\n");
                for _ in 0..random.below(3) {
                    text += ["load i8, ptr %slot\n", "store i8 0, ptr %slot\n", ""]
                        [random.below(3) as usize];
                }
                text += &format!(
                    "br i1 %c, label %b{}, label %b{}\n",
                    random.below(12),
                    random.below(12)
                );
            }
            let module = crate::reader::read((text + "}").as_bytes(), "test").unwrap();
            let func = module.bodies().next().unwrap();
            let (tree, slot) = (DomTree::new(func), func.first_inst(func.entry()).unwrap());
            let placement = Placement::new(func, &tree);
            let stores = func.users(slot).filter(|&it| func.opcode(it) == Opcode::Store);
            let storing = stores.map(|it| func.block_of(it)).collect();
            let readers = blocks_that_load_first(func, slot);
            let live = live_in_blocks(func, &readers, &storing, usize::MAX).unwrap();
            let mut expected = placement.joins_reached(&storing, |it| live.contains(&it));
            let mut found = placement.joins_read(func, &readers, &storing);
            expected.sort();
            found.sort();
            assert_eq!(found, expected, "seed {seed}");
            placed += found.len();
        }
        assert!(placed > 300);
    }
}
