//! Tries a test's new text against the output that its FileCheck calls received.

use std::cell::OnceCell;
use std::sync::LazyLock;

use alight_filecheck::{CheckFile, Error, FailureKind, Input, Options, Report};
use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::problem::Problem;

/// A FileCheck call that reads its directives from the test.
pub(crate) struct Check {
    /// The first and last lines of its RUN line.
    pub line: usize,
    pub last_line: usize,
    /// How many FileCheck calls come before it on that RUN line.
    pub position: usize,
    pub options: Options,
    pub output: Vec<u8>,
    /// The commands that the output may have come from, nearest first.
    pub sources: Vec<Vec<String>>,
    /// Whether the nearest one is piped straight into FileCheck, as LLVM's scripts require.
    pub is_direct: bool,
    /// Whether it is under `not`.
    pub must_fail: bool,
    /// Whether it gives the wanted result with the test as it is.
    pub holds: bool,
    pub input: OnceCell<Input>,
}

impl Check {
    pub fn input(&self) -> &Input {
        self.input.get_or_init(|| Input::new(self.output.clone(), &self.options))
    }

    /// Whether the output seems to repeat a check, or to name a line and a column of a file.
    pub fn may_quote_test(&self) -> bool {
        static PLACE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?-u)(?:<stdin>|\.ll|\.mir|\.s):[0-9]").expect("a valid regex")
        });
        let is_quoted = |prefix: &&str| {
            let mut mentions =
                self.output.find_iter(prefix).map(|at| self.output.get(at + prefix.len()));
            mentions.any(|next| matches!(next, Some(b':' | b'-')))
        };
        PLACE.is_match(&self.output) || self.options.prefixes().iter().any(is_quoted)
    }

    pub fn prefixes(&self) -> Vec<String> {
        self.options.prefixes().into_iter().map(str::to_owned).collect()
    }

    pub fn run(&self, text: &[u8]) -> Result<(CheckFile, Report), Error> {
        let file = CheckFile::parse(text, &self.options)?;
        let report = file.check(self.input());
        Ok((file, report))
    }

    /// The call's directives in `text`, even if some of its prefixes have none.
    pub fn parse_leniently(&self, text: &[u8]) -> Result<CheckFile, Error> {
        let mut options = self.options.clone();
        options.allow_unused_prefixes = true;
        CheckFile::parse(text, &options)
    }

    /// Whether `text` has no directive at all for this call.
    pub fn has_no_directives(&self, text: &[u8]) -> bool {
        self.parse_leniently(text).is_err_and(|error| error.is_unused_prefix())
    }

    /// Why the call would not give the wanted result with `text` as the test.
    pub fn fault(&self, text: &[u8]) -> Option<String> {
        match (self.run(text), self.must_fail) {
            (Ok((_, report)), true) if report.passed() => {
                Some("FileCheck would pass under `not`".to_owned())
            }
            (_, true) => None,
            (Err(error), false) => Some(error.to_string()),
            (Ok((file, report)), false) => report.failures().first().map(|failure| {
                let directive = file.directive(failure.directive);
                let how = match failure.kind {
                    FailureKind::Excluded => "finds what it forbids",
                    FailureKind::BadSubstitution => "uses a variable that is not defined",
                    _ => "does not match",
                };
                let (name, prefix) = (directive.name(), directive.prefix());
                let fault = format!("'{name}: {}' {how}", directive.pattern().as_bstr());
                match name != prefix && text.contains_str(format!("{name}-LABEL:")) {
                    true => format!("{fault}\n{name} is both a prefix and a directive of the prefix {prefix}; rename the prefix {name}"),
                    false => fault,
                }
            }),
        }
    }

    pub fn refusal(&self, text: &[u8]) -> Option<Problem> {
        let cause = self.fault(text)?;
        Some(Problem::at(self.line, format!("the new checks would fail this RUN line: {cause}")))
    }
}
