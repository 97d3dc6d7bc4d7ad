//! Parses what is inside `[[#%format,NAME: == expression]]`.

use std::ops::Range;

use num_bigint::BigInt;

use super::symbols::{Symbols, read_name};
use crate::check_file::VariableId;
use crate::diagnostic::{Problem, message};
use crate::numeric::{Expression, Format, Notation, Operator, Term, radix_marker};
use crate::{limits, whitespace};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    Full,
    /// `[[@LINE+1]]`, without `#`: the variable and at most one decimal offset.
    LineOffset,
}

pub(super) struct Block {
    pub(super) format: Format,
    pub(super) defines: Option<VariableId>,
    pub(super) expression: Option<Expression>,
}

/// A parsed subexpression, whose terms have been appended.
struct Operand {
    text: Range<usize>,
    /// The format that its variables imply, or the conflicts between them.
    format: Result<Option<Format>, Vec<Problem>>,
}

pub(super) struct BlockParser<'a, 's> {
    text: &'a [u8],
    rest: Range<usize>,
    /// None on the command line.
    line: Option<u32>,
    symbols: &'s mut Symbols<'a>,
    terms: Vec<Term>,
    depth: usize,
}

impl<'a, 's> BlockParser<'a, 's> {
    pub(super) fn new(
        text: &'a [u8],
        rest: Range<usize>,
        line: Option<u32>,
        symbols: &'s mut Symbols<'a>,
    ) -> Self {
        Self { text, rest, line, symbols, terms: Vec::new(), depth: 0 }
    }

