//! A finding as the rules build it, before its file is attached.

use std::ops::Range;
use std::path::Path;

use alight_test_text::heads::Head;

use super::Rule;
use super::finding::{Edit, Finding};
use crate::suite::Error;

pub(super) struct Remark {
    pub line: usize,
    pub rule: Rule,
    message: String,
    advice: String,
    edits: Vec<Edit>,
    anchor: (usize, Vec<u8>),
}

impl Remark {
    pub fn new(head: &Head, rule: Rule, message: String) -> Self {
        let anchor = (head.start, [head.word().as_bytes(), head.after].concat());
        Self { line: head.line, rule, message, advice: String::new(), edits: Vec::new(), anchor }
    }

    pub fn malformed(error: &Error) -> Self {
        Self {
            line: error.line().unwrap_or(1),
            rule: Rule::MalformedTest,
            message: error.cause().lines().collect::<Vec<_>>().join("; "),
            advice: "correct it, or exclude the file from the suite".to_owned(),
            edits: Vec::new(),
            anchor: Default::default(),
        }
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

    /// Whether another test's RUN lines could prove it wrong.
    pub fn depends_on_prefixes(&self) -> bool {
        use Rule::{MisspeltDirective, MisspeltPrefix, NoFileCheck, UnusedPrefix};
        matches!(self.rule, UnusedPrefix | NoFileCheck | MisspeltPrefix | MisspeltDirective)
    }

    pub fn in_file(self, path: &Path) -> Finding {
        let Self { line, rule, message, advice, edits, anchor } = self;
        Finding { path: path.to_owned(), line, rule, message, advice, edits, anchor }
    }
}
