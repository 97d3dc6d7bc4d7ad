//! A parsed check file. Its tables are flat, so that a directive costs no allocation of its own.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use num_bigint::BigInt;

use crate::diagnostic::{Excerpt, Source, count_newlines, line_around, message};
use crate::numeric::{Expression, Format, Term};
use crate::regex::Fragment;
use crate::{Directive, Error, Input, Kind, Options, Report, matching, parse, whitespace};

/// A compact range.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<Range<usize>> for Span {
    /// [`crate::limits::CHECK_FILE_SIZE`] keeps positions small enough.
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }
}

/// An index into [`Tables::variables`].
pub(crate) type VariableId = u32;

/// An index into [`Tables::fragments`].
pub(crate) type FragmentId = u32;

/// A directive as it is stored. [`Directive`] is its public face.
#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) kind: Kind,
    pub(crate) literal: bool,
    pub(crate) count: u32,
    /// An index into [`CheckFile::prefixes`].
    pub(crate) prefix: u32,
    /// Zero for an implicit check.
    pub(crate) line: u32,
    /// From the prefix to the colon, in [`CheckFile::source`].
    pub(crate) head: Span,
    /// The pattern as written, in [`CheckFile::source`].
    pub(crate) written: Span,
    /// The pattern with its blanks collapsed, in [`CheckFile::patterns`].
    pub(crate) pattern: Span,
    /// Into [`Tables::parts`].
    pub(crate) parts: Span,
}

/// A stretch of a pattern, with its brackets or braces.
#[derive(Debug)]
pub(crate) struct Part {
    /// In [`CheckFile::patterns`].
    pub(crate) span: Span,
    pub(crate) role: Role,
}

impl Part {
    /// What is between the brackets or braces of any part but text.
    pub(crate) fn inside(&self) -> Range<usize> {
        self.span.range().start + 2..self.span.range().end - 2
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    Text,
    /// LLVM counts a `grouped` regex as a group, which `\1` can observe.
    Regex {
        fragment: FragmentId,
        grouped: bool,
    },
    Define {
        variable: VariableId,
        fragment: Option<FragmentId>,
    },
    Use {
        variable: VariableId,
    },
    /// A use of a variable that the same pattern defines as `group`.
    Repeat {
        variable: VariableId,
        group: u8,
    },
    /// An index into [`Tables::numbers`].
    Number(u32),
}

/// What is inside `[[#...]]`.
#[derive(Debug)]
pub(crate) struct NumberBlock {
    pub(crate) span: Span,
    pub(crate) format: Format,
    pub(crate) defines: Option<VariableId>,
    pub(crate) value: NumberValue,
}

#[derive(Debug)]
pub(crate) enum NumberValue {
    Any(FragmentId),
    Equal(Expression),
}

#[derive(Debug, Default)]
pub(crate) struct Variable {
    pub(crate) name: String,
    /// Set if it is used or defined as a number.
    pub(crate) format: Option<Format>,
    /// What `-D` gave it.
    pub(crate) preset: Option<Preset>,
}

#[derive(Debug)]
pub(crate) enum Preset {
    Text(Vec<u8>),
    Number(BigInt),
}

/// What patterns are made of.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    pub(crate) parts: Vec<Part>,
    pub(crate) fragments: Vec<Arc<Fragment>>,
    pub(crate) numbers: Vec<NumberBlock>,
    pub(crate) variables: Vec<Variable>,
    /// `@LINE`.
    pub(crate) line_variable: VariableId,
    /// What `--match-full-lines` puts before and after a pattern.
    pub(crate) line_anchors: Option<[FragmentId; 2]>,
    /// Whether any fragment [may be disputed](Fragment::may_be_disputed).
    pub(crate) may_be_disputed: bool,
}

/// The directives of a check file under one set of [`Options`], ready to check any input.
pub struct CheckFile {
    pub(crate) options: Options,
    /// The check prefixes, then the one that implicit checks go by.
    pub(crate) prefixes: Vec<String>,
    pub(crate) source: Arc<Vec<u8>>,
    /// The text of all patterns, end to end.
    pub(crate) patterns: Vec<u8>,
    /// The implicit checks, then the file's directives.
    pub(crate) entries: Vec<Entry>,
    pub(crate) tables: Tables,
    /// Where in the source the search for directives ended.
    pub(crate) scanned_to: usize,
}

impl CheckFile {
    /// Finds and parses the directives in `text`.
    ///
    /// # Errors
    /// The first malformed directive, a bad prefix or definition, or a prefix that is never used.
    pub fn parse(text: impl Into<Vec<u8>>, options: &Options) -> Result<Self, Error> {
        parse::parse(Arc::new(text.into()), options)
    }

