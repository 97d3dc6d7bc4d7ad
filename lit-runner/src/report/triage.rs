//! Which failures are a change's own: a baseline's known failures and a quarantine's tests are not.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use alight_test_text::decode_strictly;
use alight_test_text::differences::without_particulars;
use regex::RegexSet;
use serde::{Deserialize, Serialize};

use super::Results;
use super::files::json;
use crate::diagnose::Cause;
use crate::run::{ResultCode, TestResult};
use crate::suite::{Error, Test};

/// How a result stands against a baseline or a quarantine. Stored reports hold these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Standing {
    New,
    Changed,
    Fixed,
    StillFailing,
    Quarantined,
}

impl Standing {
    pub const ALL: [Self; 5] =
        [Self::New, Self::Changed, Self::Fixed, Self::StillFailing, Self::Quarantined];

    pub fn words(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Changed => "changed in cause",
            Self::Fixed => "fixed",
            Self::StillFailing => "still failing",
            Self::Quarantined => "quarantined",
        }
    }
}

/// Whether a test with this verdict and standing fails the run.
pub(super) fn fails_run(code: ResultCode, standing: Option<Standing>) -> bool {
    code.is_failure() && !matches!(standing, Some(Standing::StillFailing | Standing::Quarantined))
}

/// What excuses a failure. The default excuses none.
#[derive(Debug, Default)]
pub struct Triage {
    /// The tests that failed in the baseline, by name.
    baseline: Option<HashMap<String, (ResultCode, Option<Cause>)>>,
    quarantine: Option<Quarantine>,
}

#[derive(Debug)]
struct Quarantine {
    patterns: RegexSet,
    /// For each pattern, its place and text, and whether it has matched a test.
    lines: Vec<(String, AtomicBool)>,
}

impl Triage {
    /// `baseline` is a JSON report, Alight's or lit's. `quarantine` has a test's name or a pattern on each line.
    pub fn read(baseline: Option<&Path>, quarantine: Option<&Path>) -> Result<Self, Error> {
        Ok(Self {
            baseline: baseline.map(known_failures).transpose()?,
            quarantine: quarantine.map(Quarantine::read).transpose()?,
        })
    }

    /// Whether `result` has a failure that nothing excuses.
    pub fn fails_run(&self, test: &Test, result: &TestResult) -> bool {
        result
            .reported(test)
            .any(|(test, result)| fails_run(result.code, self.of_result(test, result)))
    }

    /// A warning for each line of the quarantine that has matched no test so far, nor one of `others`.
    pub fn unmatched(&self, others: &[Test]) -> Vec<String> {
        let Some(quarantine) = &self.quarantine else { return Vec::new() };
        others.iter().for_each(|test| _ = quarantine.holds(&test.full_name()));
        let unmatched =
            quarantine.lines.iter().filter(|(_, has_matched)| !has_matched.load(Ordering::Relaxed));
        unmatched.map(|(line, _)| format!("{line} matches no test")).collect()
    }

    pub(super) fn has_baseline(&self) -> bool {
        self.baseline.is_some()
    }

    pub(super) fn of_result(&self, test: &Test, result: &TestResult) -> Option<Standing> {
        (self.baseline.is_some() || self.quarantine.is_some()).then_some(())?;
        self.standing(&test.full_name(), result.code, None, || Cause::of(test, result))
    }

    /// A `stored` standing, from the run that wrote a report, holds unless this has its own say in it.
    pub(super) fn standing(
        &self,
        name: &str,
        code: ResultCode,
        stored: Option<Standing>,
        cause: impl FnOnce() -> Option<Cause>,
    ) -> Option<Standing> {
        let was_quarantined = stored == Some(Standing::Quarantined);
        let is_quarantined = self.quarantine.as_ref().map_or(was_quarantined, |it| it.holds(name));
        if matches!(
            code,
            ResultCode::EXCLUDED
                | ResultCode::SKIPPED
                | ResultCode::UNSUPPORTED
                | ResultCode::UNAFFECTED
        ) {
            return None;
        } else if is_quarantined {
            return Some(Standing::Quarantined);
        }
        let Some(baseline) = &self.baseline else { return stored.filter(|_| !was_quarantined) };
        match (baseline.get(name), code.is_failure()) {
            (None, fails) => fails.then_some(Standing::New),
            (Some(_), false) => (code != ResultCode::XFAIL).then_some(Standing::Fixed),
            (Some((old_code, old)), true) => {
                let is_alike = old_code.name() == code.name()
                    && old
                        .as_ref()
                        .is_none_or(|old| cause().is_some_and(|new| are_alike(old, &new)));
                Some(if is_alike { Standing::StillFailing } else { Standing::Changed })
            }
        }
    }
}

fn are_alike(old: &Cause, new: &Cause) -> bool {
    match old.fingerprint.is_empty() || new.fingerprint.is_empty() {
        true => without_particulars(&old.message) == without_particulars(&new.message),
        false => old.fingerprint == new.fingerprint,
    }
}

fn known_failures(path: &Path) -> Result<HashMap<String, (ResultCode, Option<Cause>)>, Error> {
    let mut results = Results::default();
    json::read(path, &mut results)?;
    let known = results.tests().filter(|entry| entry.code.is_failure()).map(|entry| {
        let record = results.record(entry).map_err(|error| Error::in_file(path, error))?;
        let cause = record.alight.cause.map(|cause| Cause { findings: Vec::new(), ..cause });
        Ok((record.name, (entry.code, cause)))
    });
    known.collect()
}

impl Quarantine {
    fn read(path: &Path) -> Result<Self, Error> {
        let bytes = std::fs::read(path).map_err(|error| Error::in_file(path, error))?;
        let text = decode_strictly(&bytes).map_err(|cause| Error::in_file(path, cause))?;
        let entries =
            (1..).zip(text.lines().map(|line| line.split(" #").next().unwrap_or(line).trim()));
        let entries =
            Vec::from_iter(entries.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')));
        // With or without the suite's name; and a folder stands for all that is in it.
        let regex = |(_, line): &(usize, &str)| {
            let glob =
                regex::escape(line.trim_end_matches('/')).replace(r"\*", ".*").replace(r"\?", ".");
            format!("^(?:.*? :: )?{glob}(?:/|$)")
        };
        let patterns = RegexSet::new(entries.iter().map(regex))
            .map_err(|error| Error::in_file(path, error))?;
        let line = |(number, line): &(usize, &str)| {
            (format!("{}:{number}: '{line}'", path.display()), false.into())
        };
        Ok(Self { patterns, lines: entries.iter().map(line).collect() })
    }

    fn holds(&self, name: &str) -> bool {
        let matches = self.patterns.matches(name);
        matches.iter().for_each(|index| self.lines[index].1.store(true, Ordering::Relaxed));
        matches.matched_any()
    }
}
