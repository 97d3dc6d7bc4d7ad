//! Checks the rules of the IR that passes rely on: types, control flow and dominance.

mod aliases;
mod calls;
mod control_flow;
mod globals;
mod metadata;
mod types;

pub(crate) use types::check_operand_types;

use crate::analysis::dominators::DomTree;
use crate::diagnostic::Diagnostic;
use crate::ir::{Function, Inst, Module, Opcode, Type, Use, Value};
use crate::printer;

/// What is wrong, if anything.
type Checked = Result<(), String>;

fn ensure(holds: bool, message: &str) -> Checked {
    if holds { Ok(()) } else { Err(message.to_owned()) }
}

pub(crate) fn verify(module: &Module) -> Result<(), Diagnostic> {
    for &global in module.globals() {
        let data = module.global(global);
        globals::check(module, data)
            .map_err(|message| Diagnostic::new(data.source_offset, message))?;
    }
    if let Some(alias) = aliases::find_cycle(module) {
        let at = module.global(alias).source_offset;
        return Err(Diagnostic::new(at, "Aliases cannot form a cycle"));
    }
    module.bodies().try_for_each(|func| verify_function(module, func))
}

/// Checks one body, which may be out of its module.
pub(crate) fn verify_function(module: &Module, func: &Function) -> Result<(), Diagnostic> {
    let verifier = Verifier { module, func, dominators: DomTree::new(func) };
    let locate = |inst, message: String| match func.source_offset(inst) {
        Some(offset) => Diagnostic::new(offset, message),
        None => {
            let name = &module.global(func.global).name;
            let text = printer::print_inst(module, func, inst);
            Diagnostic::without_place(format!("{message}, in @{name}:\n  {text}"))
        }
    };
    for block in func.blocks() {
        verifier.check_block(block).map_err(|(inst, message)| match inst {
            Some(inst) => locate(inst, message),
            None => Diagnostic::new(module.global(func.global).source_offset, message),
        })?;
        for inst in func.insts(block) {
            verifier.check_inst(inst).map_err(|message| locate(inst, message))?;
        }
    }
    Ok(())
}

struct Verifier<'a> {
    module: &'a Module,
    func: &'a Function,
    dominators: DomTree,
}

impl Verifier<'_> {
    fn check_inst(&self, inst: Inst) -> Checked {
        let (func, op) = (self.func, self.func.op(inst));
        let types: smallvec::SmallVec<[_; 4]> =
            func.operands(inst).iter().map(|&it| func.ty(it)).collect();
        ensure(
            !matches!(op.ty, Type::LABEL | Type::METADATA),
            "an instruction cannot yield a label or metadata",
        )?;
        check_operand_types(self.module, op, &types)?;
        for (index, &operand) in func.operands(inst).iter().enumerate() {
            self.check_operand(operand, Use { user: inst, index })?;
        }
        if let Some(call) = op.call() {
            self.check_call(inst, call)?;
        }
        self.check_attachments(inst)?;
        self.check_control(inst)
    }

    fn check_operand(&self, operand: Value, used: Use) -> Checked {
        let (func, opcode) = (self.func, self.func.opcode(used.user));
        match operand {
            Value::Inst(def) => {
                ensure(func.is_live(def), "Use of an instruction that is in no block!")?;
                let available = self.dominators.is_available_for(func, operand, used);
                ensure(
                    available || def != used.user,
                    "Only PHI nodes may reference their own value!",
                )?;
                ensure(available, "Instruction does not dominate all uses!")
            }
            Value::Block(_) => ensure(opcode.is_terminator(), "Only terminators can use a label!"),
            Value::Meta(_) => ensure(
                matches!(
                    opcode,
                    Opcode::Call | Opcode::Invoke | Opcode::CatchPad | Opcode::CleanupPad
                ),
                "Invalid use of metadata!",
            ),
            Value::Const(constant) => {
                let Some(global) = self.module.as_global(constant) else { return Ok(()) };
                let data = self.module.global(global);
                let is_intrinsic = data.name.starts_with("llvm.") && data.as_function().is_some();
                let after_args =
                    func.op(used.user).call().is_some_and(|it| used.index >= it.arg_count as usize);
                ensure(!is_intrinsic || after_args, "Cannot take the address of an intrinsic!")
            }
            Value::Arg(_) => Ok(()),
        }
    }
}
