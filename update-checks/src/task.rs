//! One generator at work on one test: which FileCheck calls are its own, and its best result.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::LazyLock;

use alight_lit_runner::Test;
use alight_test_text::command::outline::file_name;
use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::comment::ANYTHING;
use crate::gate::{self, Edit, Leeway};
use crate::generate::{
    Fidelity, FollowUp, GENERATORS, Generated, Generator, Job, Placing, Run, with_old_names,
};
use crate::index::Index;
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::rerun::Rerun;
use crate::scan::{is_name, is_number};
use crate::source::Source;
use crate::verify::Check;

/// How often a result is fed back to its generator in search of one that no longer changes.
const SETTLING_ROUNDS: usize = 12;

pub(crate) struct Task<'a> {
    pub generator: &'static dyn Generator,
    pub options: &'a ScriptOptions,
    pub path: PathBuf,
    /// Whether the program was started under a script's name.
    pub as_script: bool,
    /// Whether hand-written checks are meant to go.
    pub replaces_hand_written: bool,
    pub has_stable_names: bool,
    /// See [`Job::partner`].
    pub partner: Option<Vec<String>>,
    /// Indices of the calls, and what the generator sees of each.
    pub calls: Vec<usize>,
    pub runs: Vec<Run>,
}

impl<'a> Task<'a> {
    /// Takes the calls that the generator's script would. It also takes those that get the tool's output
    /// some other way, unless their checks were written by hand. A generator with no script to follow
    /// takes just those whose output it understands.
    pub fn new(
        generator: &'static dyn Generator,
        options: &'a ScriptOptions,
        test: &Test,
        source: &Source,
        checks: &[Check],
    ) -> Self {
        let is_tool = |command: &Vec<String>| {
            generator.reads(command)
                || options.value(Key::Tool).is_some_and(|tool| runs_tool(command, tool))
        };
        // One tool prints assembly for one RUN line and machine IR for another.
        let is_anothers = |run: &Run| {
            let mut others =
                GENERATORS.iter().filter(|it| it.tool() == "llc" && it.tool() == generator.tool());
            others.clone().next().is_some()
                && !generator.understands(run, source, options)
                && others.any(|it| it.understands(run, source, options))
        };
        let mut task = Task {
            generator,
            options,
            path: test.source_path(),
            as_script: false,
            replaces_hand_written: false,
            has_stable_names: false,
            partner: None,
            calls: Vec::new(),
            runs: Vec::new(),
        };
        for (index, check) in checks.iter().enumerate().filter(|(_, check)| !check.must_fail) {
            let distance = check.sources.iter().position(is_tool);
            let Some(distance) = distance.or(generator.reads(&[]).then_some(0)) else { continue };
            let run = run_of(check, distance, test, source);
            let is_own = match generator.follows_script() {
                true => {
                    generator.is_meant_for(&run) && !is_anothers(&run)
                        || generator.placing() != Placing::Anywhere
                            && !only_forbids(check, &run, generator, source)
                            && task.could_have_written(&run, source)
                }
                false => generator.understands(&run, source, options),
            };
            if is_own {
                task.calls.push(index);
                task.runs.push(run);
            }
        }
        task
    }

    /// Has the generator ask the tools for whatever else it needs.
    pub fn follow_up(&mut self, source: &Source, rerun: &Rerun) -> Result<(), Problem> {
        let job = self.job(source, self.options, Fidelity::Script);
        let answers = self.generator.follow_up(&job, rerun)?;
        self.runs.iter_mut().zip(answers).for_each(|(run, answer)| run.follow_up = answer);
        Ok(())
    }

    /// Takes over the prefixes that `checks` have been given.
    pub fn note_prefixes(&mut self, checks: &[Check]) {
        for (run, &call) in self.runs.iter_mut().zip(&self.calls) {
            run.prefixes = checks[call].prefixes();
        }
    }

    pub fn tool(&self) -> &str {
        self.options.value(Key::Tool).unwrap_or(self.generator.tool())
    }

    pub fn finds_functions(&self, source: &Source) -> bool {
        self.runs.iter().any(|run| self.generator.understands(run, source, self.options))
    }

    /// Whether this task's checks look generated, and share no prefix with `other`'s.
    pub fn is_separate_from(&self, other: &Task, source: &Source) -> bool {
        let is_others =
            |prefix: &String| other.runs.iter().any(|run| run.prefixes.contains(prefix));
        !self.runs.iter().flat_map(|run| &run.prefixes).any(is_others)
            && self.looks_generated(source)
    }

    pub fn looks_generated(&self, source: &Source) -> bool {
        !self.runs.is_empty() && self.runs.iter().all(|run| self.could_have_written(run, source))
    }

    /// Whether the output has functions, and the checks of each start with a label inside it.
    fn could_have_written(&self, run: &Run, source: &Source) -> bool {
        if !self.generator.understands(run, source, self.options) {
            return false;
        }
        let index = Index::new(source, self.generator, std::slice::from_ref(run));
        let has_function_checks =
            index.functions.values().any(|function| !function.checks.is_empty());
        index.functions.values().all(|it| self.generator.could_have_written(it, source))
            && (has_function_checks
                || index.elsewhere.is_empty()
                || self.generator.placing() == Placing::Anywhere)
    }

