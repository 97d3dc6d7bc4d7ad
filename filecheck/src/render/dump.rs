//! `--dump-input`: the input, with what each directive did marked beneath its lines.

use std::collections::HashMap;
use std::io;
use std::ops::{Range, RangeInclusive};

use bstr::{BString, ByteSlice};
use termcolor::{Color, ColorSpec, WriteColor};

use super::printer::{Printer, bold, write_styled};
use crate::diagnostic::count_newlines;
use crate::input::LineCounter;
use crate::{CheckFile, Kind};

/// How many dotted lines stand for elided input. A gap that is no taller is shown instead.
const ELLIPSIS_HEIGHT: usize = 3;

/// Which lines to show, from the fewest to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DumpFilter {
    Error,
    Annotation,
    AnnotationFull,
    All,
}

#[derive(Clone, Copy)]
pub(crate) struct DumpStyle {
    pub(crate) filter: DumpFilter,
    pub(crate) context: usize,
    /// Whether to shade the input that no directive matched.
    pub(crate) shade_unmatched: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Meaning {
    Match,
    Absent,
    Discarded,
    Excluded,
    WrongLine,
    Missing,
    Invalid,
    Intended,
}

impl Meaning {
    fn look(self) -> (u8, Color, &'static str) {
        match self {
            Self::Match => (b'^', Color::Green, ""),
            Self::Absent => (b'X', Color::Green, ""),
            Self::Discarded => (b'!', Color::Cyan, "discard: overlaps earlier match"),
            Self::Excluded => (b'!', Color::Red, "error: no match expected"),
            Self::WrongLine => (b'!', Color::Red, "error: match on wrong line"),
            Self::Missing => (b'X', Color::Red, "error: no match found"),
            Self::Invalid => (b'X', Color::Red, "error: match failed for invalid pattern"),
            Self::Intended => (b'?', Color::Magenta, "possible intended match"),
        }
    }

    fn is_error(self) -> bool {
        !matches!(self, Self::Match | Self::Absent | Self::Discarded)
    }
}

/// What a directive has to say about a range of the input.
pub(crate) struct Mark {
    pub(super) directive: usize,
    pub(super) meaning: Meaning,
    pub(super) range: Range<usize>,
    pub(super) note: Option<BString>,
}

/// A mark with its label, placed on lines.
struct Annotation<'a> {
    mark: &'a Mark,
    /// Marks under one line are shown in the order in which they were made.
    order: usize,
    label: String,
    lines: RangeInclusive<usize>,
}

pub(crate) fn write_dump(
    printer: &mut Printer<'_>,
    file: &CheckFile,
    input: &[u8],
    marks: &[Mark],
    style: DumpStyle,
) -> io::Result<()> {
    let Printer { out, names } = printer;
    out.write_all(
        &[b"\nInput file: ", names.input.as_bytes(), b"\nCheck file: ", names.check_file].concat(),
    )?;
    out.write_all(
        b"\n\n-dump-input=help explains the following input dump.\n\nInput was:\n<<<<<<\n",
    )?;

    let annotations = annotate(file, input, marks);
    let input_lines =
        count_newlines(input) + usize::from(input.last().is_some_and(|&byte| byte != b'\n'));
    let last_line =
        annotations.iter().map(|annotation| *annotation.lines.end()).fold(input_lines, usize::max);
    let labels = annotations.iter().map(|annotation| annotation.label.len());
    let label_width = labels.fold(input_lines.to_string().len(), usize::max) + 3;
    let mut dump = Dump {
        out: *out,
        input,
        style,
        label_width,
        line: 1,
        offset: 0,
        waiting: &annotations,
        active: vec![],
    };
    for lines in shown_lines(&annotations, style, last_line) {
        dump.elide_up_to(*lines.start())?;
        while dump.line <= *lines.end() {
            dump.write_line()?;
        }
    }
    dump.elide_up_to(last_line + 1)?;
    out.write_all(b">>>>>>\n")
}

