//! Searches for one directive at a time, for tools that work out what a failing check file meant.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Searcher, Value};
use crate::check_file::{NumberValue, Role, VariableId};
use crate::regex::Query;
use crate::{CheckFile, Input};

/// Searches an input for any directive in any range, with the variables that its caller sets.
/// Directives and pieces go by their indices, and ranges are bytes of [`Input::text`].
///
/// ```
/// use alight_filecheck::{CheckFile, Input, Options};
///
/// let options = Options::default();
/// let checks = CheckFile::parse("CHECK: load [[R:r.]]\nCHECK: store [[R]]", &options)?;
/// let input = Input::new("store r1\nload r1\n", &options);
/// let mut matcher = checks.matcher(&input);
/// let load = matcher.find(0, 0..17).unwrap();
/// assert_eq!(load.captures, [("R", 14..16)]);
/// matcher.set("R", Some(14..16));
/// assert_eq!(matcher.find(1, 0..17).unwrap().range, 0..8);
/// # Ok::<(), alight_filecheck::Error>(())
/// ```
pub struct Matcher<'a> {
    file: &'a CheckFile,
    input: &'a [u8],
    searcher: Searcher<'a>,
    variables: FxHashMap<&'a str, VariableId>,
    query: Query<'a>,
}

/// Where a directive matches.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Match<'a> {
    /// All that the pattern covers.
    pub range: Range<usize>,
    /// The variables that it would set.
    pub captures: Vec<(&'a str, Range<usize>)>,
}

impl CheckFile {
    /// A matcher for `input`, with no variable set but those of the options.
    pub fn matcher<'a>(&'a self, input: &'a Input) -> Matcher<'a> {
        let names = self.tables.variables.iter().map(|variable| &*variable.name);
        Matcher {
            file: self,
            input: input.text(),
            searcher: Searcher::new(self, input.text()),
            variables: names.zip(0..).collect(),
            query: Query::default(),
        }
    }
}

impl<'a> Matcher<'a> {
    /// Gives the variable `name` the text in a range, or no value. A name that the file lacks is ignored.
    pub fn set(&mut self, name: &str, value: Option<Range<usize>>) {
        let Some(&id) = self.variables.get(name) else { return };
        let is_number = self.file.tables.variables[id as usize].format.is_some();
        let kind = if is_number { Value::Digits } else { Value::Text };
        self.searcher.assign(id, value.map_or(Value::Unset, |range| kind(&self.input[range])));
    }

    /// The first match of a directive's pattern, whatever its kind. It sets no variable. A pattern
    /// that uses a variable with no value, or that takes too long, has none.
    pub fn find(&mut self, directive: usize, range: Range<usize>) -> Option<Match<'a>> {
        let range = self.searcher.find(directive, range).ok()??;
        let captures = self.searcher.captures().iter();
        let captures = captures.map(|it| (self.file.variable_name(it.variable), it.range.clone()));
        Some(Match { range, captures: captures.collect() })
    }

    /// The text that a use of a variable, or an expression, now stands for.
    pub fn value_of(&mut self, directive: usize, piece: usize) -> Option<Cow<'a, [u8]>> {
        self.searcher.set_line(directive);
        self.searcher.substitution(&self.file.parts(directive)[piece])?.ok()
    }

    /// The first and longest match of one piece's regex, for which `range` is a whole line.
    pub fn find_piece(
        &mut self,
        directive: usize,
        piece: usize,
        range: Range<usize>,
    ) -> Option<Range<usize>> {
        let fragment = match self.file.parts(directive)[piece].role {
            Role::Regex { fragment, .. } | Role::Define { fragment: Some(fragment), .. } => {
                fragment
            }
            Role::Define { .. } => return Some(range.start..range.start),
            Role::Number(number) => match self.file.tables.numbers[number as usize].value {
                NumberValue::Any(fragment) => fragment,
                NumberValue::Equal(_) => return None,
            },
            _ => return None,
        };
        self.query.reset(self.file.options.ignore_case);
        self.query.push_fragment(&self.file.tables.fragments[fragment as usize]);
        let found = self.query.find(&self.input[range.clone()]).ok()??;
        Some(range.start + found.start..range.start + found.end)
    }
}
