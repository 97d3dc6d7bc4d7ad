//! Turns the events of a check into messages, and into marks for the dump.

use std::io;
use std::ops::Range;

use bstr::BString;

use super::dump::{Mark, Meaning};
use super::fuzzy;
use super::printer::{Printer, Severity};
use crate::diagnostic::{Excerpt, LLVM_OVERLOOKS, Problem, Source, message};
use crate::input::LineCounter;
use crate::matching::{Event, Happening, Verbosity, line_starts};
use crate::{CheckFile, Kind};

/// Prints what `events` have to say, and returns their marks. With `has_dump`, what is no error is
/// left for the dump to show.
pub(crate) fn write_messages(
    printer: &mut Printer<'_>,
    file: &CheckFile,
    input: &[u8],
    events: &[Event],
    verbosity: Verbosity,
    has_dump: bool,
) -> io::Result<Vec<Mark>> {
    let lines = LineCounter::new(input);
    let mut writer =
        Writer { printer, file, input, lines, verbosity, silent: false, marks: Vec::new() };
    for event in events {
        writer.silent = has_dump && event.happening.verbosity() > Verbosity::Errors;
        writer.event(event)?;
    }
    Ok(writer.marks)
}

struct Writer<'a, 'p> {
    printer: &'a mut Printer<'p>,
    file: &'a CheckFile,
    input: &'a [u8],
    lines: LineCounter<'a>,
    verbosity: Verbosity,
    silent: bool,
    marks: Vec<Mark>,
}

impl Writer<'_, '_> {
    fn event(&mut self, event: &Event) -> io::Result<()> {
        match &event.happening {
            Happening::Found | Happening::ReachedEnd => {
                self.found(event, Meaning::Match, Severity::Remark, "expected")
            }
            Happening::Excluded { llvm_overlooks } => {
                self.found(event, Meaning::Excluded, Severity::Error, "excluded")?;
                match llvm_overlooks {
                    true => self.note(point(event.range.start), LLVM_OVERLOOKS.as_bytes()),
                    false => Ok(()),
                }
            }
            Happening::NotFound => {
                self.not_found(event, Meaning::Missing, Severity::Error, "expected")
            }
            Happening::Absent => {
                self.not_found(event, Meaning::Absent, Severity::Remark, "excluded")
            }
            Happening::Discarded => {
                self.revise_marks(event, Meaning::Discarded);
                self.note(event.range.clone(), b"match discarded, overlaps earlier DAG match here")
            }
            Happening::WrongLine { previous_end } => self.wrong_line(event, *previous_end),
            Happening::BadSubstitution(problems) => self.bad_pattern(event, problems),
            Happening::Disputed(dispute) => {
                let pattern = self.file.entries[event.directive].pattern.range();
                self.bad_pattern(event, &[Problem::at(pattern.start, dispute.message())])
            }
            Happening::TooCostly => {
                let text = "gave up on a pattern that is too large, or takes too long to match";
                self.bad_pattern(
                    event,
                    &[Problem::at(self.file.entries[event.directive].pattern.range().start, text)],
                )
            }
        }
    }

    fn found(
        &mut self,
        event: &Event,
        meaning: Meaning,
        severity: Severity,
        sort: &str,
    ) -> io::Result<()> {
        self.mark(event, meaning, event.range.clone(), None);
        self.headline(event, severity, &format!("{sort} string found in input"))?;
        self.note(event.range.clone(), b"found here")?;
        self.substitutions(event, meaning)?;
        for capture in &event.captures {
            let range = &capture.range;
            let text = message!("captured var \"", self.file.variable_name(capture.variable), "\"");
            self.note(range.clone(), &text)?;
            self.mark(event, meaning, range.clone(), Some(text));
        }
        Ok(())
    }

    fn not_found(
        &mut self,
        event: &Event,
        meaning: Meaning,
        severity: Severity,
        sort: &str,
    ) -> io::Result<()> {
        self.mark(event, meaning, event.range.clone(), None);
        self.headline(event, severity, &format!("{sort} string not found in input"))?;
        self.note(point(event.range.start), b"scanning from here")?;
        self.substitutions(event, meaning)?;
        self.intended_match(event)
    }

    fn bad_pattern(&mut self, event: &Event, problems: &[Problem]) -> io::Result<()> {
        self.mark(event, Meaning::Invalid, event.range.clone(), None);
        for Problem { offset, message } in problems {
            let place = self.file.pattern_excerpt(event.directive, *offset);
            self.printer.message(Severity::Error, &place, message)?;
            self.mark(event, Meaning::Invalid, point(event.range.start), Some(message.clone()));
        }
        self.substitutions(event, Meaning::Invalid)?;
        self.intended_match(event)
    }