/// The marks as annotations, sorted by their first lines.
fn annotate<'a>(file: &CheckFile, input: &[u8], marks: &'a [Mark]) -> Vec<Annotation<'a>> {
    let mut tallies: HashMap<usize, (usize, usize)> = HashMap::new();
    for mark in marks {
        tallies.entry(mark.directive).or_default().1 += 1;
    }
    let mut counter = LineCounter::new(input);
    let annotate = |(order, mark): (usize, &'a Mark)| {
        let mut label = directive_label(file, mark.directive);
        if let Some((seen, 2..)) = tallies.get_mut(&mark.directive) {
            label += &format!("'{seen}");
            *seen += 1;
        }
        let first = counter.line_of(mark.range.start);
        let last = counter.line_of(mark.range.end.saturating_sub(1).max(mark.range.start));
        Annotation { mark, order, label, lines: first..=last }
    };
    let mut annotations: Vec<_> = marks.iter().enumerate().map(annotate).collect();
    annotations.sort_by_key(|annotation| *annotation.lines.start());
    annotations
}

fn directive_label(file: &CheckFile, index: usize) -> String {
    match file.entries.get(index) {
        None => format!("eof:{}", file.last_scanned_line()),
        Some(entry) if entry.line == 0 => format!("not:imp{}", index + 1),
        Some(entry) if entry.count > 1 => format!("count:{}", entry.line),
        Some(entry) if entry.kind == Kind::Plain => format!("check:{}", entry.line),
        Some(entry) => format!("{}:{}", entry.kind.suffix()[1..].to_ascii_lowercase(), entry.line),
    }
}

/// The lines that pass the filter, with their context, sorted by where they start.
fn shown_lines(
    annotations: &[Annotation<'_>],
    style: DumpStyle,
    last_line: usize,
) -> Vec<RangeInclusive<usize>> {
    if style.filter == DumpFilter::All {
        return vec![1..=last_line];
    }
    let wanted = annotations
        .iter()
        .filter(|a| style.filter != DumpFilter::Error || a.mark.meaning.is_error());
    let with_context = wanted.map(|Annotation { lines, .. }| {
        let last =
            if style.filter == DumpFilter::AnnotationFull { lines.end() } else { lines.start() };
        lines.start().saturating_sub(style.context)
            ..=last.saturating_add(style.context).min(last_line)
    });
    with_context.collect()
}

struct Dump<'a> {
    out: &'a mut dyn WriteColor,
    input: &'a [u8],
    style: DumpStyle,
    label_width: usize,
    /// The next line to write, and where it starts.
    line: usize,
    offset: usize,
    /// The annotations that have not begun, and those that may still go on.
    waiting: &'a [Annotation<'a>],
    active: Vec<&'a Annotation<'a>>,
}

