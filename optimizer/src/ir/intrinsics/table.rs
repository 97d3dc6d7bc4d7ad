//! Looks an intrinsic up in the tables of attributes and overloads.
//!
//! The tables are searched as text, so a module pays only for the intrinsics that it names.

use std::fmt::Write;

use memchr::memmem;

use super::Intrinsic;
use crate::int::Int;
use crate::ir::{
    Attr, AttrKind, AttrList, AttrSet, AttrValue, Dialect, FloatKind, MemoryEffects, MemoryKind,
    ModRef, Module, Type, TypeData,
};

const GENERIC: &str = include_str!("generic.txt");
const NEWER: &str = include_str!("llvm22.txt");
const TARGETS: &str = include_str!("targets.txt");

pub(crate) struct IntrinsicInfo {
    /// The name without `llvm.` and without any type suffix.
    stem: &'static str,
    /// Where the types of the suffix come from; `None` for a family, whose names are left alone.
    overloads: Option<&'static str>,
    heading: &'static str,
}

impl IntrinsicInfo {
    /// The entry for a function's name, such as `llvm.ctpop.i8`.
    pub(crate) fn named(name: &str, dialect: Dialect) -> Option<Self> {
        let name = name.strip_prefix("llvm.")?;
        let stems = || {
            std::iter::successors(Some(name), |stem| stem.rsplit_once('.').map(|(stem, _)| stem))
        };
        let fits = |info: &Self| info.overloads != Some("") || info.stem == name;
        let generic = stems().find_map(|stem| Self::generic(stem, dialect)).filter(fits);
        generic.or_else(|| stems().find_map(|stem| Self::find(TARGETS, stem)).filter(fits))
    }

    fn generic(stem: &str, dialect: Dialect) -> Option<Self> {
        let newer = (dialect == Dialect::Llvm22).then(|| Self::find(NEWER, stem));
        newer.flatten().or_else(|| Self::find(GENERIC, stem))
    }

    pub(super) fn of(intrinsic: Intrinsic, dialect: Dialect) -> Self {
        Self::generic(intrinsic.keyword(), dialect).expect("every `Intrinsic` is in generic.txt")
    }

    /// Whether this is a family of a target's intrinsics, as LLVM 19 has them.
    pub(crate) fn is_family(&self) -> bool {
        self.overloads.is_none()
    }

    fn find(table: &'static str, stem: &str) -> Option<Self> {
        memmem::find_iter(table.as_bytes(), stem.as_bytes()).find_map(|start| {
            let (before, entry) = table.split_at(start);
            let line = &before[before.rfind('\n')? + 1..];
            if !(line.starts_with(' ') && line.ends_with(' ')) {
                return None;
            }
            let (stem, rest) = entry[..entry.find([' ', '\n'])?].split_at_checked(stem.len())?;
            let overloads = match rest {
                "*" => None,
                "" => Some(""),
                _ => Some(rest.strip_prefix(':')?),
            };
            let heading = &before[memchr::memrchr(b'[', before.as_bytes())? + 1..];
            Some(Self { stem, overloads, heading: &heading[..heading.find(']')?] })
        })
    }

    pub(crate) fn intrinsic(&self) -> Option<Intrinsic> {
        Intrinsic::from_keyword(self.stem)
    }

    /// Whether the entry can be believed of a function of type `ty`.
    ///
    /// A family also matches names that LLVM has retired or not yet added. If it says that they write
    /// nothing, yet this one takes a pointer or has no result, its calls must not be taken for dead.
    pub(crate) fn is_plausible_for(&self, module: &Module, ty: Type) -> bool {
        let Some(signature) = module.function_type(ty).filter(|_| self.overloads.is_none()) else {
            return true;
        };
        let attrs = attribute_set(self.heading.split("; ").next().unwrap_or_default(), None);
        let effects = MemoryEffects::of_attributes(&attrs);
        let takes_pointer = signature.params.iter().any(|&it| module.address_space(it).is_some());
        effects.writes()
            || !attrs.has(AttrKind::WillReturn)
            || signature.result != Type::VOID && (effects.reads() || !takes_pointer)
    }

    /// The name that the intrinsic has when its function type is `ty`.
    pub(crate) fn mangled_name(&self, module: &Module, ty: Type) -> Option<String> {
        let signature = module.function_type(ty)?;
        let mut name = format!("llvm.{}", self.stem);
        for path in self.overloads?.split_terminator(',') {
            let whole = path.trim_end_matches('e');
            let (position, field) = whole.split_once('.').unwrap_or((whole, ""));
            let mut ty = match position.parse::<usize>() {
                Ok(index) => *signature.params.get(index)?,
                Err(_) => signature.result,
            };
            if let Ok(field) = field.parse() {
                ty = module.element_type(ty, field)?;
            }
            name.push('.');
            mangle(module, if whole == path { ty } else { module.scalar_type(ty) }, &mut name)?;
        }
        Some(name)
    }

