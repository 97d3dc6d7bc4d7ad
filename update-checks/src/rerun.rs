//! Runs a test's tools a second time, for what the output of its RUN lines does not say.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use alight_lit_runner::{Mode, RunLine, Runner, Test, Trace};
use alight_test_text::command::outline::{Stage, edited, stages};
use alight_test_text::command::{path_quoted, shell_quoted};
use tempfile::TempDir;

use crate::generate::Run;
use crate::problem::Problem;

/// How many commands share a test's time limit.
const BATCH: usize = 100;

pub(crate) struct Rerun<'a> {
    pub runner: &'a Runner,
    pub test: &'a Test,
}

/// Files for commands to read and write, since a trace keeps only the ends of a long output.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Self, Problem> {
        TempDir::with_prefix("alight-update-").map(Self).map_err(cannot_write)
    }

    pub fn file(&self, number: usize) -> PathBuf {
        self.0.path().join(number.to_string())
    }
}

fn cannot_write(error: io::Error) -> Problem {
    Problem::new(format!("cannot write a temporary file: {error}"))
}

impl Rerun<'_> {
    pub fn run_lines(&self) -> Result<Vec<RunLine>, Problem> {
        let lines = self.test.run_lines();
        lines.map_err(|error| Problem { line: error.line(), message: error.cause().to_owned() })
    }

    /// Runs all of `lines`, whether or not some fail.
    pub fn execute(&self, lines: &[RunLine]) -> Result<Trace, Problem> {
        let trace = self.runner.execute(self.test, lines, Mode::Capture);
        match trace.stop_cause() {
            Some(cause) => Err(Problem::new(cause)),
            None => Ok(trace),
        }
    }

    /// The short output of `program` when it is given one option.
    pub fn answer(&self, program: &str, option: &str) -> Option<String> {
        let line = RunLine::unlabelled(format!("{} {option}", shell_quoted(program)));
        let trace = self.execute(&[line]).ok().filter(|trace| trace.exit_code() == 0)?;
        trace.commands().last().map(|command| command.stdout.trim_ascii().to_owned())
    }

    /// Runs each tool with more arguments, and its output in the scratch file of the same number.
    pub fn with_arguments(&self, requests: &[(&Run, &str)]) -> Result<Scratch, Problem> {
        let (lines, scratch) = (self.run_lines()?, Scratch::new()?);
        let mut wanted = Vec::new();
        for (number, (run, arguments)) in requests.iter().enumerate() {
            let (line, stage) = tool_stage(&lines, run)?;
            let outputs = stage.outputs.iter().map(|output| (output.span.clone(), "")).collect();
            let command = edited(&line.command[..stage.span.end], outputs);
            let file = path_quoted(&scratch.file(number));
            wanted.push(line.with_command(format!("{command} {arguments} > {file}")));
        }
        // Lines that check nothing make the files that the others read.
        let folder = self.test.output_folder();
        let needs_setup =
            wanted.iter().any(|line| line.command.contains(&*folder.to_string_lossy()))
                || lines.iter().any(|line| stages(&line.command).iter().any(Stage::changes_shell));
        let last = wanted.iter().map(|line| line.line).max().unwrap_or(0);
        let is_setup = |line: &&RunLine| {
            needs_setup
                && line.line < last
                && !stages(&line.command).iter().any(Stage::is_filecheck)
        };
        let mut all = Vec::from_iter(lines.iter().filter(is_setup).cloned().chain(wanted));
        all.sort_by_key(|line| line.line);
        self.execute(&all).map(|_| scratch)
    }

    /// What FileCheck would get from `run` if the test were only one of `inputs`, for each of them.
    pub fn with_inputs(&self, run: &Run, inputs: &[&str]) -> Result<Vec<String>, Problem> {
        let (lines, scratch) = (self.run_lines()?, Scratch::new()?);
        let (line, tool) = tool_stage(&lines, run)?;
        let all = stages(&line.command);
        let feeders = all.iter().filter(|stage| stage.pipeline == tool.pipeline);
        let feeders = Vec::from_iter(feeders.take_while(|stage| !stage.is_filecheck()));
        let pipeline = &line.command[..feeders.last().map_or(0, |stage| stage.span.end)];
        let source = self.test.source_path();
        let is_test = |word: &str| Path::new(word) == source;
        let mut outputs = Vec::new();
        for batch in inputs.chunks(BATCH) {
            let mut commands = Vec::new();
            for (number, input) in batch.iter().enumerate() {
                let file = scratch.file(number);
                fs::write(&file, format!("{input}\n")).map_err(cannot_write)?;
                let (named, piped) = (path_quoted(&file), format!("< {}", path_quoted(&file)));
                let words = feeders.iter().flat_map(|stage| &stage.words).map(|it| (it, &*named));
                let sources = feeders.iter().flat_map(|stage| &stage.input).map(|it| (it, &*piped));
                let mentions = words.chain(sources).filter(|(word, _)| is_test(&word.text));
                let edits = mentions.map(|(word, text)| (word.span.clone(), text)).collect();
                commands.push(line.with_command(edited(pipeline, edits)));
            }
            let trace = self.execute(&commands)?;
            let last_commands = trace.lines.iter().map(|line| line.commands.last());
            outputs
                .extend(last_commands.map(|it| it.map(|it| it.stdout.clone()).unwrap_or_default()));
        }
        Ok(outputs)
    }
}

/// The command that printed `run`'s output, which may be on an earlier line than its FileCheck.
fn tool_stage<'l>(lines: &'l [RunLine], run: &Run) -> Result<(&'l RunLine, Stage), Problem> {
    let is_tool = |stage: &Stage| stage.args().iter().map(|word| &word.text).eq(&run.command);
    let mut earlier = lines.iter().rev().filter(|line| line.line <= run.line);
    earlier
        .find_map(|line| Some((line, stages(&line.command).into_iter().find(is_tool)?)))
        .ok_or_else(|| Problem::at(run.line, "the tool of this RUN line cannot be run on its own"))
}
