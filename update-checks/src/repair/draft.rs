//! A test under repair, in which each line remembers the line of the file that it came from.

use std::ops::Range;

use alight_filecheck::Directive;
use bstr::ByteSlice;

/// New bytes for a part of one line of the current text.
pub(super) struct Edit {
    pub range: Range<usize>,
    pub text: Vec<u8>,
}

#[derive(Clone)]
pub(super) struct Draft<'a> {
    original: Vec<&'a [u8]>,
    /// Where each of those lines now starts, with any that were added above it.
    starts: Vec<usize>,
    pub text: Vec<u8>,
}

impl<'a> Draft<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let original = Vec::from_iter(text.lines_with_terminator());
        let mut starts = vec![0];
        starts.extend(original.iter().scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        }));
        Draft { original, starts, text: text.to_vec() }
    }

    /// The line of the file, counted from 1, that `directive` is on or was added above.
    pub fn line_of(&self, directive: Directive) -> usize {
        self.line_at(directive.head_range().start)
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset)
    }

    /// Whether the repair has added `directive`.
    pub fn is_new(&self, directive: Directive) -> bool {
        let rest = &self.text[directive.head_range().end..self.starts[self.line_of(directive)]];
        rest.lines().nth(1).is_some()
    }

    /// Of edits that overlap, only the first is made.
    pub fn apply(&mut self, mut edits: Vec<Edit>) {
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let mut edits = edits.into_iter().peekable();
        let (mut text, mut starts) = (Vec::with_capacity(self.text.len()), vec![0]);
        for line in self.starts.windows(2) {
            let mut done = line[0];
            let is_last = line[1] == self.text.len();
            while let Some(edit) = edits.next_if(|edit| edit.range.start < line[1] || is_last) {
                if edit.range.start >= done {
                    text.extend([&self.text[done..edit.range.start], &edit.text].concat());
                    done = edit.range.end;
                }
            }
            text.extend(&self.text[done.min(line[1])..line[1]]);
            starts.push(text.len());
        }
        (self.text, self.starts) = (text, starts);
    }

    /// Puts back the lines of the file for which `is_unwanted` holds.
    pub fn undo(&mut self, is_unwanted: impl Fn(usize) -> bool) {
        let (mut text, mut starts) = (Vec::with_capacity(self.text.len()), vec![0]);
        for (index, (line, original)) in self.starts.windows(2).zip(&self.original).enumerate() {
            text.extend(if is_unwanted(index + 1) {
                original
            } else {
                &self.text[line[0]..line[1]]
            });
            starts.push(text.len());
        }
        (self.text, self.starts) = (text, starts);
    }
}
