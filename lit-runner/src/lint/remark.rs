//! A finding as the rules build it, before its file is attached.

use std::ops::Range;
use std::path::{Path, PathBuf};

use alight_test_text::heads::Head;

use super::Rule;
use super::finding::{Edit, Finding};
use crate::suite::Error;

pub(super) struct Remark {
    pub line: usize,
    pub rule: Rule,
    /// A file outside `%t` that the line writes. It is a finding only if another test does too.
    pub shared_file: Option<PathBuf>,
    message: String,
    advice: String,
    edits: Vec<Edit>,
    anchor: (usize, Vec<u8>),
    /// The comment mark of its line.
    mark: Option<u8>,
}

impl Remark {
    pub fn new(head: &Head, rule: Rule, message: String) -> Self {
        let anchor = (head.start, [head.word().as_bytes(), head.after].concat());
        Self { anchor, mark: head.mark, ..Self::at_line(head.line, rule, message) }
    }

    pub fn at_line(line: usize, rule: Rule, message: String) -> Self {
        let (advice, edits, anchor, mark) = Default::default();
        Self { line, rule, shared_file: None, message, advice, edits, anchor, mark }
    }

    pub fn malformed(error: &Error) -> Self {
        let message = error.cause().lines().collect::<Vec<_>>().join("; ");
        Self::at_line(error.line().unwrap_or(1), Rule::MalformedTest, message)
            .advise("correct it, or exclude the file from the suite")
    }

    pub fn saying(self, message: String) -> Self {
        Self { message, ..self }
    }

    pub fn advise(self, advice: impl Into<String>) -> Self {
        Self { advice: advice.into(), ..self }
    }

    pub fn edit_if(
        mut self,
        is_certain: bool,
        range: Range<usize>,
        text: impl Into<String>,
    ) -> Self {
        self.edits.extend(is_certain.then(|| Edit { range, text: text.into() }));
        self
    }

    /// One finding for two on a line, which is certain only if both are.
    pub fn with_edits_of(mut self, other: Self) -> Self {
        if self.edits.is_empty() || other.edits.is_empty() {
            self.edits.clear();
        } else {
            self.edits.extend(other.edits);
        }
        self
    }

    /// A line that is no comment in the test's own syntax may be a tool's input, and stays as it is.
    pub fn mend_only_after(&mut self, marks: &[Option<u8>]) {
        if !marks.contains(&self.mark) {
            self.edits.clear();
        }
    }

    /// Whether another test's RUN lines could prove it wrong.
    pub fn depends_on_prefixes(&self) -> bool {
        use Rule::{MisspeltDirective, MisspeltPrefix, NoFileCheck, UnusedPrefix};
        matches!(self.rule, UnusedPrefix | NoFileCheck | MisspeltPrefix | MisspeltDirective)
    }

    pub fn in_file(self, path: &Path) -> Finding {
        let Self { line, rule, message, advice, edits, anchor, .. } = self;
        Finding { path: path.to_owned(), line, rule, message, advice, edits, anchor }
    }
}
