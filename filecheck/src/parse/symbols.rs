//! What parsing remembers from one pattern to the next: variables and fragments by their text.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::Options;
use crate::check_file::{FragmentId, Tables, Variable, VariableId};
use crate::diagnostic::Problem;
use crate::numeric::Format;
use crate::regex::{Fragment, SyntaxError};

/// How a variable has been defined so far.
#[derive(Clone, Copy, Default)]
pub(super) struct History {
    pub(super) is_string: bool,
    /// The first part of the last pattern that captured it as a string, and the capture's group.
    pub(super) captured: Option<(usize, usize)>,
    /// The line that introduced it as a number.
    pub(super) numeric_line: Option<u32>,
}

pub(super) struct Symbols<'a> {
    pub(super) tables: Tables,
    histories: Vec<History>,
    variable_ids: FxHashMap<&'a [u8], VariableId>,
    fragment_ids: FxHashMap<Cow<'a, [u8]>, FragmentId>,
    ignore_case: bool,
}

impl<'a> Symbols<'a> {
    pub(super) fn new(ignore_case: bool) -> Self {
        Self {
            tables: Tables::default(),
            histories: Vec::new(),
            variable_ids: FxHashMap::default(),
            fragment_ids: FxHashMap::default(),
            ignore_case,
        }
    }

    pub(super) fn declare_builtins(&mut self, options: &Options) {
        let line = self.variable_id(b"@LINE");
        self.variable(line).format = Some(Format::default());
        self.tables.line_variable = line;
        if options.match_full_lines {
            let anchors =
                line_anchors(options).map(|regex| self.fragment_id(regex.as_bytes().into()));
            self.tables.line_anchors = Some(anchors.map(|id| id.expect("the anchors are valid")));
        }
    }

    pub(super) fn variable_id(&mut self, name: &'a [u8]) -> VariableId {
        *self.variable_ids.entry(name).or_insert_with(|| {
            let name = String::from_utf8_lossy(name).into_owned();
            self.tables.variables.push(Variable { name, ..Variable::default() });
            self.histories.push(History::default());
            self.histories.len() as VariableId - 1
        })
    }

    pub(super) fn variable(&mut self, id: VariableId) -> &mut Variable {
        &mut self.tables.variables[id as usize]
    }

    pub(super) fn history(&mut self, id: VariableId) -> &mut History {
        &mut self.histories[id as usize]
    }

    pub(super) fn fragment_id(&mut self, regex: Cow<'a, [u8]>) -> Result<FragmentId, SyntaxError> {
        if let Some(&id) = self.fragment_ids.get(&*regex) {
            return Ok(id);
        }
        let id = self.tables.fragments.len() as FragmentId;
        let fragment = Fragment::cached(&regex, self.ignore_case)?;
        self.tables.may_be_disputed |= fragment.may_be_disputed();
        self.tables.fragments.push(fragment);
        self.fragment_ids.insert(regex, id);
        Ok(id)
    }
}

/// The regexes that `--match-full-lines` puts around a pattern.
pub(crate) fn line_anchors(options: &Options) -> [&'static str; 2] {
    if options.strict_whitespace { ["^", "$"] } else { ["^ *", " *$"] }
}

/// The variable name, with any `$` or `@`, that `range` of `text` starts with.
pub(super) fn read_name(text: &[u8], range: Range<usize>) -> Result<Range<usize>, Problem> {
    let sigil = match &text[range.clone()] {
        [] => return Err(Problem::at(range.start, "empty variable name")),
        b"$" => return Err(Problem::at(range.end, "empty global variable name")),
        b"@" => return Err(Problem::at(range.end, "empty pseudo variable name")),
        [first, ..] => usize::from(matches!(first, b'$' | b'@')),
    };
    let rest = &text[range.start + sigil..range.end];
    let length =
        rest.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    if length == 0 || rest[0].is_ascii_digit() {
        return Err(Problem::at(range.start, "invalid variable name"));
    }
    Ok(range.start..range.start + sigil + length)
}
