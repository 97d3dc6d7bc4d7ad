//! What a FileCheck call received, as lines that can be searched without reading them all.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use alight_filecheck::{Directive, Match, Matcher, PieceKind};
use alight_test_text::functions;
use alight_test_text::heads::CheckLine;
use bstr::ByteSlice;

use super::elements::{is_word, words};
use crate::verify::Check;

/// A shorter range is quicker to read than to look up.
const WORTH_INDEXING: usize = 4096;

/// Offsets are into [`alight_filecheck::Input::text`], and lines count from 0.
pub(super) struct Output<'a> {
    pub text: &'a [u8],
    /// Where each line starts, and where one after the last would.
    starts: Vec<usize>,
    /// The lines that repeat a directive of the test, as a diagnostic's excerpt of the source does.
    echoes: HashSet<usize>,
    ignores_case: bool,
    lines_by_word: OnceCell<HashMap<Vec<u8>, Vec<usize>>>,
    /// The first line and the name of each function.
    functions: OnceCell<Vec<(usize, String)>>,
}

impl<'a> Output<'a> {
    pub fn new(check: &'a Check, test: &[u8]) -> Self {
        let text = check.input().text();
        let mut starts =
            Vec::from_iter([0].into_iter().chain(text.find_iter("\n").map(|at| at + 1)));
        if !text.ends_with(b"\n") {
            starts.push(text.len() + 1);
        }
        let mut output = Output {
            text,
            starts,
            echoes: HashSet::new(),
            ignores_case: check.options.ignore_case,
            lines_by_word: OnceCell::new(),
            functions: OnceCell::new(),
        };
        output.echoes = output.find_echoes(test, &check.options.prefixes());
        output
    }

    fn find_echoes(&self, test: &[u8], prefixes: &[&str]) -> HashSet<usize> {
        let directive = |line: &[u8]| {
            let line = line.to_str_lossy();
            let (_, check) = prefixes.iter().find_map(|it| CheckLine::with_prefix(&line, it))?;
            Some(Vec::from_iter(check.pattern.split_ascii_whitespace()).concat())
        };
        let written = OnceCell::new();
        let is_echo = |line: &usize| {
            directive(&self.text[self.line(*line)]).is_some_and(|pattern| {
                let all = || HashSet::<String>::from_iter(test.lines().filter_map(directive));
                written.get_or_init(all).contains(&pattern)
            })
        };
        let mentions = prefixes.iter().flat_map(|prefix| self.text.find_iter(prefix));
        mentions.map(|at| self.line_of(at)).filter(is_echo).collect()
    }

    pub fn line_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The line that holds `offset`, or that ends there.
    pub fn line_of(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset) - 1
    }

    /// Without its line end. Past the last line, it is empty.
    pub fn line(&self, line: usize) -> Range<usize> {
        match self.starts.get(line + 1) {
            Some(next) => self.starts[line]..next - 1,
            None => self.text.len()..self.text.len(),
        }
    }

    pub fn line_text(&self, line: usize) -> &'a [u8] {
        &self.text[self.line(line)]
    }

    pub fn is_echo(&self, line: usize) -> bool {
        self.echoes.contains(&line)
    }

    /// The lines that have `word`, in order.
    pub fn lines_with(&self, word: &[u8]) -> &[usize] {
        let index = self.lines_by_word.get_or_init(|| {
            let mut index: HashMap<_, Vec<usize>> = HashMap::new();
            for line in 0..self.line_count() {
                for word in words(self.line_text(line)) {
                    let lines = index.entry(word).or_default();
                    if lines.last() != Some(&line) {
                        lines.push(line);
                    }
                }
            }
            index.into_iter().map(|(word, lines)| (word.to_vec(), lines)).collect()
        });
        index.get(word).map_or(&[], Vec::as_slice)
    }

    /// Those of [`Self::lines_with`] that are among `lines`.
    pub fn lines_with_in(&self, word: &[u8], lines: Range<usize>) -> &[usize] {
        let all = self.lines_with(word);
        let [first, end] =
            [lines.start, lines.end].map(|at| all.partition_point(|line| *line < at));
        &all[first..end.max(first)]
    }

    /// The first match of `directive` in `range`. Thousands of searches that fail would each read a
    /// long range to its end, so this reads only the lines that have the pattern's rarest word.
    pub fn find<'f>(
        &self,
        matcher: &mut Matcher<'f>,
        directive: Directive,
        range: Range<usize>,
    ) -> Option<Match<'f>> {
        let index = directive.index();
        if range.len() < WORTH_INDEXING || self.ignores_case || may_span_lines(directive) {
            return (range.start <= range.end).then(|| matcher.find(index, range))?;
        }
        let near = range.start..self.line(self.line_of(range.start) + 2).end.min(range.end);
        if let Some(found) = matcher.find(index, near) {
            return Some(found);
        }
        let lines = self.line_of(range.start)..self.line_of(range.end) + 1;
        let mut rarest: Option<&[usize]> = None;
        for (number, piece) in directive.pieces().enumerate() {
            let value = matcher.value_of(index, number);
            let text = if piece.kind == PieceKind::Text {
                piece.text
            } else {
                value.as_deref().unwrap_or(b"")
            };
            // A word at either end may be part of a longer one.
            let start = text.iter().position(|byte| !is_word(*byte)).unwrap_or(0);
            let end = text.iter().rposition(|byte| !is_word(*byte)).unwrap_or(0);
            let postings = words(&text[start..end]).map(|it| self.lines_with_in(it, lines.clone()));
            rarest = postings.chain(rarest).min_by_key(|lines| lines.len());
        }
        let Some(rarest) = rarest.filter(|rarest| rarest.len() < lines.len() / 8) else {
            return matcher.find(index, range);
        };
        rarest.iter().find_map(|&line| {
            let line = self.line(line);
            matcher.find(index, line.start.max(range.start)..line.end.min(range.end))
        })
    }

    pub fn starts_function(&self, line: usize) -> bool {
        self.function_at(line) != line.checked_sub(1).and_then(|above| self.function_at(above))
    }

    /// The function that `line` is in or follows, in IR or assembly.
    pub fn function_at(&self, line: usize) -> Option<&str> {
        let all = self.functions.get_or_init(|| {
            let name = |line| functions::started_at(str::from_utf8(self.line_text(line)).ok()?);
            (0..self.line_count()).filter_map(|line| Some((line, name(line)?.to_owned()))).collect()
        });
        all[..all.partition_point(|(first, _)| *first <= line)].last().map(|(_, name)| &**name)
    }
}

/// Whether a regex of `directive` can match a line end.
pub(super) fn may_span_lines(directive: Directive) -> bool {
    directive.pattern().contains_str(":space:") || directive.pattern().contains_str(":cntrl:")
}
