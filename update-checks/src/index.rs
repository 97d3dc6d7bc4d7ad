//! Which checks of a test belong to which function, before or after an update.

use std::collections::{BTreeMap, BTreeSet};

use alight_filecheck::Kind;

use crate::comment::{ANYTHING, CheckLine, comment_text};
use crate::generate::{Generator, Run};
use crate::options::{Key, ScriptOptions};
use crate::source::Source;

/// A directive and its line, counted from 1.
pub(crate) type Placed<'a> = (usize, CheckLine<'a>);

#[derive(Default)]
pub(crate) struct Index<'a> {
    /// Every function that the test defines or has a label for.
    pub functions: BTreeMap<&'a str, FunctionChecks<'a>>,
    /// Checks of globals and the like; not the entries for unused prefixes.
    pub elsewhere: Vec<Placed<'a>>,
}

#[derive(Default)]
pub(crate) struct FunctionChecks<'a> {
    /// Where its definition starts, if the test has one.
    pub line: Option<usize>,
    /// Whether `UTC_ARGS: --disable` is in force there.
    pub is_disabled: bool,
    pub checks: Vec<Placed<'a>>,
}

impl FunctionChecks<'_> {
    pub fn is_checked_by(&self, run: &Run) -> bool {
        self.checks.iter().any(|(_, check)| run.prefixes.iter().any(|own| own == check.prefix))
    }

    pub fn first_line(&self) -> Option<usize> {
        self.line.or(self.checks.first().map(|check| check.0))
    }

    /// The prefix, kind and pattern of each check.
    pub fn spellings(&self) -> impl Iterator<Item = (&str, Kind, &str)> {
        self.checks.iter().map(|(_, check)| (check.prefix, check.kind, check.pattern))
    }
}

impl<'a> Index<'a> {
    /// A check belongs to the function of the label above it, or else to the one that it is in.
    pub fn new(source: &'a Source, generator: &dyn Generator, runs: &[Run]) -> Self {
        let prefixes = runs.iter().flat_map(|run| &run.prefixes).map(String::as_str).collect();
        Self::with_prefixes(source, generator, &prefixes)
    }

    pub fn with_prefixes(
        source: &'a Source,
        generator: &dyn Generator,
        prefixes: &BTreeSet<&str>,
    ) -> Self {
        let mut index = Index::default();
        let (mut enclosing, mut labelled) = (None, None);
        let mut options = ScriptOptions::default();
        for (number, line) in (1..).zip(source.texts()) {
            match generator.directive(line, source) {
                Some(check) if prefixes.contains(check.prefix) => {
                    if check.kind == Kind::Label {
                        labelled = generator.labelled_function(check.pattern);
                    }
                    match enclosing.or(labelled) {
                        _ if check.pattern == ANYTHING => {}
                        Some(name) => {
                            index.functions.entry(name).or_default().checks.push((number, check))
                        }
                        None => index.elsewhere.push((number, check)),
                    }
                }
                _ if comment_text(line).is_some() => {
                    if let Some(Ok(later)) = ScriptOptions::in_comment(line) {
                        options = options.then(&later);
                    }
                    labelled = labelled.filter(|_| !matches!(line.trim_ascii(), ";." | "//."));
                }
                _ => {
                    labelled = None;
                    if let Some(name) = generator.defined_function(line) {
                        let function = index.functions.entry(name).or_default();
                        (function.line, function.is_disabled) =
                            (function.line.or(Some(number)), options.has(Key::Disable));
                        enclosing = Some(name);
                    } else if generator.ends_function(line) {
                        enclosing = None;
                    }
                }
            }
        }
        index
    }

    pub fn checks(&self) -> impl Iterator<Item = &Placed<'a>> {
        self.functions.values().flat_map(|function| &function.checks).chain(&self.elsewhere)
    }

    pub fn is_checked(&self, function: &str) -> bool {
        self.functions.get(function).is_some_and(|function| !function.checks.is_empty())
    }

    pub fn is_checked_by(&self, function: &str, run: &Run) -> bool {
        self.functions.get(function).is_some_and(|function| function.is_checked_by(run))
    }

    pub fn line_of(&self, function: &str) -> Option<usize> {
        self.functions.get(function)?.first_line()
    }
}

/// The names of the functions whose checks differ.
pub(crate) fn changes(before: &Index, after: &Index) -> Vec<String> {
    let absent = FunctionChecks::default();
    let names: BTreeSet<&str> =
        before.functions.keys().chain(after.functions.keys()).copied().collect();
    let differs = |name: &&str| {
        let old = before.functions.get(name).unwrap_or(&absent);
        let new = after.functions.get(name).unwrap_or(&absent);
        old.spellings().ne(new.spellings())
    };
    names.into_iter().filter(differs).map(str::to_owned).collect()
}
