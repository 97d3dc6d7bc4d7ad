//! The text of a reduced test: one RUN line, some of the checks, and some of the functions.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use alight_test_text::chunks::Chunks;
use alight_test_text::functions::{self, names};
use alight_test_text::{BYTE_ORDER_MARK, line_end};

/// Comment lines that mean something to the runner or a tool.
const MEANINGFUL: [&str; 4] = ["REQUIRES:", "UNSUPPORTED:", "expected-", "--- "];
const DROPPED_KEYWORDS: [&str; 4] = ["RUN:", "DEFINE:", "XFAIL:", "ALLOW_RETRIES:"];
/// What a declaration may not have.
const LINKAGES: &str =
    "private internal available_externally linkonce weak common appending linkonce_odr weak_odr";

/// A function, a global variable or a chunk, which is kept or dropped whole.
pub(super) struct Unit<'a> {
    /// Counted from 0.
    pub lines: Range<usize>,
    /// None for a chunk.
    pub name: Option<&'a str>,
    pub is_function: bool,
}

/// For each line with a directive, where in it that is and whether to keep it.
pub(super) type Checks = BTreeMap<usize, (Range<usize>, bool)>;

pub(super) struct Draft<'a> {
    bytes: Vec<&'a [u8]>,
    /// The same lines; one that is not UTF-8 stops short.
    lines: Vec<&'a str>,
    /// What comes before `RUN:`.
    lead: &'a str,
    pub units: Vec<Unit<'a>>,
}

