//! Seeds: stores to neighbouring addresses.

use rustc_hash::FxHashMap;

use super::Vectorizer;
use super::plan::Consumer;
use crate::analysis::address::{Address, Origin};
use crate::ir::{Block, Inst, Opcode, Type, Value};

/// Stores of one type at different offsets from one origin, by offset.
type Group = std::collections::BTreeMap<i64, (Address, Inst)>;

impl Vectorizer<'_> {
    pub(super) fn vectorize_stores(&mut self, block: Block) {
        for group in self.store_groups(block) {
            let stores: Vec<(Address, Inst)> = group.into_values().collect();
            for chain in stores.chunk_by(|a, b| a.0.is_followed_by(&b.0)) {
                let chain: Vec<Inst> = chain.iter().map(|&(_, store)| store).collect();
                let Some(element) = self.element(chain[0].into()) else { continue };
                self.try_runs(chain.len(), self.costs.widest(element), |this, run| {
                    this.vectorize_chain(&chain[run])
                });
            }
        }
    }

    fn store_groups(&self, block: Block) -> Vec<Group> {
        let func = &self.func;
        let mut groups: Vec<Group> = Vec::new();
        let mut open: FxHashMap<(Origin, Type), usize> = FxHashMap::default();
        for store in func.insts(block).filter(|&inst| func.opcode(inst) == Opcode::Store) {
            let Some(address) = Address::of(self.module, func, store) else { continue };
            let key = (address.origin.clone(), func.ty(func.operand(store, 0)));
            let index = open.entry(key).or_insert(groups.len());
            // A second store to one address starts a new group.
            if groups.get(*index).is_none_or(|group| group.contains_key(&address.offset)) {
                *index = groups.len();
                groups.push(Group::new());
            }
            groups[*index].insert(address.offset, (address, store));
        }
        groups
    }

    fn vectorize_chain(&mut self, stores: &[Inst]) -> bool {
        let lanes: Vec<Value> = stores.iter().map(|&store| store.into()).collect();
        let Some(after) = self.func.next_inst(self.last_of(stores)) else { return false };
        let Some(plan) = self.profitable_plan(&lanes, &Consumer::none(after)) else { return false };
        self.cx.rule_fired("slp-store-chain", self.module, self.func, stores[0]);
        self.commit(&plan, |_, _| {});
        true
    }
}
