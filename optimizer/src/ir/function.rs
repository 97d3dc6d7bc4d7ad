//! A function's body: its values, and the creation and erasure of instructions.
//!
//! Operands and use lists are in `uses`, order in `layout`, names in `names`.

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use super::debug_records::DebugInfo;
use super::layout::Layout;
use super::names::Names;
use super::uses::DataFlow;
use super::{
    Attachments, Const, Detail, Flags, Global, Intrinsic, Meta, Module, Opcode, Operation, Text,
    Type,
};

/// An instruction. Its index is never reused, so it stays a valid key after it is erased.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Inst(u32);
entity_impl!(Inst, "inst");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Block(u32);
entity_impl!(Block, "block");

/// A parameter of the function; its index is its position.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Arg(u32);
entity_impl!(Arg, "arg");

/// Anything that can be an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Value {
    Inst(Inst),
    Arg(Arg),
    Const(Const),
    /// A successor of a terminator.
    Block(Block),
    /// A `metadata` argument of an intrinsic.
    Meta(Meta),
}

impl Value {
    pub(crate) fn as_inst(self) -> Option<Inst> {
        if let Value::Inst(inst) = self { Some(inst) } else { None }
    }

    pub(crate) fn as_const(self) -> Option<Const> {
        if let Value::Const(constant) = self { Some(constant) } else { None }
    }

    pub(crate) fn as_block(self) -> Option<Block> {
        if let Value::Block(block) = self { Some(block) } else { None }
    }

    pub(crate) fn is_const(self) -> bool {
        matches!(self, Value::Const(_))
    }
}

macro_rules! value_from {
    ($($kind:ident)*) => {$(
        impl From<$kind> for Value {
            fn from(handle: $kind) -> Value {
                Value::$kind(handle)
            }
        }
    )*};
}
value_from!(Inst Arg Const Block);

#[derive(Clone)]
struct InstData {
    operation: Operation,
    attachments: Attachments,
    source_offset: Option<u32>,
}

#[derive(Clone)]
pub(crate) struct Function {
    /// The global that has this body; it holds the name, the type and the attributes.
    pub(crate) global: Global,
    /// The blocks that `blockaddress` constants refer to, by the label that they use.
    pub(crate) address_taken: Vec<(Text, Block)>,
    args: PrimaryMap<Arg, Type>,
    insts: PrimaryMap<Inst, InstData>,
    pub(super) data_flow: DataFlow,
    pub(super) layout: Layout,
    pub(super) names: Names,
    pub(super) debug_info: DebugInfo,
}

impl Function {
    /// An empty body, with no blocks.
    pub(crate) fn new(global: Global, params: &[Type]) -> Self {
        Self {
            global,
            address_taken: Vec::new(),
            args: params.iter().copied().collect(),
            insts: PrimaryMap::new(),
            data_flow: DataFlow::default(),
            layout: Layout::default(),
            names: Names::default(),
            debug_info: DebugInfo::default(),
        }
    }

    pub(crate) fn args(&self) -> impl ExactSizeIterator<Item = Arg> + use<> {
        self.args.keys()
    }

    pub(crate) fn ty(&self, value: impl Into<Value>) -> Type {
        match value.into() {
            Value::Inst(inst) => self.op(inst).ty,
            Value::Arg(arg) => self.args[arg],
            Value::Const(constant) => constant.ty(),
            Value::Block(_) => Type::LABEL,
            Value::Meta(_) => Type::METADATA,
        }
    }

    /// How many instructions were ever created. The next one gets this index.
    pub(crate) fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    /// Creates an instruction that uses its operands but is in no block yet.
    pub(crate) fn create_inst(&mut self, operation: Operation, operands: &[Value]) -> Inst {
        let inst = self.insts.push(InstData {
            operation,
            attachments: Attachments::default(),
            source_offset: None,
        });
        self.set_operands(inst, operands);
        inst
    }

    /// Takes `inst` out of its block, and releases its operands and its name.
    ///
    /// Whatever still uses it must be erased or changed before the pass ends.
    pub(crate) fn erase(&mut self, inst: Inst) {
        self.detach(inst);
        self.set_operands(inst, &[]);
        self.set_name(inst, "");
        self.debug_info.retarget(inst.into(), None);
    }

    pub(crate) fn op(&self, inst: Inst) -> &Operation {
        &self.insts[inst].operation
    }

    pub(crate) fn op_mut(&mut self, inst: Inst) -> &mut Operation {
        &mut self.insts[inst].operation
    }

    pub(crate) fn opcode(&self, inst: Inst) -> Opcode {
        self.op(inst).opcode
    }

    pub(crate) fn flags(&self, inst: Inst) -> Flags {
        self.op(inst).flags
    }

