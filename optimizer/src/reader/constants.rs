//! Constants other than expressions, and references to globals.

use super::floats;
use super::lexer::{Name, Token};
use super::parser::{Parsed, Parser, Symbol, fail_at};
use crate::int::Int;
use crate::ir::{Const, ConstData, Global, Opcode, Type, TypeData, unescape};

/// Reading a decimal number takes time quadratic in this.
const MAX_DIGITS: usize = 100_000;

impl<'a> Parser<'a> {
    pub(super) fn typed_constant(&mut self) -> Parsed<Const> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Parsed<Const> {
        let at = self.at;
        let constant = match self.token {
            Token::Integer(_) => {
                let int = self.integer(ty)?;
                return Ok(self.module.intern_const(ty, ConstData::Int(int)));
            }
            Token::Float(literal) => {
                let kind = self.module.float_kind(ty).filter(|_| !self.module.is_vector(ty));
                return match kind.and_then(|kind| floats::parse(literal, kind)) {
                    Some(bits) => self.accept(self.module.const_float(ty, bits)),
                    None => self.fail("floating point constant invalid for type"),
                };
            }
            Token::Global(name) => {
                let global = self.global_reference(name, ty)?;
                return self.accept(self.module.intern_const(ty, ConstData::Global(global)));
            }
            Token::Punct(b'[' | b'{' | b'<') => self.nested(|parser| parser.aggregate(ty))?,
            Token::Word(word) => self.nested(|parser| parser.word_constant(word, ty))?,
            Token::Local(_) => return self.fail("invalid use of function-local name"),
            _ => return self.fail("expected value token"),
        };
        if constant.ty() != ty {
            let (got, wanted) = (self.type_name(constant.ty()), self.type_name(ty));
            let message = format!("got type '{got}' but expected '{wanted}'");
            return fail_at(at, format!("constant expression type mismatch: {message}"));
        }
        Ok(constant)
    }

    pub(super) fn integer(&mut self, ty: Type) -> Parsed<Int> {
        let (Token::Integer(text), &TypeData::Int(width)) = (self.token, self.module.type_data(ty))
        else {
            return self.fail("integer constant must have integer type");
        };
        if text.len() > MAX_DIGITS {
            return self.fail(format!("an integer has at most {MAX_DIGITS} digits"));
        }
        let int = if let Ok(small) = text.parse() {
            Some(Int::from_i64(width, small))
        } else if let Some(hex) = text.strip_prefix("s0x") {
            // The highest bit that is set is the sign.
            let bits = Int::parse(hex.len().max(1) as u32 * 4, hex, 16);
            bits.map(|bits| bits.trunc(bits.active_bits().max(1)).sext_or_trunc(width))
        } else if let Some(hex) = text.strip_prefix("u0x") {
            Int::parse(width, hex, 16)
        } else {
            Int::parse(width, text, 10)
        };
        let Some(int) = int else { return self.fail("invalid integer") };
        self.accept(int)
    }

    fn word_constant(&mut self, word: &str, ty: Type) -> Parsed<Const> {
        if let Some(opcode) = Opcode::from_keyword(word) {
            return self.expression(opcode);
        }
        let module = &self.module;
        let has_values = !matches!(ty, Type::LABEL | Type::METADATA | Type::VOID)
            && module.function_type(ty).is_none();
        let constant = match word {
            "true" | "false" => module.const_bool(word == "true"),
            "poison" if has_values => module.const_poison(ty),
            "undef" if has_values => module.const_undef(ty),
            "zeroinitializer" if has_values => module.const_zero(ty),
            "null" if module.is_pointer(ty) => module.const_zero(ty),
            "none" if ty == Type::TOKEN => module.const_zero(ty),
            "null" => return self.fail("null must be a pointer type"),
            "poison" | "undef" | "zeroinitializer" | "none" => {
                return self.fail(format!("invalid type for {word} constant"));
            }
            "c" => return self.string_constant(),
            "splat" => return self.splat(ty),
            "blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth"
                if module.is_pointer(ty) =>
            {
                self.advance();
                let data = self.special_address(word, ty)?;
                return Ok(self.module.intern_const(ty, data));
            }
            _ => return self.fail("expected value token"),
        };
        self.accept(constant)
    }

    fn string_constant(&mut self) -> Parsed<Const> {
        self.advance();
        let Token::String(raw) = self.token else { return self.fail("expected string") };
        let byte = |&byte: &u8| self.module.const_i64(Type::I8, byte.into());
        let bytes: Vec<Const> = unescape(raw).iter().map(byte).collect();
        let ty = TypeData::Array { element: Type::I8, len: bytes.len() as u64 };
        self.accept(self.module.const_aggregate(self.module.intern_type(ty), &bytes))
    }

