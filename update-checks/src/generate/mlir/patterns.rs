//! Turns one chunk of output into directives, with a variable for each name that the printer chose.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::bindings::{Bindings, Kind};
use super::names::{ANY_NAME, AliasNames, FreshNames};
use super::outline::{self, Section};
use super::syntax::{Line, defined_symbol};
use crate::repair::Spelling;
use crate::scan::{is_name, is_word, span};

/// Ties a `-SAME` to the end of the match before it, and a `-LABEL` to the margin.
pub(super) const START: &str = "{{^}}";

/// Ties a pattern to the start of a line.
const INDENT: &str = "{{^ *}}";

/// The checks of one function, and of what goes with it.
#[derive(PartialEq)]
pub(super) struct FunctionPatterns {
    pub name: String,
    pub checks: Vec<Check>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Check {
    /// Such as `-NEXT`.
    pub suffix: &'static str,
    pub indent: usize,
    pub pattern: String,
}

pub(super) fn functions(
    lines: &[Line],
    spelling: &Spelling,
    aliases: &mut AliasNames,
) -> Vec<FunctionPatterns> {
    let bindings = Bindings::new(lines);
    let sections = outline::sections(lines);
    let count = bindings.kinds.len();
    let mut writer = Writer {
        lines,
        spelling,
        names: vec![String::new(); count],
        is_captured: vec![false; count],
        after_label: 0,
        bindings: &bindings,
    };
    writer.name_aliases(aliases);
    writer.name_shared_values(&sections);
    sections.iter().map(|section| writer.function(section)).collect()
}

struct Writer<'a> {
    lines: &'a [Line<'a>],
    bindings: &'a Bindings<'a>,
    spelling: &'a Spelling,
    /// For each binding. Empty until it has one.
    names: Vec<String>,
    is_captured: Vec<bool>,
    /// The line after that of the last label.
    after_label: usize,
}

