//! Checks for the IR that Clang emits, as `update_cc_test_checks.py` writes them: above each function
//! of the source.

mod ast;
mod placement;
mod plain_functions;

use std::collections::HashSet;
use std::path::Path;

use alight_test_text::functions::header;

use self::plain_functions::PlainFunctions;
use super::ir::{self, Ir};
use super::layout::{Layout, Reach};
use super::{FollowUp, Generated, Generator, Job, Placing, Renumbered, Run, Sequel};
use crate::comment::{BANNER, comment_text};
use crate::index::FunctionChecks;
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::rerun::Rerun;
use crate::source::Source;
use crate::task::runs_tool;

const MARKER: &str = "//";

pub(super) struct Clang;

/// A function of the test's source.
#[derive(Clone)]
pub(crate) struct Definition {
    /// Which of the test's [lines of code](is_code) has its name. Checks that come and go do not change that.
    code_line: usize,
    /// Its name in the source.
    spelling: String,
    /// Its name in the IR.
    symbol: String,
    /// The script also takes a declaration with attributes for a definition.
    has_body: bool,
    is_found_by_script: bool,
}

fn is_code(line: &str) -> bool {
    !line.is_empty() && !line.trim_ascii_start().starts_with(MARKER)
}

/// The functions that a module defines.
fn printed_functions(output: &str) -> impl Iterator<Item = &str> {
    let heads = output.lines().filter(|line| line.starts_with("define "));
    heads.filter_map(|line| Some(header(line)?.symbol.name()))
}

fn definitions(run: &Run) -> &[Definition] {
    match &run.follow_up {
        FollowUp::Definitions(definitions) => definitions,
        _ => &[],
    }
}

impl Generator for Clang {
    fn script(&self) -> &'static str {
        "update_cc_test_checks.py"
    }

    fn tool(&self) -> &'static str {
        "clang"
    }

    fn reads(&self, command: &[String]) -> bool {
        runs_tool(command, "clang") || runs_tool(command, "clang++")
    }

    /// Other tools, such as `opt`, may come between Clang and FileCheck.
    fn is_meant_for(&self, run: &Run) -> bool {
        let first = run.piped_commands().and_then(|commands| commands.split_whitespace().next());
        let is_clang = |word: &str| {
            matches!(word, "%clang" | "%clang_cc1" | "%clangxx") || self.reads(&[word.to_owned()])
        };
        first.is_some_and(is_clang) && run.command.iter().any(|word| word == "-emit-llvm")
    }

    fn recorded_options(&self) -> &'static [Key] {
        &[
            Key::ClangArgs,
            Key::Functions,
            Key::X86ExtraScrub,
            Key::FunctionSignature,
            Key::CheckAttributes,
            Key::CheckGlobals,
        ]
    }

    fn understands(&self, run: &Run, source: &Source, options: &ScriptOptions) -> bool {
        source.comment_marker() == Some(MARKER) && Ir.understands(run, source, options)
    }

    fn follow_up(&self, job: &Job, rerun: &Rerun) -> Result<Vec<FollowUp>, Problem> {
        if job.options.has(Key::IncludeGeneratedFuncs) {
            return Ok(Vec::new());
        }
        // The checks of global variables go above the first function, and only the AST tells
        // whether the script takes a prototype for one.
        let checks_variables = || {
            job.options.checked_globals() != "none"
                && job.runs.iter().any(|run| run.output.contains("\n@"))
        };
        let plain = Some(PlainFunctions::new(job.source))
            .filter(|plain| !(plain.starts_with_prototype && checks_variables()))
            .and_then(|plain| plain.definitions(job.runs));
        let found = plain.map_or_else(|| ast::definitions(job, rerun), Ok)?;
        Ok(found.into_iter().map(FollowUp::Definitions).collect())
    }

    fn comment_marker<'a>(&self, _: &'a Source, _: &Path) -> &'a str {
        MARKER
    }

    fn placing(&self) -> Placing {
        Placing::AboveFunctions
    }

    fn labelled_function<'a>(&self, pattern: &'a str) -> Option<&'a str> {
        Ir.labelled_function(pattern)
    }

    /// It ends each block with an empty comment.
    fn could_have_written(&self, function: &FunctionChecks, source: &Source) -> bool {
        let below = function.checks.last().and_then(|(line, _)| source.lines.get(*line));
        below.is_none_or(|line| comment_text(&line.text) == Some(""))
    }

    fn sequel(&self, line: &str) -> Sequel {
        Ir.sequel(line)
    }

    fn renumbered_variables(&self) -> Option<Renumbered> {
        Some(Renumbered::Globals)
    }

    fn generate(&self, job: &Job) -> Result<Generated, Problem> {
        if job.options.has(Key::Function) {
            return Err(Problem::new(
                "--function does not apply to Clang's tests; use --functions",
            ));
        }
        if job.options.has(Key::IncludeGeneratedFuncs) {
            return ir::write(job, &Layout::new(job, Reach::Functions, true)?);
        }
        let generated = ir::write(job, &placement::layout(job)?)?;
        Ok(Generated { falls_short: misses_wanted_function(job, &generated), ..generated })
    }
}

/// Whether the script misses a function, in a test that it has not written or that checks such a one.
fn misses_wanted_function(job: &Job, generated: &Generated) -> bool {
    let mut missed = HashSet::new();
    for run in job.runs {
        let printed = HashSet::<&str>::from_iter(printed_functions(&run.output));
        let symbols = definitions(run).iter().map(|definition| &*definition.symbol);
        missed.extend(
            symbols.filter(|it| printed.contains(it) && !generated.considered.contains(*it)),
        );
    }
    let is_labelled = |line: &str| {
        line.contains("-LABEL:") && Ir.labelled_function(line).is_some_and(|it| missed.contains(it))
    };
    !missed.is_empty()
        && (!job.source.first_line().contains(BANNER) || job.source.texts().any(is_labelled))
}
