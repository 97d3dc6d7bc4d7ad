//! The plan for a test whose expected diagnostics are to be renewed.

use super::{MOST_UPDATES, Plan, Planner};
use crate::choice::Choice;
use crate::diagnostics;
use crate::gate::Staged;
use crate::problem::{Problem, Stop};
use crate::source::Source;

impl Planner<'_> {
    /// The comments come first. Planning the checks then runs the test with them, which is their trial.
    pub(super) fn with_diagnostics(self, text: &[u8]) -> Result<Plan, Stop> {
        if self.reason_to_skip().is_some() {
            return self.tried(text, None, MOST_UPDATES);
        }
        let choice = Choice::new(&Source::new(text), self.settings, self.test)?;
        let test = choice.with_tools(self.runner, self.test, text);
        let renewal = diagnostics::renew(self.runner, &test, text, self.findings)?;
        if renewal.text == text {
            return self.tried(text, None, MOST_UPDATES);
        }
        let staged = Staged::new(self.test, &renewal.text)?;
        let planner = Planner::new(self.runner, &staged.test, self.settings, self.findings);
        let planned = planner.tried(&renewal.text, None, MOST_UPDATES);
        self.findings.add_defect(Problem::new("the diagnostics are not those that it expects"));
        let rest = planned.map_err(|stop| match stop {
            Stop::Refused(Problem { line, message }) => {
                let message = format!("the test would still fail with its new comments: {message}");
                Stop::Refused(Problem { line, message })
            }
            stop => stop,
        })?;
        let certain = if renewal.doubts.is_empty() { rest.certain } else { renewal.certain };
        let doubts = renewal.doubts.into_iter().chain(rest.doubts).collect();
        Ok(Plan { doubts, certain, ..rest })
    }
}