impl Dump<'_> {
    fn elide_up_to(&mut self, line: usize) -> io::Result<()> {
        let gap = self.line..line;
        if gap.is_empty() {
            return Ok(());
        }
        let begun = self.waiting.iter().take_while(|annotation| *annotation.lines.start() < line);
        let rows = |annotation: &Annotation<'_>| {
            (line.min(annotation.lines.end() + 1))
                .saturating_sub(gap.start.max(*annotation.lines.start()))
        };
        let height = gap.len() + self.active.iter().copied().chain(begun).map(rows).sum::<usize>();
        if height <= ELLIPSIS_HEIGHT {
            return gap.into_iter().try_for_each(|_| self.write_line());
        }
        let newline = memchr::memchr_iter(b'\n', &self.input[self.offset..]).nth(gap.len() - 1);
        self.offset = newline.map_or(self.input.len(), |at| self.offset + at + 1);
        self.line = line;
        let dot = format!("{:>1$}\n", ".", self.label_width);
        write_styled(self.out, &bold(Some(Color::Black)), dot.repeat(ELLIPSIS_HEIGHT).as_bytes())
    }

    fn write_line(&mut self) -> io::Result<()> {
        let begun =
            self.waiting.partition_point(|annotation| *annotation.lines.start() <= self.line);
        self.active.extend(self.waiting.split_off(..begun).unwrap_or_default());
        self.active.retain(|annotation| *annotation.lines.end() >= self.line);
        self.active.sort_by_key(|annotation| annotation.order);

        let text = self.input[self.offset..].lines_with_terminator().next().unwrap_or_default();
        let number = format!("{:>1$}: ", self.line, self.label_width);
        write_styled(self.out, &bold(Some(Color::Black)), number.as_bytes())?;
        self.write_text(&text.replace("\n", " "))?;
        for annotation in &self.active {
            let row = self.annotation_row(annotation, text.len());
            write_styled(self.out, &bold(Some(annotation.mark.meaning.look().1)), &row)?;
            self.out.write_all(b"\n")?;
        }
        self.line += 1;
        self.offset += text.len();
        Ok(())
    }

    fn write_text(&mut self, text: &[u8]) -> io::Result<()> {
        if !(self.style.shade_unmatched && self.out.supports_color()) {
            write_styled(self.out, &bold(None), text)?;
            return self.out.write_all(b"\n");
        }
        let matches =
            || self.active.iter().filter(|annotation| annotation.mark.meaning == Meaning::Match);
        let matched: Vec<bool> = (self.offset..self.offset + text.len())
            .map(|at| matches().any(|annotation| annotation.mark.range.contains(&at)))
            .collect();
        let mut rest = text;
        for stretch in matched.chunk_by(PartialEq::eq) {
            let style = if stretch[0] { ColorSpec::new() } else { unmatched() };
            write_styled(self.out, &style, rest.split_off(..stretch.len()).unwrap_or_default())?;
        }
        self.out.write_all(b"\n")
    }

    /// The row beneath the current line, which is `width` bytes long.
    fn annotation_row(&self, annotation: &Annotation<'_>, width: usize) -> Vec<u8> {
        let Mark { meaning, range, note, .. } = annotation.mark;
        let (lead, _, usual_note) = meaning.look();
        let (lead, note) = match note {
            _ if *annotation.lines.start() < self.line => (b'~', &b""[..]),
            Some(note) => (if range.is_empty() { b' ' } else { lead }, note.as_bytes()),
            None => (lead, usual_note.as_bytes()),
        };
        let mut row = format!("{:1$}  ", annotation.label, self.label_width).into_bytes();
        let margin = row.len();
        let line = &self.input[self.offset..][..width];
        // As on a terminal, a lone CR starts the columns again.
        let column = |at: usize| at - line[..at].rfind_byte(b'\r').map_or(0, |found| found + 1);
        let end = range.end - self.offset;
        let end = if end < width || (end == width && !line.ends_with(b"\n")) {
            column(end)
        } else {
            width
        };
        row.resize(margin + column(range.start.saturating_sub(self.offset)), b' ');
        row.push(lead);
        row.resize(row.len().max(margin + end), b'~');
        if !note.is_empty() {
            row.resize(row.len().max(margin + width) + 1, b' ');
            row.extend(note);
        }
        row
    }
}

fn unmatched() -> ColorSpec {
    let mut style = bold(None);
    style.set_bg(Some(Color::Cyan));
    style
}

/// What `--dump-input=help` prints.
pub(crate) fn write_legend(out: &mut dyn WriteColor) -> io::Result<()> {
    out.write_all(include_bytes!("legend.txt"))?;
    let colors = [
        (bold(Some(Color::Green)), "success", ", "),
        (bold(Some(Color::Red)), "error", ", "),
        (bold(Some(Color::Magenta)), "fuzzy match", ", "),
        (bold(Some(Color::Cyan)), "discarded match", ", "),
        (unmatched(), "unmatched input", "\n"),
    ];
    out.write_all(b"  - colors ")?;
    colors.iter().try_for_each(|(style, meaning, separator)| {
        write_styled(out, style, meaning.as_bytes())?;
        out.write_all(separator.as_bytes())
    })
}
