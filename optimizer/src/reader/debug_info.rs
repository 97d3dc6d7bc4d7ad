//! Specialized metadata nodes such as `!DILocation(...)`, put into the form that LLVM prints.

use super::lexer::{Name, Token};
use super::parser::{Parsed, Parser, fail_at};
use crate::ir::{Field, Node, NodeSchema, Presence};

/// Each flag's name without its prefix, its value, and the bits of the field that it is a value of.
type FlagTable = &'static [(&'static str, u64, u64)];

const fn bit(name: &'static str, index: u32) -> (&'static str, u64, u64) {
    (name, 1 << index, 1 << index)
}

#[rustfmt::skip]
const FLAGS: FlagTable = &[
    ("Private", 1, 3), ("Protected", 2, 3), ("Public", 3, 3),
    ("SingleInheritance", 1 << 16, 3 << 16), ("MultipleInheritance", 2 << 16, 3 << 16),
    ("VirtualInheritance", 3 << 16, 3 << 16), ("IndirectVirtualBase", 36, 36),
    bit("FwdDecl", 2), bit("AppleBlock", 3), bit("ReservedBit4", 4), bit("Virtual", 5),
    bit("Artificial", 6), bit("Explicit", 7), bit("Prototyped", 8), bit("ObjcClassComplete", 9),
    bit("ObjectPointer", 10), bit("Vector", 11), bit("StaticMember", 12),
    bit("LValueReference", 13), bit("RValueReference", 14), bit("ExportSymbols", 15),
    bit("IntroducedVirtual", 18), bit("BitField", 19), bit("NoReturn", 20),
    bit("TypePassByValue", 22), bit("TypePassByReference", 23), bit("EnumClass", 24),
    bit("Thunk", 25), bit("NonTrivial", 26), bit("BigEndian", 27), bit("LittleEndian", 28),
    bit("AllCallsDescribed", 29), bit("NameIsSimplified", 30),
];

#[rustfmt::skip]
const SUBPROGRAM_FLAGS: FlagTable = &[
    bit("Virtual", 0), bit("PureVirtual", 1), bit("LocalToUnit", 2), bit("Definition", 3),
    bit("Optimized", 4), bit("Pure", 5), bit("Elemental", 6), bit("Recursive", 7),
    bit("MainSubprogram", 8), bit("Deleted", 9), bit("ObjCDirect", 11),
];

const EMISSION_KINDS: [&str; 4] = ["NoDebug", "FullDebug", "LineTablesOnly", "DebugDirectivesOnly"];

/// The fields that `spFlags` replaced, which are still read.
const OLD_SUBPROGRAM_FIELDS: [&str; 4] = ["isLocal", "isDefinition", "isOptimized", "virtuality"];

type Given<'a> = Vec<(&'a str, Field)>;

impl<'a> Parser<'a> {
    pub(super) fn specialized_node(&mut self, kind: &str) -> Parsed<Node> {
        let Some(schema) = NodeSchema::named(kind) else {
            return self.fail("expected metadata type");
        };
        let at = self.at;
        self.advance();
        self.expect(b'(')?;
        let fields = match kind {
            "DIExpression" => self.list(b')', |parser| Ok(("", parser.literal()?)))?,
            "DIArgList" => {
                self.list(b')', |parser| Ok(("", Field::Meta(parser.value_metadata()?))))?
            }
            _ => {
                let mut given = self.list(b')', |parser| parser.labelled_field(kind))?;
                if kind == "DISubprogram" {
                    upgrade_subprogram(&mut given);
                }
                arrange(&schema, given).or_else(|message| fail_at(at, message))?
            }
        };
        Ok(Node { kind: schema.name, distinct: false, fields })
    }

    fn labelled_field(&mut self, kind: &str) -> Parsed<(&'a str, Field)> {
        let Token::Label(Name::Bare(label)) = self.token else {
            return self.fail("expected field label here");
        };
        self.advance();
        let field = match (label, self.token) {
            (_, Token::String(_)) => Field::Literal(format!("\"{}\"", self.string()?).into()),
            ("flags", _) => self.flag_set("DIFlag", FLAGS)?,
            ("spFlags", _) => self.flag_set("DISPFlag", SUBPROGRAM_FLAGS)?,
            ("emissionKind", Token::Integer(_)) => {
                match EMISSION_KINDS.get(self.number::<usize>()?) {
                    Some(&name) => Field::Literal(name.into()),
                    None => return self.fail("invalid emission kind"),
                }
            }
            ("value", Token::Word(_)) if kind == "DITemplateValueParameter" => {
                self.metadata_or_null()?
            }
            ("extraData", _) | (_, Token::Word("null")) => self.metadata_or_null()?,
            (_, Token::Word(_) | Token::Integer(_)) => self.literal()?,
            _ => self.metadata_or_null()?,
        };
        Ok((label, field))
    }

