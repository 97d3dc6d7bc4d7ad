//! The steps from a file to its commands, one at a time, for Python formats that do things in between.

use std::path::Path;

use alight_test_text::keywords::{Directives, Keyword, Step};
use serde::Serialize;

use super::RunLine;
use super::expander::Expander;
use super::paths::TestPaths;
use crate::suite::Error;
use crate::suite::config::Config;

/// A RUN, DEFINE or REDEFINE: its keyword, first and last line, and text.
pub(crate) type StepData = (String, usize, usize, String);

#[derive(Serialize)]
pub(crate) struct Parsed {
    steps: Vec<StepData>,
    /// The conditions of XFAIL, REQUIRES and UNSUPPORTED.
    lists: [Vec<String>; 3],
    retries: Option<usize>,
}

pub(crate) fn parse(text: &str, path: &Path) -> Result<Parsed, Error> {
    let Directives { steps, requires, unsupported, xfail, allowed_retries } =
        super::read_directives(text.as_bytes(), path)?;
    Ok(Parsed {
        steps: steps.into_iter().map(data_of).collect(),
        lists: [xfail, requires, unsupported].map(|conditions| conditions.into_texts()),
        retries: allowed_retries,
    })
}

fn data_of(step: Step) -> StepData {
    (step.keyword.spelling().to_owned(), step.line, step.last_line, step.text)
}

fn step_of((spelling, line, last_line, text): StepData) -> Step {
    let keyword =
        [Keyword::Define, Keyword::Redefine].into_iter().find(|it| it.spelling() == spelling);
    Step { keyword: keyword.unwrap_or(Keyword::Run), line, last_line, text }
}

/// What `last` becomes when `next`, which is one line, follows it: one step or two.
pub(crate) fn join(last: Option<StepData>, next: StepData) -> Result<Vec<StepData>, String> {
    let (mut steps, next) = (Vec::from_iter(last.map(step_of)), step_of(next));
    Step::add_line(&mut steps, next.keyword, next.line, &next.text)?;
    Ok(steps.into_iter().map(data_of).collect())
}

/// `%s` and its kin as a list, for a test whose `%T` is `folder` and whose `%t` starts with `base`.
pub(crate) fn path_substitutions(
    source: String,
    folder: String,
    base: &str,
    has_slashes: bool,
) -> Vec<(String, String)> {
    TestPaths::given(source, folder, format!("{base}.tmp"), has_slashes).all()
}

/// The commands of `steps` under `config`'s substitutions and no others.
pub(crate) fn expand(steps: Vec<StepData>, config: &Config) -> Result<Vec<String>, String> {
    let mut expander = Expander::without_paths(config);
    let mut commands = Vec::new();
    for step in steps.into_iter().map(step_of) {
        match step.is_run() {
            true => commands.push(expander.expand(&step.text)?),
            false => expander.define(&step)?,
        }
    }
    Ok(commands)
}

/// A command that the log names by `label`, which says its line if it came from a RUN line.
pub(crate) fn labelled_line(label: String, command: String) -> RunLine {
    let line =
        label.strip_prefix("RUN: at line ").and_then(|number| number.parse().ok()).unwrap_or(0);
    RunLine::new(line, line, command.clone(), command).labelled(label)
}
