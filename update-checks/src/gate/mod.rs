//! The one gate that every edit passes before it is written, whoever made it.
//!
//! [`comparison`] requires that nothing but checks changed, [`coverage`] that those check no less,
//! [`particulars`] that they hold nothing of this machine, and [`trial`] that the test passes.

mod comparison;
mod coverage;
mod particulars;
mod trial;

use alight_lit_runner::{Runner, Test};

pub(crate) use self::comparison::changed_input;
pub(crate) use self::coverage::unchecked_end;
pub(crate) use self::particulars::{VERSION, is_round};
pub(crate) use self::trial::{Staged, failure};
use crate::problem::Problem;
use crate::verify::Check;

/// An edit of one test.
pub(crate) struct Edit<'a> {
    pub old: &'a [u8],
    pub new: &'a [u8],
    /// The test's FileCheck calls, with the prefixes that the edit leaves them with.
    pub checks: &'a [Check],
    pub leeway: &'a Leeway,
}

/// What the user has asked for beyond new checks.
#[derive(Default)]
pub(crate) struct Leeway {
    /// The prefixes that the RUN lines had, if they may get others.
    pub old_prefixes: Option<Vec<String>>,
    /// Whether lines may be sorted, and removed where they repeat.
    pub order: bool,
}

impl Edit<'_> {
    /// What speaks against it that can be seen without running the test.
    pub fn objection(&self) -> Option<Problem> {
        changed_input(self)
            .or_else(|| coverage::emptied_call(self))
            .or_else(|| particulars::first(self.old, self.new))
    }
}

/// The same for an edit of the comments that expect diagnostics.
pub(crate) fn objection_to_expectations(old: &[u8], new: &[u8]) -> Option<Problem> {
    comparison::changed_code(old, new).or_else(|| particulars::first(old, new))
}

/// Why `lint --fix` may not give `test` the text `new`, if it may not.
///
/// A test that passes must go on passing, and none may be disabled. One that already fails, perhaps
/// for want of its tools, can only gain by the fix.
///
/// # Errors
/// No copy of the test could be written to try.
pub fn objection_to_fix(
    runner: &Runner,
    test: &Test,
    new: &[u8],
) -> Result<Option<Problem>, Problem> {
    let staged = Staged::new(test, new)?;
    let copy = &staged.test;
    Ok(if runner.is_unsupported(test) {
        None
    } else if runner.is_unsupported(copy) {
        Some(Problem::new("the fix would keep the test from running here"))
    } else if copy.expects_failure() && !test.expects_failure() {
        Some(Problem::new("the fix would mark the test as expected to fail"))
    } else {
        failure(runner, copy).filter(|_| failure(runner, test).is_none()).map(|problem| Problem {
            message: format!("the test passes, and with the fix it would not: {}", problem.message),
            ..problem
        })
    })
}
