//! Types, and the definitions of named structs.

use super::lexer::{Key, Name, Token};
use super::parser::{Parsed, Parser, Symbol, fail_at};
use super::{MAX_NESTING, MAX_VECTOR_LEN, mentions_opaque_pointers};
use crate::ir::{FloatKind, FunctionType, NamedStruct, Type, TypeData};

const MAX_INT_WIDTH: u32 = 1 << 23;
const MAX_VECTOR_BITS: u32 = 1 << 26;
const MAX_ALIAS_LEN: usize = 1000;

impl<'a> Parser<'a> {
    /// A type other than `void`.
    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let at = self.at;
        match self.result_type()? {
            Type::VOID => fail_at(at, "void type only allowed for function results"),
            ty => Ok(ty),
        }
    }

    pub(super) fn result_type(&mut self) -> Parsed<Type> {
        let base = self.nested(Self::base_type)?;
        self.type_suffixes(base)
    }

    fn type_suffixes(&mut self, ty: Type) -> Parsed<Type> {
        let ty = match self.token {
            Token::Punct(b'(') => self.nested(|parser| parser.function_type(ty))?,
            Token::Punct(b'*') => self.typed_pointer(ty)?,
            Token::Word("addrspace") => self.typed_pointer(ty)?,
            _ => return Ok(ty),
        };
        self.nested(|parser| parser.type_suffixes(ty))
    }

    fn base_type(&mut self) -> Parsed<Type> {
        let data = match self.token {
            Token::Word(word) => return self.word_type(word),
            Token::Local(name) => {
                let ty = self.named_type(name).handle;
                return self.accept(ty);
            }
            Token::Punct(b'<') if self.token_after() != Token::Punct(b'{') => self.vector_type()?,
            Token::Punct(b'{' | b'<') => {
                let (fields, packed) = self.struct_body()?;
                TypeData::Struct { fields, packed }
            }
            Token::Punct(b'[') => {
                self.advance();
                let len = self.number()?;
                self.expect_word("x")?;
                let element = self.member_type()?;
                self.expect(b']')?;
                TypeData::Array { element, len }
            }
            _ => return self.fail("expected type"),
        };
        Ok(self.module.intern_type(data))
    }

    fn word_type(&mut self, word: &str) -> Parsed<Type> {
        let ty = match word {
            "i1" => Type::I1,
            "i8" => Type::I8,
            "i32" => Type::I32,
            "i64" => Type::I64,
            "void" => Type::VOID,
            "label" => Type::LABEL,
            "metadata" => Type::METADATA,
            "token" => Type::TOKEN,
            "x86_mmx" => self.module.intern_type(TypeData::X86Mmx),
            "x86_amx" => self.module.intern_type(TypeData::X86Amx),
            "ptr" => {
                self.advance();
                let Some(address_space) = self.address_space()? else { return Ok(Type::PTR) };
                return Ok(self.module.intern_type(TypeData::Ptr { address_space, pointee: None }));
            }
            "target" => return self.target_type(),
            _ => {
                match (word.strip_prefix('i').map(str::parse::<u64>), FloatKind::from_keyword(word))
                {
                    (Some(Ok(width)), _) if (1..=MAX_INT_WIDTH.into()).contains(&width) => {
                        self.module.int_type(width as u32)
                    }
                    (Some(Ok(_)), _) => return self.fail("bitwidth for integer type out of range"),
                    (_, Some(kind)) => self.module.float_type(kind),
                    _ => return self.fail("expected type"),
                }
            }
        };
        self.accept(ty)
    }

    fn typed_pointer(&mut self, pointee: Type) -> Parsed<Type> {
        let address_space = self.address_space()?.unwrap_or(0);
        if !self.module.typed_pointers && !self.mixes_pointer_styles && self.is(b'*') {
            self.mixes_pointer_styles = mentions_opaque_pointers(self.text);
            self.wants_typed_pointers = !self.mixes_pointer_styles;
        }
        if self.wants_typed_pointers || matches!(pointee, Type::VOID | Type::LABEL) {
            return self.fail(format!("pointers to {} are invalid", self.type_name(pointee)));
        }
        self.expect(b'*')?;
        Ok(self.module.pointer_to(pointee, address_space))
    }

    fn vector_type(&mut self) -> Parsed<TypeData> {
        self.expect(b'<')?;
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let (len_at, len) = (self.at, self.number()?);
        if !(1..=MAX_VECTOR_LEN).contains(&len) {
            return fail_at(len_at, format!("a vector has from 1 to {MAX_VECTOR_LEN} elements"));
        }
        self.expect_word("x")?;
        let (element_at, element) = (self.at, self.ty()?);
        match self.module.type_data(element) {
            &TypeData::Int(width) if width.saturating_mul(len) > MAX_VECTOR_BITS => {
                return fail_at(len_at, format!("a vector has at most {MAX_VECTOR_BITS} bits"));
            }
            TypeData::Int(_) | TypeData::Float(_) | TypeData::Ptr { .. } => self.expect(b'>')?,
            _ => return fail_at(element_at, "invalid vector element type"),
        }
        Ok(TypeData::Vector { element, len, scalable })
    }

    fn member_type(&mut self) -> Parsed<Type> {
        let (at, ty) = (self.at, self.ty()?);
        match self.module.type_data(ty) {
            TypeData::Label | TypeData::Metadata | TypeData::Function(_) => {
                fail_at(at, "invalid element type")
            }
            _ => Ok(ty),
        }
    }

    fn struct_body(&mut self) -> Parsed<(Box<[Type]>, bool)> {
        let packed = self.eat(b'<');
        self.expect(b'{')?;
        let fields = self.list(b'}', Self::member_type)?;
        if packed {
            self.expect(b'>')?;
        }
        Ok((fields.into(), packed))
    }

    fn function_type(&mut self, result: Type) -> Parsed<Type> {
        let (params, variadic) = self.parameter_list(Self::ty)?;
        Ok(self.signature(result, params, variadic))
    }

    pub(super) fn signature(&self, result: Type, params: Vec<Type>, variadic: bool) -> Type {
        let signature = FunctionType { result, params: params.into(), variadic };
        self.module.intern_type(TypeData::Function(signature))
    }

    /// Items in parentheses, and whether `...` ends them.
    pub(super) fn parameter_list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<(Vec<T>, bool)> {
        self.expect(b'(')?;
        let (mut items, mut variadic) = (Vec::new(), false);
        self.list(b')', |parser| {
            if variadic {
                return parser.fail("expected ')' after '...'");
            }
            variadic = parser.token == Token::Ellipsis;
            if variadic { parser.accept(()) } else { item(parser).map(|it| items.push(it)) }
        })?;
        Ok((items, variadic))
    }

    fn target_type(&mut self) -> Parsed<Type> {
        self.advance();
        self.expect(b'(')?;
        let (name, mut types, mut ints) = (self.string()?, Vec::new(), Vec::new());
        while self.eat(b',') {
            match self.token {
                Token::Integer(_) => ints.push(self.number()?),
                _ => types.push(self.result_type()?),
            }
        }
        self.expect(b')')?;
        let data = TypeData::Target { name, types: types.into(), ints: ints.into() };
        Ok(self.module.intern_type(data))
    }

    fn named_type(&mut self, name: Name<'a>) -> &mut Symbol<Type> {
        self.types.entry(name.key()).or_insert_with_key(|key| {
            let name = if let Key::Named(name) = key { Some(name.as_ref().into()) } else { None };
            self.module.named_structs.push(NamedStruct { name, ..NamedStruct::default() });
            let index = self.module.named_structs.len() as u32 - 1;
            let handle = self.module.intern_type(TypeData::Named(index));
            Symbol { handle, undefined_at: Some(self.at) }
        })
    }

    /// `%name = type ...`
    pub(super) fn type_definition(&mut self, name: Name<'a>) -> Parsed<()> {
        let at = self.at;
        let used_before = self.types.contains_key(&name.key());
        if self.named_type(name).undefined_at.take().is_none() {
            return self.fail("redefinition of type");
        }
        self.advance();
        self.expect(b'=')?;
        self.expect_word("type")?;
        if self.eat_word("opaque") {
            return Ok(());
        }
        if self.is(b'{') || self.is(b'<') && self.token_after() == Token::Punct(b'{') {
            let (fields, packed) = self.struct_body()?;
            let ty = self.named_type(name).handle;
            self.defined_structs.push((ty, at));
            if let TypeData::Named(index) = *self.module.type_data(ty) {
                let named = &mut self.module.named_structs[index as usize];
                (named.fields, named.packed) = (Some(fields), packed);
            }
        } else if used_before {
            return fail_at(at, "forward references to non-struct type");
        } else {
            let aliased = self.ty()?;
            // Aliases are spelt out where they are used, so a chain of them could grow without bound.
            if self.type_name(aliased).len() > MAX_ALIAS_LEN {
                return fail_at(
                    at,
                    format!("type alias is longer than {MAX_ALIAS_LEN} characters when spelt out"),
                );
            }
            self.named_type(name).handle = aliased;
        }
        Ok(())
    }

    /// Fails unless values of `ty` have a size, if only at run time.
    pub(super) fn require_sized(&mut self, ty: Type, at: usize) -> Parsed<()> {
        match self.module.type_data(ty) {
            TypeData::Int(_) | TypeData::Ptr { .. } => Ok(()),
            _ => self.type_depth(ty, 0, false, at).map(drop),
        }
    }

    /// How deeply `ty` nests others, through names too, which the grammar alone does not bound.
    pub(super) fn type_depth(
        &mut self,
        ty: Type,
        above: usize,
        unsized_allowed: bool,
        at: usize,
    ) -> Parsed<usize> {
        let known = self.type_depths.get(&(ty, unsized_allowed)).copied();
        if above + known.unwrap_or(0) > MAX_NESTING {
            return fail_at(at, format!("type contains itself, or more than {MAX_NESTING} levels"));
        }
        if let Some(depth) = known {
            return Ok(depth);
        }
        let members = match (self.module.type_data(ty), self.module.struct_fields(ty)) {
            (TypeData::Array { element, .. }, _) => vec![*element],
            (_, Some((fields, _))) => fields.to_vec(),
            _ if unsized_allowed || self.module.is_sized_scalar(ty) => return Ok(0),
            _ => return fail_at(at, format!("type '{}' has no size", self.type_name(ty))),
        };
        let mut depth = 0;
        for member in members {
            depth = depth.max(1 + self.type_depth(member, above + 1, unsized_allowed, at)?);
        }
        self.type_depths.insert((ty, unsized_allowed), depth);
        Ok(depth)
    }
}