    /// `value` as an instruction, if it is one with this opcode.
    pub(crate) fn defined_by(&self, value: Value, opcode: Opcode) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.opcode(inst) == opcode)
    }

    /// The operation and operands of an instruction or of a constant expression.
    pub(crate) fn definition<'a>(
        &'a self,
        module: &'a Module,
        value: Value,
    ) -> Option<(&'a Operation, SmallVec<[Value; 4]>)> {
        if let Value::Inst(inst) = value {
            return Some((self.op(inst), self.operands(inst).into()));
        }
        let expr = module.as_expr(value)?;
        Some((&expr.op, expr.operands.iter().map(|&operand| operand.into()).collect()))
    }

    /// The lane that `index` names, if it is a constant within the fixed `vector`.
    pub(crate) fn lane_index(&self, module: &Module, vector: Value, index: Value) -> Option<u32> {
        module.as_int(index)?.below(module.vector_len(self.ty(vector))?)
    }

    /// The vector and the lane of it that `scalar` is, if it is an `extractelement` at such an index.
    pub(crate) fn extracted_lane(&self, module: &Module, scalar: Value) -> Option<(Value, u32)> {
        let &[vector, index] = self.operands(self.defined_by(scalar, Opcode::ExtractElement)?)
        else {
            return None;
        };
        Some((vector, self.lane_index(module, vector, index)?))
    }

    pub(crate) fn attachments(&self, inst: Inst) -> &Attachments {
        &self.insts[inst].attachments
    }

    pub(crate) fn attachments_mut(&mut self, inst: Inst) -> &mut Attachments {
        &mut self.insts[inst].attachments
    }

    /// Where in the input `inst` was written, unless a pass made it.
    pub(crate) fn source_offset(&self, inst: Inst) -> Option<usize> {
        self.insts[inst].source_offset.map(|offset| offset as usize)
    }

    pub(crate) fn set_source_offset(&mut self, inst: Inst, offset: usize) {
        self.insts[inst].source_offset = offset.try_into().ok();
    }

    /// The intrinsic that `inst` calls. Its arguments are its first operands.
    pub(crate) fn intrinsic(&self, inst: Inst) -> Option<Intrinsic> {
        self.op(inst).call()?.intrinsic.filter(|_| self.opcode(inst) == Opcode::Call)
    }

    /// The arguments of a call; empty for any other instruction.
    pub(crate) fn call_args(&self, inst: Inst) -> &[Value] {
        let count = self.op(inst).call().map_or(0, |call| call.arg_count);
        &self.operands(inst)[..count as usize]
    }

    /// The tag and the inputs of each of a call's operand bundles.
    pub(crate) fn bundles(&self, inst: Inst) -> impl Iterator<Item = (&str, &[Value])> {
        let mut rest = &self.operands(inst)[self.call_args(inst).len()..];
        self.op(inst).call().into_iter().flat_map(|call| &call.bundles).map(move |bundle| {
            let inputs;
            (inputs, rest) = rest.split_at(bundle.input_count as usize);
            (&*bundle.tag, inputs)
        })
    }

    pub(crate) fn callee(&self, inst: Inst) -> Option<Value> {
        self.op(inst).call()?;
        self.operands(inst).last().copied()
    }

    /// The address that a load, a store or an atomic operation touches.
    pub(crate) fn accessed_pointer(&self, inst: Inst) -> Option<Value> {
        match self.opcode(inst) {
            Opcode::Load | Opcode::CmpXchg | Opcode::AtomicRmw => Some(self.operand(inst, 0)),
            Opcode::Store => Some(self.operand(inst, 1)),
            _ => None,
        }
    }

    /// The block that each operand of a phi comes from; empty for any other instruction.
    pub(crate) fn phi_blocks(&self, inst: Inst) -> &[Block] {
        match &self.op(inst).detail {
            Detail::Phi(blocks) => blocks,
            _ => &[],
        }
    }

    pub(crate) fn phi_incoming(&self, phi: Inst) -> impl Iterator<Item = (Value, Block)> {
        self.operands(phi).iter().copied().zip(self.phi_blocks(phi).iter().copied())
    }

    pub(crate) fn add_phi_incoming(&mut self, phi: Inst, value: Value, from: Block) {
        if let Detail::Phi(blocks) = &mut self.op_mut(phi).detail {
            blocks.push(from);
            self.push_operand(phi, value);
        }
    }

    /// The targets of the block's terminator, once for each edge.
    pub(crate) fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> {
        let operands = self.terminator(block).map_or(&[][..], |inst| self.operands(inst));
        operands.iter().filter_map(|operand| operand.as_block())
    }

    /// The blocks that branch here, once for each edge, the most recently added edge first.
    pub(crate) fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        let branches = self.users(block).filter(|&user| self.opcode(user).is_terminator());
        branches.filter_map(|branch| self.parent(branch))
    }

    /// The source of the only edge into `block`.
    pub(crate) fn single_predecessor(&self, block: Block) -> Option<Block> {
        let mut predecessors = self.predecessors(block);
        predecessors.next().filter(|_| predecessors.next().is_none())
    }
}
