//! Searches for one directive's pattern, reading and setting variables.

use std::borrow::Cow;
use std::ops::Range;

use num_bigint::BigInt;

use crate::check_file::{FragmentId, NumberBlock, NumberValue, Part, Preset, Role, VariableId};
use crate::diagnostic::{Problem, message};
use crate::numeric::Fault;
use crate::regex::{Query, TooCostly};
use crate::{CheckFile, Kind};

#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Unset,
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
    /// The variables that the last search set, and where it found them.
    captures: Vec<(VariableId, Range<usize>)>,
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
        Self { file, input, values, assigned, query: Query::default(), captures: Vec::new() }
    }

    pub(crate) fn forget_local_variables(&mut self) {
        for id in self.assigned.drain(..) {
            if !self.file.variable_name(id).starts_with(b"$") {
                self.values[id as usize] = Value::Unset;
            }
        }
    }

    fn assign(&mut self, id: VariableId, value: Value<'a>) {
        if let Value::Unset = std::mem::replace(&mut self.values[id as usize], value) {
            self.assigned.push(id);
        }
    }

    /// The first match of directive `index` within `range`. A match sets the variables it defines.
    pub(crate) fn search(
        &mut self,
        index: usize,
        range: Range<usize>,
    ) -> Result<Option<Range<usize>>, SearchError> {
        let haystack = &self.input[range.clone()];
        let shift = |found: Range<usize>| range.start + found.start..range.start + found.end;
        self.captures.clear();
        if self.file.entries[index].kind == Kind::Empty {
            return Ok(find_empty_line(haystack).map(|at| shift(at..at)));
        }
        self.build_query(index).map_err(SearchError::BadSubstitution)?;
        let Some(found) = self.query.find(haystack).map_err(|TooCostly| SearchError::TooCostly)?
        else {
            return Ok(None);
        };
        for (capture, place) in self.captures.iter_mut().zip(self.query.captures()) {
            capture.1 = shift(place);
        }
        for capture in 0..self.captures.len() {
            let (id, place) = self.captures[capture].clone();
            let is_numeric = self.is_numeric_capture(index, id);
            let text = &self.input[place];
            self.assign(id, if is_numeric { Value::Digits(text) } else { Value::Text(text) });
        }
        Ok(Some(shift(found)))
    }

    /// A string variable has a format too if a later expression misuses it.
    fn is_numeric_capture(&self, index: usize, id: VariableId) -> bool {
        self.file.tables.variables[id as usize].format.is_some()
            && !self
                .file
                .parts(index)
                .iter()
                .any(|part| matches!(part.role, Role::Define { variable, .. } if variable == id))
    }

    pub(crate) fn captures(&self) -> &[(VariableId, Range<usize>)] {
        &self.captures
    }

    fn build_query(&mut self, index: usize) -> Result<(), Vec<Problem>> {
        let file = self.file;
        if let line @ 1.. = file.entries[index].line {
            self.values[file.tables.line_variable as usize] = Value::Line(line);
        }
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
        self.captures.extend(defines.map(|id| (id, 0..0)));
        self.push_fragment(fragment);
        if let Some(text) = self.substitution(part) {
            self.query.push_text(&text?);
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
                _ => Err(self
                    .undefined(part.span.range().start + 2..part.span.range().end - 2)
                    .into()),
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
            Value::Unset | Value::Text(_) => Err(Fault::Undefined(name)),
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