impl<'a> Draft<'a> {
    pub fn new(source: &'a [u8], run_line: usize, chunks: Option<&Chunks>) -> Self {
        let source = source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source);
        let bytes: Vec<&[u8]> = source.split_inclusive(|byte| *byte == b'\n').collect();
        let valid = |line: &&'a [u8]| line.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let lines: Vec<&str> = bytes.iter().map(valid).collect();
        let lead = lines.get(run_line.wrapping_sub(1)).and_then(|line| line.split_once("RUN:"));
        let chunks = chunks.into_iter().flat_map(|chunks| chunks.ranges(lines.len()));
        let mut units: Vec<Unit> = chunks
            .map(|lines| Unit {
                lines: lines.start - 1..lines.end - 1,
                name: None,
                is_function: false,
            })
            .collect();
        units.extend(functions::definitions(&lines).into_iter().map(|f| Unit {
            lines: f.lines,
            name: Some(f.symbol.written),
            is_function: true,
        }));
        let globals =
            lines.iter().enumerate().filter(|(at, line)| is_whole_global(line, lines.get(at + 1)));
        units.extend(globals.map(|(at, line)| Unit {
            lines: at..at + 1,
            name: names(line).next(),
            is_function: false,
        }));
        Self { lead: lead.map_or("", |(lead, _)| lead.trim_start()), bytes, lines, units }
    }

    /// `units` and all the functions and variables that they lead to.
    pub fn with_callees(&self, mut units: Vec<usize>) -> Vec<usize> {
        let mut next = 0;
        while let Some(unit) = units.get(next).map(|unit| &self.units[*unit]) {
            let lines = if unit.name.is_some() { &self.lines[unit.lines.clone()] } else { &[] };
            let used: HashSet<&str> = lines
                .iter()
                .filter(|line| !self.is_comment(line))
                .flat_map(|line| names(line))
                .collect();
            let is_new = |index: &usize| {
                self.units[*index].name.is_some_and(|name| used.contains(name))
                    && !units.contains(index)
            };
            let new: Vec<usize> = (0..self.units.len()).filter(is_new).collect();
            units.extend(new);
            next += 1;
        }
        units
    }

    fn is_comment(&self, line: &str) -> bool {
        let mark = self.lead.trim();
        !mark.is_empty() && line.trim_start().starts_with(mark)
    }

    pub fn text(&self, command: &str, checks: &Checks, kept: &[usize]) -> Vec<u8> {
        let mut is_code: Vec<bool> = self.lines.iter().map(|line| self.is_code(line)).collect();
        let mut chunks = self.units.iter().enumerate().filter(|(_, unit)| unit.name.is_none());
        // Every chunk but the first needs its marker.
        if let Some((first, _)) = chunks.find(|(index, _)| kept.contains(index)) {
            chunks.for_each(|(_, chunk)| is_code[chunk.lines.start] = true);
            is_code[self.units[first].lines.start] &= first == 0;
        }
        let dropped = || {
            self.units
                .iter()
                .enumerate()
                .filter(|(index, _)| !kept.contains(index))
                .map(|(_, unit)| unit)
        };
        dropped().for_each(|unit| is_code[unit.lines.clone()].fill(false));
        let code = self
            .lines
            .iter()
            .zip(&is_code)
            .filter(|(line, is_code)| **is_code && !line.starts_with("declare "));
        let used: HashSet<&str> = code.flat_map(|(line, _)| names(line)).collect();
        let declared: BTreeMap<usize, String> = dropped()
            .filter(|unit| unit.name.is_some_and(|name| used.contains(name)))
            .filter_map(|unit| {
                Some((unit.lines.start, declaration(&self.lines[unit.lines.clone()].concat())?))
            })
            .collect();

        let line_end = line_end(self.bytes.first().copied().unwrap_or_default());
        let mut text = format!("{}RUN: {command}{line_end}", self.lead).into_bytes();
        for (index, (line, bytes)) in self.lines.iter().zip(&self.bytes).enumerate() {
            let is_unused = line.starts_with("declare ")
                && !names(line).next().is_some_and(|name| used.contains(name));
            let is_condition = MEANINGFUL[..2].iter().any(|keyword| line.contains(keyword));
            match (checks.get(&(index + 1)), declared.get(&index)) {
                (_, Some(declaration)) => text.extend([declaration, line_end].concat().bytes()),
                (Some((_, true)), _) if is_code[index] || self.is_comment(line) => {
                    text.extend(*bytes)
                }
                (Some((span, true)), _) => text
                    .extend([self.lead.as_bytes(), &bytes[span.start.min(bytes.len())..]].concat()),
                (Some((span, false)), _) if is_code[index] && span.start > 0 => {
                    text.extend(
                        [&bytes[..span.start.min(bytes.len())], line_end.as_bytes()].concat(),
                    );
                }
                (Some(_), _) => {}
                _ if line.trim().is_empty() && text.ends_with(line_end.repeat(2).as_bytes()) => {}
                _ if (is_code[index] && !is_unused) || is_condition => text.extend(*bytes),
                _ => {}
            }
        }
        [text.trim_ascii_end(), line_end.as_bytes()].concat()
    }

    fn is_code(&self, line: &str) -> bool {
        !DROPPED_KEYWORDS.iter().any(|keyword| line.contains(keyword))
            && (!self.is_comment(line) || MEANINGFUL.iter().any(|word| line.contains(word)))
    }
}

/// Whether `line` is a global variable that does not go on below.
fn is_whole_global(line: &str, next: Option<&&str>) -> bool {
    let count = |brackets: [char; 2]| line.matches(brackets).count();
    let is_continued =
        next.is_some_and(|next| next.starts_with([' ', '\t', '[', '{']) && !next.trim().is_empty());
    line.starts_with('@')
        && names(line).next().is_some()
        && count(['[', '{']) == count([']', '}'])
        && !is_continued
}

/// The declaration of an LLVM IR `definition`.
fn declaration(definition: &str) -> Option<String> {
    let header = functions::header(definition).filter(|header| header.is_llvm)?;
    let (before, rest) = (header.result, &definition[header.symbol.span.start..]);
    let mut depth = 0;
    let end = rest.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ')' && depth == 0
    })?;
    let words = before
        .split_whitespace()
        .filter(|word| !LINKAGES.split(' ').any(|linkage| linkage == *word));
    Some(format!("declare {} @{}", words.collect::<Vec<_>>().join(" "), &rest[..=end]))
}
