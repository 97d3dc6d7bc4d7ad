//! Groups a run's failures, or an update's changes, by cause.
//!
//! A failure or a change is described as [`Finding`]s. Those of one [`Kind`] with the same symptom
//! form a [`Group`], so a test with several sorts of edit is in several groups.

mod display;
mod edits;
mod functions;
mod instructions;
mod mismatches;
mod tokens;
mod tools;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::functions::{Check, Function, Role, in_lines, vanished_operations};
pub(super) use self::mismatches::in_call;
pub(super) use self::tools::{in_tool, in_warnings};
pub use self::tools::{in_trace, without_particulars};

/// The symptom of a function's first checks.
pub const FIRST_CHECKS: &str = "checks were added where there were none";

const LONGEST_TEXT: usize = 300;

/// The sorts of finding, with those that most deserve a human first. Stored reports hold their names.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A function's checks were equal to its input, and its output is not.
    NowTransformed,
    /// The reverse.
    NoLongerTransformed,
    /// A function has more instructions.
    Grew,
    /// It has fewer.
    Shrank,
    /// A test checked an operation that is now nowhere in its output.
    Vanished,
    /// A tool, or the updater, printed a warning.
    Warning,
    /// A tool crashed.
    Crash,
    /// A tool reported an error in what it read.
    RejectedInput,
    /// A tool does not know an option or a pass.
    UnknownOption,
    /// Words or lines differ from the checks.
    Edit,
    /// Any other failure.
    #[default]
    #[serde(other)]
    Other,
}

/// One cause at one place. Stored reports hold these: fields may be added, never changed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    /// Its sort.
    pub kind: Kind,
    /// One line, which is the same for findings with the same cause.
    pub symptom: String,
    /// The line of the test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The function that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// For an edit, the line that was checked for.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub old: String,
    /// For an edit, the line that has come.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub new: String,
    /// For a change, the lines of the test that it concerns, if not all.
    #[serde(skip)]
    pub extent: Option<Range<usize>>,
}

impl Finding {
    /// Keeps the first line of `symptom`.
    pub fn new(kind: Kind, symptom: &str, line: Option<usize>) -> Self {
        Self { kind, symptom: one_line(symptom), line, ..Self::default() }
    }

    /// The same, concerning only its own line.
    pub fn narrowed(self) -> Self {
        Self { extent: Some(self.line.map_or(0..0, |line| line..line + 1)), ..self }
    }

    fn edit(symptom: &str, line: usize, old: &str, new: &str) -> Self {
        // What differs may lie far into a long line.
        let shared = old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
        let start = old.floor_char_boundary(if shared > 80 { shared - 50 } else { 0 });
        let shown = |text: &str| match start {
            0 => one_line(text),
            _ => format!("…{}", one_line(&text[start..])),
        };
        Self { old: shown(old), new: shown(new), ..Self::new(Kind::Edit, symptom, Some(line)) }
    }
}

impl Kind {
    /// Whether a summary names a group's functions, where for other kinds it gives one example.
    fn is_listed(self) -> bool {
        matches!(self, Self::NowTransformed | Self::NoLongerTransformed)
    }
}

/// Keeps the first finding of each cause, and all those whose functions are to be named.
pub fn once_each(findings: &mut Vec<Finding>) {
    let mut seen = HashSet::new();
    findings.retain(|found| {
        let function = found.function.clone().filter(|_| found.kind.is_listed());
        seen.insert((found.kind, found.symptom.clone(), function))
    });
}

pub(super) fn one_line(text: &str) -> String {
    text.trim_start().lines().next().unwrap_or_default().chars().take(LONGEST_TEXT).collect()
}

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
    fn kind(&self) -> Kind {
        self.members[0].finding.kind
    }

    fn symptom(&self) -> &str {
        &self.members[0].finding.symptom
    }

    fn example(&self) -> &Member {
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
    subject: Subject,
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
