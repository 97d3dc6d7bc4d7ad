//! Splits a pattern into text, `{{regexes}}` and `[[substitution blocks]]`.

use std::borrow::Cow;
use std::ops::Range;

use super::expression::{BlockParser, Syntax};
use super::symbols::{Symbols, read_name};
use crate::Kind;
use crate::check_file::{Entry, FragmentId, NumberBlock, NumberValue, Part, Role};
use crate::diagnostic::{Problem, message};
use crate::whitespace::is_blank;

pub(super) struct PatternError {
    pub(super) problems: Vec<Problem>,
    pub(super) exit_code: u8,
    /// See [`crate::diagnostic::Diagnostic::spaced`].
    pub(super) spaced: bool,
}

impl From<Problem> for PatternError {
    fn from(problem: Problem) -> Self {
        Self { problems: vec![problem], exit_code: 2, spaced: false }
    }
}

impl PatternError {
    fn spaced(problems: impl Into<Vec<Problem>>) -> Self {
        Self { problems: problems.into(), exit_code: 2, spaced: true }
    }
}

pub(super) struct PatternParser<'a, 's> {
    /// All patterns up to the end of this one.
    text: &'a [u8],
    entry: &'s Entry,
    symbols: &'s mut Symbols<'a>,
    first_part: usize,
    groups: usize,
}

impl<'a, 's> PatternParser<'a, 's> {
    pub(super) fn new(patterns: &'a [u8], entry: &'s Entry, symbols: &'s mut Symbols<'a>) -> Self {
        let first_part = symbols.tables.parts.len();
        Self { text: &patterns[..entry.pattern.range().end], entry, symbols, first_part, groups: 0 }
    }

    /// Appends the pattern's parts to the tables.
    pub(super) fn parse(mut self, prefix: &str) -> Result<(), PatternError> {
        let Range { start: mut at, end } = self.entry.pattern.range();
        if (at == end) != (self.entry.kind == Kind::Empty) {
            let found = if at == end {
                "empty check string"
            } else {
                "non-empty check string for empty check"
            };
            return Err(
                Problem::at(at, message!("found ", found, " with prefix '", prefix, ":'")).into()
            );
        }
        while at < end {
            let (role, next) = match self.text[at..] {
                _ if self.entry.literal => (Role::Text, end),
                [b'{', b'{', ..] => self.regex(at)?,
                [b'[', b'[', b'[', ..] => (Role::Text, at + 1),
                [b'[', b'[', ..] => self.block(at)?,
                _ => (Role::Text, self.text_end(at + 1)),
            };
            self.symbols.tables.parts.push(Part { span: (at..next).into(), role });
            at = next;
        }
        Ok(())
    }

    fn text_end(&self, from: usize) -> usize {
        memchr::memchr2_iter(b'{', b'[', &self.text[from..])
            .map(|found| from + found)
            .find(|&at| self.text.get(at + 1) == Some(&self.text[at]))
            .unwrap_or(self.text.len())
    }

    fn regex(&mut self, start: usize) -> Result<(Role, usize), PatternError> {
        let rest = &self.text[start..];
        let Some(close) = rest.windows(2).position(|pair| pair == b"}}") else {
            return Err(Problem::at(start, "found start of regex string with no end '}}'").into());
        };
        let grouped = memchr::memchr(b'|', rest).is_some();
        self.groups += usize::from(grouped);
        let fragment = self.fragment(rest[2..close].into(), start + 2)?;
        Ok((Role::Regex { fragment, grouped }, start + close + 2))
    }

    fn fragment(&mut self, regex: Cow<'a, [u8]>, at: usize) -> Result<FragmentId, PatternError> {
        let id = self
            .symbols
            .fragment_id(regex)
            .map_err(|error| Problem::at(at, format!("invalid regex: {error}")))?;
        self.groups += self.symbols.tables.fragments[id as usize].groups;
        Ok(id)
    }

    fn block(&mut self, start: usize) -> Result<(Role, usize), PatternError> {
        let inside = start + 2..block_end(self.text, start)?;
        let role = if self.text[inside.start] == b'#' {
            self.number(inside.start + 1..inside.end, Syntax::Full)?
        } else {
            self.string(inside.clone())?
        };
        Ok((role, inside.end + 2))
    }