    pub fn job<'j>(
        &'j self,
        source: &'j Source,
        options: &'j ScriptOptions,
        fidelity: Fidelity,
    ) -> Job<'j> {
        let Task { generator, path, runs, .. } = self;
        let (generator, partner) = (*generator, self.partner.as_deref());
        Job { generator, source, path, runs, options, fidelity, partner, compares_runs: false }
    }

    pub fn generate(
        &self,
        source: &Source,
        options: &ScriptOptions,
        fidelity: Fidelity,
    ) -> Result<Generated, Problem> {
        let job = self.job(source, options, fidelity);
        let mut generated = self.generator.generate(&job)?;
        if self.has_stable_names && !options.has(Key::ResetVariableNames) {
            generated.text = with_old_names(&job, generated.text);
        }
        Ok(generated)
    }

    pub fn index<'s>(&self, source: &'s Source) -> Index<'s> {
        Index::new(source, self.generator, &self.runs)
    }

    /// A result that a second update leaves alone. The way that LLVM 19's script keeps variables'
    /// names can rename some again on each run, in some tests for ever.
    fn settled(
        &self,
        text: &[u8],
        source: &Source,
        passes: bool,
        fidelity: Fidelity,
    ) -> Result<Generated, Problem> {
        let first = self.generate(source, self.options, fidelity)?;
        // A result that names lines would be fed back with output that is about other lines.
        if first.text == text
            || first.names_lines
            || self.as_script
            || !self.generator.reads_old_checks(self.options)
        {
            return Ok(first);
        }
        // The search starts from the text to keep if it fails, so the next update fails it too.
        let is_current = passes && without_names(text) == without_names(&first.text);
        let kept = if is_current { text } else { &first.text }.to_vec();
        let mut last = kept.clone();
        for _ in 0..SETTLING_ROUNDS {
            let next = self.generate(&Source::new(&last), self.options, fidelity)?;
            if next.text == last {
                return Ok(next);
            }
            last = next.text;
        }
        Ok(Generated { text: kept, ..first })
    }

    /// Gives up the calls whose checks were written by hand under prefixes of their own, unless
    /// that is all of them. Returns whether it gave up any.
    pub fn leave_hand_written(&mut self, source: &Source) -> bool {
        let is_generated = |run: &&Run| self.could_have_written(run, source);
        let prefixes: Vec<String> =
            self.runs.iter().filter(is_generated).flat_map(|run| run.prefixes.clone()).collect();
        let stays = |run: &Run| run.prefixes.iter().any(|prefix| prefixes.contains(prefix));
        if prefixes.is_empty() || self.runs.iter().all(stays) {
            return false;
        }
        let pairs = self.calls.drain(..).zip(self.runs.drain(..));
        (self.calls, self.runs) = pairs.filter(|(_, run)| stays(run)).unzip();
        true
    }

    /// Why `text` would fail. `passing` is a text that is known to pass, if there is one.
    fn refusal(&self, text: &[u8], passing: Option<&[u8]>, checks: &[Check]) -> Option<Problem> {
        if passing == Some(text) {
            return None;
        }
        // Whoever turns the list of unused prefixes off has taken those upon themselves.
        let is_excused = |check: &Check| {
            self.options.has(Key::NoUnusedPrefixes)
                && check.run(text).is_err_and(|error| error.is_unused_prefix())
        };
        let calls = self.calls.iter().map(|&call| &checks[call]);
        calls.filter(|check| !is_excused(check)).find_map(|check| check.refusal(text))
    }

    /// Why `new` would weaken a call that is not this task's: it lacks some of its checks in `old`.
    /// The scripts discard what follows the list of unused prefixes, and a MIR function's comments.
    pub fn stray_loss(&self, old: &[u8], new: &[u8], checks: &[Check]) -> Option<Problem> {
        let is_own =
            |prefix: &str| self.runs.iter().flat_map(|run| &run.prefixes).any(|own| own == prefix);
        let mut others = checks.iter().enumerate().filter(|(call, _)| !self.calls.contains(call));
        others.find_map(|(_, check)| {
            let count = |text: &[u8]| {
                let file = check.parse_leniently(text).ok()?;
                let directives = file.directives().filter(|directive| {
                    !is_own(directive.prefix()) && directive.pattern() != ANYTHING.as_bytes()
                });
                Some(directives.count())
            };
            (count(new).unwrap_or(0) < count(old)?)
                .then(|| Problem::at(check.line, "generating would remove checks of this RUN line"))
        })
    }

    /// Whether the options ask for paragraphs of the test to be sorted, or removed where they repeat.
    pub fn reorders_input(&self) -> bool {
        let is_asked = |key: &Key| self.options.has(*key) && matches!(key, Key::Unique | Key::Sort);
        self.generator.recorded_options().iter().any(is_asked)
    }

    /// The script's result, unless that fails, removes comments or others' checks, or leaves a function unchecked that need not be.
    pub fn best_result(
        &self,
        text: &[u8],
        passing: Option<&[u8]>,
        checks: &[Check],
        warnings: &mut Vec<Problem>,
    ) -> Result<Generated, Problem> {
        let source = Source::new(text);
        let passes = passing == Some(text);
        let faithful = self.settled(text, &source, passes, Fidelity::Script)?;
        let leeway = Leeway { order: self.reorders_input(), ..Leeway::default() };
        let objection = |Generated { text: new, names_lines, .. }: &Generated| {
            let edit = Edit { old: text, new, checks, leeway: &leeway };
            let is_left_to_trial = *names_lines && new != text;
            (!is_left_to_trial).then(|| self.refusal(new, passing, checks)).flatten().or_else(
                || {
                    (new != text).then_some(())?;
                    self.stray_loss(text, new, checks)
                        .or_else(|| gate::changed_input(&edit))
                        .or_else(|| gate::unchecked_end(&edit, self))
                },
            )
        };
        let refusal = objection(&faithful);
        let defined = source.texts().filter_map(|line| self.generator.defined_function(line));
        let skipped: Vec<&str> =
            defined.filter(|name| !faithful.considered.contains(*name)).collect();
        let falls_short = faithful.falls_short && !self.as_script;
        if refusal.is_none() && skipped.is_empty() && !falls_short {
            return Ok(faithful);
        }
        let corrected = self.settled(text, &source, passes, Fidelity::Corrected)?;
        if refusal.is_none()
            && !falls_short
            && !self.improves(&corrected, &faithful, &skipped, text)
        {
            return Ok(faithful);
        }
        // LLVM's tests of its scripts require them to pass over a name with `$` in it.
        let is_excepted = |name: &&str| name.contains('$') && name.bytes().all(is_name);
        if refusal.is_none() && self.as_script && skipped.iter().all(is_excepted) {
            let cause = "is left unchecked, as LLVM's script leaves it; `alight update` checks it";
            warnings.extend(skipped.iter().map(|name| Problem::new(format!("@{name} {cause}"))));
            return Ok(faithful);
        }
        match (objection(&corrected), refusal) {
            (None, _) => Ok(corrected),
            (Some(_), None) => Ok(faithful),
            (Some(refusal), Some(_)) => Err(refusal),
        }
    }

    /// Whether `corrected` checks one of the functions that the script `skipped`, without replacing
    /// checks that someone wrote for it by hand.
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
}