    fn wrong_line(&mut self, event: &Event, previous_end: usize) -> io::Result<()> {
        if self.verbosity == Verbosity::Errors {
            self.mark(event, Meaning::WrongLine, event.range.clone(), None);
        } else {
            self.revise_marks(event, Meaning::WrongLine);
        }
        let directive = self.file.directive(event.directive);
        let next_line = line_starts(&self.input[previous_end..event.range.start]).next();
        let next_line = next_line.filter(|_| directive.kind() != Kind::Same);
        let complaint = match next_line {
            _ if directive.kind() == Kind::Same => "is not on the same line as the previous match",
            Some(_) => "is not on the line after the previous match",
            None => "is on the same line as previous match",
        };
        let text = message!(directive.prefix(), directive.kind().suffix(), ": ", complaint);
        self.printer.message(Severity::Error, &self.directive_place(event.directive), &text)?;
        self.note(point(event.range.start), b"'next' match was here")?;
        self.note(point(previous_end), b"previous match ended here")?;
        next_line.map_or(Ok(()), |offset| {
            self.note(
                point(previous_end + offset),
                b"non-matching line after previous match is here",
            )
        })
    }

    fn substitutions(&mut self, event: &Event, meaning: Meaning) -> io::Result<()> {
        for substitution in &event.substitutions {
            let name = escape(&self.file.patterns[substitution.text.clone()]);
            let value = &substitution.value;
            // Backslashes alone are no reason to escape: they are common in paths.
            let text = if value.iter().all(|&byte| byte != b'"' && (b' '..=b'~').contains(&byte)) {
                message!("with \"", name, "\" equal to \"", value, "\"")
            } else {
                message!("with \"", name, "\" equal to \"", escape(value), "\" (escaped value)")
            };
            self.note(point(event.range.start), &text)?;
            self.mark(event, meaning, point(event.range.start), Some(text));
        }
        Ok(())
    }

    fn intended_match(&mut self, event: &Event) -> io::Result<()> {
        if self.file.entries[event.directive].kind != Kind::Not
            && let Some(offset) =
                fuzzy::intended_match(self.file, event.directive, &self.input[event.range.clone()])
        {
            let place = point(event.range.start + offset);
            self.mark(event, Meaning::Intended, place.clone(), None);
            self.note(place, b"possible intended match here")?;
        }
        Ok(())
    }

    fn directive_place(&self, index: usize) -> Excerpt {
        let file = self.file;
        match file.entries.get(index) {
            Some(entry) => file.pattern_excerpt(index, entry.pattern.range().start),
            None => file.source_excerpt(file.last_scanned_line(), file.scanned_to),
        }
    }

    fn headline(&mut self, event: &Event, severity: Severity, what: &str) -> io::Result<()> {
        if self.silent {
            return Ok(());
        }
        let text = match (event.directive < self.file.entries.len())
            .then(|| self.file.directive(event.directive))
        {
            None => format!("implicit EOF: {what}"),
            Some(directive) if directive.count() > 1 => {
                format!(
                    "{}: {what} ({} out of {})",
                    directive.name(),
                    event.repetition,
                    directive.count()
                )
            }
            Some(directive) => format!("{}: {what}", directive.name()),
        };
        self.printer.message(severity, &self.directive_place(event.directive), text.as_bytes())
    }

    fn note(&mut self, range: Range<usize>, text: &[u8]) -> io::Result<()> {
        if self.silent {
            return Ok(());
        }
        let place = Excerpt::new(Source::Input, self.input, self.lines.line_of(range.start), range);
        self.printer.message(Severity::Note, &place, text)
    }

    fn mark(
        &mut self,
        event: &Event,
        meaning: Meaning,
        range: Range<usize>,
        note: Option<BString>,
    ) {
        self.marks.push(Mark { directive: event.directive, meaning, range, note });
    }

    /// Changes the meaning of the marks that the event's directive has just made.
    fn revise_marks(&mut self, event: &Event, meaning: Meaning) {
        let latest = self.marks.iter_mut().rev();
        for mark in
            latest.take_while(|mark| mark.directive == event.directive && mark.meaning != meaning)
        {
            mark.meaning = meaning;
        }
    }
}

fn point(at: usize) -> Range<usize> {
    at..at
}

/// As in a C string.
fn escape(text: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'\\' | b'"' | b'\t' | b'\n' => byte.escape_ascii().to_string(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    text.iter().map(escape).collect()
}