    /// The attributes that the intrinsic has when its function type is `ty`.
    pub(super) fn attributes(&self, module: &Module, ty: Type) -> AttrList {
        let result_width = module.function_type(ty).and_then(|it| module.int_width(it.result));
        let mut attrs = AttrList::default();
        let mut parts = self.heading.split("; ");
        attrs.function = attribute_set(parts.next().unwrap_or_default(), None);
        for (position, words) in parts.filter_map(|part| part.split_once(' ')) {
            match position.parse() {
                Ok(index) => attrs.set_param(index, attribute_set(words, None)),
                Err(_) => attrs.result = attribute_set(words, result_width),
            }
        }
        if module.dialect == Dialect::Llvm22 {
            attrs.modernize();
        } else if module.typed_pointers {
            spell_as_llvm_14(&mut attrs.function);
        }
        attrs
    }
}

fn attribute_set(words: &str, width: Option<u32>) -> AttrSet {
    use AttrKind::{NoCallback, NoFree, NoSync, NoUnwind, WillReturn};
    let mut attrs = AttrSet::default();
    for word in words.split_whitespace() {
        let (key, value) = word.split_once('=').unwrap_or((word, ""));
        let Some(kind) = AttrKind::from_keyword(key) else {
            assert_eq!(key, "plain", "unknown attribute in the table of intrinsics");
            [NoCallback, NoFree, NoSync, NoUnwind, WillReturn]
                .into_iter()
                .for_each(|it| attrs.insert(it));
            continue;
        };
        let value = match kind {
            AttrKind::Memory => {
                let accesses: Vec<_> = value.split(',').filter_map(ModRef::from_keyword).collect();
                let rest = MemoryEffects::everywhere(accesses[accesses.len() - 1]);
                let kinds = [MemoryKind::Argument, MemoryKind::Inaccessible];
                let add = |all: MemoryEffects, (kind, access)| all.with(kind, access);
                AttrValue::Memory(kinds.into_iter().zip(accesses).fold(rest, add))
            }
            AttrKind::Range => {
                let bound = |text: &str| Some(Int::from_i64(width?, text.parse().ok()?));
                let bounds =
                    value.split_once(',').and_then(|(low, high)| bound(low).zip(bound(high)));
                let Some(bounds) = bounds else { continue };
                AttrValue::Range(Box::new(bounds))
            }
            _ => value.parse().map_or(AttrValue::None, AttrValue::Number),
        };
        attrs.insert(Attr::Known(kind, value));
    }
    attrs
}

fn spell_as_llvm_14(attrs: &mut AttrSet) {
    use AttrKind::{
        ArgMemOnly, InaccessibleMemOnly, InaccessibleMemOrArgMemOnly, ReadNone, ReadOnly, WriteOnly,
    };
    let effects = MemoryEffects::of_attributes(attrs);
    attrs.remove(AttrKind::Memory);
    attrs.remove(AttrKind::NoCallback);
    let holds = |kind: &AttrKind| {
        MemoryEffects::of_legacy_attribute(*kind).is_some_and(|it| effects.union(it) == it)
    };
    let access = [ReadNone, ReadOnly, WriteOnly].into_iter().find(holds);
    let place =
        [ArgMemOnly, InaccessibleMemOnly, InaccessibleMemOrArgMemOnly].into_iter().find(holds);
    for kind in access.into_iter().chain(place.filter(|_| access != Some(ReadNone))) {
        attrs.insert(kind);
    }
}

/// Appends the spelling that `ty` has in an intrinsic's name. Unnamed structs have none.
fn mangle(module: &Module, ty: Type, out: &mut String) -> Option<()> {
    let mut compound = |open: &str, members: &[Type], close: &str| {
        out.push_str(open);
        members.iter().try_for_each(|&member| mangle(module, member, out))?;
        out.write_str(close).ok()
    };
    match module.type_data(ty) {
        TypeData::Int(width) => compound(&format!("i{width}"), &[], ""),
        TypeData::Float(FloatKind::BFloat) => compound("bf16", &[], ""),
        TypeData::Float(FloatKind::PpcFp128) => compound("ppcf128", &[], ""),
        TypeData::Float(kind) => compound(&format!("f{}", kind.bits()), &[], ""),
        TypeData::Ptr { address_space, pointee } => {
            compound(&format!("p{address_space}"), pointee.as_slice(), "")
        }
        TypeData::Vector { element, len, scalable } => {
            compound(&format!("{}v{len}", if *scalable { "nx" } else { "" }), &[*element], "")
        }
        TypeData::Array { element, len } => compound(&format!("a{len}"), &[*element], ""),
        TypeData::Struct { fields, .. } => compound("sl_", fields, "s"),
        TypeData::Named(index) => {
            let name = module.named_structs[*index as usize].name.as_ref()?;
            compound(&format!("s_{name}"), &[], "s")
        }
        TypeData::Function(signature) => {
            let members = [&[signature.result], &*signature.params].concat();
            compound("f_", &members, if signature.variadic { "varargf" } else { "f" })
        }
        TypeData::Void => compound("isVoid", &[], ""),
        TypeData::Metadata => compound("Metadata", &[], ""),
        TypeData::X86Mmx => compound("x86mmx", &[], ""),
        TypeData::X86Amx => compound("x86amx", &[], ""),
        TypeData::Label | TypeData::Token | TypeData::Target { .. } => None,
    }
}
