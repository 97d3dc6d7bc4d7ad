//! Chooses the way to update one test, and takes it from its RUN lines to its new text.

use std::io::Write;
use std::path::Path;

use alight_lit_runner::{Runner, Test};
use alight_test_text::command::outline::{file_name, stages};
use alight_test_text::keywords::Directives;
use bstr::ByteSlice;

use crate::capture::{Captured, Fault, capture};
use crate::causes::Observations;
use crate::choice::Choice;
use crate::conflicts::Conflicted;
use crate::generate::{Fidelity, GENERATORS, Generated, Generator};
use crate::options::Key;
use crate::problem::{Findings, Problem, Stop};
use crate::repair::{self, Spelling};
use crate::source::{BOM, Source};
use crate::task::{Task, runs_tool};
use crate::verify::Check;
use crate::{Settings, losses, split};

/// A test's new text.
pub(crate) struct Plan {
    pub text: Vec<u8>,
    pub changes: Vec<String>,
}

impl From<Vec<u8>> for Plan {
    fn from(text: Vec<u8>) -> Self {
        Plan { text, changes: Vec::new() }
    }
}

pub(crate) struct Planner<'a> {
    pub runner: &'a Runner,
    pub test: &'a Test,
    pub settings: &'a Settings,
    pub findings: &'a mut Findings,
}

