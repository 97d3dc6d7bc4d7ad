//! Runs a generator over a test, and makes sure that the result passes and has lost nothing.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use crate::comment::Directive;
use crate::generate::{Disagreement, Fidelity, Generated, Generator, Job, Run};
use crate::index::{self, FunctionChange, Index};
use crate::options::{Key, ScriptOptions};
use crate::problem::{Findings, Problem, run_lines};
use crate::scan::{is_name, is_number};
use crate::source::Source;
use crate::verify::{Check, is_about_unused_prefixes};

/// A generator, and the FileCheck calls of one test that are its to write for.
pub(crate) struct Task<'a> {
    pub generator: &'static dyn Generator,
    pub options: &'a ScriptOptions,
    pub is_yaml: bool,
    /// Whether the program was started under a script's name.
    pub as_script: bool,
    /// Indices of the calls, and what the generator sees of each.
    pub calls: Vec<usize>,
    pub runs: Vec<Run>,
}

pub(crate) struct Regenerated {
    pub text: Vec<u8>,
    pub changes: Vec<FunctionChange>,
}

impl<'a> Task<'a> {
    /// Takes the calls that the tool is piped into. It also takes those that get its output some
    /// other way, which LLVM's scripts skip, unless their checks were written by hand.
    pub fn new(
        generator: &'static dyn Generator,
        options: &'a ScriptOptions,
        is_yaml: bool,
        source: &Source,
        checks: &[Check],
    ) -> Self {
        let tools = [Some(generator.tool()), options.value(Key::Tool)];
        let is_tool =
            |command: &Vec<String>| tools.iter().flatten().any(|tool| runs_tool(command, tool));
        let mut task = Task {
            generator,
            options,
            is_yaml,
            as_script: false,
            calls: Vec::new(),
            runs: Vec::new(),
        };
        for (index, check) in checks.iter().enumerate().filter(|(_, check)| !check.must_fail) {
            let Some(distance) = check.sources.iter().position(is_tool) else { continue };
            let output = check.output.to_str_lossy();
            let run = Run {
                line: check.line,
                command: check.sources[distance].clone(),
                prefixes: check.prefixes(),
                output: if output.contains('\r') {
                    output.replace("\r\n", "\n")
                } else {
                    output.into_owned()
                },
            };
            if check.is_direct && distance == 0
                || generator.understands(&run, source, options)
                    && looks_generated(source, generator, &run)
            {
                task.calls.push(index);
                task.runs.push(run);
            }
        }
        task
    }

    pub fn finds_functions(&self, source: &Source) -> bool {
        self.runs.iter().any(|run| self.generator.understands(run, source, self.options))
    }

    pub fn generate(
        &self,
        source: &Source,
        options: &ScriptOptions,
        fidelity: Fidelity,
    ) -> Result<Generated, Problem> {
        self.generator.generate(&Job {
            source,
            is_yaml: self.is_yaml,
            runs: &self.runs,
            options,
            fidelity,
        })
    }

