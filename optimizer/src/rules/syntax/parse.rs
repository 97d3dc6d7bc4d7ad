//! Turns one statement into a tree. Operators and shorthands become plain calls here.

use super::vocabulary;

#[derive(Clone, Debug)]
pub(super) enum Term {
    Name(String),
    Number(i16),
    Call(Call),
    /// `name@term`
    Named(String, Box<Term>),
    /// `term:name`
    Typed(Box<Term>, String),
    /// `term in set`
    In(Box<Term>, u16),
}

/// `name![flags]"label"(args)`
#[derive(Clone, Debug, Default)]
pub(super) struct Call {
    pub(super) name: String,
    pub(super) one_use: bool,
    pub(super) flags: Vec<(String, FlagTerm)>,
    pub(super) label: Option<String>,
    pub(super) args: Vec<Term>,
}

#[derive(Clone, Debug)]
pub(super) enum FlagTerm {
    Set,
    Clear,
    /// `flag=term`; `flag?` is short for `flag=flag`.
    Equals(Term),
}

pub(super) struct Statement {
    pub(super) pattern: Term,
    pub(super) guard: Option<Term>,
    pub(super) profit: Option<Term>,
    pub(super) result: Term,
}

/// Infix operators and the calls that they stand for, the loosest first.
const LEVELS: [&[(&str, &str)]; 9] = [
    &[("||", "||")],
    &[("&&", "&&")],
    &[
        ("==", "eq"),
        ("!=", "ne"),
        ("<", "ult"),
        ("<=", "ule"),
        (">", "ugt"),
        (">=", "uge"),
        ("<s", "slt"),
        ("<=s", "sle"),
        (">s", "sgt"),
        (">=s", "sge"),
    ],
    &[("|", "or")],
    &[("^", "xor")],
    &[("&", "and")],
    &[("<<", "shl"), (">>", "lshr")],
    &[("+", "add"), ("-", "sub")],
    &[("*", "mul"), ("/", "udiv"), ("%", "urem")],
];

const LONG_TOKENS: [&str; 13] =
    ["<=s", ">=s", "<s", ">s", "<=", ">=", "==", "!=", "=>", "<<", ">>", "&&", "||"];

