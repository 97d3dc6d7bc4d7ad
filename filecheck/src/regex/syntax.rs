//! Parses a regular expression into a tree, rejecting what LLVM rejects.

use std::fmt;

use super::Fragment;
use super::bracket::{self, ByteSet};
use crate::limits;

/// The `max` of a repetition that has none.
pub(super) const UNBOUNDED: usize = usize::MAX;

/// The largest count in `{m,n}`, which is POSIX's `RE_DUP_MAX`.
const LARGEST_COUNT: usize = 255;

#[derive(Debug)]
pub(super) enum Node {
    Text(Vec<u8>),
    /// Between `min` and `max` bytes of a set. Nearly every real fragment is made of these and text.
    Run {
        set: ByteSet,
        min: usize,
        max: usize,
    },
    Assert(Assertion),
    BackReference(usize),
    Group(usize, Box<Node>),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Repeat {
        body: Box<Node>,
        min: usize,
        max: usize,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Assertion {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

impl Assertion {
    pub(super) fn holds(self, haystack: &[u8], at: usize) -> bool {
        let (before, after) = (haystack[..at].last(), haystack.get(at));
        let in_word =
            |byte: Option<&u8>| byte.is_some_and(|b| b.is_ascii_alphanumeric() || *b == b'_');
        match self {
            Self::LineStart => matches!(before, None | Some(b'\n')),
            Self::LineEnd => matches!(after, None | Some(b'\n')),
            Self::WordStart => !in_word(before) && in_word(after),
            Self::WordEnd => in_word(before) && !in_word(after),
        }
    }
}

/// How many times a repetition's body is written out. Without a `max`, the last copy loops.
pub(super) fn copies(min: usize, max: usize) -> usize {
    if max == UNBOUNDED { min.max(1) } else { max }
}

impl Node {
    /// Whether it, or any node within it, passes `test`.
    pub(super) fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Group(_, body) | Self::Repeat { body, .. } => body.any(test),
                Self::Sequence(nodes) | Self::Choice(nodes) => {
                    nodes.iter().any(|node| node.any(test))
                }
                _ => false,
            }
    }

    pub(super) fn has_assertion(&self) -> bool {
        self.any(&|node| matches!(node, Self::Assert(_)))
    }

    /// How many steps it has once its counted repetitions are written out.
    fn expanded_size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Run { min, max, .. } => copies(*min, *max),
            Self::Assert(_) | Self::BackReference(_) => 1,
            Self::Group(_, body) => body.expanded_size().saturating_add(1),
            Self::Sequence(nodes) | Self::Choice(nodes) => {
                nodes.iter().map(Self::expanded_size).fold(0, usize::saturating_add)
            }
            Self::Repeat { body, min, max } => {
                body.expanded_size().saturating_mul(copies(*min, *max))
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SyntaxError {
    Empty,
    Parentheses,
    Brackets,
    Braces,
    NothingToRepeat,
    Count,
    TrailingBackslash,
    BackReference,
    Range,
    Class,
    CollatingElement,
    TooDeep,
    TooLarge,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "empty (sub)expression",
            Self::Parentheses => "parentheses not balanced",
            Self::Brackets => "brackets ([ ]) not balanced",
            Self::Braces => "braces not balanced",
            Self::NothingToRepeat => "repetition-operator operand invalid",
            Self::Count => "invalid repetition count(s)",
            Self::TrailingBackslash => "trailing backslash (\\)",
            Self::BackReference => "invalid backreference number",
            Self::Range => "invalid character range",
            Self::Class => "invalid character class",
            Self::CollatingElement => "invalid collating element",
            Self::TooDeep => return write!(f, "groups nest more than {} deep", limits::NESTING),
            Self::TooLarge => {
                return write!(f, "longer than {} steps when written out", limits::REGEX_SIZE);
            }
        })
    }
}

pub(super) fn parse(text: &[u8], ignore_case: bool) -> Result<Fragment, SyntaxError> {
    let mut parser = Parser { rest: text, ignore_case, ..Parser::default() };
    let root = parser.choice()?;
    let size = root.expanded_size();
    if size > limits::REGEX_SIZE {
        return Err(SyntaxError::TooLarge);
    }
    Ok(Fragment {
        root,
        groups: parser.groups,
        size,
        has_back_references: parser.has_back_references,
        can_match_newline: parser.can_match_newline,
    })
}

#[derive(Default)]
struct Parser<'a> {
    rest: &'a [u8],
    ignore_case: bool,
    groups: usize,
    open_groups: Vec<usize>,
    has_back_references: bool,
    can_match_newline: bool,
}

