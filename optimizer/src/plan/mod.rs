//! Instructions that a fold means to create.
//!
//! A fold only reads the function while it plans, so it may give up at any point and leaves
//! nothing behind. Operations on constants are folded as they are planned.

mod apply;
mod effects;
mod invert;

use std::cell::RefCell;

pub(crate) use apply::Rewrite;
use smallvec::SmallVec;

use crate::analysis::library::Libc;
use crate::analysis::values::Query;
use crate::fold;
use crate::ir::{Const, Detail, Flags, Inst, Intrinsic, Opcode, Operation, Predicate, Type, Value};

/// A value that exists, or one that is planned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Existing(Value),
    Planned(usize),
}

impl Slot {
    pub(crate) fn value(self) -> Option<Value> {
        if let Slot::Existing(value) = self { Some(value) } else { None }
    }
}

impl From<Value> for Slot {
    fn from(value: Value) -> Slot {
        Slot::Existing(value)
    }
}

impl From<Const> for Slot {
    fn from(constant: Const) -> Slot {
        Slot::Existing(constant.into())
    }
}

enum Addition {
    Intrinsic(Intrinsic),
    Library(Libc),
    /// A constant array, whose address the step is.
    Text(Vec<u8>),
}

struct Step {
    op: Operation,
    /// What has to be added to the module for it, unless it is there.
    needs: Option<Addition>,
    args: SmallVec<[Slot; 3]>,
    /// The name of a value, if any, and then some text.
    name: Option<(Option<Value>, &'static str)>,
    /// Where it goes, if not before the instruction that is being replaced.
    before: Option<Inst>,
}

pub(crate) struct Plan<'a> {
    pub(crate) query: Query<'a>,
    steps: RefCell<Vec<Step>>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(query: Query<'a>) -> Self {
        Self { query, steps: RefCell::default() }
    }

    pub(crate) fn ty(&self, slot: impl Into<Slot>) -> Type {
        match slot.into() {
            Slot::Existing(value) => self.query.ty(value),
            Slot::Planned(index) => self.steps.borrow()[index].op.ty,
        }
    }

    fn push(&self, op: Operation, intrinsic: Option<Intrinsic>, args: &[Slot]) -> Slot {
        let constants = args.iter().map(|arg| arg.value()?.as_const());
        let folded =
            constants.collect::<Option<SmallVec<[Const; 3]>>>().and_then(|args| match intrinsic {
                Some(intrinsic) => fold::intrinsic(self.query.module, intrinsic, op.ty, &args),
                None => fold::operation(self.query.module, &op, &args),
            });
        folded.map_or_else(|| self.add(op, intrinsic.map(Addition::Intrinsic), args), Slot::from)
    }

    fn add(&self, op: Operation, needs: Option<Addition>, args: &[Slot]) -> Slot {
        let mut steps = self.steps.borrow_mut();
        steps.push(Step { op, needs, args: args.into(), name: None, before: None });
        Slot::Planned(steps.len() - 1)
    }

    fn amend(&self, slot: Slot, change: impl FnOnce(&mut Step)) -> Slot {
        if let Slot::Planned(index) = slot {
            change(&mut self.steps.borrow_mut()[index]);
        }
        slot
    }

    /// Names a planned instruction: `stem`'s name, if there is a stem, and then `text`.
    pub(crate) fn name(&self, slot: Slot, stem: Option<Value>, text: &'static str) -> Slot {
        self.amend(slot, |step| step.name = Some((stem, text)))
    }

    pub(crate) fn place_before(&self, slot: Slot, inst: Inst) -> Slot {
        self.amend(slot, |step| step.before = Some(inst))
    }

    /// Names a planned instruction after `stem` and puts it before `inst`, unless it has a place.
    pub(crate) fn name_and_place(
        &self,
        slot: Slot,
        stem: Value,
        text: &'static str,
        inst: Inst,
    ) -> Slot {
        // What it is made of has to come along.
        let mut pending = vec![slot];
        while let Some(part) = pending.pop() {
            self.amend(part, |step| {
                if step.before.is_none() {
                    step.before = Some(inst);
                    pending.extend(&step.args);
                }
            });
        }
        self.name(slot, Some(stem), text)
    }

    /// Adds flags to an instruction that has just been planned.
    pub(crate) fn with_flags(&self, flags: Flags, slot: Slot) -> Slot {
        self.amend(slot, |step| step.op.flags |= flags & step.op.opcode.allowed_flags())
    }

    /// Adds flags to a cast of `operand`, unless no cast was needed.
    pub(crate) fn flagged(&self, flags: Flags, cast: Slot, operand: Slot) -> Slot {
        if cast == operand { cast } else { self.with_flags(flags, cast) }
    }

    /// A select that replaces another keeps its fast-math flags.
    pub(crate) fn add_flags_to_select(&self, slot: Slot, flags: Flags) {
        self.amend(slot, |step| {
            if step.op.opcode == Opcode::Select {
                step.op.flags |= flags;
            }
        });
    }

    /// Any operation but a call of an intrinsic that may be undeclared.
    pub(crate) fn operation(&self, op: Operation, args: &[Slot]) -> Slot {
        self.push(op, None, args)
    }

