//! Walks the function with each slot's current value, replacing loads and filling in phis.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::Slot;
use crate::analysis::scoped_map::ScopedMap;
use crate::ir::{
    Block, DebugRecord, DebugRecordKind, Field, Function, Inst, MetaData, Module, Opcode, Value,
};

struct Renamer<'a> {
    module: &'a mut Module,
    func: &'a mut Function,
    slots: &'a [Slot],
    slot_at: FxHashMap<Value, usize>,
    phis: SecondaryMap<Block, Vec<(Inst, usize)>>,
    values: ScopedMap<usize, Value>,
    /// For each slot, a `#dbg_value` to copy for each variable that lives there.
    variables: FxHashMap<usize, Vec<DebugRecord>>,
}

pub(super) fn run(
    module: &mut Module,
    func: &mut Function,
    slots: &[Slot],
    phis: &[(Inst, usize)],
) {
    let mut by_block: SecondaryMap<Block, Vec<_>> = SecondaryMap::new();
    phis.iter().rev().for_each(|&phi| by_block[func.block_of(phi.0)].push(phi));
    let slot_at = slots.iter().map(|slot| slot.alloca.into()).zip(0..).collect();
    let (values, variables) = Default::default();
    let mut renamer = Renamer { module, func, slots, slot_at, phis: by_block, values, variables };
    renamer.take_declarations();
    renamer.walk();
    renamer.clear_unreachable_accesses();
}

impl Renamer<'_> {
    /// Visits edges in LLVM's order, which is that of the phis' entries.
    fn walk(&mut self) {
        let mut visited: SecondaryMap<Block, bool> = SecondaryMap::new();
        let mut pending = vec![(None, self.func.entry(), 0, 0)];
        while let Some((source, block, edges, mark)) = pending.pop() {
            self.values.rewind(mark);
            for &(phi, slot) in &self.phis[block] {
                let value = self.current(slot);
                for source in std::iter::repeat_n(source, edges).flatten() {
                    self.func.add_phi_incoming(phi, value, source);
                }
            }
            if std::mem::replace(&mut visited[block], true) {
                continue;
            }
            self.block(block);
            let mut counts: FxHashMap<Block, usize> = FxHashMap::default();
            self.func.successors(block).for_each(|it| *counts.entry(it).or_default() += 1);
            let mark = self.values.mark();
            let mut targets = self
                .func
                .successors(block)
                .filter_map(|it| Some((Some(block), it, counts.remove(&it)?, mark)));
            let first = targets.next();
            pending.extend(targets.chain(first));
        }
    }

    fn current(&self, slot: usize) -> Value {
        self.values
            .get(&slot)
            .unwrap_or_else(|| self.module.const_undef(self.slots[slot].ty).into())
    }

    fn block(&mut self, block: Block) {
        let start = self.func.first_insertion_point(block);
        for (phi, slot) in self.phis[block].clone() {
            self.assign(slot, phi.into(), start);
        }
        let mut next = self.func.first_inst(block);
        while let Some(inst) = next {
            next = self.func.next_inst(inst);
            let pointer = self.func.accessed_pointer(inst);
            let Some(&slot) = pointer.and_then(|it| self.slot_at.get(&it)) else { continue };
            match self.func.opcode(inst) {
                Opcode::Load => self.func.replace_all_uses(inst, self.current(slot)),
                _ => self.assign(slot, self.func.operand(inst, 0), Some(inst)),
            }
            self.func.erase(inst);
        }
    }

    fn assign(&mut self, slot: usize, value: Value, before: Option<Inst>) {
        self.values.insert(slot, value);
        let (Some(before), Some(variables)) = (before, self.variables.get(&slot)) else { return };
        for mut record in variables.iter().cloned() {
            record.operands[0] = self.module.metadata.intern(match value {
                Value::Const(constant) => MetaData::Const(constant),
                local => MetaData::Local(self.func.ty(local), self.func.track(local)),
            });
            self.func.debug_records_mut(before).push_back(record);
        }
    }

    fn clear_unreachable_accesses(&mut self) {
        for slot in self.slots {
            for access in self.func.users(slot.alloca).collect::<Vec<_>>() {
                self.func.replace_all_uses(access, self.module.const_poison(slot.ty));
                self.func.erase(access);
            }
        }
    }

    /// Removes each `#dbg_declare` of a slot, and keeps it as the model for `#dbg_value`s.
    fn take_declarations(&mut self) {
        let has_records = |&inst: &Inst| self.func.debug_records(inst).next().is_some();
        for inst in self.func.all_insts().filter(has_records).collect::<Vec<_>>() {
            for record in std::mem::take(self.func.debug_records_mut(inst)) {
                match self.declared_slot(&record) {
                    Some(slot) => {
                        let model = self.value_record(record);
                        self.variables.entry(slot).or_default().extend(model);
                    }
                    None => self.func.debug_records_mut(inst).push_back(record),
                }
            }
        }
    }

    fn declared_slot(&self, record: &DebugRecord) -> Option<usize> {
        let first = record.operands.first().filter(|_| record.kind == DebugRecordKind::Declare)?;
        let MetaData::Local(_, tracked) = self.module.metadata.get(*first) else { return None };
        self.slot_at.get(&self.func.tracked_value(*tracked)?).copied()
    }

    /// An assignment has no line of its own, only the declaration's scope.
    fn value_record(&mut self, mut record: DebugRecord) -> Option<DebugRecord> {
        let place = record.operands.last_mut()?;
        let mut location = self.module.metadata.node(*place)?.clone();
        location.fields.retain(|(label, _)| *label != "column");
        location.fields.first_mut()?.1 = Field::Literal("0".into());
        *place = self.module.metadata.intern(MetaData::Node(location));
        Some(DebugRecord { kind: DebugRecordKind::Value, ..record })
    }
}
