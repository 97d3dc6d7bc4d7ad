//! The public view of a directive and of the pieces of its pattern.

use std::fmt;
use std::ops::Range;

use bstr::ByteSlice;

use crate::check_file::{Entry, Part, Role};
use crate::{CheckFile, whitespace};

/// What a directive demands, going by its suffix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// `CHECK:` or `CHECK-COUNT-n:`.
    Plain,
    /// `CHECK-NEXT:`.
    Next,
    /// `CHECK-SAME:`.
    Same,
    /// `CHECK-EMPTY:`.
    Empty,
    /// `CHECK-NOT:`, or `--implicit-check-not`.
    Not,
    /// `CHECK-DAG:`.
    Dag,
    /// `CHECK-LABEL:`.
    Label,
}

impl Kind {
    /// What follows the prefix, such as `-NEXT`.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Next => "-NEXT",
            Self::Same => "-SAME",
            Self::Empty => "-EMPTY",
            Self::Not => "-NOT",
            Self::Dag => "-DAG",
            Self::Label => "-LABEL",
        }
    }

    /// How many lines after the previous match its own must be. None if it may be anywhere.
    pub(crate) fn lines_after_previous(self) -> Option<usize> {
        match self {
            Self::Same => Some(0),
            Self::Next | Self::Empty => Some(1),
            _ => None,
        }
    }

    /// Whether its match becomes the "previous match" for the next directive.
    pub(crate) fn is_ordered(self) -> bool {
        !matches!(self, Self::Not | Self::Dag)
    }
}

/// One directive of a [`CheckFile`]. Its ranges are bytes of [`CheckFile::text`].
///
/// ```
/// use alight_filecheck::{CheckFile, Kind, Options, PieceKind};
///
/// let text = "; CHECK-DAG:   add  [[X:r.]]\n";
/// let checks = CheckFile::parse(text, &Options::default())?;
/// let directive = checks.directive(0);
/// assert_eq!((directive.kind(), directive.prefix(), directive.line()), (Kind::Dag, "CHECK", 1));
/// assert_eq!(&text[directive.pattern_range()], "add  [[X:r.]]");
/// let capture = directive.pieces().last().unwrap();
/// assert_eq!((capture.kind, capture.defines), (PieceKind::Capture, Some("X")));
/// assert_eq!(&text[capture.range], "[[X:r.]]");
/// # Ok::<(), alight_filecheck::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Directive<'a> {
    file: &'a CheckFile,
    entry: &'a Entry,
    index: usize,
}

impl<'a> Directive<'a> {
    pub(crate) fn new(file: &'a CheckFile, index: usize) -> Self {
        Self { file, entry: &file.entries[index], index }
    }

    /// Its position in [`CheckFile::directives`], by which reports refer to it.
    pub fn index(self) -> usize {
        self.index
    }

    /// What it demands.
    pub fn kind(self) -> Kind {
        self.entry.kind
    }

    /// Its prefix, which for an implicit check is `IMPLICIT-CHECK`.
    pub fn prefix(self) -> &'a str {
        &self.file.prefixes[self.entry.prefix as usize]
    }

    /// What messages call it, such as `CHECK-NEXT` or `AVX-COUNT{LITERAL}`.
    pub fn name(self) -> String {
        let suffix = if self.count() > 1 { "-COUNT" } else { self.kind().suffix() };
        [self.prefix(), suffix, if self.is_literal() { "{LITERAL}" } else { "" }].concat()
    }

    /// The `n` of `-COUNT-n`, and otherwise 1.
    pub fn count(self) -> usize {
        self.entry.count as usize
    }

    /// Whether it has the `{LITERAL}` modifier.
    pub fn is_literal(self) -> bool {
        self.entry.literal
    }

    /// Whether it comes from `--implicit-check-not`. Then its line is 0 and its ranges are empty.
    pub fn is_implicit(self) -> bool {
        self.entry.line == 0
    }

    /// Its line, counted from 1.
    pub fn line(self) -> usize {
        self.entry.line as usize
    }

    /// From the start of the prefix to just after the colon.
    pub fn head_range(self) -> Range<usize> {
        self.entry.head.range()
    }

    /// The pattern as written, without the blanks around it that FileCheck ignores.
    pub fn pattern_range(self) -> Range<usize> {
        self.entry.written.range()
    }

    /// The pattern as it is matched: its blanks are collapsed unless whitespace is strict.
    pub fn pattern(self) -> &'a [u8] {
        &self.file.patterns[self.entry.pattern.range()]
    }

    /// The nearest `-LABEL` at or before it.
    pub fn label(self) -> Option<Self> {
        let index =
            self.file.entries[..=self.index].iter().rposition(|entry| entry.kind == Kind::Label)?;
        Some(Self::new(self.file, index))
    }

    /// The pieces that the pattern is made of, in order.
    pub fn pieces(self) -> impl Iterator<Item = Piece<'a>> {
        let mut written = self.pattern_range();
        self.file.parts(self.index).iter().map(move |part| {
            let text = &self.file.patterns[part.span.range()];
            let length = match self.is_implicit() {
                true => 0,
                false if self.file.options.strict_whitespace => text.len(),
                false => {
                    whitespace::original_offset(&self.file.source[written.clone()], text.len())
                }
            };
            written.start += length;
            self.piece(part, text, written.start - length..written.start)
        })
    }

    fn piece(self, part: &Part, text: &'a [u8], range: Range<usize>) -> Piece<'a> {
        let name = |id| self.file.variable_name(id);
        let kind = match part.role {
            Role::Text => PieceKind::Text,
            Role::Regex { .. } => PieceKind::Regex,
            Role::Define { .. } => PieceKind::Capture,
            Role::Use { .. } | Role::Repeat { .. } => PieceKind::Use,
            Role::Number(_) => PieceKind::Number,
        };
        let uses = self.file.used_by(part).map(name).collect();
        Piece { kind, text, range, defines: self.file.defined_by(part).map(name), uses }
    }
}

impl fmt::Debug for Directive<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.line(), self.name(), self.pattern().as_bstr())
    }
}

/// A stretch of a pattern.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Piece<'a> {
    /// What sort of stretch it is.
    pub kind: PieceKind,
    /// Its part of [`Directive::pattern`], with its braces or brackets.
    pub text: &'a [u8],
    /// Where it is written in [`CheckFile::text`].
    pub range: Range<usize>,
    /// The variable that it sets.
    pub defines: Option<&'a str>,
    /// The variables that it reads, `@LINE` among them.
    pub uses: Vec<&'a str>,
}

/// The sorts of [`Piece`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PieceKind {
    /// Text that stands for itself.
    Text,
    /// `{{regex}}`.
    Regex,
    /// `[[NAME:regex]]`.
    Capture,
    /// `[[NAME]]`.
    Use,
    /// `[[#...]]` or `[[@LINE...]]`.
    Number,
}
