//! The progress bar: redrawn in place on a terminal, and a row of percentages anywhere else.

use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::TerminalOptions;

const MOST_REDRAWS_A_SECOND: f64 = 20.0;
/// Each ten percent is five of these steps, and takes five characters: `10.. `.
const STEPS: usize = 50;

pub(super) enum Progress {
    Hidden,
    Bar {
        bar: ProgressBar,
        has_colour: bool,
    },
    /// `steps` is how much of the row has been printed, once it is begun.
    Row {
        steps: Option<usize>,
    },
}

impl Progress {
    pub fn new(options: &TerminalOptions, total: usize) -> Self {
        let rate = (1.0 / options.redraw_interval.as_secs_f64()).clamp(1.0, MOST_REDRAWS_A_SECOND);
        let target = ProgressDrawTarget::stdout_with_hz(rate as u8);
        if options.progress_bar && !target.is_hidden() {
            let bar = ProgressBar::with_draw_target(Some(total as u64), target);
            let progress = Self::Bar { bar, has_colour: options.colour };
            progress.show_failures(0);
            progress
        } else if options.progress_bar && options.progress_row {
            Self::Row { steps: None }
        } else {
            Self::Hidden
        }
    }

    pub fn show_failures(&self, failures: usize) {
        let Self::Bar { bar, has_colour } = self else { return };
        let colour = match failures {
            _ if !has_colour => "",
            0 => ".green",
            _ => ".red",
        };
        let failed = if failures > 0 { format!(", {failures} failed") } else { String::new() };
        let template = format!("[{{bar:30{colour}}}] {{pos}}/{{len}}{failed}  {{wide_msg}}");
        if let Ok(style) = ProgressStyle::with_template(&template) {
            bar.set_style(style.progress_chars("=> "));
        }
    }

    /// Shows that `done` of `total` tests have ended, of which `name` was the last.
    pub fn advance(
        &mut self,
        out: &mut dyn Write,
        done: usize,
        total: usize,
        name: &str,
    ) -> io::Result<()> {
        match self {
            Self::Hidden => {}
            Self::Bar { bar, .. } => {
                bar.update(|state| state.set_pos(done as u64));
                bar.set_message(name.to_owned());
            }
            Self::Row { steps } => {
                let reached = STEPS * done / total.max(1);
                if steps.is_none() {
                    write!(out, "Testing: ")?;
                }
                for step in steps.replace(reached).unwrap_or(0)..reached {
                    match step % 5 {
                        0 => write!(out, "{:2}", step * 2)?,
                        part => out.write_all([&b""[..], b".", b".", b" "][part - 1])?,
                    }
                }
                out.flush()?;
            }
        }
        Ok(())
    }

    /// Lets `print` write whole lines.
    pub fn make_way<W: Write>(
        &mut self,
        out: &mut W,
        print: impl FnOnce(&mut W) -> io::Result<()>,
    ) -> io::Result<()> {
        if let Self::Row { steps: steps @ Some(_) } = self {
            *steps = None;
            writeln!(out)?;
        }
        let print = || print(out).and_then(|()| out.flush());
        match self {
            Self::Bar { bar, .. } => bar.suspend(print),
            _ => print(),
        }
    }

    pub fn finish<W: Write>(&mut self, out: &mut W) -> io::Result<()> {
        if let Self::Bar { bar, .. } = self {
            bar.finish_and_clear();
        }
        self.make_way(out, |_| Ok(()))
    }
}
