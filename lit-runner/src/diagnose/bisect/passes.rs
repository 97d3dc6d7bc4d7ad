//! Reruns one tool of a RUN line with parts of its pass pipeline.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::Path;

use alight_test_text::functions::comparable;
use alight_test_text::options;
use serde::Serialize;

use super::minimize::minimize;
use super::pipeline::Pipeline;
use crate::diagnose::explain::{Culprit, Ending};
use crate::run::Workspace;
use alight_shell::Mode;
use alight_test_text::RunLine;
use alight_test_text::command::outline::{self, Stage, file_name};
use alight_test_text::command::{path_quoted, shell_quoted};

const OPTIONS: [&str; 3] = ["passes", "p", "pass-pipeline"];
const LEVELS: [&str; 6] = ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"];

/// The first pass after which a function is not what the good tool makes of it.
#[derive(Clone, PartialEq, Serialize)]
pub(super) struct Divergence {
    #[serde(rename = "pass")]
    pub name: String,
    /// The pipeline up to and including it.
    #[serde(rename = "pipeline")]
    pub prefix: String,
}

/// What a tool printed, or else how it ended, if it was the one to fail.
type Output = Result<String, Option<Ending>>;

/// A command that has a pass pipeline.
pub(super) struct Probe<'a> {
    workspace: &'a Workspace<'a>,
    preparation: Vec<RunLine>,
    line: &'a RunLine,
    /// Where its shell pipeline starts in the line.
    start: usize,
    stage: Stage,
    /// The option that gives the passes, its place in the line, and its value.
    option: (&'static str, Range<usize>),
    passes: String,
    /// By program and passes.
    outputs: RefCell<HashMap<(Option<String>, String), Output>>,
}

impl<'a> Probe<'a> {
    /// The commands of `lines[index]` that have pipelines.
    pub fn all(workspace: &'a Workspace, lines: &'a [RunLine], index: usize) -> Vec<Self> {
        let line = &lines[index];
        let (mut probes, mut first) = (Vec::new(), (0, 0));
        for stage in outline::stages(&line.command) {
            if stage.pipeline != first.0 {
                first = (stage.pipeline, stage.span.start);
            }
            if let Some((option, passes)) = passes_of(&stage) {
                let preparation = workspace
                    .test
                    .preparation(lines, index)
                    .into_iter()
                    .map(|i| lines[i].clone())
                    .collect();
                let (start, outputs) = (first.1, RefCell::default());
                probes.push(Self {
                    workspace,
                    preparation,
                    line,
                    start,
                    stage,
                    option,
                    passes,
                    outputs,
                });
            }
        }
        probes
    }

    /// Whether this is the command that had these words.
    pub fn is(&self, words: &[String]) -> bool {
        self.stage.words.iter().map(|word| &word.text).eq(words)
    }

    /// The shortest pipeline that ends as the whole one did. It is empty if no pass is needed.
    pub fn shortest_crash(&self, ending: Ending) -> Option<String> {
        let crashes = |passes: &str| self.output(None, passes).err() == Some(Some(ending));
        let text = self.spelt_out().filter(|text| crashes(text)).unwrap_or(self.passes.clone());
        let pipeline = Pipeline::parse(&text);
        let all: Vec<usize> = (0..pipeline.len()).collect();
        crashes(&text).then(|| pipeline.part(&minimize(&all, |part| crashes(&pipeline.part(part)))))
    }

    /// The first pass after which `function`, or else the module, differs from what the tool in
    /// `folder` gives. The error says why there is none.
    pub fn first_difference(
        &self,
        folder: &Path,
        function: Option<&str>,
    ) -> Result<Divergence, String> {
        let (good, name) = (self.good_program(folder)?, self.stage.program());
        let good = Some(good.as_str());
        let text = self
            .spelt_out()
            .filter(|text| self.output(good, text).is_ok())
            .unwrap_or(self.passes.clone());
        if self.output(good, &text).is_err() {
            return Err(format!("the good {name} fails on this RUN line"));
        }
        let differs = |passes: &str| match (self.output(good, passes), self.output(None, passes)) {
            (Ok(theirs), Ok(ours)) => comparable(&theirs, function) != comparable(&ours, function),
            (theirs, ours) => theirs.is_ok() && ours.is_err(),
        };
        if !differs(&text) {
            return Err(format!("the good {name} gives the same, so no pass of it is at fault"));
        }
        if self.output(None, "").is_ok() && differs("") {
            return Err(format!("the good {name} differs before any pass runs"));
        }
        let pipeline = Pipeline::parse(&text);
        let all: Vec<usize> = (0..pipeline.len()).collect();
        let mut prefixes = all.iter().map(|&last| (last, pipeline.part(&all[..=last])));
        let (last, prefix) = prefixes
            .find(|(_, prefix)| differs(prefix))
            .ok_or("no part of the pipeline differs")?;
        Ok(Divergence { name: pipeline.name(last).to_owned(), prefix })
    }