impl Writer<'_> {
    fn name_aliases(&mut self, aliases: &mut AliasNames) {
        aliases.start_chunk();
        for (binding, kind) in self.bindings.kinds.iter().enumerate() {
            let Kind::Alias(at) = *kind else { continue };
            let line = &self.lines[at];
            let value = self.pattern(at, line.after_assignment().unwrap_or(0)..line.code.len());
            self.names[binding] = aliases.name(&line.code[line.names[0].clone()][1..], &value);
        }
        self.is_captured.fill(false);
    }

    /// `--enable-var-scope` forgets a variable at each label, unless its name starts with `$`.
    fn name_shared_values(&mut self, sections: &[Section]) {
        let mut homes = vec![None; self.names.len()];
        let mut shared = 0;
        for (index, section) in sections.iter().enumerate() {
            for &at in &section.lines {
                for &binding in self.bindings.mentions[at].iter().flatten() {
                    let is_local =
                        *homes[binding].get_or_insert(index) == index && section.label <= Some(at);
                    if !is_local && self.names[binding].is_empty() {
                        self.names[binding] = format!("$v{shared}");
                        shared += 1;
                    }
                }
            }
        }
    }

    fn function(&mut self, section: &Section) -> FunctionPatterns {
        let margin = section.label.map_or(0, |label| self.lines[label].indent);
        let mut fresh = FreshNames::new(self.spelling);
        let mut checks = Vec::new();
        let mut next = None;
        for &at in &section.lines {
            self.name_locals(at, &mut fresh);
            let line = &self.lines[at];
            let suffix = if next == Some(line.number) { "-NEXT" } else { "" };
            let indent = line.indent.saturating_sub(margin);
            if section.label == Some(at) {
                self.label(at, &mut checks);
            } else {
                let pattern = left_anchor(line).to_owned() + &self.pattern(at, 0..line.code.len());
                checks.push(Check { suffix, indent, pattern });
            }
            next = Some(line.number + 1);
        }
        FunctionPatterns { name: section.name.to_owned(), checks }
    }

    fn name_locals(&mut self, at: usize, fresh: &mut FreshNames) {
        for &binding in self.bindings.mentions[at].iter().flatten() {
            if self.names[binding].is_empty() {
                self.names[binding] = match self.bindings.kinds[binding] {
                    Kind::Result(operation) => {
                        fresh.after(operation.rsplit('.').next().unwrap_or(""))
                    }
                    Kind::Block => fresh.numbered("BB"),
                    Kind::Argument | Kind::Alias(_) => fresh.numbered("ARG"),
                };
            }
        }
    }

    /// A label cannot hold variables, so the parts of its line that do get directives of their own.
    fn label(&mut self, at: usize, checks: &mut Vec<Check>) {
        let line = &self.lines[at];
        let (code, symbol) = (line.code, defined_symbol(line.code).filter(|_| !line.is_module()));
        let is_function = symbol.is_some();
        let core = symbol
            .map_or(0..span(code, |byte| is_name(byte) || byte == b'"').0.len(), |symbol| {
                symbol.range
            });
        let variables = || self.variables(at).map(|(range, _)| range.start);
        let start = if variables().any(|start| start < core.start) { core.start } else { 0 };
        let end = match variables().find(|&start| start >= core.end) {
            // What follows the symbol tells `@f` from `@f2`.
            Some(variable) => {
                let end = code.floor_char_boundary(after_token(code, core.end).min(variable));
                code[..end].trim_ascii_end().len()
            }
            None => code.len(),
        };
        // A log or a diagnostic may quote the function before it is printed.
        let mut earlier = self.lines[std::mem::replace(&mut self.after_label, at + 1)..at].iter();
        let anchor = match is_function {
            true if start == 0 && earlier.any(|line| line.code.contains(&code[..end])) => INDENT,
            true => "",
            false => START,
        };
        let parts =
            [("", "", 0..start), ("-LABEL", anchor, start..end), ("-SAME", START, end..code.len())];
        for (suffix, anchor, range) in parts.into_iter().filter(|part| !part.2.is_empty()) {
            let pattern = anchor.to_owned() + self.pattern(at, range).trim_ascii_end();
            checks.push(Check { suffix, indent: if suffix == "-SAME" { 2 } else { 0 }, pattern });
        }
    }

    fn variables(&self, at: usize) -> impl Iterator<Item = (Range<usize>, usize)> {
        let names = self.lines[at].names.iter().zip(&self.bindings.mentions[at]);
        names.filter_map(|(range, binding)| Some((range.clone(), (*binding)?)))
    }

    /// The pattern for `part` of line `at`.
    fn pattern(&mut self, at: usize, part: Range<usize>) -> String {
        let line = &self.lines[at];
        let variables: Vec<_> =
            self.variables(at).filter(|(range, _)| part.contains(&range.start)).collect();
        let mut pattern = String::new();
        let mut done = part.start;
        for (range, binding) in variables {
            pattern += &self.literal(&line.code[done..=range.start]);
            let is_use = std::mem::replace(&mut self.is_captured[binding], true);
            pattern.extend(["[[", &self.names[binding], if is_use { "" } else { ANY_NAME }, "]]"]);
            done = range.end;
        }
        pattern += &self.literal(&line.code[done..part.end]);
        if part.end == line.code.len() && line.rest.trim_ascii().is_empty() && may_grow(line.code) {
            pattern += if line.rest.is_empty() { "{{$}}" } else { "{{ *$}}" };
        }
        pattern
    }

    /// Text that matches itself, in any checkout and after the test's lines have moved.
    fn literal(&self, text: &str) -> String {
        static POSITION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"((?:\{\{\.\*\}\}[^\s":]*|<stdin>)"?):[0-9]+(?:( offset "):[0-9]+)?"#)
                .expect("a valid regex")
        });
        let any_line = |found: &Captures| -> String {
            found.iter().skip(1).flatten().flat_map(|part| [part.as_str(), ":{{[0-9]+}}"]).collect()
        };
        POSITION.replace_all(&self.spelling.text(text), any_line).into_owned()
    }
}

/// The end of the word or the single character after `start`.
fn after_token(code: &str, start: usize) -> usize {
    let rest = code[start..].trim_ascii_start();
    code.len() - rest.len() + span(rest, is_word).0.len().max(1)
}

/// Without its dialect, `return` would also match `llvm.return`.
fn left_anchor(line: &Line) -> &'static str {
    let (word, rest) = span(line.code, is_word);
    let is_bare = !word.is_empty() && (rest.is_empty() || rest.starts_with(' '));
    if is_bare && !line.is_module() { INDENT } else { "" }
}

/// Whether a longer line that starts with `code` is likely: `%1` and `%12`, `i1` and `i16`, or
/// `return` and `return %0`.
fn may_grow(code: &str) -> bool {
    let last = code.rsplit(' ').next().unwrap_or(code);
    let is_common_type =
        matches!(last, "index" | "i8" | "i16" | "i32" | "i64" | "f16" | "f32" | "f64" | "bf16");
    last.bytes().next_back().is_some_and(is_word) && !is_common_type
}
