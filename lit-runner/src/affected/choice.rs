//! Compares a test's record with how things are now.

use std::sync::OnceLock;

use super::files::{Aspect, Files, State};
use super::reason::Cause;
use super::record::{Dependency, Outcome, SuiteRecord, TestRecord};
use super::settings::{self, Settings};
use crate::suite::{Context, Test};

/// Judges many tests of one suite, and looks at each file once.
pub(super) struct Judge<'a> {
    context: &'a Context,
    files: &'a Files,
    suite: &'a SuiteRecord,
    /// For each of the record's files.
    changes: Vec<OnceLock<Option<Cause>>>,
}

impl Dependency {
    pub fn change(&self, files: &Files) -> Option<Cause> {
        let (now, path) = (files.state(&self.path, self.aspect), self.path.clone());
        let is_code = |state: &State| state.content().is_some_and(|it| it.is_machine_code);
        (now != self.state || now == State::Unknown).then(|| match self.aspect {
            Aspect::Listing if matches!(now, State::Folder { .. }) => Cause::Listing(path),
            _ if is_code(&now) && is_code(&self.state) => Cause::WholeProgram(path),
            _ => Cause::File(path),
        })
    }
}

impl<'a> Judge<'a> {
    pub fn new(context: &'a Context, files: &'a Files, suite: &'a SuiteRecord) -> Self {
        Self { context, files, suite, changes: vec![OnceLock::new(); suite.files.len()] }
    }

    /// Nothing if the test can be left out. Its programs must have been advanced to their current builds.
    pub fn cause(&self, test: &Test, settings: &Settings) -> Option<Cause> {
        let Some(record) = self.suite.tests.get(&*test.name_in_suite()) else {
            return Some(Cause::New);
        };
        let rest = || match record.outcome {
            Outcome::Failed => Some(Cause::Failed),
            Outcome::NotRun => Some(Cause::NotRun),
            Outcome::Passed => (record.probation > 0).then_some(Cause::Flaky),
        };
        self.change(test, record, settings).or_else(|| record.objection.clone()).or_else(rest)
    }

    fn change(&self, test: &Test, record: &TestRecord, settings: &Settings) -> Option<Cause> {
        if self.suite.outlines[record.settings] != settings.general
            || record.expectations != settings::expectations(self.context, test)
        {
            return Some(Cause::Settings);
        }
        let change =
            |id: usize| self.changes[id].get_or_init(|| self.suite.files[id].change(self.files));
        record.files.iter().find_map(|id| change(id).clone()).or_else(|| {
            let are_same = self.suite.outlines[record.substitutions] == settings.substitutions
                || record.commands.is_some() && record.commands == settings::commands(test);
            (!are_same).then_some(Cause::Commands)
        })
    }
}
