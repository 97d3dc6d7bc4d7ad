//! Whether the loads or stores of a bundle may all happen where the last of them does.

use super::Vectorizer;
use crate::analysis::address::Address;
use crate::ir::{Inst, Opcode};

/// A bundle spread over more instructions than this is left alone, which keeps the pass linear.
const MAX_SPAN: usize = 1024;

impl Vectorizer<'_> {
    /// The last of some instructions in one block.
    pub(super) fn last_of(&self, bundle: &[Inst]) -> Inst {
        let later = |a, b| if self.func.comes_before(a, b) { b } else { a };
        bundle.iter().copied().reduce(later).expect("a bundle has lanes")
    }

    /// `accesses` are all loads or all stores, in one block. `moved_further` are stores that will
    /// happen after all of them.
    pub(super) fn may_sink_together(&self, accesses: &[Inst], moved_further: &[Inst]) -> bool {
        let (module, func) = (&*self.module, &*self.func);
        let stores = func.opcode(accesses[0]) == Opcode::Store;
        let earlier = |a, b| if func.comes_before(b, a) { b } else { a };
        let span = std::iter::successors(accesses.iter().copied().reduce(earlier), |&inst| {
            func.next_inst(inst)
        });
        let mut sinking: Vec<Address> = Vec::new();
        for inst in span.take(MAX_SPAN) {
            if accesses.contains(&inst) {
                let Some(address) = Address::of(module, func, inst) else { return false };
                sinking.push(address);
                if sinking.len() == accesses.len() {
                    return true;
                }
            } else if stores && !func.always_continues(module, inst) {
                return false;
            } else if func.may_write_memory(module, inst) && !moved_further.contains(&inst)
                || stores && func.may_read_memory(module, inst)
            {
                let other =
                    Address::of(module, func, inst).filter(|_| func.op(inst).is_simple_access());
                if other.is_none_or(|other| {
                    sinking.iter().any(|it| it.may_overlap(&other, module, func))
                }) {
                    return false;
                }
            }
        }
        false
    }
}
