//! Instructions: the choice by opcode, and those that compute a value from their operands.

use smallvec::{SmallVec, smallvec};

use super::parser::{Parsed, Parser, fail_at};
use crate::ir::{
    Detail, Dialect, Flags, Opcode, OpcodeClass, Operation, Predicate, TailKind, Type, TypeData,
    Value,
};

pub(super) type Operands = SmallVec<[Value; 4]>;
pub(super) type Instruction = Parsed<(Operation, Operands)>;

impl Parser<'_> {
    pub(super) fn instruction(&mut self) -> Instruction {
        let Some(opcode) = self.keyword(Opcode::from_keyword) else {
            let Some(tail) = self.keyword(TailKind::from_keyword) else {
                return self.fail("expected instruction opcode");
            };
            self.expect_word("call")?;
            return self.call(Opcode::Call, Some(tail));
        };
        if matches!(opcode, Opcode::Call | Opcode::Invoke | Opcode::CallBr) {
            return self.call(opcode, None);
        }
        let flags = self.flags(opcode);
        let (mut operation, operands) = match opcode.class() {
            OpcodeClass::IntBinary | OpcodeClass::FloatBinary => self.binary(opcode)?,
            OpcodeClass::Compare => self.compare(opcode)?,
            OpcodeClass::Cast => {
                let source = self.typed_value()?;
                self.expect_word("to")?;
                (Operation::new(opcode, self.ty()?), smallvec![source])
            }
            OpcodeClass::Terminator => self.terminator(opcode)?,
            OpcodeClass::Other => self.other_instruction(opcode)?,
        };
        operation.flags |= flags;
        Ok((operation, operands))
    }

    pub(super) fn flags(&mut self, opcode: Opcode) -> Flags {
        let allowed = opcode.allowed_flags() | opcode.newer_flags();
        let flag = |word| Flags::from_keyword(word).filter(|&flag| allowed.contains(flag));
        let flags = match allowed.is_empty() {
            true => allowed,
            false => std::iter::from_fn(|| self.keyword(flag)).collect(),
        };
        if flags.intersects(opcode.newer_flags()) || opcode == Opcode::PtrToAddr {
            self.module.require(Dialect::Llvm22);
        }
        flags
    }

    pub(super) fn predicate(&mut self, opcode: Opcode) -> Parsed<Predicate> {
        match self.keyword(|word| Predicate::from_keyword(opcode, word)) {
            Some(predicate) => Ok(predicate),
            None => self.fail(format!("expected {} predicate", opcode.keyword())),
        }
    }

    fn binary(&mut self, opcode: Opcode) -> Instruction {
        let ty = self.ty()?;
        let left = self.value(ty)?;
        self.expect(b',')?;
        Ok((Operation::new(opcode, ty), smallvec![left, self.value(ty)?]))
    }

    fn compare(&mut self, opcode: Opcode) -> Instruction {
        let predicate = self.predicate(opcode)?;
        let (operation, operands) = self.binary(opcode)?;
        Ok((Operation::compare(&self.module, predicate, operation.ty), operands))
    }

    fn other_instruction(&mut self, opcode: Opcode) -> Instruction {
        match opcode {
            Opcode::Phi => self.phi(),
            Opcode::Alloca => self.alloca(),
            Opcode::Load | Opcode::Store => self.load_or_store(opcode),
            Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw => self.atomic(opcode),
            Opcode::GetElementPtr => self.gep(),
            Opcode::LandingPad => self.landing_pad(),
            Opcode::CatchPad | Opcode::CleanupPad => self.funclet_pad(opcode),
            Opcode::ExtractValue | Opcode::InsertValue => self.aggregate_access(opcode),
            _ => self.operand_list_instruction(opcode),
        }
    }

    /// The instructions that are written as a fixed number of typed operands.
    fn operand_list_instruction(&mut self, opcode: Opcode) -> Instruction {
        let at = self.at;
        let count = match opcode {
            Opcode::Select | Opcode::InsertElement | Opcode::ShuffleVector => 3,
            Opcode::ExtractElement => 2,
            _ => 1,
        };
        let mut operands: Operands = smallvec![self.typed_value()?];
        while operands.len() < count {
            operands.push(self.next_typed_value()?);
        }
        let first = self.type_of(operands[0]);
        let ty = match opcode {
            Opcode::ShuffleVector => {
                let mask = operands.remove(2);
                return Ok((self.shuffle_operation(first, mask, at)?, operands));
            }
            Opcode::Select => self.type_of(operands[1]),
            Opcode::ExtractElement => self.module.scalar_type(first),
            Opcode::VaArg => self.expect(b',').and_then(|()| self.ty())?,
            _ => first,
        };
        Ok((Operation::new(opcode, ty), operands))
    }

    pub(super) fn shuffle_operation(
        &self,
        source: Type,
        mask: Value,
        at: usize,
    ) -> Parsed<Operation> {
        let module = &self.module;
        let operation = || {
            let mask = mask.as_const()?;
            let &TypeData::Vector { element: Type::I32, len, .. } = module.type_data(mask.ty())
            else {
                return None;
            };
            let lane = |index| match module.const_element(mask, index)? {
                lane if module.is_undef_or_poison(lane) => Some(None),
                lane => Some(Some(module.as_u64(lane)? as u32)),
            };
            let lanes = (0..len.into()).map(lane).collect::<Option<_>>()?;
            let ty = module.with_scalar_type(mask.ty(), module.scalar_type(source));
            Some(Operation::new(Opcode::ShuffleVector, ty).with_detail(Detail::Mask(lanes)))
        };
        operation().map_or_else(|| fail_at(at, "invalid shufflevector operands"), Ok)
    }

    fn phi(&mut self) -> Instruction {
        let ty = self.ty()?;
        let (mut values, mut blocks) = (Operands::new(), Vec::new());
        let mut more = self.is(b'[');
        while more {
            self.expect(b'[')?;
            values.push(self.value(ty)?);
            self.expect(b',')?;
            blocks.extend(self.value(Type::LABEL)?.as_block());
            self.expect(b']')?;
            more = self.eat_operand_comma();
        }
        Ok((Operation::new(Opcode::Phi, ty).with_detail(Detail::Phi(blocks)), values))
    }

    fn aggregate_access(&mut self, opcode: Opcode) -> Instruction {
        let at = self.at;
        let mut operands: Operands = smallvec![self.typed_value()?];
        if opcode == Opcode::InsertValue {
            operands.push(self.next_typed_value()?);
        }
        let mut indices = Vec::new();
        while self.eat_operand_comma() {
            indices.push(self.number()?);
        }
        let whole = self.type_of(operands[0]);
        let Some(part) = self.module.indexed_type(whole, &indices).filter(|_| !indices.is_empty())
        else {
            return fail_at(at, format!("invalid indices for {}", opcode.keyword()));
        };
        let ty = if opcode == Opcode::InsertValue { whole } else { part };
        Ok((Operation::new(opcode, ty).with_detail(Detail::Indices(indices.into())), operands))
    }
}
