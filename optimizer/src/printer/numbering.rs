//! The numbers of unnamed values, types, attribute groups and metadata nodes.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::struct_order::used_structs;
use crate::ir::{
    Attachments, AttrSet, Function, Global, GlobalKind, Meta, Module, Node, NodeSchema, Type, Value,
};

/// Items numbered from 0 in the order in which they were first met.
pub(super) struct Sequence<T> {
    pub(super) items: Vec<T>,
    numbers: FxHashMap<T, usize>,
}

impl<T> Default for Sequence<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + std::hash::Hash> Sequence<T> {
    pub(super) fn add(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() - 1
        })
    }

    pub(super) fn get(&self, item: T) -> Option<usize> {
        self.numbers.get(&item).copied()
    }
}

#[derive(Default)]
pub(super) struct Numbering<'a> {
    pub(super) globals: Sequence<Global>,
    pub(super) groups: Sequence<&'a AttrSet>,
    pub(super) nodes: Sequence<Meta>,
    pub(super) unnamed_structs: Sequence<Type>,
    pub(super) named_structs: Vec<Type>,
}

/// The order in which kinds of globals are printed and numbered.
pub(super) fn section(kind: &GlobalKind) -> usize {
    match kind {
        GlobalKind::Variable(_) => 0,
        GlobalKind::Alias(_) => 1,
        GlobalKind::IFunc(_) => 2,
        GlobalKind::Function(_) => 3,
    }
}

pub(super) fn globals_in_order(module: &Module) -> Vec<Global> {
    let mut globals = module.globals().to_vec();
    globals.sort_by_key(|&global| section(&module.global(global).kind));
    globals
}

/// Expressions and argument lists have no number: they are written out wherever they are used.
pub(super) fn is_printed_in_place(node: &Node) -> bool {
    matches!(node.kind, "DIExpression" | "DIArgList")
}

impl<'a> Numbering<'a> {
    /// Numbers what is outside functions. What is inside gets its number as it is printed.
    pub(super) fn new(module: &'a Module) -> Self {
        let mut numbering = Self::default();
        for global in globals_in_order(module) {
            let data = module.global(global);
            if data.name.is_empty() {
                numbering.globals.add(global);
            }
            let attrs = match &data.kind {
                GlobalKind::Function(function) => &function.attrs.function,
                GlobalKind::Variable(variable) => {
                    numbering.add_attachments(module, &data.attachments);
                    &variable.attrs
                }
                GlobalKind::Alias(_) | GlobalKind::IFunc(_) => continue,
            };
            if !attrs.is_empty() {
                numbering.groups.add(attrs);
            }
        }
        for &node in module.metadata.named.iter().flat_map(|(_, nodes)| nodes) {
            numbering.add_node(module, node);
        }
        for (ty, is_named) in used_structs(module) {
            if is_named {
                numbering.named_structs.push(ty);
            } else {
                numbering.unnamed_structs.add(ty);
            }
        }
        numbering
    }

    fn add_attachments(&mut self, module: &Module, attachments: &Attachments) {
        attachments.iter().for_each(|(_, node)| self.add_node(module, node));
    }

    /// Numbers `root` and all that it leads to, depth first.
    pub(super) fn add_node(&mut self, module: &Module, root: Meta) {
        let mut stack = vec![root];
        while let Some(meta) = stack.pop() {
            let Some(node) = module.metadata.node(meta) else { continue };
            if is_printed_in_place(node) || self.nodes.get(meta).is_some() {
                continue;
            }
            self.nodes.add(meta);
            stack.extend(node.operands().rev());
            let early = NodeSchema::named(node.kind).map_or("", |schema| schema.numbered_first);
            let field = |label| node.fields.iter().find(|field| field.0 == label)?.1.as_meta();
            stack.extend(early.split_ascii_whitespace().rev().filter_map(field));
        }
    }
}

/// The numbers of a function's unnamed values, worked out when the first is asked for.
#[derive(Default)]
pub(super) struct Locals(OnceCell<FxHashMap<Value, u32>>);

impl Locals {
    pub(super) fn number(&self, func: &Function, value: Value) -> Option<u32> {
        let number_all = || {
            let in_blocks = func.blocks().flat_map(|block| {
                std::iter::once(Value::from(block)).chain(func.insts(block).map(Value::from))
            });
            let values = func.args().map(Value::from).chain(in_blocks);
            values
                .filter(|&it| func.name(it).is_empty() && func.ty(it) != Type::VOID)
                .zip(0..)
                .collect()
        };
        self.0.get_or_init(number_all).get(&value).copied()
    }
}
