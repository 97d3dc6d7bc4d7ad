//! What `alight update` does with each proposal, what it prints, and how it exits.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alight_lit_runner::{Runner, counted};
use alight_update_checks::{Outcome, Problem, Proposal};
use termcolor::{
    BufferedStandardStream, Color, ColorChoice, ColorSpec, StandardStream, WriteColor,
};

use super::review::{self, Answer};
use crate::shared::uses_colour;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Write,
    Preview,
    Review,
    Check { exact: bool },
}

#[derive(Default)]
struct Totals {
    changed: usize,
    functions: usize,
    unchanged: usize,
    declined: usize,
    skipped: usize,
    failed: usize,
}

pub struct Session<'a> {
    runner: &'a Runner,
    action: Action,
    pub shows_diffs: bool,
    pub is_verbose: bool,
    /// An answer that holds for all the remaining files.
    standing_answer: Option<Answer>,
    totals: Totals,
    folder: PathBuf,
    stdout: BufferedStandardStream,
    stderr: StandardStream,
}

impl<'a> Session<'a> {
    pub fn new(runner: &'a Runner, action: Action, color: clap::ColorChoice) -> Self {
        let choice = |is_wanted| if is_wanted { ColorChoice::Always } else { ColorChoice::Never };
        let is_coloured = uses_colour(color);
        let errors_suit_colour = color == clap::ColorChoice::Always || io::stderr().is_terminal();
        Session {
            runner,
            action,
            shows_diffs: false,
            is_verbose: false,
            standing_answer: None,
            totals: Totals::default(),
            folder: std::env::current_dir().unwrap_or_default(),
            stdout: BufferedStandardStream::stdout(choice(is_coloured)),
            stderr: StandardStream::stderr(choice(is_coloured && errors_suit_colour)),
        }
    }

    pub fn take(&mut self, proposal: Proposal) {
        // With no one left to read, there is no one to review the changes either.
        if self.handle(&proposal).and_then(|()| self.stdout.flush()).is_err() {
            self.runner.interrupt();
        }
    }

    fn handle(&mut self, proposal: &Proposal) -> io::Result<()> {
        let path = proposal.path();
        let name = path.strip_prefix(&self.folder).unwrap_or(path);
        let is_check = matches!(self.action, Action::Check { .. });
        let defects = proposal.defects().iter().filter(|_| is_check);
        let mut errors: Vec<&Problem> = defects.collect();
        // A test that passes is in order even if it could not be updated, unless it has to be exact.
        if let Outcome::Refused(problem) = proposal.outcome()
            && self.action != (Action::Check { exact: false })
            && !errors.contains(&problem)
        {
            errors.push(problem);
        }
        for warning in proposal.warnings().iter().filter(|_| !is_check) {
            self.complain(name, "warning", Color::Yellow, warning.line, &warning.message)?;
        }
        for error in &errors {
            self.complain(name, "error", Color::Red, error.line, &error.message)?;
        }
        if self.shows_diffs {
            proposal.write_diff(name, &mut self.stdout)?;
        }
        match proposal.outcome() {
            _ if !errors.is_empty() => self.totals.failed += 1,
            Outcome::Changed => return self.change(name, proposal),
            Outcome::Skipped(reason) => {
                self.totals.skipped += 1;
                writeln!(self.stdout, "skipped {}: {reason}", name.display())?;
            }
            _ => self.unchanged(name)?,
        }
        Ok(())
    }

    fn unchanged(&mut self, name: &Path) -> io::Result<()> {
        self.totals.unchanged += 1;
        if self.is_verbose { writeln!(self.stdout, "unchanged {}", name.display()) } else { Ok(()) }
    }

    fn change(&mut self, name: &Path, proposal: &Proposal) -> io::Result<()> {
        let functions = proposal.changed_functions().count();
        let action = self.action;
        match action {
            Action::Check { exact: false } => return self.unchanged(name),
            Action::Check { exact: true } => {
                self.totals.failed += 1;
                return self.complain(
                    name,
                    "error",
                    Color::Red,
                    None,
                    "an update would change this file",
                );
            }
            Action::Preview => {}
            Action::Review if !self.is_accepted(name, proposal)? => {
                self.totals.declined += 1;
                return Ok(());
            }
            Action::Write | Action::Review => {
                if let Err(error) = proposal.apply() {
                    self.totals.failed += 1;
                    return self.complain(
                        name,
                        "error",
                        Color::Red,
                        None,
                        &format!("cannot write it: {error}"),
                    );
                }
                writeln!(self.stdout, "updated {}{}", name.display(), in_brackets(functions))?;
            }
        }
        self.totals.changed += 1;
        self.totals.functions += functions;
        Ok(())
    }

    fn is_accepted(&mut self, name: &Path, proposal: &Proposal) -> io::Result<bool> {
        let answer = match self.standing_answer {
            Some(answer) => answer,
            None => {
                proposal.write_diff(name, &mut self.stdout)?;
                self.stdout.flush()?;
                review::ask(&format!("Update {}?", name.display()), self.runner)
            }
        };
        self.standing_answer =
            Some(answer).filter(|answer| matches!(answer, Answer::All | Answer::Quit));
        Ok(matches!(answer, Answer::Yes | Answer::All))
    }

    fn complain(
        &mut self,
        name: &Path,
        level: &str,
        color: Color,
        line: Option<usize>,
        message: &str,
    ) -> io::Result<()> {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(self.stderr, "{}{line}: ", name.display())?;
        self.stderr.set_color(ColorSpec::new().set_fg(Some(color)).set_bold(true))?;
        write!(self.stderr, "{level}:")?;
        self.stderr.reset()?;
        writeln!(self.stderr, " {}", message.trim_end().replace('\n', "\n  "))
    }

    /// Prints the summary.
    pub fn finish(mut self) -> ExitCode {
        let Totals { changed, functions, unchanged, declined, skipped, failed } = self.totals;
        let changes = format!("{}{}", counted(changed, "file"), in_brackets(functions));
        let (first, others) = match self.action {
            Action::Check { .. } => {
                (format!("{} up to date", counted(unchanged, "file")), vec![(failed, "not")])
            }
            action => {
                let verb = if action == Action::Preview { "Would update" } else { "Updated" };
                (
                    format!("{verb} {changes}"),
                    vec![
                        (unchanged, "unchanged"),
                        (declined, "declined"),
                        (failed, "left with errors"),
                    ],
                )
            }
        };
        let others =
            others.into_iter().chain([(skipped, "skipped")]).filter(|(count, _)| *count > 0);
        let others: String = others.map(|(count, state)| format!(", {count} {state}")).collect();
        let is_interrupted = self.runner.is_interrupted();
        let ending = if is_interrupted { "; interrupted" } else { "" };
        if let warm @ 1.. = self.runner.warm_commands() {
            writeln!(self.stdout, "{} started warm", counted(warm, "command")).ok();
        }
        writeln!(self.stdout, "{first}{others}{ending}").and_then(|()| self.stdout.flush()).ok();
        if failed > 0 || is_interrupted { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

fn in_brackets(functions: usize) -> String {
    if functions == 0 { String::new() } else { format!(" ({})", counted(functions, "function")) }
}
