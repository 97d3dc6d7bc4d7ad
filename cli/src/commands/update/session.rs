//! What `alight update` does with each proposal, what it prints, and how it exits.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alight_lit_runner::Runner;
use alight_lit_runner::report::Causes;
use alight_test_text::counted;
use alight_test_text::differences::{Grouping, Subject};
use alight_update_checks::{Outcome, Problem, Proposal};
use termcolor::{Color, ColorChoice, ColorSpec, StandardStream, WriteColor};

use super::review::{Pending, Reviewer, Unit};
use super::summary;
use crate::shared::{Stdout, complain_of_stdout, defused, stdout, uses_colour};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Write,
    Preview,
    Review(Unit),
    Check { exact: bool },
}

#[derive(Default)]
struct Totals {
    changed: usize,
    functions: usize,
    unchanged: usize,
    /// Written in part, or with failures left.
    partial: usize,
    doubtful: usize,
    declined: usize,
    skipped: usize,
    failed: usize,
}

impl Totals {
    fn count_change(&mut self, proposal: &Proposal) {
        self.changed += 1;
        self.functions += proposal.changed_functions().count();
    }
}

pub struct Session<'a> {
    runner: &'a Runner,
    action: Action,
    pub shows_diffs: bool,
    pub is_verbose: bool,
    causes: Causes,
    grouping: Grouping,
    reviewer: Reviewer<'a>,
    /// The changes that a review of groups will decide on.
    pending: Vec<Pending>,
    /// Whether standard output has failed.
    is_mute: bool,
    totals: Totals,
    /// The programs from whose output tests were rewritten.
    tools: BTreeSet<PathBuf>,
    folder: PathBuf,
    stdout: Stdout,
    stderr: StandardStream,
}

impl<'a> Session<'a> {
    pub fn new(
        runner: &'a Runner,
        action: Action,
        causes: Causes,
        color: clap::ColorChoice,
    ) -> Self {
        let choice = |is_wanted| if is_wanted { ColorChoice::Always } else { ColorChoice::Never };
        let is_coloured = uses_colour(color);
        let errors_suit_colour = color == clap::ColorChoice::Always || io::stderr().is_terminal();
        Session {
            runner,
            action,
            shows_diffs: false,
            is_verbose: false,
            causes,
            grouping: Grouping::default(),
            reviewer: Reviewer::new(runner),
            pending: Vec::new(),
            is_mute: false,
            totals: Totals::default(),
            tools: BTreeSet::new(),
            folder: std::env::current_dir().unwrap_or_default(),
            stdout: stdout(color),
            stderr: StandardStream::stderr(choice(is_coloured && errors_suit_colour)),
        }
    }

    pub fn take(&mut self, proposal: Proposal) {
        self.print(|session| session.handle(proposal));
    }

    /// Takes a `step` that prints. With no one left to read, there is no one to review the changes either.
    fn print(&mut self, step: impl FnOnce(&mut Self) -> io::Result<()>) {
        let Err(error) = step(self).and_then(|()| self.stdout.flush()) else { return };
        if !std::mem::replace(&mut self.is_mute, true) {
            complain_of_stdout(error);
        }
        self.runner.interrupt();
    }

