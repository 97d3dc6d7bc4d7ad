//! Brings debug information into its present form.

use super::metadata::module_flags;
use crate::ir::{
    DebugRecord, DebugRecordKind, Function, Global, Inst, Intrinsic, MetaKind, Module, Value,
};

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
pub(crate) fn debug_info(module: &mut Module) {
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

fn has_current_debug_version(module: &Module) -> bool {
    module_flags(module).any(|(_, key, value)| key == "Debug Info Version" && value == Some(3))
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
