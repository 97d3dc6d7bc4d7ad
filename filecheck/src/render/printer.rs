//! Prints a message as compilers do: place, severity, text, then the source line and a caret.

use std::io;

use bstr::BStr;
use termcolor::{Color, ColorSpec, WriteColor};

use crate::diagnostic::{Diagnostic, Excerpt, Source};

const TAB_STOP: usize = 8;

#[derive(Clone, Copy)]
pub(crate) enum Severity {
    Error,
    Remark,
    Note,
}

/// What to call the two files.
#[derive(Clone, Copy)]
pub(crate) struct Names<'a> {
    pub(crate) check_file: &'a BStr,
    pub(crate) input: &'a BStr,
}

pub(crate) struct Printer<'a> {
    pub(crate) out: &'a mut dyn WriteColor,
    pub(crate) names: Names<'a>,
}

pub(crate) fn bold(color: Option<Color>) -> ColorSpec {
    let mut spec = ColorSpec::new();
    spec.set_bold(true).set_fg(color);
    spec
}

pub(crate) fn write_styled(
    out: &mut dyn WriteColor,
    style: &ColorSpec,
    text: &[u8],
) -> io::Result<()> {
    out.set_color(style)?;
    out.write_all(text)?;
    out.reset()
}

impl Printer<'_> {
    pub(crate) fn errors(&mut self, diagnostics: &[Diagnostic]) -> io::Result<()> {
        for Diagnostic { place, message, spaced } in diagnostics {
            if let Some(place) = place {
                self.message(Severity::Error, place, message)?;
            } else {
                self.out.write_all(message)?;
            }
            if place.is_none() || *spaced {
                self.out.write_all(b"\n")?;
            }
        }
        Ok(())
    }

    pub(crate) fn message(
        &mut self,
        severity: Severity,
        place: &Excerpt,
        text: &[u8],
    ) -> io::Result<()> {
        let name: &[u8] = match place.source {
            Source::CheckFile if self.names.check_file == "-" => b"<stdin>",
            Source::CheckFile => self.names.check_file,
            Source::Input => self.names.input,
            Source::ImplicitCheck => b"command line",
            Source::Defines => b"Global defines",
        };
        let position = format!(":{}:{}: ", place.line, place.columns.start + 1);
        write_styled(self.out, &bold(None), &[name, position.as_bytes()].concat())?;
        let (label, color) = match severity {
            Severity::Error => ("error: ", Color::Red),
            Severity::Remark => ("remark: ", Color::Blue),
            Severity::Note => ("note: ", Color::Black),
        };
        write_styled(self.out, &bold(Some(color)), label.as_bytes())?;
        write_styled(self.out, &bold(None), text)?;
        self.out.write_all(b"\n")?;
        self.source_line(place)
    }

    fn source_line(&mut self, Excerpt { text, columns, .. }: &Excerpt) -> io::Result<()> {
        let shown = text.iter().map(|&byte| if byte == b'\t' { b' ' } else { byte });
        self.out.write_all(&widen_tabs(shown, text))?;
        // The width of other characters is unknown, so a caret could mislead.
        if !text.is_ascii() {
            return Ok(());
        }
        let caret = columns.start.min(text.len());
        let marks = (0..columns.end.min(text.len()).max(caret + 1)).map(|column| {
            match column.cmp(&caret) {
                std::cmp::Ordering::Less => b' ',
                std::cmp::Ordering::Equal => b'^',
                std::cmp::Ordering::Greater => b'~',
            }
        });
        write_styled(self.out, &bold(Some(Color::Green)), &widen_tabs(marks, text))
    }
}

/// A line of `cells`, each repeated up to the next tab stop where `source` has a tab.
fn widen_tabs(cells: impl Iterator<Item = u8>, source: &[u8]) -> Vec<u8> {
    let mut line = Vec::with_capacity(source.len() + 2);
    for (column, cell) in cells.enumerate() {
        line.push(cell);
        if source.get(column) == Some(&b'\t') {
            line.resize(line.len().next_multiple_of(TAB_STOP), cell);
        }
    }
    line.push(b'\n');
    line
}