    fn splat(&mut self, ty: Type) -> Parsed<Const> {
        if !self.module.is_vector(ty) {
            return self.fail("vector constant must have vector type");
        }
        self.advance();
        let lane = self.parenthesized(|parser| parser.element(ty, 0))?;
        Ok(self.module.const_splat(ty, lane))
    }

    fn element(&mut self, aggregate: Type, index: u64) -> Parsed<Const> {
        let (at, element) = (self.at, self.typed_constant()?);
        if self.module.element_type(aggregate, index) != Some(element.ty()) {
            let (got, whole) = (self.type_name(element.ty()), self.type_name(aggregate));
            return fail_at(at, format!("element {index} of '{whole}' cannot have type '{got}'"));
        }
        Ok(element)
    }

    fn aggregate(&mut self, ty: Type) -> Parsed<Const> {
        let at = self.at;
        let (open, close): (&[u8], &[u8]) = match self.module.struct_fields(ty) {
            Some((_, true)) => (b"<{", b"}>"),
            Some((_, false)) => (b"{", b"}"),
            None if self.module.is_vector(ty) => (b"<", b">"),
            None => (b"[", b"]"),
        };
        let len = self.module.element_count(ty);
        if len.is_none() || !open.iter().all(|&punct| self.eat(punct)) {
            return fail_at(at, format!("not a constant of type '{}'", self.type_name(ty)));
        }
        let mut count = 0;
        let elements = self.list(close[0], |parser| {
            count += 1;
            parser.element(ty, count - 1)
        })?;
        close[1..].iter().try_for_each(|&punct| self.expect(punct))?;
        if len != Some(count) {
            return fail_at(at, format!("{count} elements do not make a '{}'", self.type_name(ty)));
        }
        Ok(self.module.const_aggregate(ty, &elements))
    }

    fn special_address(&mut self, word: &str, ty: Type) -> Parsed<ConstData> {
        match word {
            "dso_local_equivalent" => self.named_global(ty).map(ConstData::DsoLocalEquivalent),
            "no_cfi" => self.named_global(ty).map(ConstData::NoCfi),
            "blockaddress" => self.parenthesized(Self::block_address),
            _ => {
                let at = self.at;
                self.expect(b'(')?;
                let given = self.list(b')', Self::typed_constant)?;
                let mut operands =
                    [ty, Type::I32, Type::I64, ty].map(|it| self.module.const_zero(it));
                if !(2..=4).contains(&given.len()) {
                    return fail_at(at, "ptrauth takes from two to four operands");
                }
                operands[..given.len()].copy_from_slice(&given);
                Ok(ConstData::PtrAuth(Box::new(operands)))
            }
        }
    }

    fn block_address(&mut self) -> Parsed<ConstData> {
        let function = self.named_global(Type::VOID)?;
        self.expect(b',')?;
        let Token::Local(label) = self.token else { return self.fail("expected basic block name") };
        self.block_addresses.push((function, label.key(), self.at));
        self.accept(ConstData::BlockAddress(function, label.text().as_ref().into()))
    }

    fn named_global(&mut self, ty: Type) -> Parsed<Global> {
        let Token::Global(name) = self.token else { return self.fail("expected global name") };
        let global = self.global_reference(name, ty)?;
        self.accept(global)
    }

    /// The global called `name`, whose address has type `ty`; `void` means any.
    fn global_reference(&mut self, name: Name<'a>, ty: Type) -> Parsed<Global> {
        if ty != Type::VOID && !self.module.is_pointer(ty) {
            return self.fail("global variable reference must have pointer type");
        }
        let symbol = self.globals.entry(name.key()).or_insert_with(|| Symbol {
            handle: (self.module.reserve_global(), ty),
            undefined_at: Some(self.at),
        });
        let (global, known) = &mut symbol.handle;
        if *known == Type::VOID {
            *known = ty;
        }
        let (global, known) = (*global, *known);
        if ty != Type::VOID && ty != known {
            return self.type_mismatch(&format!("@{}", name.text()), known, ty);
        }
        Ok(global)
    }

    pub(super) fn type_mismatch<T>(&self, name: &str, defined: Type, expected: Type) -> Parsed<T> {
        let (defined, expected) = (self.type_name(defined), self.type_name(expected));
        self.fail(format!("'{name}' defined with type '{defined}' but expected '{expected}'"))
    }
}