impl Parser<'_> {
    fn eat(&mut self, text: &[u8]) -> bool {
        bracket::eat(&mut self.rest, text)
    }

    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn choice(&mut self) -> Result<Node, SyntaxError> {
        let first = self.sequence()?;
        if !self.rest.starts_with(b"|") {
            return Ok(first);
        }
        let mut branches = vec![first];
        while self.eat(b"|") {
            branches.push(self.sequence()?);
        }
        Ok(Node::Choice(branches))
    }

    fn sequence(&mut self) -> Result<Node, SyntaxError> {
        let mut nodes = Vec::new();
        while let Some(&byte) = self.rest.first() {
            if byte == b'|' || (byte == b')' && !self.open_groups.is_empty()) {
                break;
            }
            self.next();
            let atom = self.atom(byte)?;
            match (self.repeated(atom)?, nodes.last_mut()) {
                (Node::Run { max: 0, .. } | Node::Repeat { max: 0, .. }, _) => {}
                (Node::Text(more), Some(Node::Text(text))) => text.extend(more),
                (node, _) => nodes.push(node),
            }
        }
        if nodes.is_empty() { Err(SyntaxError::Empty) } else { Ok(Node::Sequence(nodes)) }
    }

    fn atom(&mut self, byte: u8) -> Result<Node, SyntaxError> {
        Ok(match byte {
            b'(' => self.group()?,
            b')' => return Err(SyntaxError::Parentheses),
            b'*' | b'+' | b'?' => return Err(SyntaxError::NothingToRepeat),
            b'{' if self.at_digit() => return Err(SyntaxError::NothingToRepeat),
            b'^' => Node::Assert(Assertion::LineStart),
            b'$' => Node::Assert(Assertion::LineEnd),
            b'.' => Node::Run { set: ByteSet::ALL_BUT_NEWLINE, min: 1, max: 1 },
            b'[' if self.eat(b"[:<:]]") => Node::Assert(Assertion::WordStart),
            b'[' if self.eat(b"[:>:]]") => Node::Assert(Assertion::WordEnd),
            b'[' => {
                let set = bracket::parse(&mut self.rest, self.ignore_case)?;
                self.can_match_newline |= set.contains(b'\n');
                Node::Run { set, min: 1, max: 1 }
            }
            b'\\' => match self.next().ok_or(SyntaxError::TrailingBackslash)? {
                digit @ b'1'..=b'9' => self.back_reference(usize::from(digit - b'0'))?,
                escaped => self.literal(escaped),
            },
            _ => self.literal(byte),
        })
    }

    fn literal(&mut self, byte: u8) -> Node {
        self.can_match_newline |= byte == b'\n';
        Node::Text(vec![byte])
    }

    fn back_reference(&mut self, group: usize) -> Result<Node, SyntaxError> {
        if group > self.groups || self.open_groups.contains(&group) {
            return Err(SyntaxError::BackReference);
        }
        self.has_back_references = true;
        Ok(Node::BackReference(group))
    }

    fn group(&mut self) -> Result<Node, SyntaxError> {
        if self.rest.is_empty() {
            return Err(SyntaxError::Parentheses);
        }
        if self.open_groups.len() == limits::NESTING {
            return Err(SyntaxError::TooDeep);
        }
        self.groups += 1;
        let number = self.groups;
        self.open_groups.push(number);
        let body =
            if self.rest.starts_with(b")") { Node::Sequence(vec![]) } else { self.choice()? };
        self.open_groups.pop();
        if self.eat(b")") {
            Ok(Node::Group(number, Box::new(body)))
        } else {
            Err(SyntaxError::Parentheses)
        }
    }

    fn at_digit(&self) -> bool {
        self.rest.first().is_some_and(u8::is_ascii_digit)
    }

    fn at_repetition(&self) -> bool {
        matches!(self.rest, [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    /// Applies the repetition operator that follows `atom`, if there is one.
    fn repeated(&mut self, atom: Node) -> Result<Node, SyntaxError> {
        if !self.at_repetition() {
            return Ok(atom);
        }
        if matches!(atom, Node::Assert(Assertion::LineStart)) {
            return Err(SyntaxError::NothingToRepeat);
        }
        let (min, max) = match self.next() {
            Some(b'*') => (0, UNBOUNDED),
            Some(b'+') => (1, UNBOUNDED),
            Some(b'?') => (0, 1),
            _ => self.bounds()?,
        };
        if self.at_repetition() {
            return Err(SyntaxError::NothingToRepeat);
        }
        Ok(match atom {
            Node::Text(byte) => Node::Run { set: ByteSet::of(byte[0], self.ignore_case), min, max },
            Node::Run { set, .. } => Node::Run { set, min, max },
            body => Node::Repeat { body: Box::new(body), min, max },
        })
    }

    fn bounds(&mut self) -> Result<(usize, usize), SyntaxError> {
        let min = self.count()?;
        let max = match self.eat(b",") {
            false => min,
            true if self.at_digit() => self.count()?,
            true => UNBOUNDED,
        };
        if min <= max && self.eat(b"}") {
            Ok((min, max))
        } else if min > max || self.rest.contains(&b'}') {
            Err(SyntaxError::Count)
        } else {
            Err(SyntaxError::Braces)
        }
    }

    fn count(&mut self) -> Result<usize, SyntaxError> {
        let mut count = 0;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            count = count * 10 + usize::from(digit - b'0');
            if count > LARGEST_COUNT {
                return Err(SyntaxError::Count);
            }
            self.rest = rest;
        }
        Ok(count)
    }
}
