//! The parser's state, and its steps over single tokens.

use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::MAX_NESTING;
use super::body::Body;
use super::lexer::{Key, Lexer, Token};
use crate::diagnostic::Diagnostic;
use crate::ir::{Align, AttrSet, Global, Inst, Meta, Module, Text, Type, escape, unescape};

pub(super) type Parsed<T> = Result<T, Diagnostic>;

/// Something that may be used before its definition.
pub(super) struct Symbol<T> {
    pub(super) handle: T,
    /// Where it was first used, until it is defined.
    pub(super) undefined_at: Option<usize>,
}

/// The first place at which a symbol that is still undefined was used.
pub(super) fn first_undefined<K, T>(symbols: &FxHashMap<K, Symbol<T>>) -> Option<(&K, usize)> {
    let undefined = symbols.iter().filter_map(|(key, symbol)| Some((key, symbol.undefined_at?)));
    undefined.min_by_key(|&(_, at)| at)
}

/// A use of `#7` by a global, or by a call in its body.
pub(super) struct GroupUse {
    pub(super) global: Global,
    pub(super) call: Option<Inst>,
    pub(super) group: u32,
}

pub(super) struct Checkpoint<'a>(Lexer<'a>, Token<'a>, usize);

pub(super) struct Parser<'a> {
    pub(super) text: &'a [u8],
    lexer: Lexer<'a>,
    pub(super) token: Token<'a>,
    /// The offset of `token`.
    pub(super) at: usize,
    depth: usize,
    pub(super) module: Module,
    /// The function being read.
    pub(super) body: Option<Body<'a>>,
    pub(super) types: FxHashMap<Key<'a>, Symbol<Type>>,
    /// What `type_depth` has found, by type and by whether it let types without a size pass.
    pub(super) type_depths: FxHashMap<(Type, bool), usize>,
    /// Each global, with the type of its address.
    pub(super) globals: FxHashMap<Key<'a>, Symbol<(Global, Type)>>,
    pub(super) next_global_number: u32,
    /// Each named struct, and where it is defined.
    pub(super) defined_structs: Vec<(Type, usize)>,
    /// The types that must have a size by the end of the file, and where each is used.
    pub(super) sized_types: Vec<(Type, usize)>,
    pub(super) nodes: FxHashMap<u32, Symbol<Meta>>,
    pub(super) comdats: FxHashMap<Text, Symbol<()>>,
    pub(super) groups: FxHashMap<u32, AttrSet>,
    pub(super) group_uses: Vec<GroupUse>,
    pub(super) block_addresses: Vec<(Global, Key<'a>, usize)>,
    pub(super) numbered_blocks: FxHashMap<(Global, u32), crate::ir::Block>,
    pub(super) mixes_pointer_styles: bool,
    pub(super) wants_typed_pointers: bool,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a [u8], name: &str) -> Self {
        let mut lexer = Lexer::new(text);
        let (token, at) = lexer.next();
        let mut module = Module::default();
        module.id = name.to_owned();
        module.source_filename = escape(name.as_bytes()).into();
        Self {
            text,
            lexer,
            token,
            at,
            depth: 0,
            module,
            body: None,
            types: FxHashMap::default(),
            type_depths: FxHashMap::default(),
            globals: FxHashMap::default(),
            next_global_number: 0,
            defined_structs: Vec::new(),
            sized_types: Vec::new(),
            nodes: FxHashMap::default(),
            comdats: FxHashMap::default(),
            groups: FxHashMap::default(),
            group_uses: Vec::new(),
            block_addresses: Vec::new(),
            numbered_blocks: FxHashMap::default(),
            mixes_pointer_styles: false,
            wants_typed_pointers: false,
        }
    }

    pub(super) fn advance(&mut self) {
        (self.token, self.at) = self.lexer.next();
    }

    /// Steps over the current token, which means `value`.
    pub(super) fn accept<T>(&mut self, value: T) -> Parsed<T> {
        self.advance();
        Ok(value)
    }

    pub(super) fn token_after(&self) -> Token<'a> {
        self.lexer.clone().next().0
    }

    /// A place in the text that `restore` returns to.
    pub(super) fn checkpoint(&self) -> Checkpoint<'a> {
        Checkpoint(self.lexer.clone(), self.token, self.at)
    }

    pub(super) fn restore(&mut self, checkpoint: Checkpoint<'a>) {
        Checkpoint(self.lexer, self.token, self.at) = checkpoint;
    }

    /// An error at the current token.
    #[cold]
    pub(super) fn fail<T>(&self, message: impl Into<String>) -> Parsed<T> {
        match self.token {
            Token::Invalid(cause) => fail_at(self.at, cause),
            _ => fail_at(self.at, message),
        }
    }

    /// Runs `parse` one level deeper, so that input cannot exhaust the stack.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            return self.fail(format!("nesting is deeper than the limit of {MAX_NESTING} levels"));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    pub(super) fn is(&self, punct: u8) -> bool {
        matches!(self.token, Token::Punct(found) if found == punct)
    }

    pub(super) fn eat(&mut self, punct: u8) -> bool {
        let found = self.is(punct);
        if found {
            self.advance();
        }
        found
    }

    pub(super) fn expect(&mut self, punct: u8) -> Parsed<()> {
        if self.eat(punct) { Ok(()) } else { self.fail(format!("expected '{}'", punct as char)) }
    }

    /// Takes a word for which `meaning` has an answer.
    pub(super) fn keyword<T>(&mut self, meaning: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let Token::Word(word) = self.token else { return None };
        meaning(word).inspect(|_| self.advance())
    }

    pub(super) fn eat_word(&mut self, wanted: &str) -> bool {
        self.keyword(|word| (word == wanted).then_some(())).is_some()
    }

    pub(super) fn one_of(&mut self, words: &[&'static str]) -> Option<&'static str> {
        self.keyword(|word| words.iter().copied().find(|&known| known == word))
    }

    pub(super) fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { self.fail(format!("expected '{word}'")) }
    }

    /// Takes a comma, unless it begins an instruction's metadata attachments.
    pub(super) fn eat_operand_comma(&mut self) -> bool {
        self.is(b',') && !matches!(self.token_after(), Token::MetaName(_)) && self.eat(b',')
    }

    /// Items with commas between them, up to and including `close`.
    pub(super) fn list<T>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        if self.eat(close) {
            return Ok(items);
        }
        loop {
            items.push(item(self)?);
            if self.eat(close) {
                return Ok(items);
            }
            if !self.eat(b',') {
                return self.fail(format!("expected ',' or '{}'", close as char));
            }
        }
    }

    pub(super) fn parenthesized<T>(
        &mut self,
        inner: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.expect(b'(')?;
        let value = inner(self)?;
        self.expect(b')')?;
        Ok(value)
    }

    pub(super) fn number<T: FromStr>(&mut self) -> Parsed<T> {
        let Token::Integer(digits) = self.token else { return self.fail("expected integer") };
        match digits.parse() {
            Ok(number) => self.accept(number),
            Err(_) => self.fail("integer is out of range"),
        }
    }

    pub(super) fn string(&mut self) -> Parsed<Text> {
        let Token::String(raw) = self.token else { return self.fail("expected string constant") };
        self.accept(escape(&unescape(raw)).into())
    }

    pub(super) fn alignment(&mut self) -> Parsed<Align> {
        let at = self.at;
        match Align::new(self.number()?) {
            Some(align) if align.bytes() <= 1 << 32 => Ok(align),
            Some(_) => fail_at(at, "huge alignments are not supported yet"),
            None => fail_at(at, "alignment is not a power of two"),
        }
    }

    /// An optional `addrspace(N)`.
    pub(super) fn address_space(&mut self) -> Parsed<Option<u32>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        self.parenthesized(|parser| {
            let layout = &parser.module.data_layout;
            match parser.token {
                Token::String(b"A") => parser.accept(layout.alloca_address_space),
                Token::String(b"G") => parser.accept(layout.globals_address_space),
                Token::String(b"P") => parser.accept(layout.program_address_space),
                _ => parser.number(),
            }
            .map(Some)
        })
    }

    pub(super) fn type_name(&self, ty: Type) -> String {
        crate::printer::type_name(&self.module, ty)
    }
}

#[cold]
pub(super) fn fail_at<T>(at: usize, message: impl Into<String>) -> Parsed<T> {
    Err(Diagnostic::new(at, message))
}
