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
        steps: steps
            .into_iter()
            .map(|step| (step.keyword.spelling().to_owned(), step.line, step.last_line, step.text))
            .collect(),
        lists: [xfail, requires, unsupported].map(|conditions| conditions.into_texts()),
        retries: allowed_retries,
    })
}

/// `%s` and its kin as a list, for a test whose `%T` is `folder` and whose `%t` starts with `base`.
pub(crate) fn path_substitutions(
    source: String,
    folder: String,
    base: &str,
) -> Vec<(String, String)> {
    TestPaths::given(source, folder, format!("{base}.tmp")).all()
}

/// The commands of `steps` under `config`'s substitutions and no others.
pub(crate) fn expand(steps: Vec<StepData>, config: &Config) -> Result<Vec<String>, String> {
    let mut expander = Expander::without_paths(config);
    let mut commands = Vec::new();
    for (spelling, line, last_line, text) in steps {
        match [Keyword::Define, Keyword::Redefine]
            .into_iter()
            .find(|keyword| keyword.spelling() == spelling)
        {
            Some(keyword) => expander.define(&Step { keyword, line, last_line, text })?,
            None => commands.push(expander.expand(&text)?),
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
