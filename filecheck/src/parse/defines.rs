//! Variables that `-D` defines.

use std::ops::Range;

use bstr::ByteSlice;

use super::expression::{BlockParser, Syntax};
use super::symbols::{Symbols, read_name};
use crate::Error;
use crate::check_file::Preset;
use crate::diagnostic::{Diagnostic, Excerpt, Problem, Source, message};
use crate::numeric::Fault;

/// The definitions written out as lines, for messages to point into.
#[derive(Default)]
pub(super) struct Definitions {
    text: Vec<u8>,
    ranges: Vec<Range<usize>>,
}

impl Definitions {
    pub(super) fn new(defines: &[Vec<u8>]) -> Self {
        let Self { mut text, mut ranges } = Self::default();
        for (index, define) in defines.iter().enumerate() {
            text.extend(format!("Global define #{}: ", index + 1).bytes());
            text.extend(define);
            let is_numeric = define.starts_with(b"#") && define.contains(&b'=');
            if is_numeric {
                text.extend(b" (parsed as: [[");
                text.extend(define.replacen("=", ":", 1));
            }
            ranges.push(text.len() - define.len()..text.len());
            text.extend(if is_numeric { "]])\n" } else { "\n" }.bytes());
        }
        Self { text, ranges }
    }

    pub(super) fn apply<'a>(&'a self, symbols: &mut Symbols<'a>) -> Result<(), Error> {
        let mut errors = Vec::new();
        for range in self.ranges.iter().cloned() {
            let result = match &self.text[range.clone()] {
                [b'#', rest @ ..] if rest.contains(&b':') => self.define_number(range, symbols),
                _ => {
                    self.define_string(range, symbols).map_err(|problem| vec![self.locate(problem)])
                }
            };
            errors.extend(result.err().into_iter().flatten());
        }
        if errors.is_empty() { Ok(()) } else { Err(Error::new(errors)) }
    }

    fn locate(&self, Problem { offset, message }: Problem) -> Diagnostic {
        let place = Excerpt::at(Source::Defines, &self.text, offset);
        Diagnostic { spaced: true, ..Diagnostic::at(place, message) }
    }

    fn define_string<'a>(
        &'a self,
        range: Range<usize>,
        symbols: &mut Symbols<'a>,
    ) -> Result<(), Problem> {
        let Some((name, value)) = self.text[range.clone()].split_once_str("=") else {
            return Err(Problem::at(range.start, "missing equal sign in global definition"));
        };
        let place = range.start..range.start + name.len();
        if read_name(&self.text, place.clone())? != place || name.starts_with(b"@") {
            return Err(Problem::at(
                place.start,
                message!("invalid name in string variable definition '", name, "'"),
            ));
        }
        let id = symbols.variable_id(name);
        if symbols.variable(id).format.is_some() {
            return Err(Problem::at(
                place.start,
                message!("numeric variable with name '", name, "' already exists"),
            ));
        }
        symbols.history(id).is_string = true;
        // As in LLVM, the first definition of a string stands, but the last of a number.
        symbols.variable(id).preset.get_or_insert_with(|| Preset::Text(value.to_vec()));
        Ok(())
    }

    fn define_number<'a>(
        &'a self,
        range: Range<usize>,
        symbols: &mut Symbols<'a>,
    ) -> Result<(), Vec<Diagnostic>> {
        let block = BlockParser::new(&self.text, range.start + 1..range.end, None, symbols)
            .parse(Syntax::Full)
            .map_err(|problems| {
                problems.into_iter().map(|problem| self.locate(problem)).collect::<Vec<_>>()
            })?;
        let (Some(id), Some(expression)) = (block.defines, block.expression) else {
            return Err(vec![self.locate(Problem::at(range.end, "missing operand in expression"))]);
        };
        let value =
            expression.evaluate(|id, name| match &symbols.tables.variables[id as usize].preset {
                Some(Preset::Number(value)) => Ok(value.clone()),
                _ => Err(Fault::Undefined(name)),
            });
        let describe = |fault| match fault {
            Fault::Undefined(name) => {
                Diagnostic::plain(message!("undefined variable: ", self.text[name]))
            }
            Fault::Overflow => Diagnostic::plain("overflow error"),
        };
        let value = value.map_err(|faults| faults.into_iter().map(describe).collect::<Vec<_>>())?;
        symbols.variable(id).preset = Some(Preset::Number(value));
        Ok(())
    }
}
