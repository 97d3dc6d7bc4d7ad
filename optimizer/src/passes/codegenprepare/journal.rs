//! Edits to a function that can be taken back.

use rustc_hash::FxHashMap;

use crate::ir::{Function, Inst, Opcode, Operation, Use, Value};

/// That the high bits of a promoted instruction extend its low bits: how, and from which width.
pub(super) type Origin = (Opcode, u32);

enum Edit {
    Created(Inst),
    Operand(Use, Value),
    Promoted(Inst, Operation, Option<Origin>),
    /// The instruction stays in its block without operands until the trial is over.
    Retired {
        inst: Inst,
        source: Value,
        successor: Option<Value>,
    },
}

#[derive(Default)]
pub(super) struct Journal {
    edits: Vec<Edit>,
    origins: FxHashMap<Inst, Origin>,
}

impl Journal {
    pub(super) fn mark(&self) -> usize {
        self.edits.len()
    }

    pub(super) fn origin(&self, inst: Inst) -> Option<Origin> {
        self.origins.get(&inst).copied()
    }

    pub(super) fn created(&mut self, inst: Inst) {
        self.edits.push(Edit::Created(inst));
    }

    pub(super) fn set_operand(&mut self, func: &mut Function, used: Use, value: Value) {
        self.edits.push(Edit::Operand(used, func.operand(used.user, used.index)));
        func.set_operand(used.user, used.index, value);
    }

    pub(super) fn promote(
        &mut self,
        func: &mut Function,
        inst: Inst,
        op: Operation,
        origin: Option<Origin>,
    ) {
        let old = std::mem::replace(func.op_mut(inst), op);
        self.edits.push(Edit::Promoted(inst, old, self.origins.remove(&inst)));
        self.origins.extend(origin.map(|origin| (inst, origin)));
    }

    /// Takes a cast out of use. Its `successor` gets its uses, if it has any.
    pub(super) fn retire(&mut self, func: &mut Function, cast: Inst, successor: Option<Value>) {
        if let Some(successor) = successor {
            for used in func.uses(cast).collect::<Vec<_>>() {
                self.set_operand(func, used, successor);
            }
        }
        self.edits.push(Edit::Retired { inst: cast, source: func.operand(cast, 0), successor });
        func.set_operands(cast, &[]);
    }

    pub(super) fn rewind(&mut self, func: &mut Function, mark: usize) {
        for edit in self.edits.drain(mark..).rev() {
            match edit {
                Edit::Created(inst) => func.erase(inst),
                Edit::Operand(used, old) => func.set_operand(used.user, used.index, old),
                Edit::Retired { inst, source, .. } => func.set_operands(inst, &[source]),
                Edit::Promoted(inst, old, origin) => {
                    *func.op_mut(inst) = old;
                    self.origins.remove(&inst);
                    self.origins.extend(origin.map(|origin| (inst, origin)));
                }
            }
        }
    }

    /// Makes the edits final. Only now do new instructions get names, so that a failed trial
    /// leaves no trace in the numbering.
    pub(super) fn commit(&mut self, func: &mut Function) {
        let mut created = Vec::new();
        for edit in self.edits.drain(..) {
            match edit {
                Edit::Retired { inst, successor, .. } => {
                    // Debug records are all that still refers to it.
                    successor.into_iter().for_each(|it| func.replace_all_uses(inst, it));
                    func.erase(inst);
                }
                Edit::Created(inst) => created.push(inst),
                Edit::Operand(..) | Edit::Promoted(..) => {}
            }
        }
        for inst in created {
            if func.is_live(inst) {
                func.set_name(inst, "promoted");
            }
        }
    }
}
