//! Reads a check's pattern, or a line of output, as words and bracketed runs of words.

use std::collections::HashSet;

use alight_filecheck::WrittenVariable;

/// Deeper brackets are read as plain marks.
const DEEPEST: usize = 16;
const BRACKETS: [(char, char); 4] = [('(', ')'), ('[', ']'), ('{', '}'), ('<', '>')];
/// Constants that are written with a blank before their parenthesis.
const SPACED_HEADS: [&str; 3] = ["splat", "shufflevector", "insertelement"];
const NAMED_CONSTANTS: [&str; 6] = ["true", "false", "null", "zeroinitializer", "poison", "undef"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// `%name`.
    Value,
    Number,
    Word,
    Mark,
    /// Brackets with all that they hold, and any word that heads them: `range(i8 0, 4)`.
    Brackets,
}

pub(super) struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    /// For brackets, the text up to and with the opening one; for `align 4`, its first word.
    pub head: &'a str,
    pub inner: Vec<Token<'a>>,
}

impl<'a> Token<'a> {
    /// The type and value that every lane of a vector constant has, however LLVM spells that.
    pub fn splat(&self) -> Option<&[Token<'a>]> {
        let mut parts = self.inner.split(|token| token.text == ",");
        let first = parts.next().filter(|first| first.len() > 1)?;
        let is_first = |lane: &[Token]| texts(lane).eq(texts(first));
        match self.head {
            "splat (" => Some(first),
            "<" if self.is_vector() && parts.all(is_first) => Some(first),
            "shufflevector (" if self.text.ends_with("zeroinitializer)") => {
                let insertion = first.last().filter(|last| last.head == "insertelement (")?;
                insertion.inner.split(|token| token.text == ",").nth(1)
            }
            _ => None,
        }
    }

    /// `<i8 1, i8 2>`, but not the type `<2 x i8>`.
    fn is_vector(&self) -> bool {
        self.head == "<" && self.inner.len() > 1 && is_type(self.inner[0].text)
    }

    pub fn is_constant(&self) -> bool {
        self.class == Class::Number
            || NAMED_CONSTANTS.contains(&self.text)
            || self.is_vector()
            || self.splat().is_some()
    }

    /// Its text, less what brackets hold.
    pub fn outline(&self) -> String {
        match BRACKETS.iter().find(|(opening, _)| self.head.ends_with(*opening)) {
            Some((_, closing)) if self.class == Class::Brackets => {
                format!("{}…{closing}", self.head)
            }
            _ => self.text.to_owned(),
        }
    }
}

pub(super) fn texts<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    tokens.iter().map(|token| token.text)
}

/// The width of `i8` and its kin.
pub(super) fn integer_width(word: &str) -> Option<u32> {
    word.strip_prefix('i')?.parse().ok()
}

pub(super) fn is_type(word: &str) -> bool {
    let named = ["ptr", "void", "half", "bfloat", "float", "double", "fp128", "x86_fp80"];
    integer_width(word).is_some() || named.contains(&word) || word == "ppc_fp128"
}

pub(super) fn tokens(line: &str) -> Vec<Token<'_>> {
    Reader { rest: line }.until(None, 0)
}

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn until(&mut self, closing: Option<char>, depth: usize) -> Vec<Token<'a>> {
        let mut tokens = Vec::new();
        loop {
            self.rest = self.rest.trim_start();
            match self.rest.chars().next() {
                Some(next) if Some(next) == closing => self.rest = &self.rest[1..],
                Some(next) => {
                    tokens.push(self.token(next, depth));
                    continue;
                }
                None => {}
            }
            return tokens;
        }
    }

    fn token(&mut self, first: char, depth: usize) -> Token<'a> {
        let start = self.rest;
        let (word, after) = start.split_at(word_length(start));
        let length = match word {
            "" => first.len_utf8(),
            _ if after.starts_with('(') && !word.starts_with(['%', '@', '"']) => word.len() + 1,
            _ if after.starts_with(" (") && SPACED_HEADS.contains(&word) => word.len() + 2,
            _ => word.len(),
        };
        let head = &start[..length];
        self.rest = &start[length..];
        // As one word, an alignment is not mistaken for an operand.
        let number = self.rest.strip_prefix(' ').filter(|_| word == "align");
        if let Some(number) = number.filter(|text| text.starts_with(|c: char| c.is_ascii_digit())) {
            self.rest = &number[word_length(number)..];
            let text = &start[..start.len() - self.rest.len()];
            return Token { class: Class::Word, text, head, inner: Vec::new() };
        }
        let brackets = BRACKETS.iter().find(|(opening, _)| head.ends_with(*opening));
        if let Some((_, closing)) = brackets.filter(|_| depth < DEEPEST) {
            let inner = self.until(Some(*closing), depth + 1);
            let text = &start[..start.len() - self.rest.len()];
            return Token { class: Class::Brackets, text, head, inner };
        }
        let is_number = word.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
        let class = match first {
            _ if word.is_empty() => Class::Mark,
            '%' => Class::Value,
            _ if is_number => Class::Number,
            _ => Class::Word,
        };
        Token { class, text: head, head, inner: Vec::new() }
    }
}

/// A string, a regex or a variable is part of a word.
fn word_length(text: &str) -> usize {
    let mut length = 0;
    while let Some(next) = text[length..].chars().next() {
        let rest = &text[length..];
        let step = match next {
            '"' => rest[1..].find('"').map(|end| end + 2),
            '{' if rest.starts_with("{{") => near(rest).find("}}").map(|end| end + 2),
            '[' => variable(rest).map(|found| found.range.end),
            _ if next.is_alphanumeric() || "_.%@$#!-+".contains(next) => Some(next.len_utf8()),
            _ => None,
        };
        let Some(step) = step else { break };
        length += step;
    }
    length
}

/// As much of `text` as a regex or a variable at its start may take, so that reading stays linear.
fn near(text: &str) -> &str {
    &text[..text.floor_char_boundary(500)]
}

/// The variable that `text` starts with.
fn variable(text: &str) -> Option<WrittenVariable<'_>> {
    WrittenVariable::at(near(text), 0)
}

/// Writes successive patterns as the output that they stand for: a captured value becomes `%name`,
/// and any other variable `[[NAME]]`, whether it is defined or used there.
#[derive(Default)]
pub(super) struct Speller<'a> {
    values: HashSet<&'a str>,
}

impl<'a> Speller<'a> {
    pub fn spell(&mut self, pattern: &'a str) -> String {
        let (mut text, mut rest) = (String::with_capacity(pattern.len()), pattern.trim());
        while let Some(start) = rest.find('[') {
            text.push_str(&rest[..start]);
            let Some(WrittenVariable { name, regex, range }) = variable(&rest[start..]) else {
                text.push('[');
                rest = &rest[start + 1..];
                continue;
            };
            if regex.is_some_and(|regex| regex.starts_with('%')) {
                self.values.insert(name);
            }
            if text.ends_with('%') || self.values.contains(name) {
                text.extend((!text.ends_with('%')).then_some('%'));
                text.extend(name.chars().map(|c| c.to_ascii_lowercase()));
            } else {
                text.extend(["[[", name, "]]"]);
            }
            rest = &rest[start + range.end..];
        }
        text + rest
    }
}
