//! Reruns one command of a RUN line, with other options or from another folder.

use std::fs;
use std::ops::Range;
use std::path::Path;

use alight_shell::Mode;
use alight_test_text::command::outline::{self, Stage, file_name};
use alight_test_text::command::{path_quoted, shell_quoted};
use alight_test_text::{RunLine, options};

use crate::diagnose::explain::{Culprit, Ending};
use crate::run::Workspace;

/// What a tool printed, or else how it ended, if it was the one to fail.
pub(super) type Output = Result<String, Option<Ending>>;

pub(super) struct Tool<'a> {
    pub workspace: &'a Workspace<'a>,
    lines: &'a [RunLine],
    /// Which of the lines it is in.
    index: usize,
    /// Where its shell pipeline starts in the line.
    start: usize,
    pub stage: Stage,
}

impl<'a> Tool<'a> {
    /// The commands of `lines[index]`.
    pub fn all(workspace: &'a Workspace, lines: &'a [RunLine], index: usize) -> Vec<Self> {
        let mut first = (0, 0);
        let tool = |stage: Stage| {
            if stage.pipeline != first.0 {
                first = (stage.pipeline, stage.span.start);
            }
            Self { workspace, lines, index, start: first.1, stage }
        };
        outline::stages(&lines[index].command).into_iter().map(tool).collect()
    }

    /// Whether this is the command that had these words.
    pub fn is(&self, words: &[String]) -> bool {
        self.stage.words.iter().map(|word| &word.text).eq(words)
    }

    /// The words that run the same tool from `folder`.
    pub fn good_program(&self, folder: &Path) -> Result<String, String> {
        let word = &self.stage.args()[0].text;
        let configured = self.workspace.test.config.tools.get(word).map(Vec::as_slice);
        let mut spellings = [std::slice::from_ref(word)].into_iter().chain(configured);
        let in_folder = |words: &[String]| {
            let program = alight_process::program_in(folder, file_name(words.first()?))?;
            let words = [&[program.to_string_lossy().into_owned()], &words[1..]].concat();
            Some(words.iter().map(|word| shell_quoted(word)).collect::<Vec<_>>().join(" "))
        };
        spellings
            .find_map(in_folder)
            .ok_or_else(|| format!("{} has no {}", folder.display(), file_name(word)))
    }

    /// Runs the shell pipeline up to the tool, with one `edit` and no outputs of its own. `ending`
    /// is added to it, and ends in the redirection whose text is wanted.
    pub fn run(
        &self,
        program: Option<&str>,
        edit: Option<(Range<usize>, &str)>,
        ending: &str,
    ) -> Output {
        let (test, line) = (self.workspace.test, &self.lines[self.index]);
        let file = test.output_path(".bisect");
        let command = self.command(program, edit) + ending + &path_quoted(&file);
        let preparation =
            test.preparation(self.lines, self.index).into_iter().map(|at| self.lines[at].clone());
        let lines = Vec::from_iter(preparation.chain([line.with_command(command)]));
        let trace = self.workspace.execute(&lines, Mode::KeepGoing);
        let output = fs::read(&file).and_then(|bytes| fs::remove_file(&file).map(|()| bytes));
        let last = trace.lines.get(lines.len() - 1).ok_or(None)?;
        match (last.exit_code, output) {
            (0, Ok(bytes)) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            _ => Err(Culprit::of(test, last).tool.map(|tool| tool.ending)),
        }
    }

    fn command(&self, program: Option<&str>, edit: Option<(Range<usize>, &str)>) -> String {
        let silencers =
            self.stage.words.iter().filter(|word| options::is(&word.text, "disable-output"));
        let outputs = self.stage.option_values(&["o"]);
        let args = self.stage.args();
        let negations = &self.stage.words[..self.stage.words.len() - args.len()];
        let negations =
            negations.iter().filter(|word| matches!(file_name(&word.text), "not" | "--crash"));
        let dropped = outputs.iter().chain(&self.stage.outputs).chain(silencers).chain(negations);
        let mut edits = Vec::from_iter(dropped.map(|word| (word.span.clone(), "")).chain(edit));
        edits.extend(program.map(|program| (args[0].span.clone(), program)));
        outline::edited(&self.lines[self.index].command[..self.stage.span.end], edits)
            .split_off(self.start)
    }
}
