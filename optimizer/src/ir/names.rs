//! The names of a function's values, kept unique in the way that LLVM keeps them.

use std::collections::hash_map::Entry;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{Arg, Block, Function, Inst, Text, Value};

#[derive(Clone, Default)]
pub(super) struct Names {
    insts: SecondaryMap<Inst, Option<Text>>,
    args: SecondaryMap<Arg, Option<Text>>,
    blocks: SecondaryMap<Block, Option<Text>>,
    values: FxHashMap<Text, Value>,
    /// One counter serves every clash in the function: `%a1`, then `%b2`.
    last_suffix: u32,
}

impl Names {
    fn slot(&mut self, value: Value) -> Option<&mut Option<Text>> {
        match value {
            Value::Inst(inst) => Some(&mut self.insts[inst]),
            Value::Arg(arg) => Some(&mut self.args[arg]),
            Value::Block(block) => Some(&mut self.blocks[block]),
            Value::Const(_) | Value::Meta(_) => None,
        }
    }

    fn release(&mut self, value: Value) -> Option<Text> {
        let name = self.slot(value)?.take()?;
        self.values.remove(&name);
        Some(name)
    }

    fn assign(&mut self, value: Value, name: Text) {
        if let Some(slot) = self.slot(value) {
            *slot = Some(name.clone());
            self.values.insert(name, value);
        }
    }

    fn unique(&mut self, base: &str) -> Text {
        let mut name = Text::from(base);
        while self.values.contains_key(&name) {
            self.last_suffix += 1;
            name = format!("{base}{}", self.last_suffix).into();
        }
        name
    }
}

impl Function {
    /// The name without its `%`; empty for a value that is printed by number.
    pub(crate) fn name(&self, value: impl Into<Value>) -> &str {
        let name = match value.into() {
            Value::Inst(inst) => &self.names.insts[inst],
            Value::Arg(arg) => &self.names.args[arg],
            Value::Block(block) => &self.names.blocks[block],
            Value::Const(_) | Value::Meta(_) => &None,
        };
        name.as_deref().unwrap_or("")
    }

    pub(crate) fn value_named(&self, name: &str) -> Option<Value> {
        self.names.values.get(name).copied()
    }

    /// Names a value, with a numeric suffix if the name is taken. An empty name removes it.
    pub(crate) fn set_name(&mut self, value: impl Into<Value>, name: &str) {
        let value = value.into();
        self.names.release(value);
        if !name.is_empty() && !value.is_const() && self.ty(value) != super::Type::VOID {
            let name = self.names.unique(name);
            self.names.assign(value, name);
        }
    }

    /// Names a value that has no name, unless the name is taken.
    pub(crate) fn claim_name(&mut self, value: Value, name: &str) -> bool {
        let Entry::Vacant(entry) = self.names.values.entry(name.into()) else { return false };
        let name = entry.key().clone();
        entry.insert(value);
        self.names.slot(value).map(|slot| *slot = Some(name)).is_some()
    }

    /// Gives `to` the name of `from`, which is left without one.
    pub(crate) fn take_name(&mut self, to: impl Into<Value>, from: impl Into<Value>) {
        let (to, name) = (to.into(), self.names.release(from.into()));
        self.names.release(to);
        if let Some(name) = name {
            self.names.assign(to, name);
        }
    }
}