    /// Checks `input`, which should have been prepared with the same options.
    pub fn check(&self, input: &Input) -> Report {
        matching::check(self, input, &|| false)
    }

    /// The implicit checks in their order, then the file's directives in theirs.
    pub fn directives(&self) -> impl ExactSizeIterator<Item = Directive<'_>> + DoubleEndedIterator {
        (0..self.entries.len()).map(|index| self.directive(index))
    }

    /// The directive whose [`Directive::index`] is `index`.
    ///
    /// # Panics
    /// If there is none.
    pub fn directive(&self, index: usize) -> Directive<'_> {
        Directive::new(self, index)
    }

    /// The file as it was given.
    pub fn text(&self) -> &[u8] {
        &self.source
    }

    /// The line on which the search for directives ended.
    pub(crate) fn last_scanned_line(&self) -> usize {
        1 + count_newlines(&self.source[..self.scanned_to])
    }

    pub(crate) fn implicit_checks(&self) -> Range<usize> {
        0..self.options.implicit_check_not.len()
    }

    pub(crate) fn parts(&self, index: usize) -> &[Part] {
        &self.tables.parts[self.entries[index].parts.range()]
    }

    /// The variables that `part` reads.
    pub(crate) fn used_by(&self, part: &Part) -> impl Iterator<Item = VariableId> {
        let (string, terms) = match part.role {
            Role::Use { variable } | Role::Repeat { variable, .. } => (Some(variable), &[][..]),
            Role::Number(index) => match &self.tables.numbers[index as usize].value {
                NumberValue::Equal(expression) => (None, &expression.0[..]),
                NumberValue::Any(_) => (None, &[][..]),
            },
            _ => (None, &[][..]),
        };
        string.into_iter().chain(terms.iter().filter_map(|term| match term {
            Term::Variable(id, _) => Some(*id),
            _ => None,
        }))
    }

    pub(crate) fn defined_by(&self, part: &Part) -> Option<VariableId> {
        match part.role {
            Role::Define { variable, .. } => Some(variable),
            Role::Number(index) => self.tables.numbers[index as usize].defines,
            _ => None,
        }
    }

    pub(crate) fn uses(&self, index: usize) -> impl Iterator<Item = VariableId> {
        self.parts(index).iter().flat_map(|part| self.used_by(part))
    }

    pub(crate) fn definitions(&self, index: usize) -> impl Iterator<Item = VariableId> {
        self.parts(index).iter().filter_map(|part| self.defined_by(part))
    }

    pub(crate) fn variable_name(&self, id: VariableId) -> &str {
        &self.tables.variables[id as usize].name
    }

    /// Whether a directive is plain text to be found anywhere, with no regex behind it.
    pub(crate) fn is_fixed(&self, index: usize) -> bool {
        !self.covers_lines(index) && matches!(self.parts(index), [Part { role: Role::Text, .. }])
    }

    pub(crate) fn covers_lines(&self, index: usize) -> bool {
        let entry = &self.entries[index];
        self.options.match_full_lines
            && !entry.literal
            && !matches!(entry.kind, Kind::Not | Kind::Empty)
    }

    /// The line that shows `offset`, a place in [`Self::patterns`] within directive `index`.
    pub(crate) fn pattern_excerpt(&self, index: usize, offset: usize) -> Excerpt {
        let entry = &self.entries[index];
        let offset = offset - entry.pattern.range().start;
        if let Some(pattern) = self.options.implicit_check_not.get(index) {
            let before = "-implicit-check-not='";
            let text = message!(before, pattern, "'");
            return Excerpt::at(Source::ImplicitCheck, &text, before.len() + offset);
        }
        let mut excerpt = self.source_excerpt(entry.line as usize, entry.written.range().start);
        let column = excerpt.columns.start + offset;
        excerpt.columns = column..column;
        excerpt
    }

    /// The line of the source that holds `offset`, with its blanks collapsed as LLVM shows it.
    pub(crate) fn source_excerpt(&self, line: usize, offset: usize) -> Excerpt {
        let collapsed = |range: Range<usize>| {
            let mut text = self.source[range].to_vec();
            if !self.options.strict_whitespace {
                whitespace::collapse_blanks(&mut text, 0);
            }
            text
        };
        let whole = line_around(&self.source, offset);
        let column = collapsed(whole.start..offset).len();
        Excerpt {
            source: Source::CheckFile,
            line,
            text: collapsed(whole).into(),
            columns: column..column,
        }
    }
}

impl fmt::Debug for CheckFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.directives()).finish()
    }
}
