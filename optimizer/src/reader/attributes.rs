//! Attributes and their groups, and calling conventions.

use super::lexer::{Name, Token};
use super::parser::{Parsed, Parser, fail_at};
use crate::ir::{
    Attr, AttrForm, AttrKind, AttrSet, AttrValue, CAPTURE_COMPONENTS, CallingConv, Captures,
    Dialect, FLOAT_CLASSES, MemoryEffects, MemoryKind, ModRef,
};

const ALLOC_KINDS: [&str; 6] = ["alloc", "realloc", "free", "uninitialized", "zeroed", "aligned"];

impl Parser<'_> {
    /// The attributes of a parameter or a result.
    pub(super) fn attributes(&mut self) -> Parsed<AttrSet> {
        let mut attrs = AttrSet::default();
        while let Some(attr) = self.attribute()? {
            attrs.insert(attr);
        }
        Ok(attrs)
    }

    /// The attributes of a function or a call, and the groups that it names.
    pub(super) fn function_attributes(&mut self) -> Parsed<(AttrSet, Vec<u32>)> {
        let (mut attrs, mut groups) = (AttrSet::default(), Vec::new());
        let mut legacy = MemoryEffects::ANY;
        loop {
            if let Token::AttrGroup(group) = self.token {
                groups.push(self.accept(group)?);
                continue;
            }
            let Some(attr) = self.attribute()? else { break };
            let limit = match attr {
                Attr::Known(kind, _) => MemoryEffects::of_legacy_attribute(kind),
                Attr::String(..) => None,
            };
            match limit.filter(|_| !self.module.typed_pointers) {
                Some(limit) => legacy = legacy.intersect(limit),
                None => attrs.insert(attr),
            }
        }
        if legacy != MemoryEffects::ANY {
            attrs.insert(Attr::Known(AttrKind::Memory, AttrValue::Memory(legacy)));
        }
        Ok((attrs, groups))
    }

    /// `attributes #7 = { ... }`
    pub(super) fn attribute_group(&mut self) -> Parsed<()> {
        let Token::AttrGroup(number) = self.token else {
            return self.fail("expected attribute group id");
        };
        self.advance();
        self.expect(b'=')?;
        self.expect(b'{')?;
        let (attrs, _) = self.function_attributes()?;
        self.groups.entry(number).or_default().extend(&attrs);
        if self.eat(b'}') { Ok(()) } else { self.fail("expected an attribute or '}'") }
    }

    fn attribute(&mut self) -> Parsed<Option<Attr>> {
        if let Token::String(_) = self.token {
            let key = self.string()?;
            let value = if self.eat(b'=') { self.string()? } else { "".into() };
            return Ok(Some(Attr::String(key, value)));
        }
        let Some(kind) = self.keyword(AttrKind::from_keyword) else { return Ok(None) };
        self.module.require(kind);
        let value = match kind.form() {
            AttrForm::Bare => AttrValue::None,
            AttrForm::Typed => AttrValue::Type(self.parenthesized(Self::ty)?),
            AttrForm::Number => match self.parenthesized(Self::number)? {
                0 => return self.fail("dereferenceable bytes must be non-zero"),
                bytes => AttrValue::Number(bytes),
            },
            AttrForm::Special => self.special_attribute(kind)?,
        };
        Ok(Some(Attr::Known(kind, value)))
    }

    fn special_attribute(&mut self, kind: AttrKind) -> Parsed<AttrValue> {
        match kind {
            AttrKind::Align | AttrKind::AlignStack if !self.is(b'(') => {
                self.eat(b'=');
                Ok(AttrValue::Number(self.alignment()?.bytes()))
            }
            AttrKind::UwTable if !self.is(b'(') => Ok(AttrValue::None),
            _ => self.parenthesized(|parser| parser.attribute_arguments(kind)),
        }
    }

    fn attribute_arguments(&mut self, kind: AttrKind) -> Parsed<AttrValue> {
        Ok(match kind {
            AttrKind::Align | AttrKind::AlignStack => AttrValue::Number(self.alignment()?.bytes()),
            AttrKind::UwTable if self.eat_word("async") => AttrValue::None,
            AttrKind::UwTable => {
                self.expect_word("sync").map(|()| AttrValue::Opaque("sync".into()))?
            }
            AttrKind::AllocSize | AttrKind::VScaleRange => {
                let first = self.number()?;
                let second = self.eat(b',').then(|| self.number()).transpose()?;
                AttrValue::Pair(first, second.or((kind == AttrKind::VScaleRange).then_some(first)))
            }
            AttrKind::AllocKind => {
                let given = self.string()?;
                let kinds = ALLOC_KINDS.into_iter().filter(|&it| given.split(',').any(|g| g == it));
                AttrValue::Opaque(format!("\"{}\"", kinds.collect::<Vec<_>>().join(",")).into())
            }
            AttrKind::Memory => AttrValue::Memory(self.memory_effects()?),
            AttrKind::NoFpClass => AttrValue::Number(self.float_classes()?),
            AttrKind::Range => self.range_attribute()?,
            AttrKind::Captures => AttrValue::Captures(self.captures()?),
            _ => self.byte_ranges()?,
        })
    }

    fn memory_effects(&mut self) -> Parsed<MemoryEffects> {
        let mut effects = MemoryEffects::NONE;
        loop {
            let labelled = |(label, _): &(&str, _)| self.token == Token::Label(Name::Bare(label));
            let kind = MemoryKind::LABELS.into_iter().find(labelled).map(|(_, kind)| kind);
            if let Some(kind) = kind {
                self.module.require(kind);
                self.advance();
            }
            let Some(access) = self.keyword(ModRef::from_keyword) else {
                return self.fail("expected access kind (none, read, write, readwrite)");
            };
            effects = kind.map_or(MemoryEffects::everywhere(access), |it| effects.with(it, access));
            if !self.eat(b',') {
                return Ok(effects);
            }
        }
    }

    /// What comes after `ret:` holds of the returned value, and what comes before it of all else.
    fn captures(&mut self) -> Parsed<Captures> {
        let (mut otherwise, mut by_returning) = (0, None);
        loop {
            if self.token == Token::Label(Name::Bare("ret")) && by_returning.is_none() {
                by_returning = self.accept(Some(0))?;
            }
            let component = |word| {
                let known = CAPTURE_COMPONENTS.iter().find(|(name, _)| *name == word);
                known.map(|it| it.1).or((word == "none").then_some(0))
            };
            let Some(bits) = self.keyword(component) else {
                return self.fail("expected one of 'none', 'address', 'address_is_null', 'provenance' or 'read_provenance'");
            };
            *by_returning.as_mut().unwrap_or(&mut otherwise) |= bits;
            if !self.eat(b',') {
                return Ok(Captures { otherwise, by_returning: by_returning.unwrap_or(otherwise) });
            }
        }
    }

    fn float_classes(&mut self) -> Parsed<u64> {
        if let Token::Integer(_) = self.token {
            return self.number();
        }
        let class = |word| FLOAT_CLASSES.iter().find(|(name, _)| *name == word).map(|it| it.1);
        match std::iter::from_fn(|| self.keyword(class)).fold(0, |all, bits| all | bits) {
            0 => self.fail("expected nofpclass test mask"),
            mask => Ok(mask),
        }
    }

    fn range_attribute(&mut self) -> Parsed<AttrValue> {
        let (at, ty) = (self.at, self.ty()?);
        let low = self.integer(ty)?;
        self.expect(b',')?;
        let high = self.integer(ty)?;
        if low == high && low.is_zero() {
            self.module.require(Dialect::Llvm22);
        } else if low == high {
            return fail_at(at, "the range should not represent the full or empty set");
        }
        Ok(AttrValue::Range(Box::new((low, high))))
    }

    /// The arguments of `initializes`.
    fn byte_ranges(&mut self) -> Parsed<AttrValue> {
        let mut ranges = Vec::new();
        while ranges.is_empty() || self.eat(b',') {
            self.expect(b'(')?;
            let bounds = self.list(b')', |parser| Ok(parser.number::<i64>()?.to_string()))?;
            ranges.push(format!("({})", bounds.join(", ")));
        }
        Ok(AttrValue::Opaque(ranges.join(", ").into()))
    }

    pub(super) fn calling_convention(&mut self) -> Parsed<CallingConv> {
        if self.eat_word("cc") {
            return self.number().map(CallingConv);
        }
        if self.eat_word("riscv_vls_cc") {
            self.module.require(Dialect::Llvm22);
            let bits = if self.is(b'(') { self.parenthesized(Self::number)? } else { 128 };
            return CallingConv::riscv_vls(bits)
                .map_or_else(|| self.fail("unknown RISC-V ABI VLEN"), Ok);
        } else if let Some(convention) = self.keyword(CallingConv::from_newer_keyword) {
            self.module.require(Dialect::Llvm22);
            return Ok(convention);
        }
        Ok(self.keyword(CallingConv::from_keyword).unwrap_or_default())
    }
}