    fn string(&mut self, inside: Range<usize>) -> Result<Role, PatternError> {
        let text = &self.text[inside.clone()];
        let colon = match text.iter().position(|&byte| byte == b':' || is_blank(byte)) {
            Some(at) if text[at] != b':' => {
                return Err(Problem::at(inside.start + at, "unexpected whitespace").into());
            }
            found => found.map(|at| inside.start + at),
        };
        let name = read_name(self.text, inside.clone()).map_err(PatternError::spaced)?;
        let is_pseudo = text[0] == b'@';
        match colon {
            Some(colon) if is_pseudo || colon != name.end => {
                Err(Problem::at(name.start, "invalid name in string variable definition").into())
            }
            Some(colon) => self.string_definition(name, colon + 1..inside.end),
            None if is_pseudo => self.number(inside, Syntax::LineOffset),
            None if name != inside => {
                Err(Problem::at(name.start, "invalid name in string variable use").into())
            }
            None => self.string_use(name),
        }
    }

    fn string_definition(
        &mut self,
        name: Range<usize>,
        regex: Range<usize>,
    ) -> Result<Role, PatternError> {
        let variable = self.symbols.variable_id(&self.text[name.clone()]);
        if self.symbols.variable(variable).format.is_some() {
            let message = message!(
                "numeric variable with name '",
                self.text[name.clone()],
                "' already exists"
            );
            return Err(Problem::at(name.start, message).into());
        }
        self.groups += 1;
        let history = self.symbols.history(variable);
        history.is_string = true;
        history.captured = Some((self.first_part, self.groups));
        let fragment = match &self.text[regex.clone()] {
            [] => None,
            text => Some(self.fragment(text.into(), regex.start)?),
        };
        Ok(Role::Define { variable, fragment })
    }

    fn string_use(&mut self, name: Range<usize>) -> Result<Role, PatternError> {
        let variable = self.symbols.variable_id(&self.text[name.clone()]);
        match self
            .symbols
            .history(variable)
            .captured
            .filter(|&(pattern, _)| pattern == self.first_part)
        {
            None => Ok(Role::Use { variable }),
            // LLVM stops at nine, as its regexes spell a back-reference with one digit.
            Some((_, group)) => match u8::try_from(group) {
                Ok(group) => Ok(Role::Repeat { variable, group }),
                Err(_) => {
                    let message = "Can't back-reference more than 255 variables";
                    Err(Problem::at(name.start, message).into())
                }
            },
        }
    }

    fn number(&mut self, inside: Range<usize>, syntax: Syntax) -> Result<Role, PatternError> {
        let line = Some(self.entry.line).filter(|&line| line != 0);
        let block = BlockParser::new(self.text, inside.clone(), line, self.symbols)
            .parse(syntax)
            .map_err(PatternError::spaced)?;
        let defines = block.defines.is_some();
        self.groups += usize::from(defines);
        let value = match block.expression {
            Some(expression) => NumberValue::Equal(expression),
            None => NumberValue::Any(
                self.fragment(block.format.regex().into_bytes().into(), inside.start)?,
            ),
        };
        let numbers = &mut self.symbols.tables.numbers;
        numbers.push(NumberBlock {
            span: inside.into(),
            format: block.format,
            defines: block.defines,
            value,
        });
        Ok(Role::Number(numbers.len() as u32 - 1))
    }
}

/// The `]]` that closes the block at `start`. Brackets nest, and a backslash hides a byte.
pub(super) fn block_end(text: &[u8], start: usize) -> Result<usize, PatternError> {
    let (mut at, mut depth) = (start + 2, 0);
    while at < text.len() {
        match text[at..] {
            [b']', b']', ..] if depth == 0 => return Ok(at),
            [b']', ..] if depth == 0 => {
                let problem = Problem::at(at, "missing closing \"]\" for regex variable");
                return Err(PatternError { exit_code: 1, ..problem.into() });
            }
            [b']', ..] => depth -= 1,
            [b'[', ..] => depth += 1,
            [b'\\', ..] => at += 1,
            _ => {}
        }
        at += 1;
    }
    Err(Problem::at(start, "Invalid substitution block, no ]] found").into())
}
