//! Finds the names and numbers in a line of IR that become FileCheck variables.

use std::ops::Range;

use crate::scan::{digits, is_name, is_number, span1};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Value,
    Block,
    AttributeGroup,
    NumberedGlobal,
    NamedGlobal,
    /// With the stem of its variables' names.
    Metadata(&'static str),
}

impl Kind {
    pub fn is_local(self) -> bool {
        matches!(self, Kind::Value | Kind::Block)
    }

    /// What goes before a number to make a variable's name.
    pub fn stem(self) -> &'static str {
        match self {
            Kind::Value => "TMP",
            Kind::Block => "BB",
            Kind::AttributeGroup => "ATTR",
            Kind::NumberedGlobal => "GLOB",
            Kind::NamedGlobal => "GLOBNAMED",
            Kind::Metadata(stem) => stem,
        }
    }

    /// What a variable of this kind captures.
    pub fn regex(self) -> &'static str {
        match self {
            Kind::Value | Kind::Block => ".*",
            Kind::AttributeGroup | Kind::NumberedGlobal => "[0-9]+",
            Kind::NamedGlobal => r#"[a-zA-Z0-9_$\"\\.-]*[a-zA-Z_$\"\\.-][a-zA-Z0-9_$\"\\.-]*"#,
            Kind::Metadata(_) => "![0-9]+",
        }
    }
}

/// Attachments whose nodes get a variable named after them.
const ATTACHMENTS: &[(&str, &str)] = &[
    ("dbg", "DBG"),
    ("DIAssignID", "DIASSIGNID"),
    ("prof", "PROF"),
    ("tbaa", "TBAA"),
    ("tbaa.struct", "TBAA_STRUCT"),
    ("range", "RNG"),
    ("llvm.loop", "LOOP"),
    ("llvm.access.group", "ACC_GRP"),
];
const PLAIN_METADATA: Kind = Kind::Metadata("META");

/// A mention of a value: `lead`, `text` and `trail` together fill `span`.
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub span: Range<usize>,
    pub lead: &'a str,
    pub text: &'a str,
    pub trail: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Function,
    /// The definition of a global, where only numbered globals become variables.
    Module,
}

/// A token's kind and the lengths of its three parts.
type Shape = (Kind, usize, usize, usize);

#[derive(Clone, Copy)]
pub(super) struct Lexer {
    captures_blocks: bool,
    bracket_ends_token: bool,
}

impl Lexer {
    pub fn new(version: u32) -> Self {
        Lexer { captures_blocks: version >= 5, bracket_ends_token: version >= 6 }
    }

    pub fn tokens(self, line: &str, context: Context) -> impl Iterator<Item = Token<'_>> {
        let mut resume = 0;
        std::iter::from_fn(move || {
            let start = resume;
            let token =
                (start..line.len()).find_map(|at| self.token_at(line, at, at == start, context))?;
            // The delimiter belongs to the token that it ends.
            resume = token.span.end + 1;
            Some(token)
        })
    }

    fn token_at(self, line: &str, at: usize, leads: bool, context: Context) -> Option<Token<'_>> {
        let could_start =
            matches!(line.as_bytes()[at], b'%' | b'#' | b'@' | b'!' | b'l' | b' ' | b',' | b'(');
        if !leads && !could_start {
            return None;
        }
        let rest = line.get(at..)?;
        let (kind, lead, text, trail) = match context {
            Context::Function => self.in_function(rest, leads),
            Context::Module => in_module(rest),
        }?;
        let end = lead + text + trail;
        self.ends_token(&rest[end..]).then(|| Token {
            kind,
            span: at..at + end,
            lead: &rest[..lead],
            text: &rest[lead..lead + text],
            trail: &rest[lead + text..end],
        })
    }

    fn ends_token(self, rest: &str) -> bool {
        match rest.as_bytes().first() {
            None | Some(b',' | b'(' | b')' | b'}') => true,
            Some(b']') => self.bracket_ends_token,
            Some(byte) => byte.is_ascii_whitespace(),
        }
    }

    /// `leads` is true at the start of the line and straight after another token, the only places
    /// where the script captures a block's label, a named global or a bare metadata node.
    fn in_function(self, rest: &str, leads: bool) -> Option<Shape> {
        let named =
            |kind, lead: usize| Some((kind, lead, span1(&rest[lead..], is_name)?.0.len(), 0));
        match rest.as_bytes()[0] {
            b'%' => named(Kind::Value, 1),
            b'#' => numbered(Kind::AttributeGroup, rest, 1),
            b'@' if leads => global(rest),
            b'@' => numbered(Kind::NumberedGlobal, rest, 1),
            b'!' => attachment(rest).or_else(|| node(PLAIN_METADATA, rest, 0).filter(|_| leads)),
            b' ' | b',' | b'(' => node(PLAIN_METADATA, rest, 1),
            _ if !self.captures_blocks => None,
            _ if rest.starts_with("label %") => named(Kind::Block, "label %".len()),
            _ if leads => {
                let (label, after) = span1(rest, is_name)?;
                after.starts_with(':').then_some((Kind::Block, 0, label.len(), 1))
            }
            _ => None,
        }
    }
}

fn in_module(rest: &str) -> Option<Shape> {
    match rest.as_bytes()[0] {
        b'@' => numbered(Kind::NumberedGlobal, rest, 1),
        b'!' => node(PLAIN_METADATA, rest, 0),
        _ if rest.starts_with("attributes #") => {
            numbered(Kind::AttributeGroup, rest, "attributes #".len())
        }
        _ => None,
    }
}

fn numbered(kind: Kind, rest: &str, lead: usize) -> Option<Shape> {
    Some((kind, lead, digits(&rest[lead..])?.0.len(), 0))
}

fn node(kind: Kind, rest: &str, lead: usize) -> Option<Shape> {
    let (number, _) = digits(rest[lead..].strip_prefix('!')?)?;
    Some((kind, lead, number.len() + 1, 0))
}

fn attachment(rest: &str) -> Option<Shape> {
    let (name, after) = span1(&rest[1..], |byte| byte.is_ascii_alphabetic() || byte == b'.')?;
    let kind = match ATTACHMENTS.iter().find(|known| known.0 == name) {
        Some(known) => Kind::Metadata(known.1),
        None if name.bytes().any(|byte| byte.is_ascii_uppercase()) => return None,
        None => PLAIN_METADATA,
    };
    after.strip_prefix(' ')?;
    node(kind, rest, name.len() + 2)
}

fn global(rest: &str) -> Option<Shape> {
    let (name, _) = global_name(&rest[1..])?;
    let kind = if is_number(name) { Kind::NumberedGlobal } else { Kind::NamedGlobal };
    Some((kind, 1, name.len(), 0))
}

/// Splits after the name of a global, whose `@` has been read.
pub(super) fn global_name(text: &str) -> Option<(&str, &str)> {
    span1(text, |byte| is_name(byte) || matches!(byte, b'"' | b'\\'))
}
