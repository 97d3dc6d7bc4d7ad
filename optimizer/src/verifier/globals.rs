//! Variables, aliases and the headers of functions.

use super::aliases::{check_aliasee, check_resolver, is_defined};
use super::calls::check_attributes;
use super::{Checked, ensure};
use crate::ir::{
    FunctionDecl, GlobalData, GlobalKind, IntrinsicInfo, Linkage, Module, Type, Visibility,
};

pub(super) fn check(module: &Module, data: &GlobalData) -> Checked {
    ensure(
        !data.linkage.is_local() || data.visibility == Visibility::Default,
        "symbol with local linkage must have default visibility",
    )?;
    ensure(data.comdat.is_none() || is_defined(data), "Declaration may not be in a Comdat!")?;
    match &data.kind {
        GlobalKind::Function(decl) => check_function(module, data, decl),
        GlobalKind::Variable(_) => ensure(
            module.is_sized_scalar(data.value_type) || module.is_aggregate(data.value_type),
            "invalid type for global variable",
        ),
        GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
            ensure(
                module.as_global(*target).is_some() || module.as_expr(*target).is_some(),
                "Aliasee should be either GlobalValue or ConstantExpr",
            )?;
            match data.kind {
                GlobalKind::Alias(_) => check_aliasee(module, *target),
                _ => check_resolver(module, *target),
            }
        }
    }
}

fn check_function(module: &Module, data: &GlobalData, decl: &FunctionDecl) -> Checked {
    let signature =
        module.function_type(data.value_type).ok_or("function without a function type")?;
    let is_value = |&ty: &Type| ty != Type::LABEL && module.function_type(ty).is_none();
    ensure(is_value(&signature.result), "invalid function return type")?;
    ensure(signature.params.iter().all(is_value), "invalid type for function argument")?;
    let is_intrinsic = data.name.starts_with("llvm.");
    if decl.is_definition {
        ensure(!is_intrinsic, "llvm intrinsics cannot be defined!")?;
        ensure(data.linkage != Linkage::ExternWeak, "invalid linkage for function definition")?;
    } else {
        let is_external = matches!(data.linkage, Linkage::External | Linkage::ExternWeak);
        ensure(is_external, "invalid linkage for function declaration")?;
    }
    // Attributes from the table of intrinsics were not written here, and need not suit each overload.
    let from_table = || {
        IntrinsicInfo::named(&data.name, module.dialect)
            .is_some_and(|it| it.is_plausible_for(module, data.value_type))
    };
    check_attributes(module, &decl.attrs, signature.result, signature.params.iter().copied())
        .or_else(|message| ensure(from_table(), &message))
}
