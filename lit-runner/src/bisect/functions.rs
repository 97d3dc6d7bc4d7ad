//! Functions in IR and assembly, as far as their text shows them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r#"@("[^"]*"|[-\w$.]+)"#));
static ASSEMBLY_LABEL: LazyLock<Regex> = LazyLock::new(|| regex(r"^\W*([-\w$.]+)"));
static HEADER: LazyLock<Regex> = LazyLock::new(|| regex(r"^\s*(define\s|(\w+\.)*func\s.*@)"));
/// Numbers that depend on what else is in the module: attribute groups, metadata and local labels.
static SERIAL: LazyLock<Regex> =
    LazyLock::new(|| regex(r"( #|!|#map|#set|\.L[A-Za-z_]*|\bL[A-Z]{2,}|\bBB)\d+"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}

/// A definition in LLVM IR or MLIR.
pub(super) struct Function<'a> {
    pub name: &'a str,
    /// Counted from 0.
    pub lines: Range<usize>,
}

pub(super) fn find<'a>(lines: &[&'a str]) -> Vec<Function<'a>> {
    let (mut functions, mut start) = (Vec::new(), 0);
    while start < lines.len() {
        let name = HEADER.is_match(lines[start]).then(|| names(lines[start]).next()).flatten();
        match name.zip(name.and_then(|_| length(&lines[start..]))) {
            Some((name, length)) => {
                functions.push(Function { name, lines: start..start + length });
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
        if index > 0 && depth == 0 && HEADER.is_match(line) {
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

/// The names after each `@` in `text`.
pub(super) fn names(text: &str) -> impl Iterator<Item = &str> {
    NAME.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// The function that a label's pattern, or the line that it matched, is about.
pub(super) fn named_by(label: &str) -> Option<&str> {
    names(label).next().or_else(|| Some(ASSEMBLY_LABEL.captures(label)?.get(1)?.as_str()))
}

pub(super) fn without_serial_numbers(text: &str) -> Cow<'_, str> {
    SERIAL.replace_all(text, "$1")
}

/// The text of the function `name` in `module`, or if there is no name all of it but its comments,
/// in a form for comparing.
pub(super) fn comparable(module: &str, name: Option<&str>) -> String {
    let lines: Vec<&str> = module.lines().collect();
    let range = match name {
        Some(name) => find(&lines).into_iter().find(|f| f.name == name).map_or(0..0, |f| f.lines),
        None => 0..lines.len(),
    };
    let code = lines[range]
        .iter()
        .filter(|line| !line.starts_with(';') && !line.starts_with("source_filename"));
    code.map(|line| without_serial_numbers(line) + "\n").collect()
}
