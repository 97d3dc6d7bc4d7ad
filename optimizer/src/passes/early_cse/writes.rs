//! The writes to memory on the way from the entry to the instruction being visited.

use rustc_hash::FxHashSet;

use crate::analysis::address::Address;
use crate::analysis::dominators::DomTree;
use crate::ir::{Block, Function, Inst, Module};

/// How many writes a question about aliasing looks at, and how many instructions a join does.
const MAX_WRITES: usize = 64;
const MAX_JOIN_SIZE: usize = 256;

/// A moment, as the number of writes before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Generation(usize);

pub(super) struct Writes {
    /// `None` stands for writes that are not known one by one.
    log: Vec<Option<Inst>>,
    /// Whether to ask which writes can reach an address, as `early-cse<memssa>` does.
    precise: bool,
}

impl Writes {
    pub(super) fn new(precise: bool) -> Self {
        Self { log: Vec::new(), precise }
    }

    pub(super) fn now(&self) -> Generation {
        Generation(self.log.len())
    }

    pub(super) fn rewind(&mut self, to: Generation) {
        self.log.truncate(to.0);
    }

    pub(super) fn record(&mut self, write: Inst) {
        self.log.push(Some(write));
    }

    /// Adds what may be written between the end of `block`'s immediate dominator and its start.
    pub(super) fn enter_join(
        &mut self,
        module: &Module,
        func: &Function,
        tree: &DomTree,
        block: Block,
    ) {
        match self.precise.then(|| writes_before_join(module, func, tree, block)).flatten() {
            Some(writes) => self.log.extend(writes.into_iter().map(Some)),
            None => self.log.push(None),
        }
    }

    /// Whether all writes since that moment leave alone the memory that `access` touches.
    pub(super) fn spare(
        &self,
        module: &Module,
        func: &Function,
        since: Generation,
        access: Inst,
    ) -> bool {
        let writes = &self.log[since.0..];
        let spares = |address: Address| {
            writes.iter().all(|write| match *write {
                // A store is erased only if it changes nothing or one that is listed overwrites it.
                Some(write) if !func.is_live(write) => true,
                Some(write) if func.op(write).is_unordered_access() => {
                    Address::of(module, func, write)
                        .is_some_and(|it| !it.may_overlap(&address, module, func))
                }
                _ => false,
            })
        };
        writes.is_empty()
            || self.precise
                && writes.len() <= MAX_WRITES
                && Address::of(module, func, access).is_some_and(spares)
    }
}

fn writes_before_join(
    module: &Module,
    func: &Function,
    tree: &DomTree,
    join: Block,
) -> Option<Vec<Inst>> {
    let top = tree.immediate_dominator(join)?;
    let (mut seen, mut pending) = (FxHashSet::default(), vec![join]);
    let (mut writes, mut budget) = (Vec::new(), MAX_JOIN_SIZE);
    while let Some(block) = pending.pop() {
        for source in func.predecessors(block).filter(|&it| it != top && seen.insert(it)) {
            for inst in func.insts(source) {
                budget = budget.checked_sub(1)?;
                writes.extend(func.may_write_memory(module, inst).then_some(inst));
            }
            pending.push(source);
        }
    }
    // In a loop, an address that is computed anew cannot be compared with its earlier self.
    (writes.is_empty() || !seen.contains(&join)).then_some(writes)
}