    fn handle(&mut self, proposal: Proposal) -> io::Result<()> {
        let path = proposal.path();
        let name = path.strip_prefix(&self.folder).unwrap_or(path).to_string_lossy();
        let name = &PathBuf::from(&*alight_process::with_slashes(&name));
        let test = self.grouping.add(&name.to_string_lossy(), proposal.causes().iter().cloned());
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
        let has_failed = !errors.is_empty();
        if has_failed {
            self.fail(name, errors.iter().map(|error| (error.line, &*error.message)))?;
        }
        let is_changed = matches!(proposal.outcome(), Outcome::Changed | Outcome::Doubtful);
        let is_doubtful = *proposal.outcome() == Outcome::Doubtful;
        if is_changed && !is_check {
            self.tools.extend(proposal.tools().map(Path::to_owned));
            // A review of groups gives the reasons with each question.
            for doubt in proposal
                .doubts()
                .filter(|_| self.action != Action::Review(Unit::Groups))
                .collect::<Vec<_>>()
            {
                let level = if is_doubtful { "doubtful" } else { "warning" };
                self.complain(name, level, Color::Yellow, doubt.line, &doubt.message)?;
            }
        }
        if self.shows_diffs || is_doubtful && self.action == Action::Write {
            proposal.write_diff(name, &mut self.stdout)?;
        }
        match proposal.outcome() {
            _ if has_failed => {}
            _ if is_changed => return self.change(test, name, proposal),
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

    fn change(&mut self, test: usize, name: &Path, mut proposal: Proposal) -> io::Result<()> {
        match self.action {
            Action::Check { exact: false } => self.unchanged(name)?,
            Action::Check { exact: true } => {
                self.fail(name, [(None, "an update would change this file")])?
            }
            Action::Preview | Action::Write => self.write(name, &proposal)?,
            Action::Review(Unit::Groups) => {
                self.pending.push(Pending {
                    test,
                    name: name.to_owned(),
                    proposal,
                    is_declined: false,
                });
            }
            Action::Review(Unit::Files) => {
                let is_accepted = self.reviewer.accepts_file(name, &proposal, &mut self.stdout)?;
                self.conclude(name, &mut proposal, is_accepted)?;
            }
        }
        Ok(())
    }

    /// Acts on a reviewer's answer.
    fn conclude(
        &mut self,
        name: &Path,
        proposal: &mut Proposal,
        is_accepted: bool,
    ) -> io::Result<()> {
        match (is_accepted, proposal.outcome()) {
            (true, _) => {
                proposal.accept_doubts();
                return self.write(name, proposal);
            }
            (false, Outcome::Doubtful) => self.totals.doubtful += 1,
            (false, _) => self.totals.declined += 1,
        }
        Ok(())
    }

    /// Writes what is certain or accepted, unless this is a preview, and lists what is left.
    fn write(&mut self, name: &Path, proposal: &Proposal) -> io::Result<()> {
        let is_preview = self.action == Action::Preview;
        if let Err(error) = if is_preview { Ok(()) } else { proposal.apply() } {
            return self.fail(name, [(None, &*format!("cannot write it: {error}"))]);
        }
        for problem in proposal.remaining() {
            self.complain(name, "error", Color::Red, problem.line, &problem.message)?;
        }
        let verb = if !proposal.writes() {
            self.totals.doubtful += 1;
            return Ok(());
        } else if *proposal.outcome() == Outcome::Doubtful || !proposal.remaining().is_empty() {
            self.totals.partial += 1;
            "partly updated"
        } else {
            self.totals.count_change(proposal);
            "updated"
        };
        let functions = in_brackets(proposal.changed_functions().count());
        if is_preview {
            Ok(())
        } else {
            writeln!(self.stdout, "{verb} {}{functions}", name.display())
        }
    }

    /// Counts the file as failed, and prints each error, after its line if it has one.
    fn fail<'e>(
        &mut self,
        name: &Path,
        errors: impl IntoIterator<Item = (Option<usize>, &'e str)>,
    ) -> io::Result<()> {
        self.totals.failed += 1;
        errors
            .into_iter()
            .try_for_each(|(line, message)| self.complain(name, "error", Color::Red, line, message))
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
        write!(self.stderr, "{}{line}: ", defused(&name.to_string_lossy()))?;
        self.stderr.set_color(ColorSpec::new().set_fg(Some(color)).set_bold(true))?;
        write!(self.stderr, "{level}:")?;
        self.stderr.reset()?;
        writeln!(self.stderr, " {}", defused(message.trim_end()).replace('\n', "\n  "))
    }

    /// Holds any review of groups, and prints the summary.
    pub fn finish(mut self) -> ExitCode {
        self.print(Self::settle_groups);
        self.print(Self::write_totals);
        let Totals { failed, doubtful, partial, .. } = self.totals;
        let is_well = failed + doubtful + partial == 0 && !self.runner.is_interrupted();
        if is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn settle_groups(&mut self) -> io::Result<()> {
        let groups = std::mem::take(&mut self.grouping).finish(Subject::Changes);
        let are_written =
            self.totals.changed + self.totals.partial > 0 && self.action != Action::Preview;
        summary::write(&groups, self.causes, are_written, &mut self.stdout)?;
        let mut pending = std::mem::take(&mut self.pending);
        if self.runner.is_interrupted() {
            return Ok(());
        }
        self.reviewer.judge_groups(
            &groups.with_own_groups_joined(),
            &mut pending,
            &mut self.stdout,
        )?;
        for Pending { name, mut proposal, is_declined, .. } in pending {
            self.conclude(&name, &mut proposal, !is_declined)?;
        }
        Ok(())
    }

    fn write_totals(&mut self) -> io::Result<()> {
        let Totals { changed, functions, unchanged, partial, doubtful, declined, skipped, failed } =
            self.totals;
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
                        (partial, "updated in part"),
                        (doubtful, "left with doubts"),
                        (declined, "declined"),
                        (failed, "left with errors"),
                    ],
                )
            }
        };
        let others =
            others.into_iter().chain([(skipped, "skipped")]).filter(|(count, _)| *count > 0);
        let others: String = others.map(|(count, state)| format!(", {count} {state}")).collect();
        let ending = if self.runner.is_interrupted() { "; interrupted" } else { "" };
        if !self.tools.is_empty() {
            let tools = Vec::from_iter(self.tools.iter().map(|tool| tool.to_string_lossy()));
            writeln!(self.stdout, "Tools: {}", tools.join(", "))?;
        }
        if doubtful > 0 && !matches!(self.action, Action::Review(_)) {
            writeln!(
                self.stdout,
                "--review asks about doubtful changes, --accept-doubtful writes them, and --good FOLDER settles most"
            )?;
        }
        if let warm @ 1.. = self.runner.warm_commands() {
            writeln!(self.stdout, "{} started warm", counted(warm, "command"))?;
        }
        writeln!(self.stdout, "{first}{others}{ending}")
    }
}

fn in_brackets(functions: usize) -> String {
    if functions == 0 { String::new() } else { format!(" ({})", counted(functions, "function")) }
}
