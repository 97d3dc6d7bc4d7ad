//! Debug records (`#dbg_value` and its kin), and the local values that metadata refers to.
//!
//! Neither counts as a use, so debug information never changes what a pass does.

use std::collections::VecDeque;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::{Function, Inst, Meta, Value, keyword_enum};

keyword_enum! {
    DebugRecordKind {
        Value = "dbg_value",
        Declare = "dbg_declare",
        DeclareValue = "dbg_declare_value",
        Assign = "dbg_assign",
        Label = "dbg_label",
    }
}

#[derive(Clone, Debug)]
pub(crate) struct DebugRecord {
    pub(crate) kind: DebugRecordKind,
    /// As written, so the source location is the last.
    pub(crate) operands: Vec<Meta>,
}

/// A reference from metadata to a local value, which follows that value's replacements.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Tracked(u32);
entity_impl!(Tracked, "tracked");

#[derive(Clone, Default)]
pub(super) struct DebugInfo {
    /// The records that stand just before each instruction.
    records: FxHashMap<Inst, VecDeque<DebugRecord>>,
    targets: PrimaryMap<Tracked, Option<Value>>,
    trackers: FxHashMap<Value, Vec<Tracked>>,
}

impl DebugInfo {
    pub(super) fn retarget(&mut self, old: Value, new: Option<Value>) {
        if self.trackers.is_empty() {
            return;
        }
        let Some(trackers) = self.trackers.remove(&old) else { return };
        for &tracked in &trackers {
            self.targets[tracked] = new;
        }
        if let Some(new) = new.filter(|new| !new.is_const()) {
            self.trackers.entry(new).or_default().extend(trackers);
        }
    }

    /// Records stay where they are when the instruction after them goes.
    pub(super) fn hand_over_records(&mut self, from: Inst, to: Option<Inst>) {
        if self.records.is_empty() {
            return;
        }
        let (Some(mut earlier), Some(to)) = (self.records.remove(&from), to) else { return };
        let later = self.records.entry(to).or_default();
        // Moving the shorter run keeps the erasure of a whole block linear in either direction.
        if earlier.len() > later.len() {
            earlier.append(later);
            *later = earlier;
        } else {
            earlier.into_iter().rev().for_each(|record| later.push_front(record));
        }
    }
}

impl Function {
    pub(crate) fn has_debug_records(&self) -> bool {
        !self.debug_info.records.is_empty()
    }

    /// The records that stand just before `inst`.
    pub(crate) fn debug_records(&self, inst: Inst) -> impl Iterator<Item = &DebugRecord> {
        self.debug_info.records.get(&inst).into_iter().flatten()
    }

    pub(crate) fn debug_records_mut(&mut self, inst: Inst) -> &mut VecDeque<DebugRecord> {
        self.debug_info.records.entry(inst).or_default()
    }

    pub(crate) fn track(&mut self, value: Value) -> Tracked {
        let tracked = self.debug_info.targets.push(Some(value));
        self.debug_info.trackers.entry(value).or_default().push(tracked);
        tracked
    }

    /// What the reference stands for now; `None` once that is erased.
    pub(crate) fn tracked_value(&self, tracked: Tracked) -> Option<Value> {
        self.debug_info.targets.get(tracked).copied().flatten()
    }
}
