//! `call`, `invoke` and `callbr`.

use super::instructions::{Instruction, Operands};
use super::lexer::Token;
use super::parser::{Parsed, Parser};
use crate::ir::{
    Bundle, CallInfo, ConstData, Detail, InlineAsm, Opcode, Operation, TailKind, Type, Value,
};

impl Parser<'_> {
    pub(super) fn call(&mut self, opcode: Opcode, tail: Option<TailKind>) -> Instruction {
        let flags = self.flags(opcode);
        let mut info = CallInfo::new(Type::VOID, 0);
        info.tail = tail;
        info.convention = self.calling_convention()?;
        info.attrs.result = self.attributes()?;
        let address_space =
            self.address_space()?.unwrap_or(self.module.data_layout.program_address_space);
        let written = self.result_type()?;

        // The callee's type can depend on the arguments, so it is read after them.
        let callee_start = self.checkpoint();
        self.skip_callee()?;
        let mut operands = self.arguments(&mut info, written)?;
        let after_arguments = self.checkpoint();
        self.restore(callee_start);
        let callee = self.callee(self.module.pointer_to(info.function_type, address_space))?;
        self.restore(after_arguments);

        (info.attrs.function, self.body().groups) = self.function_attributes()?;
        if self.eat(b'[') {
            info.bundles = self.list(b']', |parser| parser.bundle(&mut operands))?;
        }
        if opcode != Opcode::Call {
            self.call_targets(opcode, &mut operands)?;
        }
        operands.push(callee);
        let ty = self.module.function_type(written).map_or(written, |it| it.result);
        let operation = Operation::new(opcode, ty).with_flags(flags);
        Ok((operation.with_detail(Detail::Call(Box::new(info))), operands))
    }

    fn skip_callee(&mut self) -> Parsed<()> {
        match self.token {
            Token::Word("asm") => self.inline_asm().map(drop),
            Token::Word("dso_local_equivalent" | "no_cfi") => {
                self.advance();
                self.accept(())
            }
            Token::Word(word) if Opcode::from_keyword(word).is_some() => self.skip_expression(),
            Token::Word("blockaddress" | "ptrauth") => self.skip_expression(),
            Token::Word(_) | Token::Global(_) | Token::Local(_) => self.accept(()),
            _ => self.fail("expected value token"),
        }
    }

    fn skip_expression(&mut self) -> Parsed<()> {
        let mut depth = 0;
        loop {
            match self.token {
                Token::Punct(b'(') => depth += 1,
                Token::Punct(b')') if depth <= 1 => return self.accept(()),
                Token::Punct(b')') => depth -= 1,
                Token::End | Token::Invalid(_) => return self.fail("expected ')'"),
                _ => {}
            }
            self.advance();
        }
    }

    fn callee(&mut self, ty: Type) -> Parsed<Value> {
        if self.token != Token::Word("asm") {
            return self.value(ty);
        }
        let asm = ConstData::InlineAsm(Box::new(self.inline_asm()?));
        Ok(self.module.intern_const(ty, asm).into())
    }

    fn inline_asm(&mut self) -> Parsed<InlineAsm> {
        self.advance();
        let words = ["sideeffect", "alignstack", "inteldialect", "unwind"];
        let keywords = words.into_iter().filter(|word| self.eat_word(word)).collect();
        let text = self.string()?;
        self.expect(b',')?;
        Ok(InlineAsm { keywords, text, constraints: self.string()? })
    }

    /// Reads the arguments, and sets the function type unless `written` is one.
    fn arguments(&mut self, info: &mut CallInfo, written: Type) -> Parsed<Operands> {
        let mut args = Operands::new();
        let (types, _) = self.parameter_list(|parser| {
            let ty = parser.ty()?;
            info.attrs.set_param(args.len(), parser.attributes()?);
            args.push(parser.value(ty)?);
            Ok(ty)
        })?;
        info.arg_count = args.len() as u32;
        info.function_type = match self.module.function_type(written) {
            Some(_) => written,
            None => self.signature(written, types, false),
        };
        Ok(args)
    }

    fn bundle(&mut self, operands: &mut Operands) -> Parsed<Bundle> {
        let tag = self.string()?;
        self.expect(b'(')?;
        let inputs = self.list(b')', Self::typed_value)?;
        operands.extend_from_slice(&inputs);
        Ok(Bundle { tag, input_count: inputs.len() as u32 })
    }

    fn call_targets(&mut self, opcode: Opcode, operands: &mut Operands) -> Parsed<()> {
        self.expect_word("to")?;
        operands.push(self.label()?);
        if opcode == Opcode::Invoke {
            self.expect_word("unwind")?;
            operands.push(self.label()?);
        } else {
            operands.extend(self.label_list()?);
        }
        Ok(())
    }
}
