//! What can be settled only at the end of the file: everything that may be used before it is defined.

use super::lexer::Key;
use super::parser::{GroupUse, Parsed, Parser, fail_at, first_undefined};
use super::upgrade;
use crate::ir::{Align, AttrKind, Detail, Dialect, GlobalKind, Value};

impl Parser<'_> {
    pub(super) fn finish(&mut self) -> Parsed<()> {
        if let Some((key, at)) = first_undefined(&self.types) {
            return fail_at(at, format!("use of undefined type '%{key}'"));
        }
        if let Some((number, at)) = first_undefined(&self.nodes) {
            return fail_at(at, format!("use of undefined metadata '!{number}'"));
        }
        if let Some((name, at)) = first_undefined(&self.comdats) {
            return fail_at(at, format!("use of undefined comdat '${name}'"));
        }
        let undeclared = self.undeclared_intrinsics();
        upgrade::declare_from_calls(&mut self.module, &undeclared)?;
        if let Some((key, at)) = first_undefined(&self.globals) {
            return fail_at(at, format!("use of undefined value '@{key}'"));
        }
        for (ty, at) in std::mem::take(&mut self.defined_structs) {
            self.type_depth(ty, 0, true, at)?;
        }
        for (ty, at) in std::mem::take(&mut self.sized_types) {
            self.require_sized(ty, at)?;
        }
        self.resolve_block_addresses()?;
        self.apply_attribute_groups();
        upgrade::flag_behaviours(&mut self.module);
        self.module.merge_equal_metadata();
        upgrade::tbaa_tags(&mut self.module);
        upgrade::dialect(&mut self.module);
        upgrade::intrinsics(&mut self.module);
        upgrade::debug_info(&mut self.module);
        Ok(())
    }

    /// LLVM 19 lets a call stand for an intrinsic's declaration.
    fn undeclared_intrinsics(&mut self) -> Vec<upgrade::Undeclared> {
        let mut found = Vec::new();
        for (key, symbol) in &mut self.globals {
            if let (Key::Named(name), Some(at)) = (key, symbol.undefined_at)
                && crate::ir::IntrinsicInfo::named(name, Dialect::Llvm22).is_some()
            {
                symbol.undefined_at = None;
                found.push(upgrade::Undeclared {
                    global: symbol.handle.0,
                    name: name.as_ref().into(),
                    at,
                });
            }
        }
        found.sort_by(|a, b| a.name.cmp(&b.name));
        found
    }

    fn resolve_block_addresses(&mut self) -> Parsed<()> {
        for (global, label, at) in std::mem::take(&mut self.block_addresses) {
            let Some(mut body) = self.module.take_body(global) else {
                return fail_at(at, "blockaddress needs a function with a body");
            };
            let block = match &label {
                Key::Number(number) => self.numbered_blocks.get(&(global, *number)).copied(),
                Key::Named(name) => body.value_named(name).and_then(Value::as_block),
            };
            let Some(block) = block else {
                return fail_at(at, "referenced value is not a basic block");
            };
            body.address_taken.push((label.to_string().into(), block));
            self.module.set_body(body);
        }
        Ok(())
    }

    fn apply_attribute_groups(&mut self) {
        for GroupUse { global, call, group } in std::mem::take(&mut self.group_uses) {
            let Some(attrs) = self.groups.get(&group) else { continue };
            let Some(call) = call else {
                match &mut self.module.global_mut(global).kind {
                    GlobalKind::Function(function) => function.attrs.function.extend(attrs),
                    GlobalKind::Variable(variable) => variable.attrs.extend(attrs),
                    GlobalKind::Alias(_) | GlobalKind::IFunc(_) => {}
                }
                continue;
            };
            if let Some(body) = self.module.body_mut(global)
                && let Detail::Call(info) = &mut body.op_mut(call).detail
            {
                info.attrs.function.extend(attrs);
            }
        }
        for global in self.module.globals().to_vec() {
            // A function's alignment is written among its attributes, but is not one.
            let data = self.module.global_mut(global);
            let Some(function) = data.as_function_mut() else { continue };
            if let Some(bytes) = function.attrs.function.number(AttrKind::Align) {
                function.attrs.function.remove(AttrKind::Align);
                data.align = Align::new(bytes);
            }
        }
    }
}