    fn index<'s>(&self, source: &'s Source) -> Index<'s> {
        Index::new(source, self.generator, &self.runs)
    }

    /// Why `text` would fail. `passing` is a text that is known to pass, if there is one.
    fn refusal(&self, text: &[u8], passing: Option<&[u8]>, checks: &[Check]) -> Option<Problem> {
        if passing == Some(text) {
            return None;
        }
        // Whoever turns the list of unused prefixes off has taken those upon themselves.
        let is_excused = |check: &Check| {
            self.options.has(Key::NoUnusedPrefixes)
                && check.run(text).is_err_and(|error| is_about_unused_prefixes(&error))
        };
        let calls = self.calls.iter().map(|&call| &checks[call]);
        calls.filter(|check| !is_excused(check)).find_map(|check| check.refusal(text))
    }

    /// The script's result, unless that fails or leaves a function unchecked that need not be.
    pub fn best_result(
        &self,
        text: &[u8],
        passes: bool,
        checks: &[Check],
        warnings: &mut Vec<Problem>,
    ) -> Result<Generated, Problem> {
        let source = Source::new(text);
        let passing = passes.then_some(text);
        let faithful = self.generate(&source, self.options, Fidelity::Script)?;
        let refusal = self.refusal(&faithful.text, passing, checks);
        let defined = source.texts().filter_map(|line| self.generator.defined_function(line));
        let skipped: Vec<&str> =
            defined.filter(|name| !faithful.considered.contains(*name)).collect();
        if refusal.is_none() && skipped.is_empty() {
            return Ok(faithful);
        }
        let corrected = self.generate(&source, self.options, Fidelity::Corrected)?;
        if refusal.is_none() && !self.improves(&corrected, &faithful, &skipped, text) {
            return Ok(faithful);
        }
        // LLVM's tests of its scripts require them to pass over a name with `$` in it.
        let is_excepted = |name: &&str| name.contains('$') && name.bytes().all(is_name);
        if refusal.is_none() && self.as_script && skipped.iter().all(is_excepted) {
            let warning = |name| {
                Problem::new(format!(
                    "@{name} is left unchecked, as LLVM's script leaves it; `alight update` checks it"
                ))
            };
            warnings.extend(skipped.iter().map(warning));
            return Ok(faithful);
        }
        match (self.refusal(&corrected.text, passing, checks), refusal) {
            (None, _) => Ok(corrected),
            (Some(_), None) => Ok(faithful),
            (Some(refusal), Some(_)) => Err(refusal),
        }
    }

    fn improves(
        &self,
        corrected: &Generated,
        faithful: &Generated,
        skipped: &[&str],
        text: &[u8],
    ) -> bool {
        if corrected.text == faithful.text {
            return false;
        }
        let sources = [corrected, faithful].map(|result| Source::new(&result.text));
        let [with, without] = sources.each_ref().map(|source| self.index(source));
        let mut found = skipped.iter().filter(|name| with.is_checked(name)).peekable();
        let was_corrected_before =
            found.peek().is_some() && (corrected.text == text || faithful.considered.is_empty());
        was_corrected_before || found.any(|name| !without.is_checked(name))
    }

    /// Refuses `result` if it loses checks to a disagreement, and warns of other losses.
    /// With `force`, it only warns.
    pub fn review(
        &self,
        old_text: &[u8],
        result: Generated,
        force: bool,
        findings: &mut Findings,
    ) -> Result<Regenerated, Problem> {
        if result.text == old_text && result.disagreements.is_empty() {
            return Ok(Regenerated { text: result.text, changes: Vec::new() });
        }
        let sources = [old_text, &result.text].map(Source::new);
        let [old, new] = sources.each_ref().map(|source| self.index(source));
        for prefix in &result.useless_prefixes {
            let message = format!(
                "Prefix {prefix} had conflicting output from different RUN lines for all functions"
            );
            let is_reason = |run: &usize| self.runs[*run].prefixes.contains(prefix);
            if result.disagreements.iter().any(|found| found.unchecked.iter().any(is_reason)) {
                findings.warnings.push(Problem::new(message));
            }
        }
        let mut refusals = Vec::new();
        for found in &result.disagreements {
            let had_checks = found
                .unchecked
                .iter()
                .any(|&run| old.is_checked_by(&found.function, &self.runs[run]));
            let problem = self.describe(found, had_checks, old.line_of(&found.function));
            if !had_checks {
                findings.stale.push(problem.clone());
            }
            if had_checks && !force { &mut refusals } else { &mut findings.warnings }.push(problem);
        }
        self.note_missing_checks(&old, &new, findings);
        if new.checks().next().is_none()
            && result.disagreements.is_empty()
            && !sources[1].texts().any(|line| line.contains("--disable"))
        {
            let message = format!(
                "{} finds no function to check in the tool's output",
                self.generator.script()
            );
            let is_tolerated = force || self.as_script && old.checks().next().is_none();
            if is_tolerated { &mut findings.warnings } else { &mut refusals }
                .push(Problem::at(self.runs[0].line, message));
        }
        if let Some(refusal) = Problem::joined(refusals) {
            return Err(refusal);
        }
        warn_of_losses(&old, &new, &result.disagreements, findings);
        let changes = index::changes(&old, &new);
        Ok(Regenerated { text: result.text, changes })
    }

    fn describe(&self, found: &Disagreement, had_checks: bool, line: Option<usize>) -> Problem {
        let unchecked = || found.unchecked.iter().map(|&run| &self.runs[run]);
        let shares = |other: &&Run| {
            unchecked().any(|run| run.prefixes.iter().any(|prefix| other.prefixes.contains(prefix)))
        };
        let lines = run_lines(unchecked().map(|run| run.line));
        let sharers = run_lines(self.runs.iter().filter(shares).map(|run| run.line));
        let message = format!(
            "@{} {} under {lines}: {} share prefixes but disagree on it; --split-prefixes adds the prefixes needed",
            found.function,
            if had_checks { "would lose its checks" } else { "is not checked" },
            if sharers == lines { "they" } else { &sharers },
        );
        Problem { line, message }
    }

    /// Finds the functions that the test as it is leaves unchecked, and the update would check.
    fn note_missing_checks(&self, old: &Index, new: &Index, findings: &mut Findings) {
        for (name, function) in new.functions.iter().filter(|(_, function)| !function.is_disabled) {
            let missing = self
                .runs
                .iter()
                .filter(|run| function.is_checked_by(run) && !old.is_checked_by(name, run));
            let lines: Vec<usize> = missing.map(|run| run.line).collect();
            if !lines.is_empty() {
                let message = format!("@{name} is not checked under {}", run_lines(lines));
                findings.stale.push(Problem { line: old.line_of(name), message });
            }
        }
    }
}

