//! What a pass gets besides the code: options, and a place to say what it did.

use crate::ir::{Function, Inst, Module};
use crate::printer;

/// The command line's options for single passes.
#[derive(Clone, Default)]
pub(crate) struct Tuning {
    pub(crate) slp_threshold: i32,
    pub(crate) stress_extension_promotion: bool,
    pub(crate) disable_extension_promotion: bool,
}

#[derive(Default)]
pub(crate) struct PassContext {
    pub(crate) tuning: Tuning,
    /// What stood between `<` and `>` after the pass's name, split at `;`.
    pub(crate) parameters: Vec<String>,
    /// The lines for `-print-rules`, if that is on.
    pub(crate) rule_log: Option<Vec<String>>,
}

impl PassContext {
    /// Notes that `rule` is about to rewrite `inst`.
    pub(crate) fn rule_fired(&mut self, rule: &str, module: &Module, func: &Function, inst: Inst) {
        if let Some(log) = &mut self.rule_log {
            let function = &module.global(func.global).name;
            log.push(format!("{rule} in @{function}: {}", printer::print_inst(module, func, inst)));
        }
    }
}
