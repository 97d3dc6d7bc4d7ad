//! What checking found.

use std::ops::Range;

/// The result of checking an input. Its ranges are bytes of [`crate::Input::text`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub(super) outcomes: Vec<Outcome>,
    pub(super) failures: Vec<Failure>,
}

impl Report {
    /// Whether every directive held.
    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }

    /// The failures that FileCheck reports: the first in each `-LABEL` block, or there all the
    /// `-NOT`s that fail together.
    pub fn failures(&self) -> &[Failure] {
        &self.failures
    }

    /// What became of each directive, by [`crate::Directive::index`].
    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }
}

/// What became of a directive.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// An earlier failure kept it from being tried.
    NotReached,
    /// It matched this range. For `-COUNT` that runs from the first match to the last.
    Matched(Range<usize>),
    /// It is a `-NOT`, and this range, the last that it was tried on, is free of it.
    Absent(Range<usize>),
    /// It is among [`Report::failures`].
    Failed,
}

/// A directive that did not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The directive's [`crate::Directive::index`].
    pub directive: usize,
    /// How it failed.
    pub kind: FailureKind,
    /// The offending match if there is one, or else the input that was searched.
    pub range: Range<usize>,
}

/// The ways in which a directive fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FailureKind {
    /// Its pattern is not there, or not often enough.
    NotFound,
    /// It is a `-NOT` whose pattern is there.
    Excluded,
    /// It is a `-NEXT`, `-SAME` or `-EMPTY` whose first match is on another line.
    WrongLine,
    /// It uses an undefined variable, or a number that its format cannot show.
    BadSubstitution,
    /// Checking was abandoned here, at the host's wish or at a limit on matching.
    Abandoned,
}
