//! What is known of one suite's tests. Tests share the tables of files, settings and functions, and
//! refer to their rows by number.

use std::collections::{BTreeMap, BTreeSet};

use alight_machine_code::{Fingerprint, Name};
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::files::{Aspect, Stamped, State};
use super::ids::Ids;
use super::reason::Cause;
use super::settings::{Expectations, Outline};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct SuiteRecord {
    pub name: String,
    /// Where the source root and the exec root were. Paths near them move when they do.
    pub roots: [String; 2],
    pub files: IndexSet<Dependency>,
    /// Spares reading the files that have not been written to.
    pub stamps: Vec<(String, Stamped)>,
    pub outlines: IndexSet<Outline>,
    /// By path. There is one build of each, and every test that is not stale goes the same way with it.
    pub programs: IndexMap<String, ProgramRecord>,
    pub tests: BTreeMap<String, TestRecord>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Dependency {
    pub path: String,
    pub aspect: Aspect,
    pub state: State,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ProgramRecord {
    /// Absent once the program could not be compared.
    pub build: Option<BuildRecord>,
    /// The [`Name`]s of those that any test has entered.
    pub functions: IndexSet<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct BuildRecord {
    pub digest: u128,
    /// From each label to the next, which takes less room than the labels.
    steps: Vec<u64>,
    /// With those that had no probe in an earlier build, whose tests are still on record.
    pub unprobed: BTreeSet<u64>,
    exports: Vec<u64>,
    needs: Vec<u64>,
    ambiguities: Vec<[u64; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Outcome {
    /// PASS or XFAIL.
    Passed,
    Failed,
    NotRun,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct TestRecord {
    /// Milliseconds since 1970. Of two records of a test, the later stands.
    pub time: u64,
    pub outcome: Outcome,
    /// How many more times it must pass before it is no longer taken for flaky.
    pub probation: u8,
    /// What has changed in a program since, or why the record is not all that the test depends on.
    pub objection: Option<Cause>,
    /// Among the outlines.
    pub settings: usize,
    pub substitutions: usize,
    pub commands: Option<u64>,
    pub expectations: Expectations,
    pub files: Ids,
    /// Each program, and its functions that the test entered.
    pub entered: Vec<(usize, Ids)>,
    pub looks_up_symbols: bool,
}

impl BuildRecord {
    pub fn new(digest: u128, fingerprint: Fingerprint) -> Self {
        let Fingerprint { labels, unprobed, exports, needs, ambiguities } = fingerprint;
        let steps =
            labels.iter().scan(0, |last, label| Some(label - std::mem::replace(last, *label)));
        let numbers = |names: Vec<Name>| names.into_iter().map(|name| name.0).collect();
        let [unprobed, exports, needs]: [Vec<u64>; 3] = [unprobed, exports, needs].map(numbers);
        let unprobed = unprobed.into_iter().collect();
        Self { digest, steps: steps.collect(), unprobed, exports, needs, ambiguities }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let labels = self.steps.iter().scan(0_u64, |label, step| {
            *label = label.wrapping_add(*step);
            Some(*label)
        });
        let names = |numbers: &[u64]| numbers.iter().copied().map(Name).collect();
        Fingerprint {
            labels: labels.collect(),
            unprobed: self.unprobed.iter().copied().map(Name).collect(),
            needs: names(&self.needs),
            exports: names(&self.exports),
            ambiguities: self.ambiguities.clone(),
        }
    }
}

impl ProgramRecord {
    pub fn digest(&self) -> Option<u128> {
        self.build.as_ref().map(|build| build.digest)
    }
}

impl TestRecord {
    /// A change is kept in preference to a doubt, since `--watch` waits for changes.
    pub fn object(&mut self, cause: Cause) {
        if !self.objection.as_ref().is_some_and(Cause::is_change) {
            self.objection = Some(cause);
        }
    }
}

impl SuiteRecord {
    /// Whether every number leads to a row.
    pub fn is_whole(&self) -> bool {
        let has_functions = |(program, functions): &(usize, Ids)| {
            let program = self.programs.get_index(*program);
            program.is_some_and(|(_, program)| functions.is_below(program.functions.len()))
        };
        self.tests.values().all(|test| {
            test.settings.max(test.substitutions) < self.outlines.len()
                && test.files.is_below(self.files.len())
                && test.entered.iter().all(has_functions)
        })
    }

    /// Takes each of `other`'s tests that is later than this one's, or that this lacks.
    pub fn absorb(&mut self, mut other: Self) {
        if self.tests.is_empty() && self.programs.is_empty() {
            return *self = Self { name: self.name.clone(), roots: self.roots.clone(), ..other };
        }
        self.stamps.append(&mut other.stamps);
        for (path, theirs) in &other.programs {
            let own = self.programs.get_mut(path).and_then(|own| own.build.as_mut());
            if let Some((own, theirs)) = own.zip(theirs.build.as_ref()) {
                own.unprobed.extend(&theirs.unprobed);
            }
        }
        for (name, mut test) in std::mem::take(&mut other.tests) {
            if self.tests.get(&name).is_some_and(|own| own.time >= test.time) {
                continue;
            }
            for (program, functions) in std::mem::take(&mut test.entered) {
                let (path, theirs) = (&other.programs.keys()[program], &other.programs[program]);
                let entry = self.programs.entry(path.clone());
                let (number, own) = (entry.index(), entry.or_default());
                // Every test of a program with no build is stale already.
                own.build = own.build.take().or_else(|| theirs.build.clone());
                if own.digest() != theirs.digest() {
                    test.object(Cause::OtherBuild(path.clone()));
                }
                let renumber = |id| own.functions.insert_full(theirs.functions[id]).0;
                test.entered.push((number, functions.iter().map(renumber).collect()));
            }
            test.files = test
                .files
                .iter()
                .map(|id| self.files.insert_full(other.files[id].clone()).0)
                .collect();
            for id in [&mut test.settings, &mut test.substitutions] {
                *id = self.outlines.insert_full(other.outlines[*id].clone()).0;
            }
            self.tests.insert(name, test);
        }
    }

    /// Drops the rows that no test refers to.
    pub fn compact(&mut self) {
        let tests = || self.tests.values();
        let files = numbering(self.files.len(), tests().flat_map(|test| test.files.iter()));
        let outlines = tests().flat_map(|test| [test.settings, test.substitutions]);
        let outlines = numbering(self.outlines.len(), outlines);
        let programs = tests().flat_map(|test| test.entered.iter().map(|(program, _)| *program));
        let programs = numbering(self.programs.len(), programs);
        let loses_files = files.contains(&None);
        for test in self.tests.values_mut() {
            if loses_files {
                test.files = test.files.iter().filter_map(|id| files[id]).collect();
            }
            for id in [&mut test.settings, &mut test.substitutions] {
                *id = outlines[*id].unwrap_or_default();
            }
            test.entered.iter_mut().for_each(|(id, _)| *id = programs[*id].unwrap_or_default());
        }
        let [mut files, mut outlines, mut programs] =
            [files, outlines, programs].map(Vec::into_iter);
        self.files.retain(|_| files.next().flatten().is_some());
        self.outlines.retain(|_| outlines.next().flatten().is_some());
        self.programs.retain(|_, _| programs.next().flatten().is_some());
    }
}

/// The new number of each of `count` rows, when only those that are `used` are kept.
fn numbering(count: usize, used: impl Iterator<Item = usize>) -> Vec<Option<usize>> {
    let mut numbers = vec![None; count];
    used.for_each(|id| numbers[id] = Some(0));
    numbers.iter_mut().flatten().enumerate().for_each(|(next, number)| *number = next);
    numbers
}
