//! What a call prints.

use std::io::{self, Write};

use bstr::ByteSlice;
use termcolor::{Ansi, NoColor, WriteColor};

use super::Call;
use super::arguments::{About, Dump, split_program};
use crate::encoding::is_utf16;
use crate::matching::{self, Verbosity};
use crate::render::{self, DumpFilter, DumpStyle, Names, Printer};

const DEFAULT_CONTEXT: u32 = 5;

impl Call {
    /// Writes what LLVM's FileCheck prints for this call. Messages are coloured if `stderr` supports
    /// that, unless `--color` says otherwise.
    ///
    /// # Errors
    /// Those of the writers.
    pub fn render(&self, stdout: &mut dyn Write, stderr: &mut dyn WriteColor) -> io::Result<()> {
        match (self.arguments.about, self.arguments.dump, self.arguments.color) {
            (Some(About::Usage), ..) => {
                let program =
                    split_program(&self.words).0.rsplit_str("/").next().unwrap_or_default();
                write!(
                    stdout,
                    "Usage: {} [OPTIONS] CHECK-FILE\n\n{}",
                    program.as_bstr(),
                    include_str!("help.txt")
                )
            }
            (Some(About::Version), ..) => {
                writeln!(
                    stdout,
                    "Alight FileCheck {}, compatible with LLVM version 22.1.0",
                    env!("CARGO_PKG_VERSION")
                )
            }
            (_, Some(Dump::Help), Some(true)) => render::write_legend(&mut Ansi::new(stdout)),
            (_, Some(Dump::Help), _) => render::write_legend(&mut NoColor::new(stdout)),
            (.., Some(true)) => self.render_verdict(&mut Ansi::new(stderr)),
            (.., Some(false)) => self.render_verdict(&mut NoColor::new(stderr)),
            (.., None) => self.render_verdict(stderr),
        }
    }

    fn render_verdict(&self, out: &mut dyn WriteColor) -> io::Result<()> {
        if self.arguments.diff {
            self.render_explanation(usize::MAX, out)
        } else {
            self.render_messages(out)
        }
    }

    /// Writes up to `limit` of the mismatches that [`Call::explain`] finds, or, if the call failed in
    /// another way, what [`Call::render`] says about that.
    ///
    /// # Errors
    /// Those of the writer.
    pub fn render_explanation(&self, limit: usize, out: &mut dyn WriteColor) -> io::Result<()> {
        let (Some(explanation), Some(file)) = (self.explain(), self.check_file()) else {
            return self.render_messages(out);
        };
        explanation.render(file, &self.check_name().to_str_lossy(), limit, out)?;
        self.note_encoding(out)
    }

    fn printer<'a>(&'a self, out: &'a mut dyn WriteColor) -> Printer<'a> {
        Printer { out, names: Names { check_file: self.check_name(), input: self.input_name() } }
    }

    fn note_encoding(&self, out: &mut dyn WriteColor) -> io::Result<()> {
        if self.exit_code() != 0 && self.input().is_some_and(|input| is_utf16(input.text())) {
            writeln!(out, "note: the input is UTF-16, but patterns are matched as bytes")?;
        }
        Ok(())
    }

    fn render_messages(&self, out: &mut dyn WriteColor) -> io::Result<()> {
        let mut printer = self.printer(out);
        if let Some(error) = self.error() {
            return printer.errors(&error.diagnostics);
        }
        if self.stopped {
            return writeln!(printer.out, "error: FileCheck was stopped before it finished");
        }
        let (Some(file), Some(input)) = (self.check_file(), self.input()) else { return Ok(()) };
        let (failed, verbosity) = (self.exit_code() != 0, self.arguments.verbosity());
        let dump = self.arguments.dump.unwrap_or(Dump::Fail);
        if !(failed
            || dump == Dump::Always
            || (dump == Dump::Never && verbosity > Verbosity::Errors))
        {
            return Ok(());
        }

        let events = matching::trace(file, input, verbosity);
        let marks = render::write_messages(
            &mut printer,
            file,
            input.text(),
            &events,
            verbosity,
            dump != Dump::Never,
        )?;
        self.note_encoding(printer.out)?;
        if dump == Dump::Never {
            return Ok(());
        }
        let usual_filter = if dump == Dump::Always { DumpFilter::All } else { DumpFilter::Error };
        let style = DumpStyle {
            filter: self.arguments.dump_filter.unwrap_or(usual_filter),
            context: self.arguments.dump_context.unwrap_or(DEFAULT_CONTEXT) as usize,
            shade_unmatched: verbosity > Verbosity::Errors,
        };
        render::write_dump(&mut printer, file, input.text(), &marks, style)
    }
}
