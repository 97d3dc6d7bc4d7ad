//! Bisects many tests, and groups their failures by the pass at fault.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use alight_test_text::counted;
use alight_test_text::style::{Paint, paint, printable};
use rayon::prelude::*;
use serde::Serialize;
use termcolor::WriteColor;

use super::{Bisection, JSON_VERSION, Question, answer, display};
use crate::run::Executor;
use crate::suite::Test;

/// The answers to one [`Question`] about several tests.
#[derive(Serialize)]
pub struct Survey {
    version: u32,
    /// Only those that fail.
    tests: Vec<Bisection>,
    passes: Vec<Blame>,
    /// How many tests had no failure.
    passed: usize,
    /// Why some could not be bisected.
    errors: Vec<String>,
}

#[derive(Serialize)]
struct Blame {
    pass: Option<String>,
    /// Why no pass is named.
    note: Option<String>,
    tests: BTreeSet<String>,
    /// Each as `FILE:LINE`, and then any function.
    places: Vec<String>,
    /// The test and failure whose function is the shortest.
    #[serde(skip)]
    example: (usize, usize, usize),
}

impl Survey {
    pub(crate) fn of(executor: &Executor, tests: &[&Test], question: &Question) -> Self {
        let answers = tests.par_iter().with_max_len(1).map(|test| {
            let _place = test.parallelism_group().and_then(|name| executor.groups.enter(name));
            (!executor.context.is_interrupted()).then(|| answer(executor, test, question))
        });
        let (mut tests, mut errors, mut passed) = (Vec::new(), Vec::new(), 0);
        for answer in answers.flatten().collect::<Vec<_>>() {
            match answer {
                Ok(bisection) if bisection.has_failures() => tests.push(bisection),
                Ok(_) => passed += 1,
                Err(error) => errors.push(error.to_string()),
            }
        }
        tests.sort_by(|one, other| one.test.cmp(&other.test));
        Self { version: JSON_VERSION, passes: by_pass(&tests), tests, passed, errors }
    }

    /// Whether anything that was asked about fails.
    pub fn has_failures(&self) -> bool {
        !self.tests.is_empty()
    }

    /// Whether every test could be bisected, and there was one.
    pub fn is_whole(&self) -> bool {
        self.errors.is_empty() && self.passed + self.tests.len() > 0
    }

    /// The report as a JSON object.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default()
    }

    /// Writes each pass with its failures, and one function before and after it.
    ///
    /// # Errors
    /// Those of the writer.
    pub fn write(&self, out: &mut dyn WriteColor) -> io::Result<()> {
        for Blame { pass, note, tests, places, example: (_, test, failure) } in &self.passes {
            let title = pass
                .clone()
                .unwrap_or_else(|| format!("No pass: {}", note.as_deref().unwrap_or_default()));
            paint(out, Paint::Bold, printable(&title))?;
            writeln!(
                out,
                " ({} in {})",
                counted(places.len(), "failure"),
                counted(tests.len(), "test")
            )?;
            places.iter().try_for_each(|place| writeln!(out, "  {}", printable(place)))?;
            display::write_functions(&self.tests[*test].failures[*failure], out)?;
            writeln!(out)?;
        }
        self.errors
            .iter()
            .try_for_each(|error| writeln!(out, "not bisected: {}", printable(error)))?;
        writeln!(out, "{} failed and {} passed.", counted(self.tests.len(), "test"), self.passed)
    }
}

fn by_pass(tests: &[Bisection]) -> Vec<Blame> {
    let mut groups = BTreeMap::new();
    for (index, Bisection { test, failures, .. }) in tests.iter().enumerate() {
        for (at, failure) in failures.iter().enumerate() {
            let found = failure.divergence.as_ref().map(|it| &it.found);
            let pass = found
                .map(|found| found.pass.clone())
                .or(failure.shortest_pipeline.clone().filter(|it| !it.is_empty()));
            let note = pass.is_none().then(|| match (&failure.pass_note, &failure.directive) {
                (Some(note), _) => note.clone(),
                (None, Some(_)) => "--good DIR is needed to name one".to_owned(),
                (None, None) => failure.message.clone(),
            });
            let example = (found.map_or(usize::MAX, |found| found.before.len()), index, at);
            let new = || Blame {
                pass: pass.clone(),
                note: note.clone(),
                tests: BTreeSet::new(),
                places: Vec::new(),
                example,
            };
            let group = groups.entry((pass.clone(), note.clone())).or_insert_with(new);
            let function =
                failure.function.as_ref().map(|name| format!(" @{name}")).unwrap_or_default();
            let place =
                format!("{test}:{}{function}", failure.check_line.unwrap_or(failure.run_line));
            if !group.places.contains(&place) {
                group.places.push(place);
            }
            group.tests.insert(test.clone());
            group.example = group.example.min(example);
        }
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|group| (group.pass.is_none(), std::cmp::Reverse(group.tests.len())));
    groups
}