    /// Calls an intrinsic whose result is like its first argument.
    pub(crate) fn call(&self, intrinsic: Intrinsic, args: &[Slot]) -> Slot {
        self.call_returning(self.ty(args[0]), intrinsic, args)
    }

    pub(crate) fn call_returning(&self, ty: Type, intrinsic: Intrinsic, args: &[Slot]) -> Slot {
        self.push(Operation::new(Opcode::Call, ty), Some(intrinsic), args)
    }

    pub(crate) fn binary(&self, opcode: Opcode, a: impl Into<Slot>, b: impl Into<Slot>) -> Slot {
        self.binary_with(opcode, Flags::NONE, a, b)
    }

    pub(crate) fn binary_with(
        &self,
        opcode: Opcode,
        flags: Flags,
        a: impl Into<Slot>,
        b: impl Into<Slot>,
    ) -> Slot {
        let args = [a.into(), b.into()];
        let flags = flags & opcode.allowed_flags();
        self.operation(Operation::new(opcode, self.ty(args[0])).with_flags(flags), &args)
    }

    pub(crate) fn not(&self, value: impl Into<Slot>) -> Slot {
        let value = value.into();
        self.binary(Opcode::Xor, value, self.query.module.const_i64(self.ty(value), -1))
    }

    pub(crate) fn compare(
        &self,
        predicate: Predicate,
        a: impl Into<Slot>,
        b: impl Into<Slot>,
    ) -> Slot {
        let args = [a.into(), b.into()];
        self.operation(Operation::compare(self.query.module, predicate, self.ty(args[0])), &args)
    }

    pub(crate) fn select(
        &self,
        condition: impl Into<Slot>,
        a: impl Into<Slot>,
        b: impl Into<Slot>,
    ) -> Slot {
        let args = [condition.into(), a.into(), b.into()];
        self.operation(Operation::new(Opcode::Select, self.ty(args[1])), &args)
    }

    /// `and` or `or` of booleans, as a select so that `b` matters only if `a` does not decide.
    pub(crate) fn logical(&self, opcode: Opcode, a: Slot, b: Slot) -> Slot {
        let decided = self.query.module.const_i64(self.ty(a), (opcode == Opcode::Or).into());
        if opcode == Opcode::Or { self.select(a, decided, b) } else { self.select(a, b, decided) }
    }

    /// A cast, or `value` itself if it has the type already.
    pub(crate) fn cast(&self, opcode: Opcode, value: impl Into<Slot>, to: Type) -> Slot {
        let value = value.into();
        if self.ty(value) == to {
            value
        } else {
            self.operation(Operation::new(opcode, to), &[value])
        }
    }

    /// Truncates or extends an integer.
    pub(crate) fn resize(&self, value: impl Into<Slot>, to: Type, signed: bool) -> Slot {
        let (value, module) = (value.into(), self.query.module);
        let extend = if signed { Opcode::SExt } else { Opcode::ZExt };
        let widens = module.int_width(self.ty(value)) < module.int_width(to);
        self.cast(if widens { extend } else { Opcode::Trunc }, value, to)
    }

    pub(crate) fn unary(&self, opcode: Opcode, value: impl Into<Slot>) -> Slot {
        let value = value.into();
        self.operation(Operation::new(opcode, self.ty(value)), &[value])
    }

    pub(crate) fn freeze(&self, value: impl Into<Slot>) -> Slot {
        self.unary(Opcode::Freeze, value)
    }

    pub(crate) fn extract_element(&self, vector: impl Into<Slot>, index: impl Into<Slot>) -> Slot {
        let args = [vector.into(), index.into()];
        let ty = self.query.module.scalar_type(self.ty(args[0]));
        self.operation(Operation::new(Opcode::ExtractElement, ty), &args)
    }

    pub(crate) fn insert_element(
        &self,
        vector: impl Into<Slot>,
        element: impl Into<Slot>,
        index: impl Into<Slot>,
    ) -> Slot {
        let args = [vector.into(), element.into(), index.into()];
        self.operation(Operation::new(Opcode::InsertElement, self.ty(args[0])), &args)
    }

    pub(crate) fn shuffle(
        &self,
        a: impl Into<Slot>,
        b: impl Into<Slot>,
        mask: &[Option<u32>],
    ) -> Slot {
        let args = [a.into(), b.into()];
        self.operation(Operation::shuffle(self.query.module, self.ty(args[0]), mask), &args)
    }

    /// A shuffle of one vector.
    pub(crate) fn permute(&self, vector: impl Into<Slot>, mask: &[Option<u32>]) -> Slot {
        let vector = vector.into();
        self.shuffle(vector, self.query.module.const_poison(self.ty(vector)), mask)
    }

    /// A phi beside `like`, with one value for each of its blocks.
    pub(crate) fn phi(&self, like: Inst, inputs: &[Slot]) -> Slot {
        let blocks = Detail::Phi(self.query.func.phi_blocks(like).to_vec());
        let op = Operation::new(Opcode::Phi, self.ty(inputs[0])).with_detail(blocks);
        self.place_before(self.operation(op, inputs), like)
    }
}
