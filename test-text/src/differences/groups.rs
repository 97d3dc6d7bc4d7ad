//! The findings of many tests, gathered by cause.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{FIRST_CHECKS, Finding, Kind, assembly, functions};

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
    is_mixed: bool,
}

impl Group {
    /// The sort of its findings.
    pub fn kind(&self) -> Kind {
        self.members[0].finding.kind
    }

    /// What its findings have in common.
    pub fn symptom(&self) -> &str {
        &self.members[0].finding.symptom
    }

    /// Whether it holds unlike changes of one test, so that no member can stand for the others.
    pub fn has_no_example(&self) -> bool {
        self.is_mixed || (self.kind() == Kind::Rewritten && self.only_test().is_some())
    }

    fn only_test(&self) -> Option<usize> {
        Some(self.members[0].test)
            .filter(|test| self.members.iter().all(|member| member.test == *test))
    }

    pub(super) fn example(&self) -> &Member {
        Self::example_of(&self.members).unwrap_or(&self.members[0])
    }

    /// The one of `members` that is quickest to read, with the shortest or the fewest lines.
    pub fn example_of<'a>(members: impl IntoIterator<Item = &'a Member>) -> Option<&'a Member> {
        members.into_iter().min_by_key(|member| {
            let Finding { old, new, extent, listing, .. } = &member.finding;
            (old.len() + new.len(), listing.len(), extent.as_ref().map(Range::len))
        })
    }
}

/// Collects the findings of many tests.
#[derive(Default)]
pub struct Grouping {
    members: BTreeMap<(Kind, String), Vec<Member>>,
    /// Each test's findings of [`Kind::Rewritten`], which are grouped once all are in.
    rewritten: Vec<Member>,
    tests: usize,
}

impl Grouping {
    /// Adds the findings of one test, and returns the [`Member::test`] that they have.
    pub fn add(&mut self, file: &str, findings: impl IntoIterator<Item = Finding>) -> usize {
        let test = self.tests;
        for finding in findings {
            let members = match finding.kind {
                Kind::Rewritten => &mut self.rewritten,
                kind => self.members.entry((kind, finding.symptom.clone())).or_default(),
            };
            members.push(Member { test, file: file.to_owned(), finding });
        }
        self.tests += 1;
        test
    }

    /// The groups by kind, and the largest first within each.
    pub fn finish(self, subject: Subject) -> Groups {
        let mut groups = Vec::from_iter(
            self.members.into_values().map(|members| Group { members, is_mixed: false }),
        );
        groups.extend(by_symptom_or_test(self.rewritten));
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

/// A change to a back end rarely changes two functions alike. So only a symptom that accounts for
/// several tests is a group, and each test's other functions are one group more.
fn by_symptom_or_test(members: Vec<Member>) -> impl Iterator<Item = Group> {
    let tests = members.chunk_by(|one, other| one.test == other.test);
    let symptoms =
        tests.map(|own| BTreeSet::from_iter(own.iter().map(|member| &*member.finding.symptom)));
    let shared = BTreeSet::from_iter(
        assembly::shared_symptoms(symptoms.collect()).into_iter().map(str::to_owned),
    );
    let mut groups: BTreeMap<_, Vec<Member>> = BTreeMap::new();
    for member in members {
        let key = shared.get(&member.finding.symptom).ok_or(member.test);
        groups.entry(key).or_default().push(member);
    }
    let name = |mut members: Vec<Member>| {
        if members.iter().any(|member| member.finding.symptom != members[0].finding.symptom) {
            let symptom = format!("several changes in {}", members[0].file);
            members.iter_mut().for_each(|member| member.finding.symptom.clone_from(&symptom));
        }
        Group { members, is_mixed: false }
    };
    Vec::from_iter(groups.into_values().map(name)).into_iter()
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
    /// For a review. A test is accepted whole or not at all, so where it has more than two groups
    /// of changes to itself, they become one.
    pub fn with_own_groups_joined(mut self) -> Self {
        use Kind::{Edit, Grew, Rewritten, Shrank, Vanished, Warning};
        let owner = |group: &Group| {
            group.only_test().filter(|_| {
                matches!(group.kind(), Rewritten | Grew | Shrank | Vanished | Warning | Edit)
            })
        };
        let mut own: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (index, group) in self.groups.iter().enumerate() {
            owner(group).into_iter().for_each(|test| own.entry(test).or_default().push(index));
        }
        for indices in own.into_values().filter(|indices| indices.len() > 2) {
            let symptom = Vec::from_iter(indices.iter().map(|index| self.groups[*index].symptom()))
                .join("; ");
            let members =
                indices.iter().flat_map(|index| std::mem::take(&mut self.groups[*index].members));
            let mut members = Vec::from_iter(members);
            members[0].finding.symptom = symptom;
            self.groups[indices[0]] = Group { members, is_mixed: true };
        }
        self.groups.retain(|group| !group.members.is_empty());
        self
    }

    /// Whether they say more than that one place was edited, or that new tests got their checks.
    pub fn are_informative(&self) -> bool {
        let groups = self.groups.iter().filter(|group| group.symptom() != FIRST_CHECKS);
        let mut members = groups.flat_map(|group| &group.members);
        let place = |member: &Member| (member.test, member.finding.function.clone());
        let first = members.next().map(place);
        members.any(|member| Some(place(member)) != first)
            || self
                .groups
                .iter()
                .any(|group| (Kind::NowTransformed..=Kind::Warning).contains(&group.kind()))
    }
}
