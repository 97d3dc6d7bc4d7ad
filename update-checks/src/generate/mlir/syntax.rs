//! What can be read from a line of MLIR without knowing its dialect.

use std::ops::Range;
use std::sync::LazyLock;

use alight_test_text::chunks::CHUNK_MARKER;
use regex::Regex;

use crate::scan::{is_name, span, span1, split_indent};

/// A line of output that is not blank.
pub(super) struct Line<'a> {
    pub number: usize,
    pub indent: usize,
    /// Without the indentation, and without a comment that follows code.
    pub code: &'a str,
    /// What follows `code`: blanks, a comment or nothing.
    pub rest: &'a str,
    /// The names in `code` that start with `%`, `^`, `#` or `!`.
    pub names: Vec<Range<usize>>,
    /// The braces that it closes for earlier lines, and those that it leaves open.
    pub closes: usize,
    pub opens: usize,
}

impl<'a> Line<'a> {
    fn new(number: usize, text: &'a str) -> Self {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            let name = r"[%^#!](?:[0-9]+|(?:[A-Za-z0-9_$.]|-+[A-Za-z0-9_$.])+)";
            Regex::new(&format!(r#""(?:[^"\\]|\\.)*"|//|[{{}}]|{name}"#)).expect("a valid regex")
        });
        let (indent, text) = split_indent(text);
        let code = text.trim_ascii_end();
        let mut line = Line {
            number,
            indent: indent.len(),
            code,
            rest: "",
            names: Vec::new(),
            closes: 0,
            opens: 0,
        };
        for token in TOKEN.find_iter(code) {
            match token.as_str().as_bytes()[0] {
                b'"' => {}
                b'/' if token.start() == 0 => break,
                b'/' => {
                    line.code = code[..token.start()].trim_ascii_end();
                    break;
                }
                b'{' => line.opens += 1,
                b'}' if line.opens > 0 => line.opens -= 1,
                b'}' => line.closes += 1,
                _ => line.names.push(token.range()),
            }
        }
        line.rest = &text[line.code.len()..];
        line
    }

    /// Where what follows `%a, %b:2 = ` starts, or what follows `#alias = `.
    pub fn after_assignment(&self) -> Option<usize> {
        let (left, _) = self.code.split_once(" = ")?;
        let is_listed = |byte: u8| is_name(byte) || b"%#!:, ".contains(&byte);
        let starts_with_name = self.names.first().is_some_and(|name| name.start == 0);
        (starts_with_name && left.bytes().all(is_listed)).then_some(left.len() + " = ".len())
    }

    /// The name of the operation, in either form, such as `arith.addi`.
    pub fn operation(&self) -> &'a str {
        let code = &self.code[self.after_assignment().unwrap_or(0)..];
        span(code.trim_start_matches('"'), is_name).0
    }

    /// Whether this is an operation of the builtin `module`.
    pub fn is_module(&self) -> bool {
        matches!(self.operation(), "module" | "builtin.module") && self.opens > 0
    }
}

/// The output for each chunk of the input.
pub(super) fn chunks(output: &str) -> Vec<Vec<Line<'_>>> {
    let mut chunks = Vec::new();
    let mut lines = Vec::new();
    for (number, text) in output.lines().enumerate() {
        match text.trim_ascii() {
            "" => {}
            CHUNK_MARKER => chunks.push(std::mem::take(&mut lines)),
            _ => lines.push(Line::new(number, text)),
        }
    }
    chunks.push(lines);
    chunks
}

/// A symbol's name, and the text that defines it.
pub(super) struct Symbol<'a> {
    pub name: &'a str,
    pub range: Range<usize>,
}

/// The symbol of `func.func private @f(`, or in the generic form of `sym_name = "f"`.
pub(super) fn defined_symbol(code: &str) -> Option<Symbol<'_>> {
    const GENERIC: &str = "sym_name = \"";
    if code.starts_with('"') || code.starts_with(GENERIC) {
        let start = code.find(GENERIC)?;
        let (name, _) = code[start + GENERIC.len()..].split_once('"')?;
        return Some(Symbol { name, range: start..start + GENERIC.len() + name.len() + 1 });
    }
    let (head, symbol) = code.split_once('@')?;
    let is_head = head.starts_with(char::is_alphabetic)
        && !head.contains(['%', '#', '!', '^', '=', '{', '/']);
    let (name, rest) = match symbol.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => span1(symbol, is_name)?,
    };
    let is_reference = rest.starts_with("::") || span(head, is_name).0.ends_with("call");
    (is_head && !is_reference).then(|| Symbol { name, range: 0..code.len() - rest.len() })
}
