//! Every mismatch of a failed call, where FileCheck stops at the first of each block.
//!
//! [`blocks`] places the labels. [`align`] then finds the cheapest way to read each block's input
//! as its directives plus a few changed, missing and inserted lines, and [`findings`] words that.
//!
//! ```
//! use alight_filecheck::explain::{MismatchKind, explain};
//! use alight_filecheck::{CheckFile, Input, Options};
//!
//! let options = Options::default();
//! let text = "CHECK: [[X:%.*]] = add i32\nCHECK-NEXT: use [[X]]\nCHECK-NEXT: ret";
//! let checks = CheckFile::parse(text, &options)?;
//! let input = Input::new("%x = add i64\nuse %x\nnop\nret\n", &options);
//!
//! let explanation = explain(&checks, &input);
//! let [changed, inserted] = explanation.mismatches() else { panic!() };
//! assert_eq!((changed.kind, changed.line), (MismatchKind::Changed, 1));
//! assert_eq!(&text[changed.edits[0].pattern.clone()], "i32");
//! assert_eq!(&changed.actual[changed.edits[0].actual.clone()], b"i64");
//! assert_eq!((inserted.kind, inserted.input_line), (MismatchKind::Inserted, 3));
//! # Ok::<(), alight_filecheck::Error>(())
//! ```

mod align;
mod blocks;
mod budget;
mod display;
mod findings;
mod likeness;
mod lines;
mod moves;
mod words;

use std::ops::Range;

use crate::{CheckFile, Input, Report};

/// The most mismatches that one [`Explanation`] holds.
const MOST_MISMATCHES: usize = 10_000;
/// With more directives between two labels, only FileCheck's own failures are listed.
const LONGEST_BLOCK: usize = 100_000;

/// Explains why `input` fails `file`. There is a mismatch exactly if the check fails.
pub fn explain(file: &CheckFile, input: &Input) -> Explanation {
    explain_report(file, input, &file.check(input))
}

pub(crate) fn explain_report(file: &CheckFile, input: &Input, report: &Report) -> Explanation {
    let mut findings = findings::Findings::new(file, input.text());
    let mut budget = budget::Budget::new();
    let blocks = if report.passed() { vec![] } else { blocks::split(file, input.text()) };
    let is_complete = blocks.iter().all(|block| block.directives.len() <= LONGEST_BLOCK)
        && blocks.iter().all(|block| {
            let alignment =
                align::align(file, input.text(), block, findings.variables_for(block), &mut budget);
            findings.add_block(block, &alignment.steps);
            alignment.is_complete && findings.mismatches.len() <= MOST_MISMATCHES
        });
    if findings.mismatches.is_empty() {
        report
            .failures()
            .iter()
            .take(MOST_MISMATCHES)
            .for_each(|failure| findings.add_failure(failure));
    }
    findings.mismatches.truncate(MOST_MISMATCHES);
    Explanation { mismatches: findings.mismatches, is_complete, is_out_of_time: budget.has_run_out }
}

/// The differences between a check file and an input.
#[derive(Clone, Debug)]
pub struct Explanation {
    mismatches: Vec<Mismatch>,
    is_complete: bool,
    is_out_of_time: bool,
}

impl Explanation {
    /// The mismatches, block by block in the check file's order.
    pub fn mismatches(&self) -> &[Mismatch] {
        &self.mismatches
    }

    /// Keeps only the mismatches that `is_wanted` accepts.
    pub fn retain(&mut self, is_wanted: impl FnMut(&Mismatch) -> bool) {
        self.mismatches.retain(is_wanted);
    }

    /// False if the search for mismatches was given up, for their number or for lack of time.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }
}

/// One difference. It is a best reading of the input, so its directive need not be the one that
/// FileCheck blames: that is in [`Report::failures`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// What sort of difference it is.
    pub kind: MismatchKind,
    /// The directive's [`crate::Directive::index`].
    pub directive: usize,
    /// The directive's [`crate::Directive::line`].
    pub line: usize,
    /// The index of the `-LABEL` in whose block it lies.
    pub label: Option<usize>,
    /// The pattern with its variables filled in. For [`MismatchKind::Changed`], so are the regexes
    /// and captures that still match.
    pub expected: Vec<u8>,
    /// The line of input concerned, or if there is none the line near which one was expected.
    pub input_line: usize,
    /// That line of [`Input::text`] without the blanks around it. Empty if none is concerned.
    pub actual: Vec<u8>,
    /// For [`MismatchKind::Changed`], the words that differ, in order.
    pub edits: Vec<Edit>,
    /// What is wrong, as a phrase that follows the directive's name.
    pub description: String,
}

/// The sorts of [`Mismatch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MismatchKind {
    /// The line that the directive describes is there, but differs.
    Changed,
    /// Nothing stands for the directive. For a `-LABEL`, this covers its block too if that is gone.
    Missing,
    /// A line that no directive describes comes before a `-NEXT` or `-EMPTY`.
    Inserted,
    /// A `-NOT` matches.
    Forbidden,
    /// A `-COUNT` matches only `found` times.
    TooFew {
        /// How often it matches.
        found: usize,
    },
    /// Every match of a `-DAG` belongs to another in its group.
    Taken,
    /// The pattern is there, but out of order or on the wrong line.
    Misplaced,
    /// The directive matches this line before the one that it is meant for.
    Shadowed,
    /// The pattern uses an undefined variable, or a number that its format cannot show.
    BadSubstitution,
}

/// Words of a pattern, and what the input has in their place. Either side may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edit {
    /// In [`CheckFile::text`]. It splits no regex or variable, so it can be replaced as it stands.
    pub pattern: Range<usize>,
    /// In [`Mismatch::expected`].
    pub expected: Range<usize>,
    /// In [`Mismatch::actual`].
    pub actual: Range<usize>,
}
