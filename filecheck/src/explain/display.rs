//! Shows an explanation to a person: expected above actual, with the differing words marked.

use std::io;
use std::ops::Range;

use bstr::ByteSlice;
use termcolor::{Color, ColorSpec, WriteColor};

use super::{Explanation, Mismatch, MismatchKind};
use crate::render::{bold, write_styled};
use crate::{CheckFile, Directive, Kind};

/// Unchanged text longer than this is shown by its two ends.
const LONGEST_STRETCH: usize = 160;

pub(super) fn describe(kind: MismatchKind, directive: Directive<'_>, line: usize) -> String {
    match (kind, directive.kind()) {
        (MismatchKind::Changed, Kind::Dag) => {
            format!("matches nothing; the closest is input line {line}")
        }
        (MismatchKind::Changed, _) => format!("differs from input line {line}"),
        (MismatchKind::Missing, Kind::Label) => "is not in the input".into(),
        (MismatchKind::Missing, Kind::Empty) => format!("no empty line follows input line {line}"),
        (MismatchKind::Missing, Kind::Next) => {
            format!("its line is missing after input line {line}")
        }
        (MismatchKind::Missing, Kind::Same) => format!("is missing from input line {line}"),
        (MismatchKind::Missing, _) => format!("matches nothing from input line {line} on"),
        (MismatchKind::Inserted, _) => {
            format!("an unexpected line comes first, at input line {line}")
        }
        (MismatchKind::Forbidden, _) => format!("must not match, but does on input line {line}"),
        (MismatchKind::TooFew { found: 0 }, _) => {
            format!(
                "must match {} times, but never does from input line {line} on",
                directive.count()
            )
        }
        (MismatchKind::TooFew { found }, _) => {
            format!(
                "must match {} times, but stops at {found}, on input line {line}",
                directive.count()
            )
        }
        (MismatchKind::Taken, _) => {
            format!("has no match of its own: another -DAG took the last, on input line {line}")
        }
        (MismatchKind::Misplaced, Kind::Same) => {
            format!("matches on input line {line}, not on the line of the previous match")
        }
        (MismatchKind::Misplaced, Kind::Next) => {
            format!("matches on input line {line}, which is not the next line")
        }
        (MismatchKind::Misplaced, _) => format!("matches out of order, on input line {line}"),
        (MismatchKind::Shadowed, _) => {
            format!("matches too early, on input line {line}, for the checks after it")
        }
        (MismatchKind::BadSubstitution, _) => "has a variable or expression with no value".into(),
    }
}

impl Explanation {
    /// Writes the first `limit` mismatches under their labels, and how many more there are. `file`
    /// is the one that was explained, and `name` is what to call it.
    ///
    /// # Errors
    /// Those of the writer.
    pub fn render(
        &self,
        file: &CheckFile,
        name: &str,
        limit: usize,
        out: &mut dyn WriteColor,
    ) -> io::Result<()> {
        let shown = &self.mismatches[..limit.min(self.mismatches.len())];
        for block in shown.chunk_by(|one, other| one.label == other.label) {
            if let Some(label) = block[0].label {
                let heading = format!("in {}\n", abridged(file.directive(label).pattern()));
                write_styled(out, &bold(Some(Color::Cyan)), heading.as_bytes())?;
            }
            let is_one_run = |one: &Mismatch, other: &Mismatch| {
                (one.directive, one.kind) == (other.directive, other.kind)
            };
            for run in block.chunk_by(is_one_run) {
                write_run(out, file.directive(run[0].directive), name, run)?;
            }
        }
        match (self.mismatches.len() - shown.len(), self.is_complete) {
            (0, true) => Ok(()),
            (more, _) if self.is_out_of_time => {
                let count = if more == 0 { "perhaps".to_owned() } else { format!("over {more}") };
                writeln!(out, "... and {count} more; the time for explaining ran out")
            }
            (0, false) => writeln!(out, "... and perhaps more"),
            (more, true) => writeln!(out, "... and {more} more"),
            (more, false) => writeln!(out, "... and over {more} more"),
        }
    }
}

/// Writes mismatches of one kind and one directive under one heading.
fn write_run(
    out: &mut dyn WriteColor,
    directive: Directive<'_>,
    name: &str,
    run: &[Mismatch],
) -> io::Result<()> {
    let first = &run[0];
    let heading = match directive.is_implicit() {
        true => format!("{name}: --implicit-check-not:"),
        false => format!("{name}:{}: {}:", first.line, directive.name()),
    };
    write_styled(out, &bold(None), heading.as_bytes())?;
    match (run.len() - 1, first.kind) {
        (0, _) => writeln!(out, " {}", first.description)?,
        (_, MismatchKind::Inserted) => writeln!(
            out,
            " {} unexpected lines come first, from input line {}",
            run.len(),
            first.input_line
        )?,
        (more, _) => writeln!(out, " {} and {more} more", first.description)?,
    }

    let is_changed = first.kind == MismatchKind::Changed;
    let marks = |side: fn(&super::Edit) -> Range<usize>, text: &[u8]| -> Vec<Range<usize>> {
        if is_changed {
            first.edits.iter().map(side).collect()
        } else {
            std::iter::once(0..text.len()).collect()
        }
    };
    if directive.kind() != Kind::Empty {
        let caption = if first.kind == MismatchKind::Forbidden { "excluded" } else { "expected" };
        let marks = marks(|edit| edit.expected.clone(), &first.expected);
        write_text(out, caption, &first.expected, &marks, Color::Red, is_changed)?;
    }
    for Mismatch { kind, actual, .. } in run {
        let caption = if *kind == MismatchKind::Inserted { "inserted" } else { "actual" };
        if is_changed || *kind == MismatchKind::Inserted || !actual.is_empty() {
            write_text(
                out,
                caption,
                actual,
                &marks(|edit| edit.actual.clone(), actual),
                Color::Green,
                is_changed,
            )?;
        }
    }
    Ok(())
}

/// Colours the `marks` in `text`. Without colour, they can be underlined instead.
fn write_text(
    out: &mut dyn WriteColor,
    caption: &str,
    text: &[u8],
    marks: &[Range<usize>],
    color: Color,
    underline: bool,
) -> io::Result<()> {
    let margin = format!("  {:10}", format!("{caption}:"));
    out.write_all(margin.as_bytes())?;
    let mut carets = " ".repeat(margin.len());
    let mut at = 0;
    for mark in marks {
        let (plain, marked) = (abridged(&text[at..mark.start]), abridged(&text[mark.clone()]));
        carets += &(" ".repeat(plain.chars().count()) + &"^".repeat(marked.chars().count()));
        let mut style: ColorSpec = bold(Some(color));
        style.set_underline(marked.trim().is_empty());
        out.write_all(plain.as_bytes())?;
        write_styled(out, &style, marked.as_bytes())?;
        at = mark.end;
    }
    writeln!(
        out,
        "{}",
        if text.is_empty() { "(an empty line)".into() } else { abridged(&text[at..]) }
    )?;
    if underline && !out.supports_color() && carets.contains('^') {
        writeln!(out, "{}", carets.trim_end())?;
    }
    Ok(())
}

/// Text that is safe and short enough for a terminal.
fn abridged(text: &[u8]) -> String {
    if text.len() > LONGEST_STRETCH {
        let kept = LONGEST_STRETCH / 2;
        return [abridged(&text[..kept]), abridged(&text[text.len() - kept..])].join(" [...] ");
    }
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}
