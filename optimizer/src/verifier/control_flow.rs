//! Blocks, phis, branches and exception pads.

use rustc_hash::FxHashSet;

use super::{Checked, Verifier, ensure};
use crate::ir::{Block, Flags, Inst, Opcode, Type, Value};
use crate::printer::type_name;

impl Verifier<'_> {
    /// An error comes with the instruction at fault, if there is one.
    pub(super) fn check_block(&self, block: Block) -> Result<(), (Option<Inst>, String)> {
        let func = self.func;
        ensure(func.terminator(block).is_some(), "Basic Block does not have terminator!")
            .map_err(|message| (func.last_inst(block), message))?;
        if block == func.entry()
            && let Some(branch) = func.users(block).next()
        {
            return Err((
                Some(branch),
                "Entry block to function must not have predecessors!".into(),
            ));
        }
        if func.phis(block).next().is_none() {
            return Ok(());
        }
        let mut predecessors: Vec<Block> = func.predecessors(block).collect();
        predecessors.sort_unstable();
        func.phis(block)
            .try_for_each(|phi| self.check_phi(phi, &predecessors).map_err(|it| (Some(phi), it)))
    }

    fn check_phi(&self, phi: Inst, predecessors: &[Block]) -> Checked {
        let mut entries: Vec<(Value, Block)> = self.func.phi_incoming(phi).collect();
        entries.sort_unstable_by_key(|entry| entry.1);
        ensure(
            entries.len() == predecessors.len(),
            "PHINode should have one entry for each predecessor of its parent basic block!",
        )?;
        ensure(
            entries.windows(2).all(|pair| pair[0].1 != pair[1].1 || pair[0].0 == pair[1].0),
            "PHI node has multiple entries for the same basic block with different incoming values!",
        )?;
        ensure(
            entries.iter().map(|entry| &entry.1).eq(predecessors),
            "PHI node entries do not match predecessors!",
        )
    }

    pub(super) fn check_control(&self, inst: Inst) -> Checked {
        let (func, opcode, operands) =
            (self.func, self.func.opcode(inst), self.func.operands(inst));
        let follows_phis =
            || func.previous_inst(inst).is_none_or(|it| func.opcode(it) == Opcode::Phi);
        if opcode.is_terminator() {
            ensure(
                func.next_inst(inst).is_none(),
                "Terminator found in the middle of a basic block!",
            )?;
        }
        if opcode.is_exception_pad() {
            ensure(
                follows_phis(),
                "An exception pad must be the first instruction after the phis!",
            )?;
            self.check_pad(inst)?;
        }
        match (opcode, operands) {
            (Opcode::Phi, _) => {
                ensure(follows_phis(), "PHI nodes not grouped at top of basic block!")
            }
            (Opcode::Ret, _) => {
                self.check_return(operands.first().map_or(Type::VOID, |&it| func.ty(it)))
            }
            (Opcode::Br, &[condition, _, _]) => {
                ensure(func.ty(condition) == Type::I1, "branch condition must have 'i1' type")
            }
            (Opcode::Switch, [value, _, cases @ ..]) => self.check_switch(func.ty(*value), cases),
            (Opcode::IndirectBr, [address, ..]) => ensure(
                self.module.is_pointer(func.ty(*address)),
                "indirectbr address must have pointer type",
            ),
            (Opcode::Invoke, [.., Value::Block(unwind), _]) => {
                let first = func.insts(*unwind).find(|&it| func.opcode(it) != Opcode::Phi);
                ensure(
                    first.is_some_and(|it| func.opcode(it).is_exception_pad()),
                    "The unwind destination does not have an exception handling instruction!",
                )
            }
            _ => Ok(()),
        }
    }

    fn check_return(&self, ty: Type) -> Checked {
        match self.module.function_type(self.module.global(self.func.global).value_type) {
            Some(signature) if signature.result != ty => Err(format!(
                "value doesn't match function result type '{}'",
                type_name(self.module, signature.result)
            )),
            _ => Ok(()),
        }
    }

    fn check_switch(&self, ty: Type, cases: &[Value]) -> Checked {
        ensure(self.module.is_int(ty), "switch condition must have integer type")?;
        let mut seen = FxHashSet::default();
        cases.iter().step_by(2).try_for_each(|&case| {
            ensure(self.module.as_int(case).is_some(), "case value is not a constant integer")?;
            ensure(
                self.func.ty(case) == ty,
                "Switch constants must all be same type as switch value!",
            )?;
            ensure(seen.insert(case), "duplicate case value in switch")
        })
    }

    fn check_pad(&self, pad: Inst) -> Checked {
        let func = self.func;
        let owner = self.module.global(func.global).as_function();
        ensure(
            owner.is_some_and(|it| it.personality.is_some()),
            "An exception pad needs to be in a function with a personality.",
        )?;
        if func.opcode(pad) != Opcode::LandingPad {
            return Ok(());
        }
        ensure(
            !func.operands(pad).is_empty() || func.flags(pad).contains(Flags::CLEANUP),
            "LandingPadInst needs at least one clause or to be a cleanup.",
        )?;
        let unwinds = |used: crate::ir::Use| {
            func.opcode(used.user) == Opcode::Invoke
                && used.index + 2 == func.operands(used.user).len()
        };
        ensure(
            func.uses(func.block_of(pad)).all(unwinds),
            "Block containing LandingPadInst must be jumped to only by the unwind edge of an invoke.",
        )
    }
}
