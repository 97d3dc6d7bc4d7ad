//! Boolean expressions over features, as in REQUIRES, UNSUPPORTED, XFAIL and `%if`.

use std::collections::BTreeSet;

use fancy_regex::Regex;

use crate::python_regex;

/// How deep an expression, or `%if`, may nest.
pub const NESTING: usize = 200;

/// The names that count as true.
pub type Features = BTreeSet<String>;

const OPERATORS: [&str; 5] = ["(", ")", "!", "&&", "||"];
const END: &str = "<end of expression>";

/// An expression and its text.
pub struct Condition {
    /// As written.
    pub text: String,
    expression: Expression,
}

enum Expression {
    Feature(String),
    /// A name with `{{regex}}` parts, true when some feature matches it whole.
    Pattern(Box<Regex>),
    Not(Box<Expression>),
    All(Vec<Expression>),
    Any(Vec<Expression>),
}

impl Condition {
    /// XFAIL's `*`.
    pub(crate) fn always() -> Self {
        Self { text: "*".to_owned(), expression: Expression::All(Vec::new()) }
    }

    /// The error is in lit's words.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut parser = Parser { rest: text, token: None, depth: 0 };
        let expression =
            parser.whole().map_err(|cause| format!("{cause}\nin expression: '{text}'"))?;
        Ok(Self { text: text.to_owned(), expression })
    }

    /// Its value. It is an error for a regex to give up.
    pub fn holds(&self, features: &Features) -> Result<bool, String> {
        self.holds_on(features, "")
    }

    /// As in lit 15, where any part of the target's `triple` is a feature too.
    pub fn holds_on(&self, features: &Features, triple: &str) -> Result<bool, String> {
        let holds = self.expression.holds(features, triple);
        holds.map_err(|error| format!("gave up on '{}': {error}", self.text))
    }

    /// The names in the expression, as written.
    pub fn feature_names(&self) -> impl Iterator<Item = &str> {
        let mut parser = Parser { rest: &self.text, token: None, depth: 0 };
        let tokens = std::iter::from_fn(move || parser.advance().ok().and(parser.token));
        tokens.filter(|token| !OPERATORS.contains(token))
    }
}

impl Expression {
    fn holds(&self, features: &Features, triple: &str) -> fancy_regex::Result<bool> {
        let holds = |part: &Self| part.holds(features, triple);
        match self {
            Self::Feature(name) => {
                Ok(name == "true" || features.contains(name) || triple.contains(name))
            }
            Self::Pattern(regex) => {
                let names = features.iter().map(String::as_str).chain(["true"]);
                any(names.map(|name| regex.is_match(name)))
            }
            Self::Not(inner) => Ok(!holds(inner)?),
            Self::All(parts) => Ok(!any(parts.iter().map(|part| Ok(!holds(part)?)))?),
            Self::Any(parts) => any(parts.iter().map(holds)),
        }
    }
}

/// A regex that gives up has not said no.
fn any(mut answers: impl Iterator<Item = fancy_regex::Result<bool>>) -> fancy_regex::Result<bool> {
    answers.find(|answer| !matches!(answer, Ok(false))).unwrap_or(Ok(false))
}

struct Parser<'a> {
    rest: &'a str,
    token: Option<&'a str>,
    depth: usize,
}

impl Parser<'_> {
    fn whole(&mut self) -> Result<Expression, String> {
        self.advance()?;
        let expression = self.any()?;
        match self.token {
            None => Ok(expression),
            Some(_) => Err(self.expected(END)),
        }
    }

    fn any(&mut self) -> Result<Expression, String> {
        self.separated("||", Self::all).map(Expression::Any)
    }

    fn all(&mut self) -> Result<Expression, String> {
        self.separated("&&", Self::term).map(Expression::All)
    }

    fn separated(
        &mut self,
        operator: &str,
        part: fn(&mut Self) -> Result<Expression, String>,
    ) -> Result<Vec<Expression>, String> {
        let mut parts = vec![part(self)?];
        while self.accept(operator)? {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn term(&mut self) -> Result<Expression, String> {
        self.depth += 1;
        if self.depth > NESTING {
            return Err(format!("the expression is nested more than {NESTING} deep"));
        }
        let expression = if self.accept("!")? {
            Expression::Not(Box::new(self.term()?))
        } else if self.accept("(")? {
            let inner = self.any()?;
            if !self.accept(")")? {
                return Err(self.expected("')'"));
            }
            inner
        } else {
            let name = self.token.filter(|token| !matches!(*token, ")" | "&&" | "||"));
            let name = name.ok_or_else(|| self.expected("'!', '(', '{{', or identifier"))?;
            self.advance()?;
            feature(name)?
        };
        self.depth -= 1;
        Ok(expression)
    }

    fn expected(&self, what: &str) -> String {
        let have = self.token.map_or(END.to_owned(), |token| format!("'{token}'"));
        format!("expected: {what}\nhave: {have}")
    }

    fn accept(&mut self, token: &str) -> Result<bool, String> {
        let found = self.token == Some(token);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn advance(&mut self) -> Result<(), String> {
        let text = self.rest.trim_start();
        let operator = OPERATORS.into_iter().find(|operator| text.starts_with(operator));
        let length = operator.map_or_else(|| name_parts(text).map(str::len).sum(), str::len);
        if length == 0 && !text.is_empty() {
            return Err(format!("couldn't parse text: '{text}'"));
        }
        let (token, rest) = text.split_at(length);
        (self.token, self.rest) = ((length > 0).then_some(token), rest);
        Ok(())
    }
}

/// The plain and `{{regex}}` parts of the name that `text` starts with.
fn name_parts(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length = match text.strip_prefix("{{") {
            Some(inner) => inner.match_indices("}}").find(|(at, _)| *at > 0)?.0 + "{{}}".len(),
            None => text
                .find(|c: char| !c.is_ascii_alphanumeric() && !"-+=._".contains(c))
                .unwrap_or(text.len()),
        };
        let part;
        (part, text) = text.split_at(length);
        (length > 0).then_some(part)
    })
}

fn feature(name: &str) -> Result<Expression, String> {
    if !name.contains("{{") {
        return Ok(Expression::Feature(name.to_owned()));
    }
    let pattern: String = name_parts(name)
        .map(|part| match part.strip_prefix("{{").and_then(|part| part.strip_suffix("}}")) {
            Some(regex) => format!("(?:{regex})"),
            None => regex::escape(part),
        })
        .collect();
    Ok(Expression::Pattern(Box::new(python_regex::compile(&format!("^{pattern}$"))?)))
}