    pub(super) fn parse(mut self, syntax: Syntax) -> Result<Block, Vec<Problem>> {
        let (mut format, mut precision) = (None, 0);
        if self.rest().iter().find(|byte| b",(".contains(byte)) == Some(&b',') {
            let after = self.narrow_to(b',');
            (format, precision) = self.format()?;
            self.rest = after;
        }
        let mut definition = None;
        if self.rest().contains(&b':') {
            let after = self.narrow_to(b':');
            definition = Some(std::mem::replace(&mut self.rest, after));
        }
        let operand = self.constraint(syntax)?;
        let has_expression = operand.is_some();
        if let (None, Some(operand)) = (format, operand) {
            format = operand.format?;
        }
        let format = format.unwrap_or(Format { precision, ..Format::default() });
        let defines = definition.map(|name| self.definition(name, format)).transpose()?;
        Ok(Block { format, defines, expression: has_expression.then_some(Expression(self.terms)) })
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.rest.clone()]
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text.as_bytes());
        self.rest.start += if found { text.len() } else { 0 };
        found
    }

    fn skip_blanks(&mut self) {
        self.rest.start += whitespace::leading_blanks(self.rest());
    }

    fn trim(&mut self) {
        self.skip_blanks();
        self.rest.end = self.rest.start + whitespace::trim_end(self.rest()).len();
    }

    /// Confines parsing to what precedes `separator`, and returns what follows it.
    fn narrow_to(&mut self, separator: u8) -> Range<usize> {
        let at =
            self.rest.start + self.rest().iter().take_while(|&&byte| byte != separator).count();
        at + 1..std::mem::replace(&mut self.rest.end, at)
    }

    /// A problem with what comes next.
    fn problem(&self, message: &str) -> Problem {
        Problem::at(self.rest.start, message)
    }

    fn digits(&mut self, radix: u32) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count();
        self.rest.start += length;
        &rest[..length]
    }

    /// The format, if a conversion is named, and the precision in any case.
    fn format(&mut self) -> Result<(Option<Format>, u32), Problem> {
        const INVALID: &str = "invalid matching format specification in expression";
        self.trim();
        if !self.eat("%") {
            return Err(self.problem(INVALID));
        }
        let flag = self.rest.start;
        let prefixed = self.eat("#");
        let mut precision = 0;
        if self.eat(".") {
            let problem = self.problem("invalid precision in format specifier");
            precision = str::from_utf8(self.digits(10))
                .ok()
                .and_then(|text| text.parse().ok())
                .ok_or(problem)?;
        }
        let notation = match self.rest.next().map(|at| (at, self.text[at])) {
            None => None,
            Some((_, b'u')) => Some(Notation::Unsigned),
            Some((_, b'd')) => Some(Notation::Signed),
            Some((_, b'x')) => Some(Notation::LowerHex),
            Some((_, b'X')) => Some(Notation::UpperHex),
            Some((at, _)) => return Err(Problem::at(at, "invalid format specifier in expression")),
        };
        let format = notation.map(|notation| Format { notation, precision, prefixed });
        if prefixed && !format.is_some_and(Format::is_hex) {
            return Err(Problem::at(flag, "alternate form only supported for hex values"));
        }
        self.skip_blanks();
        if self.rest.is_empty() { Ok((format, precision)) } else { Err(self.problem(INVALID)) }
    }

    fn definition(&mut self, range: Range<usize>, format: Format) -> Result<VariableId, Problem> {
        self.rest = range;
        self.skip_blanks();
        let place = read_name(self.text, self.rest.clone())?;
        let name = &self.text[place.clone()];
        if name.starts_with(b"@") {
            return Err(Problem::at(
                place.start,
                "definition of pseudo numeric variable unsupported",
            ));
        }
        let id = self.symbols.variable_id(name);
        if self.symbols.history(id).is_string {
            return Err(Problem::at(
                place.start,
                message!("string variable with name '", name, "' already exists"),
            ));
        }
        self.rest.start = place.end;
        self.skip_blanks();
        if !self.rest.is_empty() {
            return Err(self.problem("unexpected characters after numeric variable name"));
        }
        match self.symbols.variable(id).format {
            Some(earlier) if earlier != format => {
                return Err(self.problem("format different from previous variable definition"));
            }
            Some(_) => {}
            None => {
                self.symbols.variable(id).format = Some(format);
                self.symbols.history(id).numeric_line = self.line;
            }
        }
        Ok(id)
    }

    /// The optional `==` and the optional expression after it.
    fn constraint(&mut self, syntax: Syntax) -> Result<Option<Operand>, Problem> {
        self.skip_blanks();
        let has_constraint = self.eat("==");
        self.trim();
        if self.rest.is_empty() {
            let problem = self.problem("empty numeric expression should not have a constraint");
            return if has_constraint { Err(problem) } else { Ok(None) };
        }
        let start = self.rest.start;
        let mut operand = match syntax {
            Syntax::Full => {
                self.operand(if has_constraint { "" } else { "matching constraint or " })?
            }
            Syntax::LineOffset => self.named(read_name(self.text, self.rest.clone())?, syntax)?,
        };
        while !self.rest.is_empty() {
            operand = self.infix(operand, start, syntax)?;
            if syntax == Syntax::LineOffset && !self.rest.is_empty() {
                let message =
                    message!("unexpected characters at end of expression '", self.rest(), "'");
                return Err(Problem::at(self.rest.start, message));
            }
        }
        Ok(Some(operand))
    }

    /// `alternative` is what else the text could have been meant as.
    fn operand(&mut self, alternative: &str) -> Result<Operand, Problem> {
        if self.rest().starts_with(b"(") {
            return self.nested(Self::parenthesized);
        }
        match read_name(self.text, self.rest.clone()) {
            Ok(name) => self.named(name, Syntax::Full),
            Err(_) => self.literal(Syntax::Full, alternative),
        }
    }

    fn nested(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<Operand, Problem>,
    ) -> Result<Operand, Problem> {
        if self.depth == limits::NESTING {
            return Err(
                self.problem(&format!("parentheses nest more than {} deep", limits::NESTING))
            );
        }
        self.eat("(");
        self.skip_blanks();
        self.depth += 1;
        let operand = parse(self);
        self.depth -= 1;
        operand
    }

    fn literal(&mut self, syntax: Syntax, alternative: &str) -> Result<Operand, Problem> {
        let whole = self.rest.clone();
        let negative = self.eat("-");
        let unsigned = self.rest.start;
        let (marker, radix) =
            if syntax == Syntax::Full { radix_marker(self.rest()) } else { (0, 10) };
        self.rest.start += marker;
        let ends_at_marker = self.rest.is_empty();
        let digits = self.digits(radix);
        if ends_at_marker || self.rest.start == unsigned {
            return Err(Problem::at(whole.start, format!("invalid {alternative}operand format")));
        }
        let text = whole.start..self.rest.start;
        if digits.len() > limits::DIGITS {
            return Err(Problem::at(
                text.start,
                format!("number has more than {} digits", limits::DIGITS),
            ));
        }
        let value = BigInt::parse_bytes(digits, radix).unwrap_or_default();
        self.terms.push(Term::Literal(if negative { -value } else { value }));
        Ok(Operand { text, format: Ok(None) })
    }

    /// A variable, or a call of a function.
    fn named(&mut self, place: Range<usize>, syntax: Syntax) -> Result<Operand, Problem> {
        let name = &self.text[place.clone()];
        self.rest.start = place.end;
        if self.rest()[whitespace::leading_blanks(self.rest())..].starts_with(b"(") {
            self.skip_blanks();
            return match syntax {
                Syntax::Full => self.nested(|parser| parser.call(place)),
                Syntax::LineOffset => Err(Problem::at(place.start, "unexpected function call")),
            };
        }
        if name.starts_with(b"@") && name != b"@LINE" {
            return Err(Problem::at(
                place.start,
                message!("invalid pseudo numeric variable '", name, "'"),
            ));
        }
        let id = self.symbols.variable_id(name);
        if self.line.is_some() && self.symbols.history(id).numeric_line == self.line {
            let message = message!(
                "numeric variable '",
                name,
                "' defined earlier in the same CHECK directive"
            );
            return Err(Problem::at(place.start, message));
        }
        let format = *self.symbols.variable(id).format.get_or_insert_default();
        self.terms.push(Term::Variable(id, place.clone()));
        Ok(Operand { text: place, format: Ok(Some(format)) })
    }

    fn parenthesized(&mut self) -> Result<Operand, Problem> {
        if self.rest.is_empty() {
            return Err(self.problem("missing operand in expression"));
        }
        let mut operand = self.operand("")?;
        loop {
            self.skip_blanks();
            if self.eat(")") {
                return Ok(operand);
            } else if self.rest.is_empty() {
                return Err(self.problem("missing ')' at end of nested expression"));
            }
            operand = self.infix(operand, self.rest.start, Syntax::Full)?;
        }
    }

    fn call(&mut self, place: Range<usize>) -> Result<Operand, Problem> {
        let name = &self.text[place.clone()];
        let operator = match name {
            b"add" => Operator::Add,
            b"sub" => Operator::Subtract,
            b"mul" => Operator::Multiply,
            b"div" => Operator::Divide,
            b"min" => Operator::Min,
            b"max" => Operator::Max,
            _ => {
                return Err(Problem::at(
                    place.start,
                    message!("call to undefined function '", name, "'"),
                ));
            }
        };
        let mut arguments = Vec::new();
        while !matches!(self.rest(), [] | [b')', ..]) {
            arguments.push(self.argument()?);
            if !self.eat(",") {
                break;
            }
            self.skip_blanks();
            if self.rest().starts_with(b")") {
                return Err(self.problem("missing argument"));
            }
        }
        if !self.eat(")") {
            return Err(self.problem("missing ')' at end of call expression"));
        }
        match <[Operand; 2]>::try_from(arguments) {
            // LLVM's messages quote what follows a call when they mean the call.
            Ok([left, right]) => Ok(self.combine(operator, left, right, self.rest.clone())),
            Err(arguments) => {
                let given = arguments.len().to_string();
                Err(Problem::at(
                    place.start,
                    message!("function '", name, "' takes 2 arguments but ", given, " given"),
                ))
            }
        }
    }

    fn argument(&mut self) -> Result<Operand, Problem> {
        if self.rest().starts_with(b",") {
            return Err(self.problem("missing argument"));
        }
        let start = self.rest.start;
        let mut operand = self.operand("")?;
        loop {
            self.skip_blanks();
            if matches!(self.rest(), [] | [b',' | b')', ..]) {
                return Ok(operand);
            }
            operand = self.infix(operand, start, Syntax::Full)?;
        }
    }

    /// `+` or `-` and its right operand. Messages quote the result from `start`.
    fn infix(&mut self, left: Operand, start: usize, syntax: Syntax) -> Result<Operand, Problem> {
        self.skip_blanks();
        let Some(at) = self.rest.next() else { return Ok(left) };
        let operator = match self.text[at] {
            b'+' => Operator::Add,
            b'-' => Operator::Subtract,
            other => {
                return Err(Problem::at(at, message!("unsupported operation '", [other], "'")));
            }
        };
        self.skip_blanks();
        let right = match (self.rest(), syntax) {
            ([], _) => return Err(self.problem("missing operand in expression")),
            (_, Syntax::Full) => self.operand("")?,
            ([b'(', ..], _) => {
                return Err(self.problem("parenthesized expression not permitted here"));
            }
            _ => self.literal(syntax, "")?,
        };
        Ok(self.combine(operator, left, right, start..self.rest.start))
    }

    fn combine(
        &mut self,
        operator: Operator,
        left: Operand,
        right: Operand,
        text: Range<usize>,
    ) -> Operand {
        self.terms.push(Term::Apply(operator));
        let format = match (left.format, right.format) {
            (Ok(Some(one)), Ok(Some(other))) if one != other => {
                let quote = |text: Range<usize>, format: Format| {
                    message!("'", self.text[text], "' (", format.name(), ")")
                };
                let (one, other) = (quote(left.text, one), quote(right.text, other));
                let advice = ", need an explicit format specifier";
                let message =
                    message!("implicit format conflict between ", one, " and ", other, advice);
                Err(vec![Problem::at(text.start, message)])
            }
            (Ok(one), Ok(other)) => Ok(one.or(other)),
            (one, other) => Err(one.err().into_iter().chain(other.err()).flatten().collect()),
        };
        Operand { text, format }
    }
}