/// Whether the call passes with no checks of its own, and is there for its `--implicit-check-not`.
fn only_forbids(check: &Check, run: &Run, generator: &dyn Generator, source: &Source) -> bool {
    check.holds
        && !check.options.implicit_check_not.is_empty()
        && Index::new(source, generator, std::slice::from_ref(run)).checks().next().is_none()
}

/// What a generator sees of `check`, whose source at `distance` is its tool.
fn run_of(check: &Check, distance: usize, test: &Test, source: &Source) -> Run {
    let output = check.output.to_str_lossy();
    let output =
        if output.contains('\r') { output.replace("\r\n", "\n") } else { output.into_owned() };
    let lines = source.lines.get(check.line.saturating_sub(1)..check.last_line).unwrap_or_default();
    let written = lines
        .iter()
        .filter_map(|line| Some(line.text.split_once("RUN:")?.1.trim_end_matches('\\')));
    // The description that names most of a command's words is the one that is meant.
    let described = |command: &Vec<String>| {
        let is_fit = |key: &str| {
            let mut words = key.split_whitespace();
            words.next().is_some_and(|tool| runs_tool(command, tool))
                && words.all(|word| command.iter().any(|own| own == word))
        };
        test.output_formats().filter(|(key, _)| is_fit(key)).max_by_key(|(key, _)| key.len())
    };
    Run {
        line: check.line,
        written: written.collect(),
        command: check.sources.get(distance).cloned().unwrap_or_default(),
        is_direct: check.is_direct && distance == 0,
        prefixes: check.prefixes(),
        matches_full_lines: check.options.match_full_lines,
        has_strict_blanks: check.options.strict_whitespace,
        forgets_at_labels: check.options.enable_var_scope,
        output,
        format: check.sources.iter().find_map(described).map(|(_, format)| format.clone()),
        follow_up: FollowUp::Nothing,
    }
}

fn without_names(text: &[u8]) -> Cow<'_, [u8]> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\[\[\w+").expect("a valid regex"));
    NAME.replace_all(text, &b"[["[..])
}

/// Whether `command` is `tool`, perhaps by a path, with a version suffix, or as `alight TOOL`.
pub(crate) fn runs_tool(command: &[String], tool: &str) -> bool {
    let program = match command {
        [first, second, ..] if file_name(first) == "alight" => second,
        [first, ..] => file_name(first),
        [] => return false,
    };
    let suffix = program.strip_prefix(file_name(tool));
    suffix
        .is_some_and(|suffix| suffix.is_empty() || suffix.strip_prefix('-').is_some_and(is_number))
}