pub(super) fn statement(text: &str) -> Result<Statement, String> {
    let mut parser = Parser { rest: text };
    let pattern = parser.term()?;
    let guard = parser.clause("if")?;
    let profit = parser.clause("when")?;
    parser.expect("=>")?;
    let result = parser.term()?;
    parser.expect("")?;
    Ok(Statement { pattern, guard, profit, result })
}

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    /// The next token, which is empty at the end.
    fn peek(&self) -> &'a str {
        let rest = self.rest.trim_start();
        let length = match rest.chars().next() {
            None => 0,
            Some('"') => rest[1..].find('"').map_or(1, |end| end + 2),
            Some(first) if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            Some(first) => {
                let long = LONG_TOKENS.iter().find(|token| rest.starts_with(**token));
                long.map_or(first.len_utf8(), |token| token.len())
            }
        };
        &rest[..length]
    }

    fn next(&mut self) -> &'a str {
        let token = self.peek();
        self.rest = &self.rest.trim_start()[token.len()..];
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        if found {
            self.next();
        }
        found
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        match token {
            _ if self.eat(token) => Ok(()),
            "" => Err(format!("unexpected `{}`", self.rest.trim())),
            _ => Err(format!("expected `{token}` at `{}`", self.rest.trim())),
        }
    }

    fn word(&mut self) -> Result<String, String> {
        if self.peek().starts_with(is_word) {
            Ok(self.next().to_owned())
        } else {
            Err(format!("expected a name at `{}`", self.rest.trim()))
        }
    }

    fn clause(&mut self, keyword: &str) -> Result<Option<Term>, String> {
        self.eat(keyword).then(|| self.term()).transpose()
    }

    fn term(&mut self) -> Result<Term, String> {
        self.infix(0)
    }

    fn infix(&mut self, level: usize) -> Result<Term, String> {
        let Some(operators) = LEVELS.get(level) else {
            return self.prefix();
        };
        let mut left = self.infix(level + 1)?;
        while let Some((_, name)) = operators.iter().find(|(token, _)| *token == self.peek()) {
            self.next();
            left = call(name, vec![left, self.infix(level + 1)?]);
        }
        Ok(left)
    }

    fn prefix(&mut self) -> Result<Term, String> {
        if self.eat("!") {
            Ok(call("!", vec![self.prefix()?]))
        } else if self.eat("~") {
            Ok(call("not", vec![self.prefix()?]))
        } else if self.eat("-") {
            Ok(match self.prefix()? {
                Term::Number(number) => Term::Number(-number),
                other => call("neg", vec![other]),
            })
        } else {
            self.postfix()
        }
    }

    fn postfix(&mut self) -> Result<Term, String> {
        let term = self.primary()?;
        if self.eat(":") {
            return Ok(Term::Typed(Box::new(term), self.word()?));
        }
        if !self.eat("in") {
            return Ok(term);
        }
        let mut set = 0;
        while set == 0 || self.eat("+") {
            let name = self.word()?;
            set |= vocabulary::predicate_set(&name).ok_or(format!("`{name}` is no predicate"))?;
        }
        Ok(Term::In(Box::new(term), set))
    }

    fn primary(&mut self) -> Result<Term, String> {
        if self.eat("(") {
            let inner = self.term()?;
            return self.expect(")").map(|()| inner);
        }
        let name = self.word()?;
        if name.starts_with(|first: char| first.is_ascii_digit()) {
            let number = name.parse().map_err(|_| format!("bad number `{name}`"));
            return number.map(Term::Number);
        }
        match self.peek() {
            "@" => {
                self.next();
                Ok(Term::Named(name, Box::new(self.primary()?)))
            }
            "!" | "[" | "(" => self.call(name),
            token if token.starts_with('"') => self.call(name),
            _ if name == "true" => Ok(boolean(true)),
            _ if name == "false" => Ok(boolean(false)),
            _ => Ok(Term::Name(name)),
        }
    }

    fn call(&mut self, name: String) -> Result<Term, String> {
        let one_use = self.eat("!");
        let flags = match self.eat("[") {
            true => self.list("]", Self::flag)?,
            false => Vec::new(),
        };
        let labelled = self.peek().starts_with('"');
        let label = labelled.then(|| self.next().trim_matches('"').to_owned());
        self.expect("(")?;
        let args = self.list(")", Self::term)?;
        Ok(without_shorthand(Call { name, one_use, flags, label, args }))
    }

    fn flag(&mut self) -> Result<(String, FlagTerm), String> {
        if self.eat("!") {
            return Ok((self.word()?, FlagTerm::Clear));
        }
        let name = self.word()?;
        let term = if self.eat("?") {
            FlagTerm::Equals(Term::Name(name.clone()))
        } else if self.eat("=") {
            FlagTerm::Equals(self.term()?)
        } else {
            FlagTerm::Set
        };
        Ok((name, term))
    }

    fn list<T>(
        &mut self,
        close: &str,
        item: fn(&mut Self) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        self.expect(close).map(|()| items)
    }
}

fn boolean(value: bool) -> Term {
    Term::Typed(Box::new(Term::Number(value.into())), "i1".into())
}

fn call(name: &str, args: Vec<Term>) -> Term {
    without_shorthand(Call { name: name.to_owned(), args, ..Call::default() })
}

fn without_shorthand(mut call: Call) -> Term {
    let predicate = |name: &str| Term::Name(name.to_owned());
    let (name, args) = match (call.name.as_str(), call.args.as_slice()) {
        ("not", [x]) => ("xor", vec![x.clone(), Term::Number(-1)]),
        ("neg", [x]) => ("sub", vec![Term::Number(0), x.clone()]),
        ("land", [a, b]) | ("rland", [b, a]) => {
            ("select", vec![a.clone(), b.clone(), boolean(false)])
        }
        ("lor", [a, b]) | ("rlor", [b, a]) => ("select", vec![a.clone(), boolean(true), b.clone()]),
        (name, [x, y]) if vocabulary::predicate(name).is_some() => {
            ("icmp", vec![predicate(name), x.clone(), y.clone()])
        }
        _ => return Term::Call(call),
    };
    (call.name, call.args) = (name.to_owned(), args);
    Term::Call(call)
}
