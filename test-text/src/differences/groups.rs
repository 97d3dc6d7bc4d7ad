//! The findings of many tests, gathered by cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::{FIRST_CHECKS, Finding, Kind, functions};

/// A finding, and the test that it is about.
pub struct Member {
    /// Which call of [`Grouping::add`] brought it, counted from 0.
    pub test: usize,
    /// The test's file, as it is to be shown.
    pub file: String,
    /// What was found.
    pub finding: Finding,
}

/// The findings with one cause.
pub struct Group {
    /// At least one, in the order of their files.
    pub members: Vec<Member>,
}

impl Group {
    pub(super) fn kind(&self) -> Kind {
        self.members[0].finding.kind
    }

    pub(super) fn symptom(&self) -> &str {
        &self.members[0].finding.symptom
    }

    pub(super) fn example(&self) -> &Member {
        Self::example_of(&self.members).unwrap_or(&self.members[0])
    }

    /// The one of `members` that is quickest to read, with the shortest or the fewest lines.
    pub fn example_of<'a>(members: impl IntoIterator<Item = &'a Member>) -> Option<&'a Member> {
        members.into_iter().min_by_key(|member| {
            let Finding { old, new, extent, .. } = &member.finding;
            (old.len() + new.len(), extent.as_ref().map(Range::len))
        })
    }
}

/// Collects the findings of many tests.
#[derive(Default)]
pub struct Grouping {
    members: BTreeMap<(Kind, String), Vec<Member>>,
    tests: usize,
}

impl Grouping {
    /// Adds the findings of one test, and returns the [`Member::test`] that they have.
    pub fn add(&mut self, file: &str, findings: impl IntoIterator<Item = Finding>) -> usize {
        let test = self.tests;
        for finding in findings {
            let members = self.members.entry((finding.kind, finding.symptom.clone())).or_default();
            members.push(Member { test, file: file.to_owned(), finding });
        }
        self.tests += 1;
        test
    }

    /// The groups by kind, and the largest first within each.
    pub fn finish(self, subject: Subject) -> Groups {
        let mut groups =
            Vec::from_iter(self.members.into_values().map(|members| Group { members }));
        for group in &mut groups {
            group.members.sort_by(|one, other| one.file.cmp(&other.file));
        }
        groups.sort_by_key(|group| {
            let size = Reverse(group.members.len());
            (group.kind().rank(), functions::urgency(group.kind(), group.symptom()), size)
        });
        Groups { groups, subject }
    }
}

/// What is grouped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// A run's failures, which are counted in tests.
    Failures,
    /// An update's changes, which are counted in functions and files.
    Changes,
}

/// Groups in the order in which a reviewer should see them.
pub struct Groups {
    /// The groups.
    pub groups: Vec<Group>,
    pub(super) subject: Subject,
}

impl Groups {
    /// Whether they say more than that one place was edited, or that new tests got their checks.
    pub fn are_informative(&self) -> bool {
        let groups = self.groups.iter().filter(|group| group.symptom() != FIRST_CHECKS);
        let mut members = groups.flat_map(|group| &group.members);
        let place = |member: &Member| (member.test, member.finding.function.clone());
        let first = members.next().map(place);
        members.any(|member| Some(place(member)) != first)
            || self.groups.first().is_some_and(|group| group.kind() <= Kind::Warning)
    }
}
