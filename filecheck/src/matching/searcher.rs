//! Searches for one directive's pattern, reading and setting variables.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use num_bigint::BigInt;

use super::occurrences::Occurrences;
use crate::check_file::{FragmentId, NumberBlock, NumberValue, Part, Preset, Role, VariableId};
use crate::diagnostic::{Problem, message};
use crate::numeric::Fault;
use crate::regex::{Dispute, Fragment, Query, Signature, TooCostly};
use crate::{CheckFile, Kind};

/// What stands for a substitution that has no value, in a lenient search.
static ANYTHING: LazyLock<Arc<Fragment>> =
    LazyLock::new(|| Fragment::cached(b".*", false).expect("the regex is valid"));

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value<'a> {
    Unset,
    /// Its definition failed to match. Only explaining goes on after that.
    Unknown,
    Text(&'a [u8]),
    /// A number as it was matched. Many are never used, so it is converted only on use.
    Digits(&'a [u8]),
    Number(&'a BigInt),
    Line(u32),
}

#[derive(Debug)]
pub(crate) enum SearchError {
    BadSubstitution(Vec<Problem>),
    TooCostly,
}

pub(crate) struct Searcher<'a> {
    file: &'a CheckFile,
    input: &'a [u8],
    values: Vec<Value<'a>>,
    /// The variables that were set since the last label.
    assigned: Vec<VariableId>,
    query: Query<'a>,
    /// What the last match captured.
    captures: Vec<Capture>,
    is_lenient: bool,
    occurrences: Occurrences,
}

#[derive(Clone)]
pub(crate) struct Capture {
    pub(crate) variable: VariableId,
    is_number: bool,
    pub(crate) range: Range<usize>,
}

impl<'a> Searcher<'a> {
    pub(crate) fn new(file: &'a CheckFile, input: &'a [u8]) -> Self {
        let values: Vec<Value<'a>> = (file.tables.variables.iter())
            .map(|variable| match &variable.preset {
                None => Value::Unset,
                Some(Preset::Text(text)) => Value::Text(text),
                Some(Preset::Number(number)) => Value::Number(number),
            })
            .collect();
        let assigned = (0..).zip(&values).filter(|(_, value)| !matches!(value, Value::Unset));
        let assigned = assigned.map(|(id, _)| id).collect();
        Self {
            file,
            input,
            values,
            assigned,
            query: Query::default(),
            captures: Vec::new(),
            is_lenient: false,
            occurrences: Occurrences::default(),
        }
    }

    /// A searcher for which a substitution without a value matches anything.
    pub(crate) fn lenient(file: &'a CheckFile, input: &'a [u8]) -> Self {
        Self { is_lenient: true, ..Self::new(file, input) }
    }

    pub(crate) fn value(&self, id: VariableId) -> Value<'a> {
        self.values[id as usize]
    }

    pub(crate) fn forget_local_variables(&mut self) {
        for id in self.assigned.drain(..) {
            if !self.file.variable_name(id).starts_with('$') {
                self.values[id as usize] = Value::Unset;
            }
        }
    }

    pub(crate) fn assign(&mut self, id: VariableId, value: Value<'a>) {
        if let Value::Unset = std::mem::replace(&mut self.values[id as usize], value) {
            self.assigned.push(id);
        }
    }

    /// Like [`Self::find`], and a match sets the variables that it defines.
    pub(crate) fn search(
        &mut self,
        index: usize,
        range: Range<usize>,
    ) -> Result<Option<Range<usize>>, SearchError> {
        let found = self.find(index, range)?;
        if found.is_some() {
            for position in 0..self.captures.len() {
                let (id, value) = self.binding(&self.captures[position]);
                self.assign(id, value);
            }
        }
        Ok(found)
    }

    /// The first match of directive `index` within `range`.
    pub(crate) fn find(
        &mut self,
        index: usize,
        range: Range<usize>,
    ) -> Result<Option<Range<usize>>, SearchError> {
        self.captures.clear();
        if self.file.entries[index].kind == Kind::Empty {
            let found = find_empty_line(&self.input[range.clone()]);
            return Ok(found.map(|at| range.start + at..range.start + at));
        }
        self.build_query(index).map_err(SearchError::BadSubstitution)?;
        let start = match self.occurrences.earliest(self.query.literals(), range.start) {
            Some(at) if at >= range.end => return Ok(None),
            Some(at) => range.start + self.query.safe_start(&self.input[range.start..at]),
            None => range.start,
        };
        let shift = |found: Range<usize>| start + found.start..start + found.end;
        let found = self
            .query
            .find(&self.input[start..range.end])
            .map_err(|TooCostly| SearchError::TooCostly)?
            .map(shift);
        self.occurrences.note_search(start..found.as_ref().map_or(range.end, |found| found.end));
        if found.is_some() {
            for (capture, place) in self.captures.iter_mut().zip(self.query.captures()) {
                capture.range = shift(place);
            }
        }
        Ok(found)
    }

    /// Whether LLVM's engine may disagree with the match just `found` in input that ends at `end`.
    pub(super) fn dispute(
        &mut self,
        found: &Range<usize>,
        end: usize,
        start_matters: bool,
    ) -> Option<Dispute> {
        self.query.dispute(&self.input[found.start..end], found.len(), start_matters)
    }

    /// Announces a run of searches that all start at `start` or later.
    pub(crate) fn begin_run(&mut self, start: usize) {
        self.occurrences.begin(start);
    }

    /// Names the directives that are left in the run, to be indexed if that has come to pay.
    pub(crate) fn look_ahead(&mut self, directives: impl ExactSizeIterator<Item = usize>) {
        if !self.occurrences.is_worth_indexing(directives.len()) {
            return;
        }
        let line = self.value(self.file.tables.line_variable);
        let mut texts = Vec::new();
        for index in directives {
            // A variable that is not set yet only makes for a text that nobody will ask about.
            _ = self.build_query(index);
            texts.extend(self.query.literals().map(Box::from));
        }
        self.values[self.file.tables.line_variable as usize] = line;
        self.occurrences.index(texts, self.input, self.file.options.ignore_case);
    }

    /// Identifies the last search's pattern, with its variables filled in.
    pub(super) fn signature(&self) -> Signature {
        self.query.signature()
    }

    pub(crate) fn captures(&self) -> &[Capture] {
        &self.captures
    }

    /// The values that the last match gives its variables.
    pub(crate) fn bindings(&self) -> impl Iterator<Item = (VariableId, Value<'a>)> {
        self.captures.iter().map(|capture| self.binding(capture))
    }

    fn binding(&self, capture: &Capture) -> (VariableId, Value<'a>) {
        let text = &self.input[capture.range.clone()];
        (capture.variable, if capture.is_number { Value::Digits(text) } else { Value::Text(text) })
    }

    /// Sets `@LINE` for directive `index`.
    pub(crate) fn set_line(&mut self, index: usize) {
        if let line @ 1.. = self.file.entries[index].line {
            self.values[self.file.tables.line_variable as usize] = Value::Line(line);
        }
    }

    fn build_query(&mut self, index: usize) -> Result<(), Vec<Problem>> {
        let file = self.file;
        self.set_line(index);
        self.query.reset(file.options.ignore_case);
        let anchors = file.tables.line_anchors.filter(|_| file.covers_lines(index));
        self.push_fragment(anchors.map(|[start, _]| start));
        let mut problems = Vec::new();
        for part in file.parts(index) {
            if let Err(more) = self.push_part(part) {
                problems.extend(more);
            }
        }
        self.push_fragment(anchors.map(|[_, end]| end));
        if problems.is_empty() { Ok(()) } else { Err(problems) }
    }

    fn push_fragment(&mut self, id: Option<FragmentId>) {
        if let Some(id) = id {
            self.query.push_fragment(&self.file.tables.fragments[id as usize]);
        }
    }

    fn push_part(&mut self, part: &Part) -> Result<(), Vec<Problem>> {
        let (defines, fragment) = match part.role {
            Role::Text => {
                self.query.push_text(&self.file.patterns[part.span.range()]);
                return Ok(());
            }
            Role::Repeat { group, .. } => {
                self.query.push_back_reference(group.into());
                return Ok(());
            }
            Role::Use { .. } => (None, None),
            Role::Regex { fragment, .. } => (None, Some(fragment)),
            Role::Define { variable, fragment } => (Some(variable), fragment),
            Role::Number(index) => match self.file.tables.numbers[index as usize] {
                NumberBlock { defines, value: NumberValue::Any(fragment), .. } => {
                    (defines, Some(fragment))
                }
                NumberBlock { defines, .. } => (defines, None),
            },
        };
        let is_group = defines.is_some() || matches!(part.role, Role::Regex { grouped: true, .. });
        let group = is_group.then(|| self.query.open_group(defines.is_some()));
        let is_number = matches!(part.role, Role::Number(_));
        self.captures.extend(defines.map(|variable| Capture { variable, is_number, range: 0..0 }));
        self.push_fragment(fragment);
        match self.substitution(part) {
            Some(Err(_)) if self.is_lenient => self.query.push_fragment(&ANYTHING),
            Some(text) => self.query.push_text(&text?),
            None => {}
        }
        if let Some(group) = group {
            self.query.close_group(group);
        }
        Ok(())
    }

    /// The text that `part` now stands for. None if it is not a substitution.
    pub(crate) fn substitution(&self, part: &Part) -> Option<Result<Cow<'a, [u8]>, Vec<Problem>>> {
        match part.role {
            Role::Use { variable } => Some(match self.values[variable as usize] {
                Value::Text(text) => Ok(text.into()),
                _ => Err(self.undefined(part.inside()).into()),
            }),
            Role::Number(index) => self.number(&self.file.tables.numbers[index as usize]),
            _ => None,
        }
    }

    fn undefined(&self, name: Range<usize>) -> Problem {
        Problem::at(name.start, message!("undefined variable: ", self.file.patterns[name]))
    }

    fn number(&self, block: &NumberBlock) -> Option<Result<Cow<'a, [u8]>, Vec<Problem>>> {
        let NumberValue::Equal(expression) = &block.value else { return None };
        let value = expression.evaluate(|id, name| match self.values[id as usize] {
            Value::Unset | Value::Unknown | Value::Text(_) => Err(Fault::Undefined(name)),
            Value::Digits(digits) => {
                let format = self.file.tables.variables[id as usize].format.unwrap_or_default();
                format.read(digits).ok_or(Fault::Overflow)
            }
            Value::Number(number) => Ok(number.clone()),
            Value::Line(line) => Ok(line.into()),
        });
        let describe = |fault| match fault {
            Fault::Undefined(name) => self.undefined(name),
            Fault::Overflow => Problem::at(
                block.span.range().start,
                "unable to substitute variable or numeric expression: overflow error",
            ),
        };
        Some(
            match value
                .and_then(|value| block.format.write(&value).ok_or_else(|| vec![Fault::Overflow]))
            {
                Ok(text) => Ok(text.into_bytes().into()),
                Err(faults) => Err(faults.into_iter().map(describe).collect()),
            },
        )
    }
}

/// The start of the first empty line that follows a newline. The end of the text counts as one.
fn find_empty_line(text: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'\n', text)
        .map(|at| at + 1)
        .find(|&at| matches!(text.get(at), None | Some(b'\n')))
}
