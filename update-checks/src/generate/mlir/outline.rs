//! Divides one chunk of output among its functions.
//!
//! What belongs to no function, such as an alias or the head of a module, goes with the function
//! after it, or else with the last one.

use std::ops::Range;

use super::syntax::{Line, defined_symbol};

/// The name of a chunk that has no function.
pub(super) const MODULE: &str = "module";

/// The lines to check in one block, as indices into the chunk.
pub(super) struct Section<'a> {
    pub name: &'a str,
    pub lines: Vec<usize>,
    /// The line for the `-LABEL`. Only output that is not MLIR has none.
    pub label: Option<usize>,
}

pub(super) fn sections<'a>(lines: &[Line<'a>]) -> Vec<Section<'a>> {
    let mut sections: Vec<Section> = Vec::new();
    let mut pending: Vec<usize> = Vec::new();
    let mut at = 0;
    while at < lines.len() {
        let mut item = extent(lines, at);
        if is_container(&lines[item.clone()]) {
            item.end = at + 1;
            pending.push(at);
        } else if let Some(name) = function_name(&lines[at]) {
            // The tool adds this module of its own accord.
            pending.pop_if(|last| is_implicit_module(&lines[*last]));
            pending.extend(item.clone());
            sections.push(Section { name, lines: std::mem::take(&mut pending), label: Some(at) });
        } else if !pending.is_empty() || !matches!(lines[at].code, "}" | "}) : () -> ()") {
            pending.extend(item.clone());
        }
        at = item.end;
    }
    match sections.last_mut() {
        Some(last) => last.lines.append(&mut pending),
        None if lines.is_empty() => {}
        None => {
            let label = lines.iter().position(|line| line.indent == 0 && line.is_module());
            sections.push(Section { name: MODULE, lines: pending, label });
        }
    }
    sections
}

/// The lines of the operation that starts at `start`. Indentation decides, since a diagnostic in
/// the output may quote an unmatched brace.
fn extent(lines: &[Line], start: usize) -> Range<usize> {
    let indent = lines[start].indent;
    let continues = |line: &&Line| {
        line.indent > indent || line.indent == indent && line.code.starts_with(['}', '^', ')', ']'])
    };
    start..start + 1 + lines[start + 1..].iter().take_while(continues).count()
}

/// Whether `item` is like a module: it has no values, and holds functions or modules.
fn is_container(item: &[Line]) -> bool {
    let [head, body @ ..] = item else { return false };
    let has_values = head.names.iter().any(|name| head.code[name.clone()].starts_with('%'));
    let is_child = |line: &&Line| line.indent == body[0].indent;
    let holds_functions = || {
        body.iter().filter(is_child).any(|line| line.is_module() || function_name(line).is_some())
    };
    head.is_module()
        || head.opens > 0 && !has_values && !head.operation().ends_with("func") && holds_functions()
}

fn is_implicit_module(line: &Line) -> bool {
    line.indent == 0 && matches!(line.code, "module {" | "\"builtin.module\"() ({")
}

/// Declarations and globals count as functions.
pub(super) fn function_name<'a>(line: &Line<'a>) -> Option<&'a str> {
    let declares = || [".func", ".global"].iter().any(|end| line.operation().ends_with(end));
    defined_symbol(line.code).filter(|_| line.opens > 0 || declares()).map(|symbol| symbol.name)
}
