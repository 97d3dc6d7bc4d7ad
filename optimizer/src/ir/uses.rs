//! Data flow: each instruction's operands, and each value's list of uses.
//!
//! All operands of a function lie in one pool. A parallel pool links the slots that hold the same
//! value, newest first as in LLVM, whose order shows in `; preds` comments. Constants have no list.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap, entity_impl};

use super::{Arg, Block, Function, Inst, Value};

/// Operand number `index` of the instruction `user`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Use {
    pub(crate) user: Inst,
    pub(crate) index: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Slot(u32);
entity_impl!(Slot);

#[derive(Clone, Copy)]
struct Link {
    user: Inst,
    previous: PackedOption<Slot>,
    next: PackedOption<Slot>,
}

#[derive(Clone, Copy, Default)]
struct UseList {
    first: PackedOption<Slot>,
    len: u32,
}

#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    len: u32,
    capacity: u32,
}

impl Span {
    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

#[derive(Clone, Default)]
pub(super) struct DataFlow {
    values: Vec<Value>,
    links: Vec<Link>,
    spans: SecondaryMap<Inst, Span>,
    inst_uses: SecondaryMap<Inst, UseList>,
    arg_uses: SecondaryMap<Arg, UseList>,
    block_uses: SecondaryMap<Block, UseList>,
}

impl DataFlow {
    fn list(&self, value: Value) -> UseList {
        match value {
            Value::Inst(inst) => self.inst_uses[inst],
            Value::Arg(arg) => self.arg_uses[arg],
            Value::Block(block) => self.block_uses[block],
            Value::Const(_) | Value::Meta(_) => UseList::default(),
        }
    }

    fn list_mut(&mut self, value: Value) -> Option<&mut UseList> {
        match value {
            Value::Inst(inst) => Some(&mut self.inst_uses[inst]),
            Value::Arg(arg) => Some(&mut self.arg_uses[arg]),
            Value::Block(block) => Some(&mut self.block_uses[block]),
            Value::Const(_) | Value::Meta(_) => None,
        }
    }

    fn link(&mut self, slot: usize, value: Value) {
        self.values[slot] = value;
        let Some(list) = self.list_mut(value) else { return };
        let next = std::mem::replace(&mut list.first, Slot::new(slot).into());
        list.len += 1;
        self.links[slot].previous = None.into();
        self.links[slot].next = next;
        if let Some(next) = next.expand() {
            self.links[next.index()].previous = Slot::new(slot).into();
        }
    }

    fn unlink(&mut self, slot: usize) {
        let Link { previous, next, .. } = self.links[slot];
        let Some(list) = self.list_mut(self.values[slot]) else { return };
        list.len -= 1;
        match previous.expand() {
            Some(previous) => self.links[previous.index()].next = next,
            None => list.first = next,
        }
        if let Some(next) = next.expand() {
            self.links[next.index()].previous = previous;
        }
    }

    /// Gives `user`, which has no operands, room for `capacity` of them.
    fn reserve(&mut self, user: Inst, capacity: usize) {
        let start = self.values.len();
        let unlinked = Link { user, previous: None.into(), next: None.into() };
        self.values.resize(start + capacity, user.into());
        self.links.resize(start + capacity, unlinked);
        self.spans[user] = Span { start: start as u32, len: 0, capacity: capacity as u32 };
    }

    fn replace_operands(&mut self, user: Inst, operands: &[Value], capacity: usize) {
        for slot in self.spans[user].range() {
            self.unlink(slot);
        }
        if capacity > self.spans[user].capacity as usize {
            self.reserve(user, capacity);
        }
        self.spans[user].len = operands.len() as u32;
        for (slot, &operand) in self.spans[user].range().zip(operands) {
            self.link(slot, operand);
        }
    }
}

impl Function {
    pub(crate) fn operands(&self, inst: Inst) -> &[Value] {
        &self.data_flow.values[self.data_flow.spans[inst].range()]
    }

    pub(crate) fn operand(&self, inst: Inst, index: usize) -> Value {
        self.operands(inst)[index]
    }

    pub(crate) fn set_operand(&mut self, inst: Inst, index: usize, value: Value) {
        let span = self.data_flow.spans[inst];
        assert!(index < span.len as usize, "no operand {index} in {inst}");
        self.data_flow.unlink(span.start as usize + index);
        self.data_flow.link(span.start as usize + index, value);
    }

    pub(crate) fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        self.data_flow.replace_operands(inst, operands, operands.len());
    }

    pub(crate) fn swap_operands(&mut self, inst: Inst, first: usize, second: usize) {
        let (a, b) = (self.operand(inst, first), self.operand(inst, second));
        self.set_operand(inst, first, b);
        self.set_operand(inst, second, a);
    }

    pub(super) fn push_operand(&mut self, inst: Inst, value: Value) {
        let span = self.data_flow.spans[inst];
        if span.len == span.capacity {
            let operands = self.operands(inst).to_vec();
            self.data_flow.replace_operands(inst, &operands, operands.len() * 2 + 2);
        }
        let span = &mut self.data_flow.spans[inst];
        span.len += 1;
        let slot = span.range().end - 1;
        self.data_flow.link(slot, value);
    }

    /// The uses of an instruction, an argument or a block, newest first.
    pub(crate) fn uses<V: Into<Value>>(&self, value: V) -> impl Iterator<Item = Use> + use<'_, V> {
        let flow = &self.data_flow;
        let first = flow.list(value.into()).first.expand();
        std::iter::successors(first, |slot| flow.links[slot.index()].next.expand()).map(|slot| {
            let user = flow.links[slot.index()].user;
            Use { user, index: slot.index() - flow.spans[user].start as usize }
        })
    }

    /// The user of each use, so one instruction may appear more than once.
    pub(crate) fn users<V: Into<Value>>(
        &self,
        value: V,
    ) -> impl Iterator<Item = Inst> + use<'_, V> {
        self.uses(value).map(|used| used.user)
    }

    /// The number of uses, in constant time. It is 0 for constants.
    pub(crate) fn use_count(&self, value: impl Into<Value>) -> usize {
        self.data_flow.list(value.into()).len as usize
    }

    pub(crate) fn has_one_use(&self, value: impl Into<Value>) -> bool {
        self.use_count(value) == 1
    }

    pub(crate) fn is_unused(&self, value: impl Into<Value>) -> bool {
        self.use_count(value) == 0
    }

    /// Makes every use of `old`, and every debug record of it, refer to `new`.
    pub(crate) fn replace_all_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        if old == new {
            return;
        }
        while let Some(slot) = self.data_flow.list(old).first.expand() {
            self.data_flow.unlink(slot.index());
            self.data_flow.link(slot.index(), new);
        }
        self.debug_info.retarget(old, Some(new));
    }
}
