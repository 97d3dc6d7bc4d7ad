//! `--diagnostics`: renews the comments with which Clang's `-verify` and MLIR's `-verify-diagnostics`
//! expect diagnostics.
//!
//! [`reports`] asks the tools what they miss and what they did not expect, [`changes`] pairs those up,
//! [`wording`] finds each comment's new text, and [`edits`] writes it.

mod changes;
mod comments;
mod edits;
mod reports;
mod wording;

use alight_lit_runner::{Runner, Test};

pub(crate) use self::comments::{expected_text, without_expectations};
pub(crate) use self::reports::verifies;
use crate::gate::{self, Staged};
use crate::plan::Plan;
use crate::problem::{Findings, Problem};
use crate::rerun::Rerun;

/// Mending one command lets the next one after `&&` run, and may show what a shared comment hid.
const MOST_ROUNDS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Clang,
    Mlir,
}

/// `text` with the comments that `test`'s tools ask for, as far as they can be worked out.
pub(crate) fn renew(
    runner: &Runner,
    test: &Test,
    text: &[u8],
    findings: &mut Findings,
) -> Result<Plan, Problem> {
    let mut plan = Plan::from(text.to_vec());
    for round in 0..MOST_ROUNDS {
        let staged = (round > 0).then(|| Staged::new(test, &plan.text)).transpose()?;
        let test = staged.as_ref().map_or(test, |staged| &staged.test);
        let reports = reports::gather(&Rerun { runner, test }, &plan.text)?;
        let Some(dialect) = reports.first().map(|report| report.dialect) else { break };
        let comments = comments::find(&plan.text, dialect);
        let changes = changes::decide(&reports, &comments, &mut findings.warnings);
        if changes.is_empty() {
            break;
        }
        if round == 0 {
            let certain = changes.iter().filter(|change| change.doubt.is_none());
            plan.certain = Some(edits::apply(text, dialect, &comments, certain));
        }
        let renewed = edits::apply(&plan.text, dialect, &comments, changes.iter());
        plan.doubts.extend(changes.into_iter().filter_map(|change| change.doubt));
        plan.text = renewed;
    }
    gate::objection_to_expectations(text, &plan.text).map_or(Ok(plan), Err)
}
