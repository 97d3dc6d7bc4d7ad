//! The order of blocks, and of the instructions in each.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::{Block, Function, Inst, Opcode};

/// The distance between the ranks of instructions appended one after another.
const RANK_STEP: u64 = 1 << 32;

#[derive(Clone, Copy, Default)]
struct InstNode {
    block: PackedOption<Block>,
    previous: PackedOption<Inst>,
    next: PackedOption<Inst>,
    /// Rises along the block, so that order is a comparison.
    rank: u64,
}

#[derive(Clone, Copy, Default)]
struct BlockNode {
    first: PackedOption<Inst>,
    last: PackedOption<Inst>,
    previous: PackedOption<Block>,
    next: PackedOption<Block>,
}

#[derive(Clone, Default)]
pub(super) struct Layout {
    insts: SecondaryMap<Inst, InstNode>,
    blocks: PrimaryMap<Block, BlockNode>,
    first: PackedOption<Block>,
    last: PackedOption<Block>,
}

impl Layout {
    fn insert(&mut self, inst: Inst, block: Block, next: Option<Inst>) {
        let previous = next.map_or(self.blocks[block].last, |next| self.insts[next].previous);
        self.insts[inst] = InstNode { block: block.into(), previous, next: next.into(), rank: 0 };
        match previous.expand() {
            Some(previous) => self.insts[previous].next = inst.into(),
            None => self.blocks[block].first = inst.into(),
        }
        match next {
            Some(next) => self.insts[next].previous = inst.into(),
            None => self.blocks[block].last = inst.into(),
        }
        self.rank_from(inst, previous.expand().map_or(0, |previous| self.insts[previous].rank));
    }

    /// Ranks `first` above `floor`. If there is no gap, this spreads out the shortest run of `n`
    /// instructions that spans more than `n * n`, which costs amortized logarithmic time.
    fn rank_from(&mut self, first: Inst, floor: u64) {
        let mut count = 1;
        let mut end = self.insts[first].next.expand();
        while let Some(inst) = end.filter(|&it| self.insts[it].rank - floor <= (count + 1) * count)
        {
            count += 1;
            end = self.insts[inst].next.expand();
        }
        let step = end.map_or(RANK_STEP, |end| (self.insts[end].rank - floor) / (count + 1));
        let mut inst = first;
        for place in 1..=count {
            self.insts[inst].rank = floor + place * step;
            inst = self.insts[inst].next.expand().unwrap_or(inst);
        }
    }
}

impl Function {
    /// Creates a block that is not yet part of the function's order.
    pub(crate) fn create_block(&mut self) -> Block {
        self.layout.blocks.push(BlockNode::default())
    }

    pub(crate) fn append_block(&mut self, block: Block) {
        self.link_blocks(self.layout.last.expand(), Some(block));
        self.link_blocks(Some(block), None);
    }

    /// Creates an empty block.
    pub(crate) fn insert_block_after(&mut self, previous: Block) -> Block {
        let block = self.create_block();
        self.link_blocks(Some(block), self.layout.blocks[previous].next.expand());
        self.link_blocks(Some(previous), Some(block));
        block
    }

    pub(super) fn detach_block(&mut self, block: Block) {
        let BlockNode { previous, next, .. } = self.layout.blocks[block];
        self.link_blocks(previous.expand(), next.expand());
    }

    fn link_blocks(&mut self, first: Option<Block>, second: Option<Block>) {
        let layout = &mut self.layout;
        *first.map_or(&mut layout.first, |it| &mut layout.blocks[it].next) = second.into();
        *second.map_or(&mut layout.last, |it| &mut layout.blocks[it].previous) = first.into();
    }

    pub(crate) fn entry(&self) -> Block {
        self.layout.first.expect("a function body has a block")
    }

    pub(crate) fn blocks(&self) -> impl Iterator<Item = Block> {
        let blocks = &self.layout.blocks;
        std::iter::successors(self.layout.first.expand(), |&block| blocks[block].next.expand())
    }

    pub(crate) fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    /// Every instruction, block after block.
    pub(crate) fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.blocks().flat_map(|block| self.insts(block))
    }

    pub(crate) fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.insts(block).take_while(|&inst| self.opcode(inst) == Opcode::Phi)
    }

    pub(crate) fn first_inst(&self, block: Block) -> Option<Inst> {
        self.layout.blocks[block].first.expand()
    }

    pub(crate) fn last_inst(&self, block: Block) -> Option<Inst> {
        self.layout.blocks[block].last.expand()
    }

    pub(crate) fn terminator(&self, block: Block) -> Option<Inst> {
        self.last_inst(block).filter(|&inst| self.opcode(inst).is_terminator())
    }

    /// The first instruction that ordinary code may go before: past the phis and any exception
    /// pad. A `catchswitch` block has none.
    pub(crate) fn first_insertion_point(&self, block: Block) -> Option<Inst> {
        self.insts(block).find(|&inst| {
            let opcode = self.opcode(inst);
            opcode != Opcode::Phi && !opcode.is_exception_pad()
        })
    }

    pub(crate) fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.layout.insts[inst].next.expand()
    }

    pub(crate) fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        self.layout.insts[inst].previous.expand()
    }

    /// The block that holds `inst`; `None` if it is erased or not inserted yet.
    pub(crate) fn parent(&self, inst: Inst) -> Option<Block> {
        self.layout.insts[inst].block.expand()
    }

    /// The block of an instruction that is known to be in one.
    pub(crate) fn block_of(&self, inst: Inst) -> Block {
        self.parent(inst).expect("the instruction is in a block")
    }

    /// Whether `inst` is in a block, as opposed to erased or not inserted yet.
    pub(crate) fn is_live(&self, inst: Inst) -> bool {
        self.parent(inst).is_some()
    }

    /// Whether `a` is strictly before `b`, which is in the same block. Takes constant time.
    pub(crate) fn comes_before(&self, a: Inst, b: Inst) -> bool {
        self.layout.insts[a].rank < self.layout.insts[b].rank
    }

    /// Puts `inst` at the end of `block`, moving it if it is somewhere already.
    pub(crate) fn append_inst(&mut self, inst: Inst, block: Block) {
        self.detach(inst);
        self.layout.insert(inst, block, None);
    }

    /// Puts `inst` just before `next`, moving it if it is somewhere already.
    pub(crate) fn insert_before(&mut self, inst: Inst, next: Inst) {
        if inst != next {
            self.detach(inst);
            self.layout.insert(inst, self.block_of(next), Some(next));
        }
    }

    /// Puts `inst` just after `previous`, moving it if it is somewhere already.
    pub(crate) fn insert_after(&mut self, inst: Inst, previous: Inst) {
        if inst != previous {
            self.detach(inst);
            self.layout.insert(inst, self.block_of(previous), self.next_inst(previous));
        }
    }

    /// Takes `inst` out of its block, keeping its operands and its name.
    pub(crate) fn detach(&mut self, inst: Inst) {
        let layout = &mut self.layout;
        let InstNode { block, previous, next, .. } = std::mem::take(&mut layout.insts[inst]);
        let Some(block) = block.expand() else { return };
        match previous.expand() {
            Some(previous) => layout.insts[previous].next = next,
            None => layout.blocks[block].first = next,
        }
        match next.expand() {
            Some(next) => layout.insts[next].previous = previous,
            None => layout.blocks[block].last = previous,
        }
        self.debug_info.hand_over_records(inst, next.expand());
    }
}
