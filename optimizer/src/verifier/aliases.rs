//! What aliases and ifuncs lead to.

use rustc_hash::FxHashSet;

use super::{Checked, ensure};
use crate::ir::{Const, Global, GlobalData, GlobalKind, Module};

pub(super) fn check_aliasee(module: &Module, aliasee: Const) -> Checked {
    globals_in(module, aliasee).into_iter().try_for_each(|global| {
        let data = module.global(global);
        ensure(is_defined(data), "Alias must point to a definition")?;
        ensure(
            !(matches!(data.kind, GlobalKind::Alias(_)) && data.linkage.is_interposable()),
            "Alias cannot point to an interposable alias",
        )
    })
}

/// A resolver that is behind an alias or a cast is taken on trust.
pub(super) fn check_resolver(module: &Module, resolver: Const) -> Checked {
    let data = module.as_global(resolver).map(|global| module.global(global));
    let Some(data) = data.filter(|data| !matches!(data.kind, GlobalKind::Alias(_))) else {
        return Ok(());
    };
    let signature = (data.as_function().and(module.function_type(data.value_type)))
        .ok_or("IFunc must have a Function resolver")?;
    // LLVM 14 allowed a declaration.
    ensure(is_defined(data) || module.typed_pointers, "IFunc resolver must be a definition")?;
    ensure(module.is_pointer(signature.result), "IFunc resolver must return a pointer")
}

pub(super) fn is_defined(data: &GlobalData) -> bool {
    match &data.kind {
        GlobalKind::Variable(variable) => variable.initializer.is_some(),
        GlobalKind::Function(function) => function.is_definition,
        GlobalKind::Alias(_) | GlobalKind::IFunc(_) => true,
    }
}

/// An alias that leads back to itself. A chain may have any length, so this does not recurse.
pub(super) fn find_cycle(module: &Module) -> Option<Global> {
    let (mut entered, mut left) = (FxHashSet::default(), FxHashSet::default());
    let mut pending: Vec<_> = module.globals().iter().rev().map(|&it| (it, false)).collect();
    while let Some((global, is_leaving)) = pending.pop() {
        let GlobalKind::Alias(aliasee) = module.global(global).kind else { continue };
        if is_leaving {
            left.insert(global);
        } else if entered.insert(global) {
            pending.push((global, true));
            pending.extend(globals_in(module, aliasee).into_iter().map(|it| (it, false)));
        } else if !left.contains(&global) {
            return Some(global);
        }
    }
    None
}

fn globals_in(module: &Module, constant: Const) -> Vec<Global> {
    match module.as_expr(constant) {
        Some(expr) => expr.operands.iter().flat_map(|&it| globals_in(module, it)).collect(),
        None => Vec::from_iter(module.as_global(constant)),
    }
}
