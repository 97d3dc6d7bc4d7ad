//! What aliases lead to.

use rustc_hash::FxHashSet;

use super::{Checked, ensure};
use crate::ir::{Const, Global, GlobalKind, Module};

pub(super) fn check_aliasee(module: &Module, aliasee: Const) -> Checked {
    globals_in(module, aliasee).into_iter().try_for_each(|global| {
        let data = module.global(global);
        let is_defined = match &data.kind {
            GlobalKind::Variable(variable) => variable.initializer.is_some(),
            GlobalKind::Function(function) => function.is_definition,
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => true,
        };
        ensure(is_defined, "Alias must point to a definition")?;
        ensure(
            !(matches!(data.kind, GlobalKind::Alias(_)) && data.linkage.is_interposable()),
            "Alias cannot point to an interposable alias",
        )
    })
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
