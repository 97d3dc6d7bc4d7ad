//! Reruns one tool of a RUN line with parts of its pass pipeline.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use alight_test_text::command::outline::Stage;
use alight_test_text::command::shell_quoted;
use alight_test_text::functions::comparable;
use alight_test_text::pass_dumps;
use serde::Serialize;

use super::minimize::minimize;
use super::pipeline::Pipeline;
use super::tool::{Output, Tool};
use crate::diagnose::explain::Ending;

const OPTIONS: [&str; 3] = ["passes", "p", "pass-pipeline"];
const LEVELS: [&str; 6] = ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"];

/// The first pass after which a function is not what the good tool makes of it.
#[derive(Clone, Serialize)]
pub(super) struct Divergence {
    #[serde(flatten)]
    pub found: pass_dumps::Divergence,
    /// The pipeline up to and including it, if the RUN line spells one out.
    pub pipeline: Option<String>,
}

/// A command that has a pass pipeline.
pub(super) struct Probe<'a> {
    pub tool: &'a Tool<'a>,
    /// The option that gives the passes, its place in the line, and its value.
    option: (&'static str, Range<usize>),
    passes: String,
    /// By program and passes.
    outputs: RefCell<HashMap<(Option<String>, String), Output>>,
}

impl<'a> Probe<'a> {
    pub fn of(tool: &'a Tool) -> Option<Self> {
        let (option, passes) = passes_of(&tool.stage)?;
        Some(Self { tool, option, passes, outputs: RefCell::default() })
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
        let (good, name) = (self.tool.good_program(folder)?, self.tool.stage.program());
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
        let text = |program, passes: &str| {
            comparable(&self.output(program, passes).unwrap_or_default(), function)
        };
        let found = pass_dumps::Divergence {
            pass: pipeline.name(last).to_owned(),
            function: function.map(str::to_owned),
            before: text(None, &pipeline.part(&all[..last])),
            after: text(None, &prefix),
            good_after: text(good, &prefix),
        };
        Ok(Divergence { found, pipeline: Some(prefix) })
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
            && !self.tool.stage.program().contains("llc")
            && !self.tool.stage.words.iter().any(|word| matches!(&*word.text, "-S" | "--S"));
        entry
            .or_insert_with(|| self.run(program, passes, if wants_text { " -S" } else { "" }))
            .clone()
    }

    fn run(&self, program: Option<&str>, passes: &str, options: &str) -> Output {
        let option = match passes {
            "" => String::new(),
            _ => shell_quoted(&format!("-{}={passes}", self.option.0)).into_owned(),
        };
        self.tool.run(program, Some((self.option.1.clone(), &option)), &format!("{options} > "))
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