    fn literal(&mut self) -> Parsed<Field> {
        match self.token {
            Token::Word(text) | Token::Integer(text) => self.accept(Field::Literal(text.into())),
            _ => self.fail("expected a number or a keyword"),
        }
    }

    fn flag_set(&mut self, prefix: &str, table: FlagTable) -> Parsed<Field> {
        let value = |word: &str| match word.strip_prefix(prefix)? {
            "Zero" => Some(0),
            name => table.iter().find(|flag| flag.0 == name).map(|flag| flag.1),
        };
        let mut bits = 0;
        loop {
            bits |= match (self.keyword(value), self.token) {
                (Some(flag), _) => flag,
                (None, Token::Integer(_)) => self.number()?,
                _ => return self.fail("invalid debug info flag"),
            };
            if !self.eat(b'|') {
                return Ok(spell_flags(bits, prefix, table));
            }
        }
    }
}

fn spell_flags(mut bits: u64, prefix: &str, table: FlagTable) -> Field {
    let mut names = Vec::new();
    for &(name, value, mask) in table {
        if bits & mask == value {
            names.push(format!("{prefix}{name}"));
            bits &= !mask;
        }
    }
    if bits != 0 || names.is_empty() {
        names.push(bits.to_string());
    }
    Field::Literal(names.join(" | ").into())
}

fn text_of<'f>(given: &'f Given, label: &str) -> Option<&'f str> {
    match &given.iter().find(|field| field.0 == label)?.1 {
        Field::Literal(text) => Some(text),
        _ => None,
    }
}

fn upgrade_subprogram(given: &mut Given) {
    if text_of(given, "spFlags").is_none() {
        let virtuality = match text_of(given, "virtuality") {
            Some("DW_VIRTUALITY_virtual" | "1") => 1,
            Some("DW_VIRTUALITY_pure_virtual" | "2") => 2,
            _ => 0,
        };
        let bits = virtuality
            | u64::from(text_of(given, "isLocal") == Some("true")) << 2
            | u64::from(text_of(given, "isDefinition") != Some("false")) << 3
            | u64::from(text_of(given, "isOptimized") == Some("true")) << 4;
        given.push(("spFlags", spell_flags(bits, "DISPFlag", SUBPROGRAM_FLAGS)));
    }
    // Only a virtual function shows an index of zero.
    let is_virtual = text_of(given, "spFlags").is_some_and(|flags| flags.contains("Virtual"));
    let has_index = text_of(given, "virtualIndex").is_some_and(|index| index != "0");
    given.retain(|(label, _)| {
        !OLD_SUBPROGRAM_FIELDS.contains(label) && (has_index || *label != "virtualIndex")
    });
    if is_virtual && !has_index {
        given.push(("virtualIndex", Field::Literal("0".into())));
    }
}

/// Puts fields in the schema's order, without those that have their default value.
fn arrange(schema: &NodeSchema, mut given: Given) -> Result<Vec<(&'static str, Field)>, String> {
    let mut fields = Vec::with_capacity(given.len());
    for (label, presence) in schema.fields() {
        let index = given.iter().position(|field| field.0 == label);
        let field = index.map(|index| given.swap_remove(index).1);
        let shown = match (presence, field) {
            (Presence::Always("null"), None) => Some(Field::Null),
            (Presence::Always(default), None) => Some(Field::Literal(default.into())),
            (Presence::Always(_), field) => field,
            (_, Some(Field::Null)) => None,
            (Presence::UnlessEmpty, Some(Field::Literal(text))) => {
                (!matches!(&*text, "0" | "false" | "\"\"")).then_some(Field::Literal(text))
            }
            (Presence::Unless(default), Some(Field::Literal(text))) if *text == *default => None,
            (_, field) => field,
        };
        fields.extend(shown.map(|field| (label, field)));
    }
    match given.first() {
        Some((label, _)) => Err(format!("invalid or repeated field '{label}' in !{}", schema.name)),
        None => Ok(fields),
    }
}