impl Planner<'_> {
    pub fn plan(&mut self, text: &[u8]) -> Result<Plan, Stop> {
        let Some(conflicted) = Conflicted::parse(text)? else {
            return self.plan_for(text, self.test, None);
        };
        let ours = conflicted.ours()?;
        let staged = stage(&self.test.source_path(), &ours).map_err(|error| {
            Problem::new(format!("cannot write a copy without conflict markers: {error}"))
        })?;
        let test = self.test.beside(staged.path().file_name().unwrap_or_default());
        let mut planned = self.plan_for(&ours, &test, Some(&conflicted));
        let refusal =
            if let Err(Stop::Refused(problem)) = &mut planned { Some(problem) } else { None };
        for problem in self.findings.warnings.iter_mut().chain(refusal) {
            problem.line = problem.line.map(|line| conflicted.line_in_file(line));
        }
        self.findings.defects =
            Some(vec![Problem::at(conflicted.first_line(), "a merge conflict is unresolved")]);
        planned
    }

    fn plan_for(
        &mut self,
        text: &[u8],
        test: &Test,
        conflicted: Option<&Conflicted>,
    ) -> Result<Plan, Stop> {
        let source = Source::new(text);
        let choice = Choice::new(&source, self.settings)?;
        if !self.settings.replaces_hand_written() && !self.settings.force && test.expects_failure()
        {
            return Err(Stop::Skipped("it is expected to fail".to_owned()));
        }
        let Captured { mut checks, faults, said } =
            capture(self.runner, &choice.with_binary(test), self.settings.finds_causes)?;
        let task = self.choose(&choice, &source, text, &checks);
        let generator = task.as_ref().map(|task| task.generator);
        self.findings.observations = Observations::new(said, generator);
        for mut fault in faults {
            if text.starts_with(BOM) {
                fault.problem.message +=
                    "\nthe test starts with a byte order mark, which LLVM's tools reject";
            }
            self.tolerate(fault, task.as_ref(), &checks)?;
        }
        let failing = checks.iter().filter(|check| !check.holds);
        let failures: Vec<_> = failing
            .map(|check| Problem::at(check.line, check.fault(text).unwrap_or_default()))
            .collect();
        let passes = failures.is_empty();
        self.findings.defects = Some(failures);
        let planned = match (task, conflicted) {
            (_, None) if choice.is_legacy && passes => Ok(text.to_vec().into()),
            (Some(task), None) if task.runs.is_empty() && passes && !task.as_script => {
                self.only_tidy(&source, &task, &checks)
            }
            (Some(task), _) => {
                conflicted
                    .map(|conflicted| conflicted.require_generated(&task))
                    .transpose()
                    .map_err(Stop::Conflict)?;
                Ok(self.regenerate(text, &source, &choice, task, &mut checks)?)
            }
            (None, Some(conflicted)) => Err(Stop::Conflict(Problem::at(
                conflicted.first_line(),
                "this merge conflict is in checks that are not generated; resolve it by hand",
            ))),
            (None, None) if self.settings.generate => {
                Err(Stop::Skipped("no generator finds functions in its output".to_owned()))
            }
            (None, None) => Ok(self.repair(text.to_vec(), &mut checks, &[])?.into()),
        };
        self.findings.observations.note_calls(&checks);
        planned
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
            || choice.has_banner
            || !choice.forbids_generating
                && checks.iter().all(|check| !check.holds && check.has_no_directives(text));
        GENERATORS
            .iter()
            .filter(|_| is_open)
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
        let mut task = Task::new(generator, &choice.options, source, checks);
        let path = self.test.source_path();
        task.is_yaml = path.extension().is_some_and(|suffix| suffix == "mir");
        task.folder = path.parent().unwrap_or(&path).to_owned();
        task.as_script = self.settings.script.is_some();
        task
    }

    /// LLVM's scripts run only the lines that they write checks for, so in their place a failure
    /// on another line is no more than a warning.
    fn tolerate(
        &mut self,
        fault: Fault,
        task: Option<&Task>,
        checks: &[Check],
    ) -> Result<(), Problem> {
        let is_elsewhere = |task: &Task| {
            !runs_tool(&fault.checked_command, task.tool())
                && checks.iter().all(|check| Some(check.line) != fault.problem.line)
        };
        if !task.is_some_and(|task| (self.settings.force || task.as_script) && is_elsewhere(task)) {
            return Err(fault.problem);
        }
        self.findings.warnings.push(fault.problem);
        Ok(())
    }

    /// LLVM's scripts tidy the input of a test that has their banner but no RUN line for them.
    fn only_tidy(&mut self, source: &Source, task: &Task, checks: &[Check]) -> Result<Plan, Stop> {
        let cause = format!("no FileCheck call gets the output of {}", task.tool());
        let text = task.generate(source, task.options, Fidelity::Script)?.text;
        // A call under a false `%if` has checks that cannot be tried here.
        let steps = Directives::parse(&text).unwrap_or_default().steps;
        let words = steps.iter().flat_map(|step| stages(&step.text)).flat_map(|stage| stage.words);
        let calls = words.filter(|word| file_name(&word.text) == "FileCheck");
        if !task.generator.follows_script()
            || calls.count() > checks.len()
            || checks.iter().any(|check| check.fault(&text).is_some())
        {
            return Err(Stop::Skipped(cause));
        }
        self.findings.warnings.push(Problem::new(format!("{cause}, so no checks are generated")));
        Ok(text.into())
    }

    fn regenerate(
        &mut self,
        text: &[u8],
        source: &Source,
        choice: &Choice,
        mut task: Task,
        checks: &mut [Check],
    ) -> Result<Plan, Problem> {
        if task.runs.is_empty() {
            return Err(Problem::new(format!(
                "no RUN line passes the output of {} to FileCheck",
                task.tool()
            )));
        }
        if self.settings.force {
            let result = task.generate(source, task.options, Fidelity::Script)?;
            self.findings
                .warnings
                .extend(checks.iter().find_map(|check| check.refusal(&result.text)));
            self.findings.warnings.extend(task.stray_loss(text, &result.text, checks));
            return losses::review(&task, text, result, true, self.findings);
        }
        let passing = task.calls.iter().all(|&call| checks[call].holds).then_some(text);
        let shared = self.with_other_generators(text, source, choice, &task, checks);
        let mut start = shared.unwrap_or_else(|| text.to_vec());
        let mut result = task.best_result(&start, passing, checks, &mut self.findings.warnings);
        // Hand-written checks between functions are in the way of generated ones.
        if result.is_err() && !choice.has_banner && !text.contains_str("UTC_ARGS:") {
            start = task
                .calls
                .iter()
                .fold(start, |text, &call| repair::without_directives(text, &checks[call]));
            result = task.best_result(&start, None, checks, &mut Vec::new());
        }
        // The script would add its own checks to those of a RUN line that is not meant for it.
        if result.is_err()
            && choice.has_banner
            && !task.as_script
            && task.leave_hand_written(source)
        {
            result = task.best_result(&start, passing, checks, &mut self.findings.warnings);
        }
        let result = self.with_split_prefixes(&start, result?, &mut task, checks)?;
        let mut plan = losses::review(&task, text, result, false, self.findings)?;
        plan.text = self.repair_others(plan.text, checks, &task)?;
        Ok(plan)
    }

    /// A test may hold the checks of several generators, such as one for `opt` and one for `llc`.
    /// The banner's generator runs last; before it, the others renew those of theirs that fail.
    fn with_other_generators(
        &self,
        text: &[u8],
        source: &Source,
        choice: &Choice,
        main: &Task,
        checks: &[Check],
    ) -> Option<Vec<u8>> {
        let is_stale = |call: &usize| !checks[*call].holds && !main.calls.contains(call);
        if main.as_script || !(0..checks.len()).any(|call| is_stale(&call)) {
            return None;
        }
        let options = choice.options.with(Key::NoUnusedPrefixes);
        let mut renewed: Option<Vec<u8>> = None;
        let others = GENERATORS.iter().filter(|generator| generator.follows_script());
        for generator in others.filter(|generator| generator.tool() != main.generator.tool()) {
            let task = Task { options: &options, ..self.task(*generator, choice, source, checks) };
            if task.calls.iter().any(is_stale) && task.is_separate_from(main, source) {
                let result = task.best_result(
                    renewed.as_deref().unwrap_or(text),
                    None,
                    checks,
                    &mut Vec::new(),
                );
                renewed = result
                    .ok()
                    .filter(|result| result.disagreements.is_empty())
                    .map(|result| result.text)
                    .or(renewed);
            }
        }
        // The banner would hand the main generator the others' options.
        renewed.map(|text| text.lines_with_terminator().skip(1).flatten().copied().collect())
    }

    fn with_split_prefixes(
        &self,
        text: &[u8],
        result: Generated,
        task: &mut Task,
        checks: &mut [Check],
    ) -> Result<Generated, Problem> {
        if !self.settings.split_prefixes || result.disagreements.is_empty() {
            return Ok(result);
        }
        let needy = result.disagreements.iter().flat_map(|found| &found.unchecked);
        let text = split::add_prefixes(text, needy.map(|&run| task.calls[run]).collect(), checks)?;
        for (run, &call) in task.runs.iter_mut().zip(&task.calls) {
            run.prefixes = checks[call].prefixes();
        }
        task.best_result(&text, None, checks, &mut Vec::new())
    }

    /// A generated test may have hand-written checks for its other RUN lines.
    fn repair_others(
        &mut self,
        text: Vec<u8>,
        checks: &mut [Check],
        task: &Task,
    ) -> Result<Vec<u8>, Problem> {
        if !task.as_script {
            return self.repair(text, checks, &task.calls);
        }
        for (_, check) in checks.iter().enumerate().filter(|(call, _)| !task.calls.contains(call)) {
            match check.refusal(&text) {
                Some(problem) if check.holds => return Err(problem),
                problem => self.findings.warnings.extend(problem),
            }
        }
        Ok(text)
    }

    /// `text`, with checks that pass for the calls other than the `generated` ones, which must go on passing.
    fn repair(
        &mut self,
        mut text: Vec<u8>,
        checks: &mut [Check],
        generated: &[usize],
    ) -> Result<Vec<u8>, Problem> {
        let open: Vec<usize> = (0..checks.len()).filter(|call| !generated.contains(call)).collect();
        let is_broken = |check: &Check| {
            if generated.is_empty() { !check.holds } else { check.fault(&text).is_some() }
        };
        if !open.iter().any(|&call| is_broken(&checks[call])) {
            return Ok(text);
        }
        if self.settings.split_prefixes {
            text = split::add_prefixes(&text, repair::needing_prefixes(&text, checks), checks)?;
        }
        let (source, exec_folder) = (self.test.source_path(), self.test.exec_folder());
        let folders = [source.parent().unwrap_or(&exec_folder), &exec_folder];
        let spelling =
            Spelling::new(&folders, checks.iter().flat_map(|check| check.options.prefixes()));
        let calls: Vec<&Check> = open.iter().map(|&call| &checks[call]).collect();
        let repaired = repair::repair(
            &text,
            &calls,
            &spelling,
            &|| self.runner.is_interrupted(),
            self.findings,
        )?;
        if self.runner.is_unsupported(self.test) {
            let doubt =
                "the test is unsupported here, so this may not be the output that it is meant for";
            self.findings.warnings.push(Problem::new(doubt));
        }
        checks.iter().find_map(|check| check.refusal(&repaired)).map_or(Ok(repaired), Err)
    }
}

/// A hidden copy of the test at `path` that holds `text`, for tools to read.
fn stage(path: &Path, text: &[u8]) -> std::io::Result<tempfile::NamedTempFile> {
    let mut suffix = std::ffi::OsString::from("-");
    suffix.push(path.file_name().unwrap_or_default());
    let folder = path.parent().unwrap_or(path);
    let mut file =
        tempfile::Builder::new().prefix(".alight-").suffix(&suffix).tempfile_in(folder)?;
    file.write_all(text)?;
    Ok(file)
}
