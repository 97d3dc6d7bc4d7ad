//! Functions in IR and assembly, as far as their text shows them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

static ASSEMBLY_LABEL: LazyLock<Regex> = LazyLock::new(|| regex(r"^\W*([-\w$.]+)"));
/// Numbers that depend on what else is in the module: attribute groups, metadata and local labels.
static SERIAL: LazyLock<Regex> =
    LazyLock::new(|| regex(r"( #|!|#map|#set|\.L[A-Za-z_]*|\bL[A-Z]{2,}|\bBB)\d+"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}

/// A name after `@`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// With its quotes, if it has any.
    pub written: &'a str,
    /// Where that is in the line.
    pub span: Range<usize>,
}

impl<'a> Symbol<'a> {
    /// The one whose `@` is at `at`.
    fn at(text: &'a str, at: usize) -> Option<Self> {
        let rest = &text[at + 1..];
        let length = match rest.strip_prefix('"') {
            Some(quoted) => quoted.find('"')? + 2,
            None => rest.bytes().take_while(|&byte| is_name_byte(byte)).count(),
        };
        (length > 0).then(|| Self { written: &rest[..length], span: at + 1..at + 1 + length })
    }

    /// Without quotes.
    pub fn name(&self) -> &'a str {
        self.written.trim_matches('"')
    }

    /// Whether it cannot be written without quotes.
    pub fn needs_quotes(&self) -> bool {
        self.name().is_empty() || !self.name().bytes().all(is_name_byte)
    }
}

/// Whether an unquoted name of LLVM's may hold `byte`.
pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-')
}

/// The symbols of `text`, in order.
pub fn symbols(text: &str) -> impl Iterator<Item = Symbol<'_>> {
    let mut done = 0;
    memchr::memchr_iter(b'@', text.as_bytes()).filter_map(move |at| {
        let symbol = (at >= done).then(|| Symbol::at(text, at))??;
        done = symbol.span.end;
        Some(symbol)
    })
}

/// The first line of a function.
pub struct Header<'a> {
    /// Whether it is LLVM IR's `define`, and not MLIR's `func.func` or one of its kin.
    pub is_llvm: bool,
    /// What stands between the first word's blank and the `@`.
    pub result: &'a str,
    /// The function's name.
    pub symbol: Symbol<'a>,
    /// The rest of the line.
    pub signature: &'a str,
}

/// The parts of `line`, if a function starts there.
pub fn header(line: &str) -> Option<Header<'_>> {
    let code = line.trim_ascii_start();
    let length = code.bytes().take_while(|&byte| is_name_byte(byte)).count();
    let (word, is_llvm) = (&code[..length], &code[..length] == "define");
    if !is_llvm && word != "func" && !word.ends_with(".func") {
        return None;
    }
    let (result, rest) = code[length..].strip_prefix([' ', '\t'])?.split_once('@')?;
    let symbol = Symbol::at(line, line.len() - rest.len() - 1)?;
    Some(Header { is_llvm, result, signature: &line[symbol.span.end..], symbol })
}

/// The name of the function that starts at `line` of a tool's output, in IR, machine IR or assembly.
pub fn started_at(line: &str) -> Option<&str> {
    let label = || {
        let (name, rest) = line.split_once(':')?;
        let is_global = name.bytes().all(is_name_byte) && !name.starts_with(['.', '$']);
        let is_commented = rest.trim_ascii_start().starts_with(['#', ';', '/', '@']);
        match name {
            "name" => Some(rest.trim_ascii()),
            _ => (is_global && is_commented && rest.contains('@')).then_some(name),
        }
    };
    header(line).map(|header| header.symbol.name()).or_else(label)
}

/// A function with a body, in LLVM IR or MLIR.
pub struct Definition<'a> {
    /// Its name.
    pub symbol: Symbol<'a>,
    /// From its header to its closing brace, counted from 0.
    pub lines: Range<usize>,
}

/// The functions that `lines` define, in order.
pub fn definitions<'a>(lines: &[&'a str]) -> Vec<Definition<'a>> {
    let (mut functions, mut start) = (Vec::new(), 0);
    while start < lines.len() {
        match header(lines[start]).and_then(|header| Some((header, length(&lines[start..])?))) {
            Some((Header { symbol, .. }, length)) => {
                functions.push(Definition { symbol, lines: start..start + length });
                start += length;
            }
            None => start += 1,
        }
    }
    functions
}

/// How many lines the definition that starts `lines` takes: up to one that closes all its braces.
fn length(lines: &[&str]) -> Option<usize> {
    let mut depth = 0_isize;
    for (index, line) in lines.iter().enumerate() {
        if index > 0 && depth == 0 && header(line).is_some() {
            return None;
        }
        let code = line.split(';').next()?.split("//").next()?.trim_end();
        let unquoted = || code.split('"').step_by(2).flat_map(str::bytes);
        depth += unquoted()
            .map(|byte| isize::from(byte == b'{') - isize::from(byte == b'}'))
            .sum::<isize>();
        if depth <= 0 && (code.ends_with('}') || code.contains("} loc(")) {
            return Some(index + 1);
        }
    }
    None
}

/// The names after each `@` in `text`, as they are written.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    symbols(text).map(|symbol| symbol.written)
}

/// The function that a label's pattern, or the line that it matched, is about.
pub fn named_by(label: &str) -> Option<&str> {
    names(label).next().or_else(|| Some(ASSEMBLY_LABEL.captures(label)?.get(1)?.as_str()))
}

/// `text` without the numbers that depend on what else is in its module.
pub fn without_serial_numbers(text: &str) -> Cow<'_, str> {
    SERIAL.replace_all(text, "$1")
}

/// The text of the function `name` in `module`, or if there is no name all of it but its comments,
/// in a form for comparing.
pub fn comparable(module: &str, name: Option<&str>) -> String {
    let lines: Vec<&str> = module.lines().collect();
    let range = match name {
        Some(name) => definitions(&lines)
            .into_iter()
            .find(|f| f.symbol.written == name)
            .map_or(0..0, |f| f.lines),
        None => 0..lines.len(),
    };
    let code = lines[range]
        .iter()
        .filter(|line| !line.starts_with(';') && !line.starts_with("source_filename"));
    code.map(|line| without_serial_numbers(line) + "\n").collect()
}
