//! Chooses the way to update one test, and takes it from its RUN lines to its new text.

mod expectations;
mod regeneration;
mod repairs;

use std::ops::Range;

use alight_lit_runner::{RunLine, Runner, Test};
use alight_test_text::command::outline::file_name;
use bstr::ByteSlice;

use crate::capture::{Captured, Fault, capture};
use crate::causes::Observations;
use crate::choice::Choice;
use crate::conflicts::Conflicted;
use crate::gate::{self, Edit, Leeway, Staged};
use crate::generate::{GENERATORS, Generator, Placing};
use crate::options::Key;
use crate::problem::{Doubt, Findings, Problem, Stop};
use crate::rerun::Rerun;
use crate::source::{BOM, Source};
use crate::task::{Task, runs_tool};
use crate::verify::Check;
use crate::{Settings, diagnostics, toolchain};

/// Checks that name the test's own lines move when lines are added, and need another update.
const MOST_UPDATES: usize = 3;

/// A test's new text.
#[derive(Default)]
pub(crate) struct Plan {
    pub text: Vec<u8>,
    /// The functions whose generated checks change.
    pub changes: Vec<String>,
    pub doubts: Vec<Doubt>,
    /// The text without the doubtful changes, if those can be left out.
    pub certain: Option<Vec<u8>>,
    /// Why the test would fail even with `text`.
    pub remaining: Vec<Problem>,
}

impl From<Vec<u8>> for Plan {
    fn from(text: Vec<u8>) -> Self {
        Plan { text, ..Plan::default() }
    }
}

pub(crate) struct Planner<'a> {
    runner: &'a Runner,
    test: &'a Test,
    settings: &'a Settings,
    findings: &'a mut Findings,
    /// The programs that the test ran.
    programs: Vec<String>,
    /// The lines of the chunks that a tool rejected.
    rejected: Vec<Range<usize>>,
    /// Whether only a run can show that the test passes with its new text.
    needs_trial: bool,
}

/// The new text of `test`, whose text is `text`, once it has passed the gate.
pub(crate) fn plan(
    runner: &Runner,
    test: &Test,
    text: &[u8],
    settings: &Settings,
    findings: &mut Findings,
) -> Result<Plan, Stop> {
    let planner = Planner::new(runner, test, settings, findings);
    let planned = match Conflicted::parse(text)? {
        Some(conflicted) => planner.without_conflicts(&conflicted),
        None if settings.diagnostics => planner.with_diagnostics(text),
        None => planner.tried(text, None, MOST_UPDATES),
    };
    if matches!(planned, Err(Stop::Skipped(_))) && settings.runs_skipped {
        findings.defects = Some(Vec::from_iter(gate::failure(runner, test)));
    }
    planned
}

impl<'a> Planner<'a> {
    fn new(
        runner: &'a Runner,
        test: &'a Test,
        settings: &'a Settings,
        findings: &'a mut Findings,
    ) -> Self {
        let (programs, rejected, needs_trial) = Default::default();
        Planner { runner, test, settings, findings, programs, rejected, needs_trial }
    }

    fn without_conflicts(self, conflicted: &Conflicted) -> Result<Plan, Stop> {
        let ours = conflicted.ours()?;
        let (staged, findings) = (Staged::new(self.test, &ours)?, self.findings);
        let planner = Planner::new(self.runner, &staged.test, self.settings, findings);
        let mut planned = planner.tried(&ours, Some(conflicted), MOST_UPDATES);
        let own: Vec<&mut Problem> = match &mut planned {
            Ok(plan) => plan.doubts.iter_mut().map(|doubt| &mut doubt.problem).collect(),
            Err(Stop::Refused(problem)) => vec![problem],
            Err(_) => Vec::new(),
        };
        for problem in findings.warnings.iter_mut().chain(own) {
            problem.line = problem.line.map(|line| conflicted.line_in_file(line));
        }
        findings.defects =
            Some(vec![Problem::at(conflicted.first_line(), "a merge conflict is unresolved")]);
        planned
    }

