//! Changes to the control flow graph that keep phis in step with it.

use super::{Block, Detail, Function, Inst, MetaKind, Opcode, Operation, Type, Value};

impl Function {
    pub(crate) fn is_address_taken(&self, block: Block) -> bool {
        self.address_taken.iter().any(|&(_, taken)| taken == block)
    }

    pub(crate) fn phi_input(&self, phi: Inst, from: Block) -> Option<Value> {
        self.phi_incoming(phi).find(|&(_, block)| block == from).map(|(value, _)| value)
    }

    /// Takes from the phis of `to` what one edge from `from` brings.
    pub(crate) fn forget_edge(&mut self, from: Block, to: Block) {
        for phi in self.phis(to).collect::<Vec<_>>() {
            let Some(index) = self.phi_blocks(phi).iter().position(|&it| it == from) else {
                continue;
            };
            let mut inputs = self.operands(phi).to_vec();
            inputs.remove(index);
            self.set_operands(phi, &inputs);
            if let Detail::Phi(blocks) = &mut self.op_mut(phi).detail {
                blocks.remove(index);
            }
        }
    }

    /// Moves `first` and all that follows it, with the edges that leave its block, to the end of `to`.
    pub(crate) fn move_tail(&mut self, first: Inst, to: Block) {
        let from = self.block_of(first);
        for inst in std::iter::successors(Some(first), |&it| self.next_inst(it)).collect::<Vec<_>>()
        {
            let records =
                self.has_debug_records().then(|| std::mem::take(self.debug_records_mut(inst)));
            self.detach(inst);
            self.append_inst(inst, to);
            records.into_iter().for_each(|records| self.debug_records_mut(inst).extend(records));
        }
        for phi in self.successors(to).flat_map(|next| self.phis(next)).collect::<Vec<_>>() {
            if let Detail::Phi(blocks) = &mut self.op_mut(phi).detail {
                blocks.iter_mut().filter(|it| **it == from).for_each(|it| *it = to);
            }
        }
    }

    /// Ends `block` with a new terminator. Its phis must be ready for any edge that is new.
    pub(crate) fn terminate(&mut self, block: Block, opcode: Opcode, operands: &[Value]) {
        let new = self.create_inst(Operation::new(opcode, Type::VOID), operands);
        let (old, mut lost) = (self.terminator(block), self.successors(block).collect::<Vec<_>>());
        self.append_inst(new, block);
        let Some(old) = old else { return };
        for kept in operands.iter().filter_map(|it| it.as_block()) {
            lost.iter().position(|&it| it == kept).map(|index| lost.swap_remove(index));
        }
        lost.into_iter().for_each(|to| self.forget_edge(block, to));
        let location = self.attachments(old).get(MetaKind::DBG);
        self.attachments_mut(new).set(MetaKind::DBG, location);
        self.erase(old);
    }

    /// Erases a block whose values and edges nothing needs any more.
    pub(crate) fn erase_block(&mut self, block: Block) {
        self.insts(block).collect::<Vec<_>>().into_iter().for_each(|inst| self.erase(inst));
        self.set_name(block, "");
        self.detach_block(block);
    }
}
