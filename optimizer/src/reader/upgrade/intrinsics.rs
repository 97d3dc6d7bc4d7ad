//! Declares the intrinsics that are only called, and gives all their proper names and attributes.

use rustc_hash::FxHashMap;

use super::old_intrinsics;
use crate::ir::{
    Detail, Dialect, FunctionDecl, Global, GlobalData, GlobalKind, Inst, IntrinsicInfo, Module,
    Text, Type,
};
use crate::reader::parser::{Parsed, fail_at};

/// An intrinsic that is called but not declared.
pub(crate) struct Undeclared {
    pub(crate) global: Global,
    pub(crate) name: Text,
    pub(crate) at: usize,
}

/// Every call in the module, with the global that it names.
fn direct_calls(module: &Module) -> Vec<(Global, Inst, Global)> {
    let calls = module.bodies().flat_map(|body| body.all_insts().map(move |inst| (body, inst)));
    calls
        .filter_map(|(body, it)| Some((body.global, it, module.as_global(body.callee(it)?)?)))
        .collect()
}

/// Declares intrinsics with the types of their calls. One name may serve several overloads.
pub(crate) fn declare_from_calls(module: &mut Module, undeclared: &[Undeclared]) -> Parsed<()> {
    if undeclared.is_empty() {
        return Ok(());
    }
    let calls = direct_calls(module);
    for Undeclared { global, name, at } in undeclared {
        let known = IntrinsicInfo::named(name, module.dialect)
            .or_else(|| IntrinsicInfo::named(name, Dialect::Llvm22));
        let mut sites = calls.iter().filter(|call| call.2 == *global).rev().peekable();
        let Some(info) = known.filter(|_| sites.peek().is_some()) else {
            return fail_at(*at, "intrinsic can only be used as callee");
        };
        for &(caller, call, _) in sites {
            let call_info = module.body(caller).and_then(|body| body.op(call).call());
            let Some(ty) = call_info.map(|it| it.function_type) else { continue };
            let name: Text = info.mangled_name(module, ty).map_or(name.clone(), Text::from);
            let declared = module.global_named(&name).unwrap_or_else(|| {
                let kind = GlobalKind::Function(FunctionDecl::default());
                module.add_global(GlobalData::new(name, ty, kind))
            });
            redirect(module, caller, call, declared);
        }
        // Any use other than a call is left with this, and the verifier reports it.
        module.global_mut(*global).name = name.clone();
    }
    Ok(())
}

fn redirect(module: &mut Module, caller: Global, call: Inst, callee: Global) {
    let address = module.global_address(callee);
    if let Some(body) = module.body_mut(caller) {
        body.set_operand(call, body.operands(call).len() - 1, address.into());
    }
}

fn upgraded_type(module: &Module, info: &IntrinsicInfo, old: Type) -> Option<Type> {
    old_intrinsics::current_type(module, info.intrinsic()?, old)
}

/// The type that a declaration ends up with, whether or not it has had its turn.
fn final_type(module: &Module, info: &IntrinsicInfo, declared: Global) -> Type {
    let ty = module.global(declared).value_type;
    upgraded_type(module, info, ty).unwrap_or(ty)
}

/// Frees `name` if another overload bears it, which gets its own name in its turn.
fn displace_misnamed(module: &mut Module, info: &IntrinsicInfo, name: &str) {
    let Some(bearer) = module.global_named(name) else { return };
    if info.mangled_name(module, final_type(module, info, bearer)).is_some_and(|it| it != name) {
        let mut aside = name.to_owned();
        while module.global_named(&aside).is_some() {
            aside.push_str(".renamed");
        }
        module.rename_global(bearer, aside.into());
    }
}

/// Gives each declared intrinsic its attributes and its mangled name, and marks the calls of it.
pub(crate) fn intrinsics(module: &mut Module) {
    let mut replacements = FxHashMap::default();
    for global in module.globals().to_vec() {
        let data = module.global(global);
        let is_declaration = data.as_function().is_some_and(|function| !function.is_definition);
        let Some(info) = IntrinsicInfo::named(&data.name, module.dialect)
            .filter(|info| is_declaration && info.is_plausible_for(module, data.value_type))
        else {
            continue;
        };
        let old_type = data.value_type;
        let current = upgraded_type(module, &info, old_type);
        let ty = current.unwrap_or(old_type);
        let name = info.mangled_name(module, ty);
        let proper = name.filter(|it| **it != *data.name || current.is_some());
        if let Some(name) = &proper {
            displace_misnamed(module, &info, name);
        }
        let existing =
            proper.as_ref().and_then(|name| module.global_named(name)).filter(|&it| it != global);
        let is_twin = existing.is_some_and(|it| final_type(module, &info, it) == ty);
        module.global_mut(global).value_type = ty;
        let replacement = match (proper, existing) {
            (_, Some(other)) if is_twin => {
                module.remove_global(global);
                other
            }
            (Some(name), None) => {
                module.rename_global(global, name.into());
                global
            }
            _ => global,
        };
        module.make_intrinsic(global, &info);
        replacements.insert(global, (replacement, current));
    }
    if replacements.is_empty() {
        return;
    }
    for (caller, call, callee) in direct_calls(module) {
        let Some(&(replacement, current)) = replacements.get(&callee) else { continue };
        if current.is_some_and(|current| {
            !old_intrinsics::update_call(module, caller, call, callee, current)
        }) {
            continue;
        }
        redirect(module, caller, call, replacement);
        let data = module.global(replacement);
        let (ty, intrinsic) = (data.value_type, data.as_function().and_then(|it| it.intrinsic));
        if let Some(body) = module.body_mut(caller)
            && let Detail::Call(info) = &mut body.op_mut(call).detail
        {
            info.intrinsic = intrinsic.filter(|_| info.function_type == ty);
        }
    }
}
