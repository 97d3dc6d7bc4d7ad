//! Terminators other than calls, and the instructions of exception handling.

use smallvec::smallvec;

use super::instructions::{Instruction, Operands};
use super::parser::{Parsed, Parser};
use crate::ir::{Flags, Opcode, Operation, Type, Value};

impl Parser<'_> {
    pub(super) fn terminator(&mut self, opcode: Opcode) -> Instruction {
        let operands = match opcode {
            Opcode::Ret => match self.result_type()? {
                Type::VOID => smallvec![],
                ty => smallvec![self.value(ty)?],
            },
            Opcode::Br => match self.typed_value()? {
                target @ Value::Block(_) => smallvec![target],
                condition => smallvec![condition, self.next_label()?, self.next_label()?],
            },
            Opcode::Switch => self.switch()?,
            Opcode::IndirectBr => {
                let address = self.typed_value()?;
                self.expect(b',')?;
                std::iter::once(address).chain(self.label_list()?).collect()
            }
            Opcode::Resume => smallvec![self.typed_value()?],
            Opcode::CleanupRet => {
                let pad = self.pad_after("from")?;
                std::iter::once(pad).chain(self.unwind_target()?).collect()
            }
            Opcode::CatchRet => {
                let pad = self.pad_after("from")?;
                self.expect_word("to")?;
                smallvec![pad, self.label()?]
            }
            Opcode::CatchSwitch => return self.catch_switch(),
            _ => smallvec![],
        };
        Ok((Operation::new(opcode, Type::VOID), operands))
    }

    fn next_label(&mut self) -> Parsed<Value> {
        self.expect(b',')?;
        self.label()
    }

    pub(super) fn label_list(&mut self) -> Parsed<Vec<Value>> {
        self.expect(b'[')?;
        self.list(b']', Self::label)
    }

    fn switch(&mut self) -> Parsed<Operands> {
        let mut operands: Operands = smallvec![self.typed_value()?, self.next_label()?];
        self.expect(b'[')?;
        while !self.eat(b']') {
            operands.extend([self.typed_value()?, self.next_label()?]);
        }
        Ok(operands)
    }

    fn pad_after(&mut self, word: &str) -> Parsed<Value> {
        self.expect_word(word)?;
        self.value(Type::TOKEN)
    }

    fn unwind_target(&mut self) -> Parsed<Option<Value>> {
        self.expect_word("unwind")?;
        if self.eat_word("to") {
            self.expect_word("caller").map(|()| None)
        } else {
            self.label().map(Some)
        }
    }

    fn catch_switch(&mut self) -> Instruction {
        let parent = self.pad_after("within")?;
        let (handlers, unwind) = (self.label_list()?, self.unwind_target()?);
        let flags = if unwind.is_some() { Flags::UNWINDS } else { Flags::NONE };
        let operands = std::iter::once(parent).chain(unwind).chain(handlers).collect();
        Ok((Operation::new(Opcode::CatchSwitch, Type::TOKEN).with_flags(flags), operands))
    }

    pub(super) fn funclet_pad(&mut self, opcode: Opcode) -> Instruction {
        let parent = self.pad_after("within")?;
        self.expect(b'[')?;
        let args = self.list(b']', Self::typed_value)?;
        Ok((Operation::new(opcode, Type::TOKEN), std::iter::once(parent).chain(args).collect()))
    }

    pub(super) fn landing_pad(&mut self) -> Instruction {
        let mut operation = Operation::new(Opcode::LandingPad, self.ty()?);
        operation.flags.set(Flags::CLEANUP, self.eat_word("cleanup"));
        let mut clauses = Operands::new();
        while self.one_of(&["catch", "filter"]).is_some() {
            clauses.push(self.typed_constant()?.into());
        }
        Ok((operation, clauses))
    }
}
