//! Writes the vector code of a plan, and removes the scalars that it replaces.

use super::Vectorizer;
use super::gather::permute;
use super::plan::Plan;
use super::tree::{Kind, NodeId, Tree};
use crate::ir::{Align, Builder, Flags, Inst, Opcode, Operation, Type, Value};
use crate::passes::dce::erase_if_dead;

/// The vectors written so far.
struct Emitted<'a> {
    tree: &'a Tree,
    vectors: Vec<Option<Value>>,
    /// Phis that have no operands yet, since those may lead back to them.
    open_phis: Vec<(Inst, NodeId)>,
}

impl Vectorizer<'_> {
    pub(super) fn before(&mut self, inst: Inst) -> Builder<'_> {
        Builder::before(self.module, self.func, inst)
    }

    /// `consume` gets the root vector, and does what the plan's consumer promised.
    pub(super) fn commit(&mut self, plan: &Plan, consume: impl FnOnce(&mut Self, Value)) {
        let tree = &plan.tree;
        let mut emitted =
            Emitted { tree, vectors: vec![None; tree.nodes.len()], open_phis: Vec::new() };
        let root = self.emit(&mut emitted, tree.root);
        while let Some((phi, node)) = emitted.open_phis.pop() {
            let Kind::Operation { scalars, operands, .. } = &tree.nodes[node].kind else {
                continue;
            };
            for (&operand, block) in operands.iter().zip(self.func.phi_blocks(scalars[0]).to_vec())
            {
                let vector = self.emit(&mut emitted, operand);
                self.func.add_phi_incoming(phi, vector, block);
            }
        }
        consume(self, root);
        let mut leftovers = vec![root];
        for (node, vector) in tree.nodes.iter().zip(emitted.vectors) {
            match (&node.kind, vector) {
                (Kind::Operation { scalars, .. }, Some(Value::Inst(vector))) => {
                    self.retire(plan, scalars, vector, &mut leftovers);
                }
                _ => leftovers.extend(&node.lanes),
            }
        }
        for inst in leftovers.into_iter().filter_map(Value::as_inst) {
            erase_if_dead(self.module, self.func, inst);
        }
    }

    /// Erases the scalars that `vector` replaces, and notes their operands, which may now be dead.
    fn retire(&mut self, plan: &Plan, scalars: &[Inst], vector: Inst, leftovers: &mut Vec<Value>) {
        let after = match self.func.opcode(vector) {
            Opcode::Phi => self.func.first_insertion_point(self.func.block_of(vector)),
            _ => self.func.next_inst(vector),
        };
        let after = after.expect("a terminator follows");
        for (lane, &scalar) in (0..).zip(scalars) {
            if plan.extracted.contains(&scalar.into()) {
                let index = self.module.const_i64(Type::I32, lane);
                let extract = self.before(after).extract_element(vector.into(), index.into());
                self.func.replace_all_uses(scalar, extract);
                leftovers.push(extract);
            }
        }
        for &scalar in scalars.iter().filter(|&&scalar| !plan.kept.contains(&scalar.into())) {
            leftovers.extend(self.func.operands(scalar));
            self.func.erase(scalar);
        }
    }

    fn emit(&mut self, emitted: &mut Emitted, id: NodeId) -> Value {
        if let Some(vector) = emitted.vectors[id] {
            return vector;
        }
        let node = &emitted.tree.nodes[id];
        let vector = match &node.kind {
            Kind::Gather(gather) => gather.emit(&mut self.before(node.at), &node.lanes),
            Kind::Permutation { sources, mask } => {
                let sources: Vec<Value> =
                    sources.iter().map(|&source| self.emit(emitted, source)).collect();
                permute(&mut self.before(node.at), &sources, mask)
            }
            Kind::Operation { scalars, .. } if self.func.opcode(node.at) == Opcode::Phi => {
                let ty = self.module.vector_type(self.func.ty(node.at), scalars.len() as u32);
                let phi = self.before(node.at).phi(ty, &[]);
                emitted.open_phis.push((phi, id));
                phi.into()
            }
            Kind::Operation { scalars, alternate, operands } => {
                let operands: Vec<Value> =
                    operands.iter().map(|&operand| self.emit(emitted, operand)).collect();
                let main = self.widen(scalars, self.func.opcode(scalars[0]), &operands, node.at);
                match *alternate {
                    Some(opcode) => {
                        let (other, mask) = (
                            self.widen(scalars, opcode, &operands, node.at),
                            self.blend_mask(scalars),
                        );
                        self.before(node.at).shuffle(main, other, &mask)
                    }
                    None => main,
                }
            }
        };
        emitted.vectors[id] = Some(vector);
        vector
    }

    /// One vector instruction for the scalars that have `opcode`, with the flags that they all have.
    fn widen(&mut self, scalars: &[Inst], opcode: Opcode, operands: &[Value], at: Inst) -> Value {
        let (model, func) = (scalars[0], &self.func);
        let alike = scalars.iter().filter(|&&inst| func.opcode(inst) == opcode);
        let flags = alike.fold(Flags::all(), |flags, &inst| flags & func.flags(inst));
        let (scalar_op, pointer) = (func.op(model).clone(), func.accessed_pointer(model));
        let ty = match opcode {
            Opcode::Store => func.ty(operands[0]),
            _ => self.module.vector_type(scalar_op.ty, scalars.len() as u32),
        };
        if let Some(pointer) = pointer {
            let align = scalar_op.access().map_or(Align::ONE, |access| access.align);
            let pointer_type = self
                .module
                .pointer_to(ty, self.module.address_space(func.ty(pointer)).unwrap_or(0));
            let mut builder = self.before(at);
            let pointer = builder.cast(Opcode::BitCast, pointer, pointer_type);
            return match operands {
                &[value] => builder.store(value, pointer, align).into(),
                _ => builder.load(ty, pointer, align),
            };
        }
        let Some(intrinsic) = func.intrinsic(model) else {
            let op = Operation { opcode, flags, ty, detail: scalar_op.detail };
            return self.before(at).insert(op, operands).into();
        };
        let args = [operands, &func.call_args(model)[operands.len()..]].concat();
        let call = self.before(at).intrinsic(intrinsic, ty, &args);
        self.set_flags(call, flags);
        call
    }

    pub(super) fn set_flags(&mut self, value: Value, flags: Flags) {
        if let Value::Inst(inst) = value {
            self.func.op_mut(inst).flags = flags;
        }
    }
}