    /// A plan with whose text the test passes, unless the plan says why not.
    fn tried(
        mut self,
        text: &[u8],
        conflicted: Option<&Conflicted>,
        updates: usize,
    ) -> Result<Plan, Stop> {
        let plan = self.untried(text, conflicted)?;
        if !self.needs_trial || plan.text == text || !plan.remaining.is_empty() {
            return Ok(plan);
        }
        let staged = Staged::new(self.test, &plan.text)?;
        let mut choice = Choice::new(&Source::new(text), self.settings, self.test)?;
        // The test has to pass as it will be run.
        choice.options = choice.options.without(Key::ClangArgs);
        let copy = choice.with_tools(self.runner, &staged.test, text);
        let Some(failure) = gate::failure(self.runner, &copy) else { return Ok(plan) };
        let has_moved_lines = text.lines().count() != plan.text.lines().count();
        if has_moved_lines && updates > 1 {
            let mut findings = Findings::default();
            let planner = Planner::new(self.runner, &staged.test, self.settings, &mut findings);
            let next = planner.tried(&plan.text, None, updates - 1).ok();
            let is_certain = |next: &Plan| next.doubts.is_empty() && next.remaining.is_empty();
            if let Some(next) = next.filter(|next| next.text != plan.text && is_certain(next)) {
                return Ok(Plan { text: next.text, ..plan });
            }
        }
        let message = format!("the test would still fail with its new checks: {}", failure.message);
        Err(Problem { message, ..failure }.into())
    }

