//! The instructions that wait to be looked at, in LLVM's order, on which its results depend.

use cranelift_entity::SecondaryMap;

use crate::ir::{Function, Inst, Value};

/// A value with more users than this does not wake them when it only changes in place.
const MANY_USERS: usize = 64;

#[derive(Default)]
pub(super) struct Worklist {
    stack: Vec<Inst>,
    on_stack: SecondaryMap<Inst, bool>,
    /// New instructions and old operands, which go next and in this order.
    deferred: Vec<Inst>,
}

impl Worklist {
    pub(super) fn push(&mut self, inst: Inst) {
        if !std::mem::replace(&mut self.on_stack[inst], true) {
            self.stack.push(inst);
        }
    }

    pub(super) fn pop(&mut self) -> Option<Inst> {
        let inst = self.stack.pop()?;
        self.on_stack[inst] = false;
        Some(inst)
    }

    pub(super) fn defer(&mut self, inst: Inst) {
        self.deferred.push(inst);
    }

    pub(super) fn pop_deferred(&mut self) -> Option<Inst> {
        self.deferred.pop()
    }

    pub(super) fn push_users(&mut self, func: &Function, inst: Inst) {
        func.users(inst).for_each(|user| self.push(user));
    }

    pub(super) fn push_some_users(&mut self, func: &Function, inst: Inst) {
        func.users(inst).take(MANY_USERS).for_each(|user| self.push(user));
    }

    /// With a use fewer, `value` may be dead, or a fold that needs it to have one use may apply.
    pub(super) fn lost_a_use(&mut self, func: &Function, value: Value) {
        if let Value::Inst(inst) = value {
            self.defer(inst);
            self.deferred.extend(func.users(inst).next().filter(|_| func.has_one_use(inst)));
        }
    }
}
