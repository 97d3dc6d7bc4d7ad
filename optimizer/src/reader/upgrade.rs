//! The changes that LLVM makes to a module as it loads it: intrinsics get their proper names and
//! attributes, and debug information its present form.

use rustc_hash::FxHashMap;

use super::old_intrinsics;
use super::parser::{Parsed, fail_at};
use crate::ir::{
    DebugRecord, DebugRecordKind, Detail, Field, Function, FunctionDecl, Global, GlobalData,
    GlobalKind, Inst, Intrinsic, IntrinsicInfo, Meta, MetaData, MetaKind, Module, Text, Type,
    Value,
};

/// An intrinsic that is called but not declared.
pub(super) struct Undeclared {
    pub(super) global: Global,
    pub(super) name: Text,
    pub(super) at: usize,
}

/// Every call in the module, with the global that it names.
fn direct_calls(module: &Module) -> Vec<(Global, Inst, Global)> {
    let calls = module.bodies().flat_map(|body| body.all_insts().map(move |inst| (body, inst)));
    calls
        .filter_map(|(body, it)| Some((body.global, it, module.as_global(body.callee(it)?)?)))
        .collect()
}

/// Declares intrinsics with the types of their calls. One name may serve several overloads.
pub(super) fn declare_from_calls(module: &mut Module, undeclared: &[Undeclared]) -> Parsed<()> {
    if undeclared.is_empty() {
        return Ok(());
    }
    let calls = direct_calls(module);
    for Undeclared { global, name, at } in undeclared {
        let mut sites = calls.iter().filter(|call| call.2 == *global).rev().peekable();
        let Some(info) = IntrinsicInfo::named(name).filter(|_| sites.peek().is_some()) else {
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

/// Gives each declared intrinsic its attributes and its mangled name, and marks the calls of it.
pub(super) fn intrinsics(module: &mut Module) {
    let mut replacements = FxHashMap::default();
    for global in module.globals().to_vec() {
        let data = module.global(global);
        let is_declaration = data.as_function().is_some_and(|function| !function.is_definition);
        let Some(info) = IntrinsicInfo::named(&data.name)
            .filter(|info| is_declaration && info.is_plausible_for(module, data.value_type))
        else {
            continue;
        };
        let old_type = data.value_type;
        let current =
            info.intrinsic().and_then(|it| old_intrinsics::current_type(module, it, old_type));
        let ty = current.unwrap_or(old_type);
        let name = info.mangled_name(module, ty);
        let proper = name.filter(|it| **it != *data.name || current.is_some());
        let existing =
            proper.as_ref().and_then(|name| module.global_named(name)).filter(|&it| it != global);
        module.global_mut(global).value_type = ty;
        let replacement = match (proper, existing) {
            (_, Some(other)) if module.global(other).value_type == ty => {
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
        if let Some(current) = current {
            old_intrinsics::update_call(module, caller, call, current);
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

fn record_kind(intrinsic: Intrinsic) -> Option<DebugRecordKind> {
    match intrinsic {
        Intrinsic::DbgValue => Some(DebugRecordKind::Value),
        Intrinsic::DbgDeclare => Some(DebugRecordKind::Declare),
        Intrinsic::DbgAssign => Some(DebugRecordKind::Assign),
        Intrinsic::DbgLabel => Some(DebugRecordKind::Label),
        _ => None,
    }
}

/// Turns calls of debug intrinsics into records, and drops debug information of an unknown version.
pub(super) fn debug_info(module: &mut Module) {
    if module.metadata.is_empty()
        && !module.globals().iter().any(|&it| is_debug_intrinsic(module, it))
    {
        return;
    }
    let keep = has_current_debug_version(module);
    if !keep {
        module
            .metadata
            .named
            .retain(|(name, _)| !name.starts_with("llvm.dbg.") && &**name != "llvm.gcov");
    }
    let use_records = !module.typed_pointers;
    for global in module.globals().to_vec() {
        if use_records && is_debug_intrinsic(module, global) {
            module.remove_global(global);
        }
        if !keep {
            module.global_mut(global).attachments.set(MetaKind::DBG, None);
        }
        let Some(body) = module.body_mut(global) else { continue };
        for inst in body.all_insts().collect::<Vec<_>>() {
            if !keep {
                strip(body, inst);
            } else if use_records {
                convert_to_record(body, inst);
            }
        }
    }
}

fn is_debug_intrinsic(module: &Module, global: Global) -> bool {
    module.global(global).as_function().and_then(|it| it.intrinsic).and_then(record_kind).is_some()
}

/// Each module flag's node, with its key and value.
fn module_flags(module: &Module) -> impl Iterator<Item = (Meta, &str, Option<u64>)> {
    let metadata = &module.metadata;
    let lists = metadata.named.iter().filter(|(name, _)| &**name == "llvm.module.flags");
    lists.flat_map(|(_, flags)| flags).filter_map(|&flag| {
        let [_, (_, key), (_, value)] = metadata.node(flag)?.fields.as_slice() else { return None };
        let MetaData::String(key) = metadata.get(key.as_meta()?) else { return None };
        let number = match metadata.get(value.as_meta()?) {
            MetaData::Const(constant) => module.as_u64(*constant),
            _ => None,
        };
        Some((flag, &**key, number))
    })
}

fn has_current_debug_version(module: &Module) -> bool {
    module_flags(module).any(|(_, key, value)| key == "Debug Info Version" && value == Some(3))
}

/// Gives some module flags the way of merging that they have today.
pub(super) fn flag_behaviours(module: &mut Module) {
    const MAX: i64 = 7;
    const MIN: i64 = 8;
    let behaviour = |key: &str| match key {
        "PIE Level" => Some(MAX),
        "PIC Level" | "branch-target-enforcement" => Some(MIN),
        _ => key.starts_with("sign-return-address").then_some(MIN),
    };
    let outdated = module_flags(module).filter_map(|(flag, key, _)| Some((flag, behaviour(key)?)));
    for (flag, behaviour) in outdated.filter(|_| !module.typed_pointers).collect::<Vec<_>>() {
        let Some(mut node) = module.metadata.node(flag).cloned() else { continue };
        let behaviour = MetaData::Const(module.const_i64(Type::I32, behaviour));
        node.fields[0].1 = Field::Meta(module.metadata.intern(behaviour));
        module.metadata.define(flag, node);
    }
}

fn strip(body: &mut Function, inst: Inst) {
    if body.has_debug_records() {
        body.debug_records_mut(inst).clear();
    }
    body.attachments_mut(inst)
        .retain(|kind, _| kind != MetaKind::DBG && kind != MetaKind::ASSIGN_ID);
    if body.intrinsic(inst).and_then(record_kind).is_some() {
        body.erase(inst);
    }
}

fn convert_to_record(body: &mut Function, inst: Inst) {
    let Some(kind) = body.intrinsic(inst).and_then(record_kind) else { return };
    let metadata = |arg: &Value| if let Value::Meta(meta) = arg { Some(*meta) } else { None };
    // An argument that is not metadata is the offset that old versions of `dbg.value` had.
    let mut operands: Vec<_> = body.call_args(inst).iter().filter_map(metadata).collect();
    if let Some(location) = body.attachments(inst).get(MetaKind::DBG) {
        operands.push(location);
        body.debug_records_mut(inst).push_back(DebugRecord { kind, operands });
    }
    body.erase(inst);
}

/// Turns the scalar `!tbaa` tags of old into access tags, which name a base type and an offset.
pub(super) fn tbaa_tags(module: &mut Module) {
    if module.metadata.is_empty() {
        return;
    }
    let insts = module.bodies().flat_map(|body| body.all_insts().map(move |inst| (body, inst)));
    let tagged = insts.filter_map(|(body, it)| {
        Some((body.global, it, body.attachments(it).get(MetaKind::TBAA)?))
    });
    for (global, inst, tag) in tagged.collect::<Vec<_>>() {
        let zero = MetaData::Const(module.const_zero(Type::I64));
        let metadata = &mut module.metadata;
        let operands: Vec<Meta> =
            metadata.node(tag).map_or(Vec::new(), |it| it.operands().collect());
        let (scalar, constant) = match operands[..] {
            [first, _, _, ..] if metadata.node(first).is_some() => continue,
            [name, parent, constant] => (metadata.tuple([name, parent]), Some(constant)),
            _ => (tag, None),
        };
        let offset = metadata.intern(zero);
        let tag = metadata.tuple([scalar, scalar, offset].into_iter().chain(constant));
        if let Some(body) = module.body_mut(global) {
            body.attachments_mut(inst).set(MetaKind::TBAA, Some(tag));
        }
    }
}
