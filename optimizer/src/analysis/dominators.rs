//! The dominator tree, by the semi-NCA algorithm, and the depth-first orders that it rests on.
//!
//! Nothing here recurses, so a function may have any number of blocks. The tree stays valid while
//! instructions come and go, but not when an edge does.

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Function, Inst, Use, Value};

#[derive(Clone, Default)]
struct TreeNode {
    parent: Option<Block>,
    children: Vec<Block>,
    /// The node's place in a preorder walk of the tree, from 1; 0 if the block is unreachable.
    first: u32,
    /// How many nodes the subtree has.
    size: u32,
}

pub(crate) struct DomTree {
    nodes: SecondaryMap<Block, TreeNode>,
    reverse_postorder: Vec<Block>,
}

/// A depth-first search of the control-flow graph. Blocks are numbered in preorder.
struct Search {
    preorder: Vec<Block>,
    postorder: Vec<Block>,
    number: SecondaryMap<Block, Option<usize>>,
    parent: Vec<usize>,
}

impl Search {
    fn new(func: &Function) -> Self {
        let entry = func.entry();
        let mut search = Self {
            preorder: vec![entry],
            postorder: Vec::new(),
            number: SecondaryMap::new(),
            parent: vec![0],
        };
        search.number[entry] = Some(0);
        let mut stack = vec![(0, func.successors(entry))];
        while let Some((number, successors)) = stack.last_mut() {
            if let Some(next) = successors.find(|&next| search.number[next].is_none()) {
                search.number[next] = Some(search.preorder.len());
                search.parent.push(*number);
                stack.push((search.preorder.len(), func.successors(next)));
                search.preorder.push(next);
            } else {
                search.postorder.push(search.preorder[*number]);
                stack.pop();
            }
        }
        search
    }

    /// The number of each block's immediate dominator.
    fn immediate_dominators(&self, func: &Function) -> Vec<usize> {
        let count = self.preorder.len();
        let mut semi: Vec<usize> = (0..count).collect();
        // A forest over the blocks done so far, with the least semidominator on each path.
        let (mut ancestor, mut least) = (self.parent.clone(), semi.clone());
        let mut path = Vec::new();
        for node in (1..count).rev() {
            for source in func.predecessors(self.preorder[node]).filter_map(|it| self.number[it]) {
                let mut top = source;
                while top > node && ancestor[top] > node {
                    path.push(top);
                    top = ancestor[top];
                }
                while let Some(below) = path.pop() {
                    least[below] = least[below].min(least[ancestor[below]]);
                    ancestor[below] = ancestor[top];
                }
                semi[node] = semi[node].min(least[source]);
            }
            least[node] = semi[node];
        }
        let mut dominator = self.parent.clone();
        for node in 1..count {
            while dominator[node] > semi[node] {
                dominator[node] = dominator[dominator[node]];
            }
        }
        dominator
    }
}

impl DomTree {
    pub(crate) fn new(func: &Function) -> Self {
        let search = Search::new(func);
        let dominators = search.immediate_dominators(func);
        let mut nodes: SecondaryMap<Block, TreeNode> = SecondaryMap::new();
        for (number, &block) in search.preorder.iter().enumerate().rev() {
            nodes[block].size += 1;
            if number > 0 {
                let parent = search.preorder[dominators[number]];
                nodes[block].parent = Some(parent);
                nodes[parent].size += nodes[block].size;
            }
        }
        let mut reverse_postorder = search.postorder;
        reverse_postorder.reverse();
        nodes[func.entry()].first = 1;
        for &block in &reverse_postorder {
            let Some(parent) = nodes[block].parent else { continue };
            nodes[block].first = match nodes[parent].children.last() {
                Some(&sibling) => nodes[sibling].first + nodes[sibling].size,
                None => nodes[parent].first + 1,
            };
            nodes[parent].children.push(block);
        }
        Self { nodes, reverse_postorder }
    }

    /// The reachable blocks, each after all that dominate it.
    pub(crate) fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    pub(crate) fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].first != 0
    }

    pub(crate) fn immediate_dominator(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    pub(crate) fn children(&self, block: Block) -> &[Block] {
        &self.nodes[block].children
    }

    /// The places of the blocks that this one dominates, itself first, in a walk of the tree.
    pub(crate) fn span(&self, block: Block) -> std::ops::Range<u32> {
        self.nodes[block].first..self.nodes[block].first + self.nodes[block].size
    }

    /// Whether every path to `b` passes through `a`. Anything dominates an unreachable block.
    pub(crate) fn dominates(&self, a: Block, b: Block) -> bool {
        let (a, b) = (&self.nodes[a], &self.nodes[b]);
        b.first == 0 || (a.first..a.first + a.size).contains(&b.first)
    }

    /// Whether every path to `block` takes the edge from `from` to `to`.
    pub(crate) fn edge_dominates(
        &self,
        func: &Function,
        edge: (Block, Block),
        block: Block,
    ) -> bool {
        let (from, to) = edge;
        let mut entries = func.predecessors(to).filter(|&it| it == from || !self.dominates(to, it));
        self.dominates(to, block) && entries.next() == Some(from) && entries.next().is_none()
    }

    /// Whether `value` has been computed whenever `inst` is about to run.
    pub(crate) fn is_available_at(&self, func: &Function, value: Value, inst: Inst) -> bool {
        let Value::Inst(def) = value else { return true };
        let (home, block) = (func.block_of(def), func.block_of(inst));
        if !self.is_reachable(block) {
            true
        } else if let Some(edge) = result_edge(func, def) {
            self.edge_dominates(func, edge, block)
        } else if home == block {
            func.comes_before(def, inst)
        } else {
            self.dominates(home, block)
        }
    }

    /// Whether `value` may stand in this operand. A phi uses its operands on the incoming edges.
    pub(crate) fn is_available_for(&self, func: &Function, value: Value, used: Use) -> bool {
        let (Value::Inst(def), Some(&from)) = (value, func.phi_blocks(used.user).get(used.index))
        else {
            return self.is_available_at(func, value, used.user);
        };
        match result_edge(func, def) {
            Some(edge) => {
                edge == (from, func.block_of(used.user))
                    || !self.is_reachable(from)
                    || self.edge_dominates(func, edge, from)
            }
            None => self.dominates(func.block_of(def), from),
        }
    }
}

/// The edge along which the result of an `invoke` exists.
fn result_edge(func: &Function, def: Inst) -> Option<(Block, Block)> {
    if func.opcode(def) != crate::ir::Opcode::Invoke {
        return None;
    }
    let block = func.block_of(def);
    Some((block, func.successors(block).next()?))
}
