//! Settles a module's dialect, and gives a module for LLVM 22 that version's attributes and names.

use crate::ir::{Detail, Dialect, GlobalData, IntrinsicInfo, Module};

/// Intrinsics that have a new name, by what follows `llvm.`.
const RENAMED: [(&str, &str); 2] = [
    ("experimental.stepvector", "stepvector"),
    ("experimental.vector.partial.reduce.add", "vector.partial.reduce.add"),
];

pub(crate) fn dialect(module: &mut Module) {
    if module.globals().iter().any(|&it| is_newer_intrinsic(module, module.global(it))) {
        module.require(Dialect::Llvm22);
    }
    // Typed pointers are LLVM 14's, which has none of the newer spellings.
    if module.typed_pointers {
        module.dialect = Dialect::Llvm19;
    }
    if module.dialect == Dialect::Llvm19 {
        return;
    }
    for global in module.globals().to_vec() {
        let stem = module.global(global).name.strip_prefix("llvm.").unwrap_or_default();
        let renamed = RENAMED
            .iter()
            .find_map(|(old, new)| Some(format!("llvm.{new}{}", stem.strip_prefix(old)?)));
        if let Some(name) = renamed.filter(|name| module.global_named(name).is_none()) {
            module.rename_global(global, name.into());
        }
        let Some(function) = module.global_mut(global).as_function_mut() else { continue };
        function.attrs.modernize();
        let Some(body) = module.body_mut(global) else { continue };
        for inst in body.all_insts().collect::<Vec<_>>() {
            if let Detail::Call(call) = &mut body.op_mut(inst).detail {
                call.attrs.modernize();
            }
        }
    }
}

/// Whether this is an intrinsic that LLVM 19 lacks, or has with one more parameter.
fn is_newer_intrinsic(module: &Module, data: &GlobalData) -> bool {
    let Some(info) = IntrinsicInfo::named(&data.name, Dialect::Llvm22) else { return false };
    let arity = module.function_type(data.value_type).map(|it| it.params.len() + 1);
    let lost_one = info
        .intrinsic()
        .is_some_and(|it| it.retired_argument().is_some() && it.old_arity() == arity);
    lost_one || IntrinsicInfo::named(&data.name, Dialect::Llvm19).is_none()
}