    /// The words that run the same tool from `folder`.
    fn good_program(&self, folder: &Path) -> Result<String, String> {
        let word = &self.stage.args()[0].text;
        let configured = self.workspace.test.config.tools.get(word).map(Vec::as_slice);
        let mut spellings = [std::slice::from_ref(word)].into_iter().chain(configured);
        let in_folder = |words: &[String]| {
            let program =
                Some(folder.join(file_name(words.first()?))).filter(|path| path.is_file())?;
            let words = [&[program.to_string_lossy().into_owned()], &words[1..]].concat();
            Some(words.iter().map(|word| shell_quoted(word)).collect::<Vec<_>>().join(" "))
        };
        spellings
            .find_map(in_folder)
            .ok_or_else(|| format!("{} has no {}", folder.display(), file_name(word)))
    }

    /// The passes that `default<O2>` and its kin stand for, if the tool will say.
    fn spelt_out(&self) -> Option<String> {
        self.passes.contains("<O").then_some(())?;
        let printed =
            self.run(None, &self.passes, " -print-pipeline-passes -disable-output").ok()?;
        Some(printed.lines().next()?.to_owned())
    }

    fn output(&self, program: Option<&str>, passes: &str) -> Output {
        let mut outputs = self.outputs.borrow_mut();
        let entry = outputs.entry((program.map(str::to_owned), passes.to_owned()));
        let wants_text = self.option.0 != "pass-pipeline"
            && !self.stage.program().contains("llc")
            && !self.stage.words.iter().any(|word| matches!(&*word.text, "-S" | "--S"));
        entry
            .or_insert_with(|| self.run(program, passes, if wants_text { " -S" } else { "" }))
            .clone()
    }

    fn run(&self, program: Option<&str>, passes: &str, options: &str) -> Output {
        let file = self.workspace.test.output_path(".bisect");
        let command = self.command(program, passes) + options + " > " + &path_quoted(&file);
        let lines = [&self.preparation[..], &[self.line.with_command(command)]].concat();
        let trace = self.workspace.execute(&lines, Mode::KeepGoing);
        let output = fs::read(&file).and_then(|bytes| fs::remove_file(&file).map(|()| bytes));
        let last = trace.lines.get(lines.len() - 1).ok_or(None)?;
        match (last.exit_code, output) {
            (0, Ok(bytes)) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            _ => Err(Culprit::of(self.workspace.test, last).tool.map(|tool| tool.ending)),
        }
    }

    /// The shell pipeline up to the tool, which is left to print its result.
    fn command(&self, program: Option<&str>, passes: &str) -> String {
        let option = match passes {
            "" => String::new(),
            _ => shell_quoted(&format!("-{}={passes}", self.option.0)).into_owned(),
        };
        let silencers =
            self.stage.words.iter().filter(|word| options::is(&word.text, "disable-output"));
        let outputs = self.stage.option_values(&["o"]);
        let dropped = outputs.iter().chain(&self.stage.outputs).chain(silencers);
        let mut edits: Vec<(Range<usize>, &str)> =
            dropped.map(|word| (word.span.clone(), "")).collect();
        edits.push((self.option.1.clone(), &option));
        let args = self.stage.args();
        let negations = &self.stage.words[..self.stage.words.len() - args.len()];
        let negations =
            negations.iter().filter(|word| matches!(file_name(&word.text), "not" | "--crash"));
        edits.extend(negations.map(|word| (word.span.clone(), "")));
        edits.extend(program.map(|program| (args[0].span.clone(), program)));
        outline::edited(&self.line.command[..self.stage.span.end], edits).split_off(self.start)
    }
}

fn passes_of(stage: &Stage) -> Option<((&'static str, Range<usize>), String)> {
    let is_opt = stage.program().starts_with("opt")
        || stage.args().get(1).is_some_and(|word| word.text == "opt");
    let given = OPTIONS.into_iter().filter(|name| *name != "p" || is_opt).find_map(|name| {
        let value = stage.option_values(&[name]).pop()?;
        Some(((name, value.span), value.text))
    });
    given.or_else(|| {
        let level = stage.args().iter().find(|word| is_opt && LEVELS.contains(&&*word.text))?;
        Some((("passes", level.span.clone()), format!("default<{}>", &level.text[1..])))
    })
}
