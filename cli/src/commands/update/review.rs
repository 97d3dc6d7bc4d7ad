//! The questions that `--review` asks, about each group of changes or each file.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use alight_lit_runner::Runner;
use alight_test_text::differences::{Group, Groups, Member};
use alight_update_checks::Proposal;
use clap::ValueEnum;
use termcolor::{ColorSpec, WriteColor};

/// What one question is about.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Unit {
    /// The changes that have one cause, in any file
    Groups,
    /// All the changes of one file
    Files,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    Yes,
    No,
    /// Ask about each file of this group.
    Each,
    /// Yes, to this and all the rest.
    All,
    /// No, to this and all the rest.
    Quit,
}

impl Answer {
    fn word(self) -> &'static str {
        match self {
            Self::Yes => "yes",
            Self::No => "no",
            Self::Each => "each",
            Self::All => "all",
            Self::Quit => "quit",
        }
    }
}

const ABOUT_A_FILE: &[Answer] = &[Answer::Yes, Answer::No, Answer::All, Answer::Quit];
const ABOUT_A_GROUP: &[Answer] =
    &[Answer::Yes, Answer::No, Answer::Each, Answer::All, Answer::Quit];

/// A change that waits for the answers about its groups.
pub struct Pending {
    /// Its [`Member::test`].
    pub test: usize,
    pub name: PathBuf,
    pub proposal: Proposal,
    pub is_declined: bool,
}

pub struct Reviewer<'a> {
    runner: &'a Runner,
    /// An answer that holds for all the remaining questions.
    standing_answer: Option<Answer>,
}

impl<'a> Reviewer<'a> {
    pub fn new(runner: &'a Runner) -> Self {
        Self { runner, standing_answer: None }
    }

    pub fn accepts_file(
        &mut self,
        name: &Path,
        proposal: &Proposal,
        out: &mut dyn WriteColor,
    ) -> io::Result<bool> {
        let question = format!("Update {}?", name.display());
        let answer =
            self.ask(&question, ABOUT_A_FILE, out, |out| proposal.write_diff(name, out))?;
        Ok(matches!(answer, Answer::Yes | Answer::All))
    }

    /// Declines each of `pending`, which is in the order of its tests, that is in a rejected group.
    pub fn judge_groups(
        &mut self,
        groups: &Groups,
        pending: &mut [Pending],
        out: &mut dyn WriteColor,
    ) -> io::Result<()> {
        for (number, group) in (1..).zip(&groups.groups) {
            let open = open_files(group, pending);
            let example = Group::example_of(open.iter().flat_map(|(_, members)| *members));
            let Some(example) = example else { continue };
            let answer = self.ask("Accept this group?", ABOUT_A_GROUP, out, |out| {
                out.set_color(ColorSpec::new().set_bold(true))?;
                write!(
                    out,
                    "\n[{number}/{}] {}",
                    groups.groups.len(),
                    groups.describe(group, example)
                )?;
                out.reset()?;
                writeln!(out)?;
                let file = pending.iter().find(|file| file.test == example.test);
                let shown = if group.has_no_example() {
                    &group.members
                } else {
                    std::slice::from_ref(example)
                };
                file.map_or(Ok(()), |file| file.show(shown, out))
            })?;
            for (index, members) in open {
                let file = &mut pending[index];
                let answer = match answer {
                    Answer::Each => {
                        let question = format!("Accept this in {}?", file.name.display());
                        self.ask(&question, ABOUT_A_FILE, out, |out| file.show(members, out))?
                    }
                    answer => answer,
                };
                file.is_declined = matches!(answer, Answer::No | Answer::Quit);
            }
        }
        Ok(())
    }

    /// Lets `show` print, then asks until it understands. The end of input, or Ctrl-C, is
    /// [`Answer::Quit`].
    fn ask(
        &mut self,
        question: &str,
        answers: &[Answer],
        out: &mut dyn WriteColor,
        show: impl FnOnce(&mut dyn WriteColor) -> io::Result<()>,
    ) -> io::Result<Answer> {
        if let Some(answer) = self.standing_answer {
            return Ok(answer);
        }
        show(out)?;
        let choices = answers.iter().map(|answer| answer.word().split_at(1));
        let choices = Vec::from_iter(choices.map(|(initial, rest)| format!("[{initial}]{rest}")));
        let answer = loop {
            write!(out, "{question} {}: ", choices.join(", ")).and_then(|()| out.flush())?;
            let Some(reply) = read_line(self.runner) else { break Answer::Quit };
            let reply = reply.trim().to_ascii_lowercase();
            let is_meant =
                |answer: &&Answer| [answer.word(), &answer.word()[..1]].contains(&&*reply);
            if let Some(answer) = answers.iter().find(is_meant) {
                break *answer;
            }
        };
        self.standing_answer = matches!(answer, Answer::All | Answer::Quit).then_some(answer);
        Ok(answer)
    }
}

/// The files of `group` that may still be written, as indices of `pending`, with their members.
fn open_files<'g>(group: &'g Group, pending: &[Pending]) -> Vec<(usize, &'g [Member])> {
    let files = group.members.chunk_by(|one, other| one.test == other.test).filter_map(|members| {
        Some((pending.binary_search_by_key(&members[0].test, |file| file.test).ok()?, members))
    });
    files.filter(|(index, _)| !pending[*index].is_declined).collect()
}

impl Pending {
    fn show(&self, members: &[Member], out: &mut dyn WriteColor) -> io::Result<()> {
        let findings = Vec::from_iter(members.iter().map(|member| &member.finding));
        self.proposal.write_diff_of(&findings, &self.name, out)
    }
}

/// Reads on another thread, because the runner's signal handler does not cut a read short.
fn read_line(runner: &Runner) -> Option<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(io::stdin().lines().next()));
    while !runner.is_interrupted() {
        match receiver.recv_timeout(Duration::from_millis(100)) {
            Err(RecvTimeoutError::Timeout) => {}
            line => return line.ok()??.ok(),
        }
    }
    None
}
