//! The instructions that allocate, address and access memory.

use smallvec::smallvec;

use super::instructions::{Instruction, Operands};
use super::lexer::Token;
use super::parser::{Parsed, Parser, fail_at};
use crate::ir::{
    Access, Align, AtomicOrdering, Detail, Flags, Module, Opcode, Operation, RmwOp, Type, Value,
};

impl Parser<'_> {
    fn flag(&mut self, word: &str, flag: Flags) -> Flags {
        if self.eat_word(word) { flag } else { Flags::NONE }
    }

    pub(super) fn alloca(&mut self) -> Instruction {
        let flags =
            self.flag("inalloca", Flags::INALLOCA) | self.flag("swifterror", Flags::SWIFTERROR);
        let (at, allocated) = (self.at, self.ty()?);
        let mut count = self.module.const_i64(Type::I32, 1).into();
        let mut align = None;
        let mut address_space = 0;
        while self.eat_operand_comma() {
            if self.eat_word("align") {
                align = Some(self.alignment()?);
            } else if let Some(given) = self.address_space()? {
                address_space = given;
            } else {
                count = self.typed_value()?;
            }
        }
        let align = self.alignment_or(align, Module::preferred_align, allocated, at)?;
        let operation =
            Operation::new(Opcode::Alloca, self.module.pointer_to(allocated, address_space));
        let detail = Detail::Alloca { allocated, align };
        Ok((operation.with_flags(flags).with_detail(detail), smallvec![count]))
    }

    pub(super) fn load_or_store(&mut self, opcode: Opcode) -> Instruction {
        let atomic = self.eat_word("atomic");
        let flags = self.flag("volatile", Flags::VOLATILE);
        let (at, accessed) = (self.at, self.ty()?);
        let (mut operands, ty): (Operands, _) = match opcode {
            Opcode::Store => (smallvec![self.value(accessed)?], Type::VOID),
            _ => (smallvec![], accessed),
        };
        operands.push(self.next_typed_value()?);
        let mut access = if atomic { self.atomic_access()? } else { Access::plain(Align::ONE) };
        access.align = match self.trailing_alignment()? {
            None if atomic => return fail_at(at, "atomic access must have explicit alignment"),
            given => self.alignment_or(given, Module::abi_align, accessed, at)?,
        };
        let operation = Operation::new(opcode, ty).with_flags(flags);
        Ok((operation.with_detail(Detail::Access(access)), operands))
    }

    /// The alignment of an object of type `ty`, which needs a size. If one is `given`, nothing asks
    /// for that size yet, so a struct may be defined further down.
    fn alignment_or(
        &mut self,
        given: Option<Align>,
        default: fn(&Module, Type) -> Align,
        ty: Type,
        at: usize,
    ) -> Parsed<Align> {
        if given.is_some() && self.module.is_aggregate(ty) {
            self.sized_types.push((ty, at));
        } else {
            self.require_sized(ty, at)?;
        }
        Ok(given.unwrap_or_else(|| default(&self.module, ty)))
    }

    fn trailing_alignment(&mut self) -> Parsed<Option<Align>> {
        if !self.eat_operand_comma() {
            return Ok(None);
        }
        self.expect_word("align")?;
        self.alignment().map(Some)
    }

    fn ordering(&mut self) -> Parsed<AtomicOrdering> {
        match self.keyword(AtomicOrdering::from_keyword) {
            Some(ordering) => Ok(ordering),
            None => self.fail("expected ordering on atomic instruction"),
        }
    }

    fn atomic_access(&mut self) -> Parsed<Access> {
        let scope = self.eat_word("syncscope").then(|| self.parenthesized(Self::string));
        let sync_scope = scope.transpose()?.filter(|scope| !scope.is_empty());
        Ok(Access { align: Align::ONE, ordering: Some(self.ordering()?), sync_scope })
    }

    pub(super) fn atomic(&mut self, opcode: Opcode) -> Instruction {
        if opcode == Opcode::Fence {
            let detail = Detail::Access(self.atomic_access()?);
            return Ok((Operation::new(opcode, Type::VOID).with_detail(detail), smallvec![]));
        }
        let flags = self.flag("weak", Flags::WEAK) | self.flag("volatile", Flags::VOLATILE);
        let rmw = self.keyword(RmwOp::from_keyword);
        if rmw.is_some() != (opcode == Opcode::AtomicRmw) {
            return self.fail("only atomicrmw has an operation, and it must");
        }
        rmw.into_iter().for_each(|it| self.module.require(it));
        let at = self.at;
        let mut operands: Operands = smallvec![self.typed_value()?, self.next_typed_value()?];
        if rmw.is_none() {
            operands.push(self.next_typed_value()?);
        }
        let accessed = self.type_of(operands[1]);
        self.require_sized(accessed, at)?;
        let mut access = self.atomic_access()?;
        let on_failure = if let Token::Word(_) = self.token
            && rmw.is_none()
        {
            self.ordering()?
        } else {
            AtomicOrdering::Unordered
        };
        let natural = Align::at_least(self.module.store_size(accessed).unwrap_or(1));
        access.align = self.trailing_alignment()?.unwrap_or(natural);
        let (ty, detail) = match rmw {
            Some(rmw) => (accessed, Detail::Rmw(access, rmw)),
            None => (
                self.module.struct_type(&[accessed, Type::I1]),
                Detail::CmpXchg(access, on_failure),
            ),
        };
        Ok((Operation::new(opcode, ty).with_flags(flags).with_detail(detail), operands))
    }

    pub(super) fn gep(&mut self) -> Instruction {
        let (at, source) = (self.at, self.ty()?);
        let mut operands: Operands = smallvec![self.next_typed_value()?];
        while self.eat_operand_comma() {
            operands.push(self.typed_value()?);
        }
        let typed: Vec<_> = operands.iter().map(|&it| (it, self.type_of(it))).collect();
        Ok((self.gep_operation(source, &typed, at)?, operands))
    }

    pub(super) fn gep_operation(
        &mut self,
        source: Type,
        operands: &[(Value, Type)],
        at: usize,
    ) -> Parsed<Operation> {
        if operands.len() > 1 {
            self.require_sized(source, at)?;
        }
        let module = &self.module;
        let Some(address_space) = operands.first().and_then(|base| module.address_space(base.1))
        else {
            return fail_at(at, "base of getelementptr must be a pointer");
        };
        let reached = operands.iter().skip(2).try_fold(source, |ty, &(index, index_type)| {
            if module.struct_fields(ty).is_none() {
                return module.element_type(ty, 0);
            }
            let field =
                module.splat_int(index).filter(|_| module.int_width(index_type) == Some(32));
            module.element_type(ty, field?.to_u64()?)
        });
        let Some(reached) = reached else { return fail_at(at, "invalid getelementptr indices") };
        let pointer = module.pointer_to(reached, address_space);
        let shape = operands.iter().map(|it| it.1).find(|&ty| module.is_vector(ty));
        let ty = shape.map_or(pointer, |shape| module.with_scalar_type(shape, pointer));
        Ok(Operation::new(Opcode::GetElementPtr, ty).with_detail(Detail::Gep(source)))
    }
}