/// The scripts drop these checks without a word.
fn warn_of_losses(
    old: &Index,
    new: &Index,
    disagreements: &[Disagreement],
    findings: &mut Findings,
) {
    for (name, function) in &old.functions {
        let is_explained = || disagreements.iter().any(|found| found.function == *name);
        if !function.checks.is_empty() && !new.is_checked(name) && !is_explained() {
            let message =
                format!("the checks of @{name} are removed: the output has no such function");
            findings.warnings.push(Problem { line: function.first_line(), message });
        }
    }
    let kept: BTreeSet<_> =
        new.checks().map(|(_, check)| (check.prefix, check.kind, check.pattern)).collect();
    let unordered = old.checks().filter(|(_, check)| matches!(check.kind, "NOT" | "DAG"));
    let outside = old
        .elsewhere
        .iter()
        .filter(|_| new.elsewhere.len() < old.elsewhere.len() && new.elsewhere.is_empty());
    let lost = unordered
        .chain(outside)
        .filter(|(_, check)| !kept.contains(&(check.prefix, check.kind, check.pattern)));
    let lines: BTreeSet<usize> = lost.map(|(line, _)| *line).collect();
    if let Some(&first) = lines.first() {
        let others = match lines.len() - 1 {
            0 => String::new(),
            count => format!(", like {count} more below"),
        };
        findings.warnings.push(Problem::at(
            first,
            format!("this check is removed with nothing generated in its place{others}"),
        ));
    }
}

/// Whether `command` is `tool`, perhaps by a path, with a version suffix, or as `alight TOOL`.
pub(crate) fn runs_tool(command: &[String], tool: &str) -> bool {
    let file_name = |path: &'_ str| path.rsplit('/').next().map(str::to_owned).unwrap_or_default();
    let program = match command {
        [first, second, ..] if file_name(first) == "alight" => second.clone(),
        [first, ..] => file_name(first),
        [] => return false,
    };
    let suffix = program.strip_prefix(&file_name(tool));
    suffix
        .is_some_and(|suffix| suffix.is_empty() || suffix.strip_prefix('-').is_some_and(is_number))
}

/// Whether each of the run's prefixes has no checks yet, or starts with a label inside a function.
fn looks_generated(source: &Source, generator: &dyn Generator, run: &Run) -> bool {
    let index = Index::new(source, generator, std::slice::from_ref(run));
    let is_heading =
        |check: &Directive| check.kind == "LABEL" || check.pattern.starts_with("Function Attrs:");
    let is_generated = |function: &index::Function| match (function.line, function.checks.first()) {
        (Some(definition), Some((line, first))) => definition < *line && is_heading(first),
        _ => true,
    };
    let has_function_checks = index.functions.values().any(|function| !function.checks.is_empty());
    index.functions.values().all(is_generated)
        && (has_function_checks || index.elsewhere.is_empty())
}
