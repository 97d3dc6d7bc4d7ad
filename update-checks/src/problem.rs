//! What the updater has to say about a test: a reason to leave it alone, or a warning.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use crate::causes::Observations;

/// A message about a test, with the line that it concerns if there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// A line of the test as it is on disk, counted from 1.
    pub line: Option<usize>,
    /// The cause. Lines after the first give detail, such as a tool's error output.
    pub message: String,
}

impl Problem {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Problem { line: None, message: message.into() }
    }

    pub(crate) fn at(line: usize, message: impl Into<String>) -> Self {
        Problem { line: Some(line), message: message.into() }
    }

    /// The first of `problems`, with the others as its detail.
    pub(crate) fn joined(problems: Vec<Problem>) -> Option<Problem> {
        const MOST_SHOWN: usize = 10;
        let mut problems = problems.into_iter();
        let mut first = problems.next()?;
        first.message.extend(problems.by_ref().take(MOST_SHOWN - 1).map(|it| format!("\n{it}")));
        if problems.len() > 0 {
            first.message += &format!("\nand {} more", problems.len());
        }
        Some(first)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(out, "line {line}: {}", self.message),
            None => out.write_str(&self.message),
        }
    }
}

impl std::error::Error for Problem {}

/// A change that may make a test check less, or something else.
pub(crate) struct Doubt {
    pub problem: Problem,
    /// For a repair, the pattern as it was and as it would be.
    pub patterns: [String; 2],
}

impl From<Problem> for Doubt {
    fn from(problem: Problem) -> Self {
        Doubt { problem, patterns: Default::default() }
    }
}

/// What an update noticed on the way, whether or not it went through.
#[derive(Default)]
pub(crate) struct Findings {
    pub warnings: Vec<Problem>,
    /// What is wrong with the test as it is: failing checks, and unchecked functions of a generated test.
    /// `None` until its RUN lines have all been run.
    pub defects: Option<Vec<Problem>>,
    pub observations: Observations,
    /// The programs whose output FileCheck was given.
    pub tools: BTreeSet<PathBuf>,
}

impl Findings {
    pub fn add_defect(&mut self, defect: Problem) {
        self.defects.get_or_insert_default().push(defect);
    }
}

/// Why a test gets no new text.
pub(crate) enum Stop {
    Skipped(String),
    Refused(Problem),
    /// A refusal whose line counts the conflict markers.
    Conflict(Problem),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Stop::Refused(problem)
    }
}

/// `the RUN line at line 2`, or `the RUN lines at lines 2, 3 and 5`.
pub(crate) fn run_lines(lines: impl IntoIterator<Item = usize>) -> String {
    let mut lines: Vec<String> = lines.into_iter().map(|line| line.to_string()).collect();
    lines.dedup();
    match lines.split_last() {
        Some((last, others)) if !others.is_empty() => {
            format!("the RUN lines at lines {} and {last}", others.join(", "))
        }
        _ => format!("the RUN line at line {}", lines.concat()),
    }
}
