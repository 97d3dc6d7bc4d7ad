//! Splits the text of a module into tokens.

use std::borrow::Cow;

use crate::ir::{escape, unescape};

/// What follows a `%`, a `@` or a `$`, or stands before the colon of a label.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Name<'a> {
    Number(u32),
    Bare(&'a str),
    Quoted(&'a [u8]),
}

impl<'a> Name<'a> {
    pub(super) fn text(self) -> Cow<'a, str> {
        match self {
            Name::Number(number) => number.to_string().into(),
            Name::Bare(name) => name.into(),
            Name::Quoted(raw) => escape(&unescape(raw)).into(),
        }
    }

    pub(super) fn key(self) -> Key<'a> {
        match self {
            Name::Number(number) => Key::Number(number),
            _ => Key::Named(self.text()),
        }
    }
}

/// A name without the differences of spelling.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key<'a> {
    Number(u32),
    Named(Cow<'a, str>),
}

impl std::fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Key::Number(number) => number.fmt(f),
            Key::Named(name) => name.fmt(f),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    End,
    Word(&'a str),
    Label(Name<'a>),
    Local(Name<'a>),
    Global(Name<'a>),
    Comdat(Name<'a>),
    /// `!name`
    MetaName(&'a str),
    /// `!7`
    MetaNumber(u32),
    /// `#7`
    AttrGroup(u32),
    /// `#dbg_value`
    Record(&'a str),
    /// The bytes between the quotes, still escaped.
    String(&'a [u8]),
    Integer(&'a str),
    Float(&'a str),
    Punct(u8),
    Ellipsis,
    Invalid(&'static str),
}

const NAME_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128u8 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
        byte += 1;
    }
    table
};

fn is_name_byte(byte: u8) -> bool {
    NAME_BYTES[usize::from(byte)]
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a [u8],
    position: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        let position = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        Self { text, position }
    }

    /// The next token, and the offset at which it starts.
    pub(super) fn next(&mut self) -> (Token<'a>, usize) {
        self.skip_blanks();
        let start = self.position;
        let Some(&first) = self.text.get(start) else { return (Token::End, start) };
        self.position += 1;
        let token = match first {
            b'%' => self.name().map_or_else(Token::Invalid, Token::Local),
            b'@' => self.name().map_or_else(Token::Invalid, Token::Global),
            b'"' => match self.string() {
                Ok(raw) if self.eat(b':') => Token::Label(Name::Quoted(raw)),
                raw => raw.map_or_else(Token::Invalid, Token::String),
            },
            b'!' => self.metadata(),
            b'#' if self.peek().is_ascii_digit() => {
                self.number().map_or_else(Token::Invalid, Token::AttrGroup)
            }
            b'#' => Token::Record(self.take(is_name_byte)),
            b'=' | b',' | b'*' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b'(' | b')' | b'|'
            | b':' => Token::Punct(first),
            b'+' => self.numeral(start),
            b'^' => Token::Invalid("module summaries are not supported"),
            _ if is_name_byte(first) => self.word_or_label(start),
            _ => Token::Invalid("unexpected character"),
        };
        (token, start)
    }

    fn skip_blanks(&mut self) {
        while let Some(&byte) = self.text.get(self.position) {
            match byte {
                b' ' | b'\t' | b'\n' | b'\r' | 0 => self.position += 1,
                b';' => {
                    let rest = &self.text[self.position..];
                    self.position += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
                }
                _ => break,
            }
        }
    }

    fn peek(&self) -> u8 {
        self.text.get(self.position).copied().unwrap_or(0)
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        self.position += usize::from(found);
        found
    }

    /// The ASCII text from `start` to here.
    fn since(&self, start: usize) -> &'a str {
        std::str::from_utf8(&self.text[start..self.position]).unwrap_or_default()
    }

    fn take(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let start = self.position;
        self.position += self.text[start..].iter().take_while(|&&byte| wanted(byte)).count();
        self.since(start)
    }

    fn number(&mut self) -> Result<u32, &'static str> {
        self.take(|byte| byte.is_ascii_digit()).parse().or(Err("invalid value number (too large)"))
    }

    fn string(&mut self) -> Result<&'a [u8], &'static str> {
        let rest = &self.text[self.position..];
        let len = memchr::memchr(b'"', rest).ok_or("end of file in string constant")?;
        self.position += len + 1;
        Ok(&rest[..len])
    }

    fn name(&mut self) -> Result<Name<'a>, &'static str> {
        match self.peek() {
            b'"' => {
                self.position += 1;
                self.string().map(Name::Quoted)
            }
            b'0'..=b'9' => self.number().map(Name::Number),
            byte if is_name_byte(byte) => Ok(Name::Bare(self.take(is_name_byte))),
            _ => Err("expected a name"),
        }
    }

    fn metadata(&mut self) -> Token<'a> {
        if self.peek().is_ascii_digit() {
            return self.number().map_or_else(Token::Invalid, Token::MetaNumber);
        }
        match self.take(|byte| is_name_byte(byte) || byte == b'\\') {
            "" => Token::Punct(b'!'),
            name => Token::MetaName(name),
        }
    }

    fn word_or_label(&mut self, start: usize) -> Token<'a> {
        self.position = start;
        let word = self.take(is_name_byte);
        if self.eat(b':') {
            let number = word.parse().ok();
            return Token::Label(number.map_or(Name::Bare(word), Name::Number));
        }
        match word.as_bytes()[0] {
            b'$' => {
                self.position = start + 1;
                self.name().map_or_else(Token::Invalid, Token::Comdat)
            }
            b'0'..=b'9' | b'-' => self.numeral(start),
            b'.' if word == "..." => Token::Ellipsis,
            _ => self.keyword(start, word),
        }
    }

    /// A keyword ends before `-` or `.`, and an integer type after its digits: `i8-1` is two tokens.
    fn keyword(&mut self, start: usize, word: &'a str) -> Token<'a> {
        let bytes = word.as_bytes();
        let digits = bytes[1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let len = if bytes[0] == b'i' && digits > 0 {
            1 + digits
        } else {
            bytes.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count()
        };
        self.position = start + len.max(1);
        match &word[..len] {
            "" => Token::Invalid("unexpected character"),
            word if word.starts_with("u0x") || word.starts_with("s0x") => Token::Integer(word),
            word => Token::Word(word),
        }
    }

    fn numeral(&mut self, start: usize) -> Token<'a> {
        let is_digit = |byte: u8| byte.is_ascii_digit();
        self.position = start;
        if self.text[start..].starts_with(b"0x") {
            return Token::Float(self.take(|byte| byte.is_ascii_alphanumeric()));
        }
        let _ = self.eat(b'-') || self.eat(b'+');
        if self.take(is_digit).is_empty() {
            return Token::Invalid("expected a digit after the sign");
        }
        if !self.eat(b'.') {
            return Token::Integer(self.since(start));
        }
        self.take(is_digit);
        if self.eat(b'e') || self.eat(b'E') {
            let _ = self.eat(b'-') || self.eat(b'+');
            self.take(is_digit);
        }
        Token::Float(self.since(start))
    }
}
