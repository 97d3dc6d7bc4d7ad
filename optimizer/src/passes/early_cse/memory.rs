//! Loads and stores.

use super::Walk;
use super::writes::Generation;
use crate::ir::{AtomicOrdering, Inst, MetaKind, Opcode, Type, Value};

/// A value that was loaded from an address or stored to it.
#[derive(Clone, Copy)]
pub(super) struct Available {
    /// The load or the store. Its value is read from it, since a later fold may replace that.
    access: Inst,
    since: Generation,
}

impl Walk<'_> {
    pub(super) fn memory_operation(&mut self, inst: Inst) {
        let (module, op) = (self.module, self.func.op(inst));
        match op.opcode {
            Opcode::Load => self.load(inst),
            Opcode::Store => self.store(inst),
            opcode => {
                // Later loads may move above a release fence, but no store may move below it.
                let releases = opcode == Opcode::Fence
                    && op.access().is_some_and(|it| it.ordering == Some(AtomicOrdering::Release));
                if self.reads_memory(inst) || !self.func.always_continues(module, inst) {
                    self.unseen_store = None;
                }
                if !releases && self.func.may_write_memory(module, inst) {
                    self.writes.record(inst);
                    self.unseen_store = None;
                }
            }
        }
    }

    fn accessed_value(&self, access: Inst) -> Value {
        match self.func.opcode(access) {
            Opcode::Store => self.func.operand(access, 0),
            _ => access.into(),
        }
    }

    fn accessed_type(&self, access: Inst) -> Type {
        self.func.ty(self.accessed_value(access))
    }

    fn is_atomic(&self, access: Inst) -> bool {
        self.func.op(access).access().is_some_and(|it| it.ordering.is_some())
    }

    /// The earlier access whose value is still at the address that `access` touches.
    fn earlier_access(&self, access: Inst, pointer: Value) -> Option<Inst> {
        let Available { access: earlier, since } = self.contents.get(&pointer)?;
        let ty = self.accessed_type(access);
        let is_invariant = self.func.attachments(access).get(MetaKind::INVARIANT_LOAD).is_some()
            || self.invariant.get(&pointer).is_some_and(|(start, bytes)| {
                start <= since && self.module.store_size(ty).is_some_and(|size| size <= bytes)
            });
        let usable = self.func.is_live(earlier)
            && self.func.op(access).is_unordered_access()
            && self.accessed_type(earlier) == ty
            && (self.is_atomic(earlier) || !self.is_atomic(access))
            && (is_invariant || self.writes.spare(self.module, self.func, since, access));
        usable.then_some(earlier)
    }

    fn load(&mut self, load: Inst) {
        let pointer = self.func.operand(load, 0);
        if !self.func.op(load).is_unordered_access() {
            self.writes.record(load);
        }
        if self.func.attachments(load).get(MetaKind::INVARIANT_LOAD).is_some() {
            self.mark_invariant(pointer, self.module.store_size(self.func.ty(load)));
        }
        if let Some(earlier) = self.earlier_access(load, pointer) {
            let twin = self.func.opcode(earlier) == Opcode::Load;
            return self.replace(load, self.accessed_value(earlier), twin);
        }
        self.contents.insert(pointer, Available { access: load, since: self.writes.now() });
        self.unseen_store = None;
    }

    fn store(&mut self, store: Inst) {
        let (value, pointer) = (self.func.operand(store, 0), self.func.operand(store, 1));
        if self.earlier_access(store, pointer).is_some_and(|it| self.accessed_value(it) == value) {
            return self.func.erase(store);
        }
        let is_unordered = self.func.op(store).is_unordered_access();
        if let Some(earlier) = self.unseen_store.filter(|_| is_unordered)
            && self.func.operand(earlier, 1) == pointer
            && self.accessed_type(earlier) == self.func.ty(value)
        {
            self.func.erase(earlier);
        }
        self.writes.record(store);
        self.contents.insert(pointer, Available { access: store, since: self.writes.now() });
        self.unseen_store = is_unordered.then_some(store);
    }

    /// An `invariant.start` whose result is unused never ends.
    pub(super) fn start_invariant(&mut self, call: Inst) {
        if self.func.is_unused(call) {
            self.mark_invariant(
                self.func.operand(call, 1),
                self.module.as_u64(self.func.operand(call, 0)),
            );
        }
    }

    fn mark_invariant(&mut self, pointer: Value, bytes: Option<u64>) {
        if let Some(bytes) = bytes.filter(|_| self.invariant.get(&pointer).is_none()) {
            self.invariant.insert(pointer, (self.writes.now(), bytes));
        }
    }
}