    fn reason_to_skip(&self) -> Option<&'static str> {
        let Settings { force, script, .. } = self.settings;
        // Under a script's name no configuration is read, so no feature is known.
        if !force && script.is_none() && self.runner.is_unsupported(self.test) {
            Some("it is unsupported here; --force updates it anyway")
        } else if !force && !self.settings.replaces_hand_written() && self.test.expects_failure() {
            Some("it is expected to fail")
        } else {
            None
        }
    }

    fn untried(&mut self, text: &[u8], conflicted: Option<&Conflicted>) -> Result<Plan, Stop> {
        let source = Source::new(text);
        let mut choice = Choice::new(&source, self.settings, self.test)?;
        if let Some(reason) = self.reason_to_skip() {
            return Err(Stop::Skipped(reason.to_owned()));
        }
        let test = choice.with_tools(self.runner, self.test, text);
        let Captured { mut checks, faults, said, programs, is_conclusive, has_open_branch } =
            capture(self.runner, &test, text, self.settings.finds_causes)?;
        let is_checked = |program: &&String| {
            let mut sources =
                checks.iter().flat_map(|check| &check.sources).flat_map(|words| words.first());
            sources.any(|word| file_name(program).starts_with(file_name(word)))
        };
        self.findings.tools =
            programs.iter().filter(is_checked).filter_map(|it| test.find_program(it)).collect();
        self.programs = programs.into_iter().collect();
        let rerun = Rerun { runner: self.runner, test: &test };
        if let Some(version) = self.suite_version(&choice, &source, text, &checks, &rerun) {
            choice.options = choice.options.with_version(version);
        }
        let task = self.choose(&choice, &source, text, &checks);
        let changes_prefixes = self.settings.split_prefixes || self.settings.merge_prefixes;
        let leeway = Leeway {
            old_prefixes: changes_prefixes
                .then(|| checks.iter().flat_map(Check::prefixes).collect()),
            order: task.as_ref().is_some_and(Task::reorders_input),
        };
        let is_forced = self.settings.force && task.is_some();
        self.needs_trial = (!is_conclusive || self.settings.merge_prefixes)
            && !is_forced
            && faults.is_empty()
            && !test.expects_failure();
        self.findings.observations =
            Observations::new(said, task.as_ref().map(|task| task.generator));
        let mut remaining = Vec::new();
        for mut fault in faults {
            if text.starts_with(BOM) {
                fault.problem.message +=
                    "\nthe test starts with a byte order mark, which LLVM's tools reject";
            }
            let is_its_line = |line: &RunLine| Some(line.line) == fault.problem.line;
            let line = test.run_lines().unwrap_or_default().into_iter().find(is_its_line);
            if !self.settings.diagnostics
                && line.is_some_and(|it| diagnostics::verifies(&it.command))
            {
                fault.problem.message += "\nif the new diagnostics are right, --diagnostics renews \
                    the comments that expect them";
            }
            remaining.extend(self.tolerate(fault, task.as_ref(), &mut checks)?);
        }
        let failing = checks.iter().filter(|check| !check.holds);
        let mut failures = Vec::from_iter(
            failing.map(|check| Problem::at(check.line, check.fault(text).unwrap_or_default())),
        );
        if has_open_branch && failures.is_empty() {
            remaining.extend(gate::failure(self.runner, &test));
        }
        failures.extend_from_slice(&remaining);
        let passes = failures.is_empty();
        self.findings.defects = Some(failures);
        let planned = match (task, conflicted) {
            (_, None) if passes && (choice.is_legacy || self.settings.only_failing) => {
                Ok(text.to_vec().into())
            }
            (Some(task), None) if task.runs.is_empty() && passes && !task.as_script => {
                self.only_tidy(&source, &task, &checks)
            }
            (Some(mut task), _) => {
                task.follow_up(&source, &rerun)?;
                conflicted
                    .map(|conflicted| conflicted.require_generated(&task))
                    .transpose()
                    .map_err(Stop::Conflict)?;
                self.regenerate(text, &source, &choice, task, &mut checks).map_err(Stop::from)
            }
            (None, Some(conflicted)) => Err(Stop::Conflict(Problem::at(
                conflicted.first_line(),
                "this merge conflict is in checks that are not generated; resolve it by hand",
            ))),
            (None, None) if self.settings.generate => {
                Err(Stop::Skipped("no generator can read its output".to_owned()))
            }
            (None, None) => self.repair(text.to_vec().into(), &mut checks, &[]).map_err(Stop::from),
        };
        self.findings.observations.note_calls(&checks);
        let mut plan = planned?;
        plan.remaining.splice(..0, remaining);
        let edit = Edit { old: text, new: &plan.text, checks: &checks, leeway: &leeway };
        match (plan.text != text && !is_forced).then(|| edit.objection()).flatten() {
            Some(objection) => Err(objection.into()),
            None => Ok(plan),
        }
    }

    /// The format version that the suite's LLVM gives a new test, if this is one.
    fn suite_version(
        &self,
        choice: &Choice,
        source: &Source,
        text: &[u8],
        checks: &[Check],
        rerun: &Rerun,
    ) -> Option<u32> {
        let task = choice.lacks_version.then(|| self.choose(choice, source, text, checks))??;
        let tool =
            task.runs.first()?.command.first().filter(|_| task.generator.follows_script())?;
        toolchain::new_test_version(rerun, tool)
    }

    /// Without a banner, the first generator that finds functions takes a test that has no checks yet.
    fn choose<'t>(
        &self,
        choice: &'t Choice,
        source: &Source,
        text: &[u8],
        checks: &[Check],
    ) -> Option<Task<'t>> {
        let task = |generator| self.task(generator, choice, source, checks);
        if let Some(generator) = choice.generator {
            return Some(task(generator))
                .filter(|it| !choice.may_be_left_over || it.looks_generated(source));
        }
        let is_open = self.settings.generate
            || !choice.forbids_generating
                && checks.iter().all(|check| !check.holds && check.has_no_directives(text));
        // A test that is taken over from an unknown generator is repaired sooner than made one block.
        let is_offered = |generator: &&&dyn Generator| {
            is_open || choice.has_banner && generator.placing() != Placing::Anywhere
        };
        GENERATORS
            .iter()
            .filter(is_offered)
            .map(|generator| task(*generator))
            .find(|task| task.finds_functions(source))
    }

    fn task<'t>(
        &self,
        generator: &'static dyn Generator,
        choice: &'t Choice,
        source: &Source,
        checks: &[Check],
    ) -> Task<'t> {
        let mut task = Task::new(generator, &choice.options, self.test, source, checks);
        task.has_stable_names = choice.has_stable_names;
        task.as_script = self.settings.script.is_some();
        task.replaces_hand_written = self.settings.generate || task.as_script && !choice.has_banner;
        task
    }

    /// What a failed command leaves to be mended, if the update can go on at all. LLVM's scripts run
    /// only the lines that they write checks for, so in their place a failure on another line is no
    /// more than a warning.
    fn tolerate(
        &mut self,
        fault: Fault,
        task: Option<&Task>,
        checks: &mut Vec<Check>,
    ) -> Result<Option<Problem>, Problem> {
        let is_on_line = |check: &Check| Some(check.line) == fault.problem.line;
        let is_elsewhere = |task: &Task| {
            !runs_tool(&fault.checked_command, task.tool()) && !checks.iter().any(is_on_line)
        };
        match task {
            Some(task) if (self.settings.force || task.as_script) && is_elsewhere(task) => {
                self.findings.warnings.push(fault.problem);
                Ok(None)
            }
            None if self.settings.partial => {
                checks.retain(|check| !is_on_line(check) || !fault.rejected_chunks.is_empty());
                self.rejected.extend(fault.rejected_chunks);
                Ok(Some(fault.problem))
            }
            _ => Err(fault.problem),
        }
    }
}
