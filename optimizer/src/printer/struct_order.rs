//! Finds the identified structs that a module uses, in the order in which LLVM meets them.

use rustc_hash::FxHashSet;

use super::numbering::globals_in_order;
use crate::ir::{
    Attr, AttrList, AttrValue, Const, ConstData, Detail, Function, GlobalKind, Meta, MetaData,
    MetaKind, Module, Type, TypeData, Value,
};

struct Finder<'a> {
    module: &'a Module,
    seen_types: FxHashSet<Type>,
    seen_values: FxHashSet<Value>,
    found: Vec<(Type, bool)>,
}

/// Each struct, and whether it has a name.
pub(super) fn used_structs(module: &Module) -> Vec<(Type, bool)> {
    if module.named_structs.is_empty() {
        return Vec::new();
    }
    let (seen_types, seen_values) = Default::default();
    let mut finder = Finder { module, seen_types, seen_values, found: Vec::new() };
    for global in globals_in_order(module) {
        let data = module.global(global);
        finder.ty(data.value_type);
        match &data.kind {
            GlobalKind::Variable(variable) => finder.constants([variable.initializer]),
            GlobalKind::Alias(target) => finder.constants([Some(*target)]),
            GlobalKind::IFunc(_) => {}
            GlobalKind::Function(function) => {
                finder.attributes(&function.attrs);
                finder.constants([function.personality, function.prefix, function.prologue]);
                module.body(global).into_iter().for_each(|body| finder.body(body));
            }
        }
    }
    module.metadata.named.iter().flat_map(|(_, nodes)| nodes).for_each(|&it| finder.metadata(it));
    finder.found
}

impl Finder<'_> {
    fn ty(&mut self, root: Type) {
        if !self.seen_types.insert(root) {
            return;
        }
        let mut stack = vec![root];
        while let Some(ty) = stack.pop() {
            let members = match self.module.type_data(ty) {
                TypeData::Named(index) => {
                    let named = &self.module.named_structs[*index as usize];
                    self.found.push((ty, named.name.is_some()));
                    named.fields.as_deref().unwrap_or_default().to_vec()
                }
                TypeData::Struct { fields: types, .. } | TypeData::Target { types, .. } => {
                    types.to_vec()
                }
                TypeData::Array { element, .. } | TypeData::Vector { element, .. } => {
                    vec![*element]
                }
                TypeData::Ptr { pointee, .. } => pointee.as_slice().to_vec(),
                TypeData::Function(it) => [&[it.result], &*it.params].concat(),
                _ => continue,
            };
            stack
                .extend(members.into_iter().rev().filter(|&member| self.seen_types.insert(member)));
        }
    }

    fn constants(&mut self, constants: impl IntoIterator<Item = Option<Const>>) {
        constants.into_iter().flatten().for_each(|constant| self.value(constant.into()));
    }

    fn metadata(&mut self, meta: Meta) {
        self.value(Value::Meta(meta));
    }

    fn value(&mut self, root: Value) {
        let mut stack = vec![root];
        while let Some(value) = stack.pop() {
            match value {
                Value::Const(constant) if self.seen_values.insert(value) => {
                    stack.extend(
                        self.enter_constant(constant).iter().rev().map(|&it| Value::from(it)),
                    );
                }
                Value::Meta(meta) if self.seen_values.insert(value) => {
                    match self.module.metadata.get(meta) {
                        MetaData::Const(constant) => stack.push((*constant).into()),
                        MetaData::Node(node) => {
                            stack.extend(node.operands().rev().map(Value::Meta))
                        }
                        MetaData::String(_) | MetaData::Local(..) => {}
                    }
                }
                _ => {}
            }
        }
    }

    /// Notes a constant's own types, and returns its parts.
    fn enter_constant(&mut self, constant: Const) -> Vec<Const> {
        let data = self.module.const_data(constant);
        if !matches!(data, ConstData::Global(_)) {
            self.ty(constant.ty());
        }
        match data {
            ConstData::Aggregate(elements) => elements.to_vec(),
            ConstData::Splat(lane) => vec![*lane],
            ConstData::Expr(expr) => {
                self.detail(&expr.op.detail);
                expr.operands.clone()
            }
            _ => Vec::new(),
        }
    }

    fn attributes(&mut self, attrs: &AttrList) {
        for attr in attrs.sets().flat_map(|set| set.iter()) {
            if let Attr::Known(_, AttrValue::Type(ty)) = attr {
                self.ty(*ty);
            }
        }
    }

    fn detail(&mut self, detail: &Detail) {
        match detail {
            Detail::Gep(ty) | Detail::Alloca { allocated: ty, .. } => self.ty(*ty),
            Detail::Call(call) => self.attributes(&call.attrs),
            _ => {}
        }
    }

    fn body(&mut self, func: &Function) {
        for inst in func.all_insts() {
            self.ty(func.ty(inst));
            let is_shared = |it: &&Value| matches!(it, Value::Const(_) | Value::Meta(_));
            func.operands(inst).iter().filter(is_shared).for_each(|&operand| self.value(operand));
            self.detail(&func.op(inst).detail);
            let attached = func.attachments(inst).iter().filter(|(kind, _)| *kind != MetaKind::DBG);
            attached.for_each(|(_, node)| self.metadata(node));
            func.debug_records(inst)
                .flat_map(|it| it.operands.first())
                .for_each(|&it| self.metadata(it));
        }
    }
}
