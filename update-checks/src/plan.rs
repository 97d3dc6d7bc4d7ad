//! Chooses the way to update one test, and takes it from its RUN lines to its new text.

use std::io::Write;
use std::path::Path;

use alight_lit_runner::{Runner, Test};

use crate::capture::{Captured, capture};
use crate::comment::{DO_NOT_GENERATE, credited_generator};
use crate::conflicts::Conflicted;
use crate::generate::{Fidelity, GENERATORS, Generator};
use crate::options::{Key, ScriptOptions};
use crate::problem::{Findings, Problem};
use crate::regenerate::{Regenerated, Task, runs_tool};
use crate::repair::{self, Spelling};
use crate::source::Source;
use crate::verify::Check;
use crate::{Settings, split};

/// Why a test gets no new text.
pub(crate) enum Stop {
    Skipped(String),
    Refused(Problem),
    /// A refusal whose line counts the conflict markers.
    Conflict(Problem),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Stop::Refused(problem)
    }
}

/// What the first line and the settings say about a test.
struct Brief {
    /// The generator that is asked for, by the banner or by the program's name.
    generator: Option<&'static dyn Generator>,
    options: ScriptOptions,
    /// A banner from before the scripts named their folder. They leave such a test alone.
    is_legacy: bool,
}

pub(crate) struct Planner<'a> {
    pub runner: &'a Runner,
    pub test: &'a Test,
    pub settings: &'a Settings,
    pub findings: &'a mut Findings,
}

impl Planner<'_> {
    pub fn plan(&mut self, text: &[u8]) -> Result<Regenerated, Stop> {
        let Some(conflicted) = Conflicted::parse(text)? else {
            return self.plan_for(text, self.test, None);
        };
        let ours = conflicted.ours()?;
        self.findings
            .stale
            .push(Problem::at(conflicted.first_line(), "a merge conflict is unresolved"));
        let staged = stage(&self.test.source_path(), &ours).map_err(|error| {
            Problem::new(format!("cannot write a copy without conflict markers: {error}"))
        })?;
        let test = self.test.beside(staged.path().file_name().unwrap_or_default());
        let mut planned = self.plan_for(&ours, &test, Some(&conflicted));
        let relocate = |problem: &mut Problem| {
            problem.line = problem.line.map(|line| conflicted.line_in_file(line))
        };
        self.findings.warnings.iter_mut().for_each(relocate);
        if let Err(Stop::Refused(problem)) = &mut planned {
            relocate(problem);
        }
        planned
    }

    fn plan_for(
        &mut self,
        text: &[u8],
        test: &Test,
        conflicted: Option<&Conflicted>,
    ) -> Result<Regenerated, Stop> {
        let source = Source::new(text);
        let brief = self.brief(&source)?;
        let Captured { mut checks, faults } = capture(self.runner, &with_binary(test, &brief))?;
        let generator = self.choose(&brief, &source, text, &checks);
        for fault in faults {
            let is_generators = |generator: &dyn Generator| {
                runs_tool(
                    &fault.checked_command,
                    brief.options.value(Key::Tool).unwrap_or(generator.tool()),
                ) || checks.iter().any(|check| Some(check.line) == fault.problem.line)
            };
            // LLVM's scripts run only the lines that they write checks for.
            match generator {
                Some(generator) if self.is_lenient() && !is_generators(generator) => {
                    self.findings.warnings.push(fault.problem)
                }
                _ => return Err(fault.problem.into()),
            }
        }
        let failing = checks.iter().filter(|check| !check.holds);
        self.findings.stale.extend(
            failing.map(|check| Problem::at(check.line, check.fault(text).unwrap_or_default())),
        );
        let passes = checks.iter().all(|check| check.holds);
        if brief.is_legacy && passes && conflicted.is_none() {
            return Ok(Regenerated { text: text.to_vec(), changes: Vec::new() });
        }
        match (generator, conflicted) {
            (Some(generator), _) => {
                self.regenerate(text, generator, &brief.options, &mut checks, conflicted)
            }
            (None, Some(conflicted)) => Err(Stop::Conflict(Problem::at(
                conflicted.first_line(),
                "this merge conflict is in checks that are not generated; resolve it by hand",
            ))),
            (None, None) => {
                let text = self.repair(text.to_vec(), &mut checks, &[])?;
                Ok(Regenerated { text, changes: Vec::new() })
            }
        }
    }

    fn is_lenient(&self) -> bool {
        self.settings.force || self.settings.script.is_some()
    }

    fn insists(&self) -> bool {
        self.settings.generate || self.settings.script.is_some()
    }

    fn brief(&self, source: &Source) -> Result<Brief, Stop> {
        let (first_line, given) = (source.first_line(), &self.settings.script_options);
        let skip = |reason: String| Err(Stop::Skipped(reason));
        let find =
            |name: &str| GENERATORS.iter().copied().find(|generator| generator.script() == name);
        let asked = self.settings.script.as_deref();
        let asked = asked
            .map(|name| {
                find(name).ok_or_else(|| Problem::new(format!("there is no generator {name}")))
            })
            .transpose()?;
        if first_line.contains(DO_NOT_GENERATE) && self.insists() {
            return skip("its first line says not to generate it".to_owned());
        }
        if !self.is_lenient() && !self.settings.generate && self.test.expects_failure() {
            return skip("it is expected to fail".to_owned());
        }
        let Some(credited) = credited_generator(first_line) else {
            if given.has(Key::UpdateOnly) {
                return skip("it is not generated".to_owned());
            }
            return Ok(Brief { generator: asked, options: given.for_new_test(), is_legacy: false });
        };
        let recorded = ScriptOptions::in_comment(first_line).transpose();
        let takes_over = given.has(Key::ForceUpdate);
        let generator = match (find(credited), asked) {
            (_, Some(asked)) if takes_over || asked.script() == credited => Some(asked),
            (_, Some(asked)) => {
                return skip(format!("it was generated by {credited}, not {}", asked.script()));
            }
            (Some(own), None) => Some(own),
            (None, None) if takes_over => None,
            (None, None) => {
                return skip(format!("it was generated by {credited}, which Alight does not have"));
            }
        };
        let recorded = recorded.map_err(|cause| Problem::at(1, cause))?.unwrap_or_default();
        let is_legacy = !first_line.contains("utils/") && !takes_over && !self.settings.generate;
        Ok(Brief { generator, options: given.then(&recorded), is_legacy })
    }

    /// Without a banner, the first generator that finds functions takes a test that has no checks yet.
    fn choose(
        &self,
        brief: &Brief,
        source: &Source,
        text: &[u8],
        checks: &[Check],
    ) -> Option<&'static dyn Generator> {
        let is_open = || {
            self.insists()
                || credited_generator(source.first_line()).is_some()
                || checks.iter().all(|check| check.has_no_directives(text))
                    && !source.first_line().contains(DO_NOT_GENERATE)
        };
        let finds_functions = |generator: &&'static dyn Generator| {
            self.task(*generator, &brief.options, source, checks).finds_functions(source)
        };
        brief
            .generator
            .or_else(|| GENERATORS.iter().copied().filter(|_| is_open()).find(finds_functions))
    }

    fn task<'t>(
        &self,
        generator: &'static dyn Generator,
        options: &'t ScriptOptions,
        source: &Source,
        checks: &[Check],
    ) -> Task<'t> {
        let is_yaml = self.test.source_path().extension().is_some_and(|suffix| suffix == "mir");
        Task {
            as_script: self.settings.script.is_some(),
            ..Task::new(generator, options, is_yaml, source, checks)
        }
    }

    fn regenerate(
        &mut self,
        text: &[u8],
        generator: &'static dyn Generator,
        options: &ScriptOptions,
        checks: &mut [Check],
        conflicted: Option<&Conflicted>,
    ) -> Result<Regenerated, Stop> {
        let source = Source::new(text);
        let mut task = self.task(generator, options, &source, checks);
        if task.runs.is_empty() {
            let tool = options.value(Key::Tool).unwrap_or(generator.tool());
            return Err(Problem::new(format!(
                "no RUN line passes the output of {tool} to FileCheck"
            ))
            .into());
        }
        if let Some(conflicted) = conflicted {
            conflicted.require_generated(&task).map_err(Stop::Conflict)?;
        }
        let force = self.settings.force;
        let mut result = match force {
            true => task.generate(&source, options, Fidelity::Script)?,
            false => task.best_result(
                text,
                task.calls.iter().all(|&call| checks[call].holds),
                checks,
                &mut self.findings.warnings,
            )?,
        };
        if self.settings.split_prefixes && !result.disagreements.is_empty() {
            let needy = result
                .disagreements
                .iter()
                .flat_map(|found| &found.unchecked)
                .map(|&run| task.calls[run]);
            let with_prefixes = split::add_prefixes(text, needy.collect(), checks)?;
            for (run, &call) in task.runs.iter_mut().zip(&task.calls) {
                run.prefixes = checks[call].prefixes();
            }
            result = task.best_result(&with_prefixes, false, checks, &mut Vec::new())?;
        }
        let mut regenerated = task.review(text, result, force, self.findings)?;
        if force {
            self.findings
                .warnings
                .extend(checks.iter().find_map(|check| check.refusal(&regenerated.text)));
        } else if task.calls.len() < checks.len() {
            regenerated.text = self.repair_others(regenerated.text, checks, &task.calls)?;
        }
        Ok(regenerated)
    }

    /// A generated test may have hand-written checks for its other RUN lines.
    fn repair_others(
        &mut self,
        text: Vec<u8>,
        checks: &mut [Check],
        generated: &[usize],
    ) -> Result<Vec<u8>, Problem> {
        if self.settings.script.is_none() {
            return self.repair(text, checks, generated);
        }
        let others = checks.iter().enumerate().filter(|(index, _)| !generated.contains(index));
        for (_, check) in others {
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
        let is_open = |index: &usize| !generated.contains(index);
        let is_broken = |index: usize| {
            !checks[index].holds || !generated.is_empty() && checks[index].fault(&text).is_some()
        };
        if !(0..checks.len()).filter(is_open).any(is_broken) {
            return Ok(text);
        }
        if self.settings.split_prefixes {
            text = split::add_prefixes(&text, repair::needing_prefixes(&text, checks), checks)?;
        }
        let (source, exec_folder) = (self.test.source_path(), self.test.exec_folder());
        let folders = [source.parent().unwrap_or(&exec_folder), &exec_folder];
        let spelling =
            Spelling::new(&folders, checks.iter().flat_map(|check| check.options.prefixes()));
        let calls: Vec<&Check> =
            (0..checks.len()).filter(is_open).map(|index| &checks[index]).collect();
        let repaired = repair::repair(&text, &calls, &spelling, self.findings)?;
        match checks.iter().find_map(|check| check.refusal(&repaired)) {
            Some(refusal) => Err(refusal),
            None => Ok(repaired),
        }
    }
}

/// The test, with `--tool-binary` in place of the tool that its generator reads.
fn with_binary(test: &Test, brief: &Brief) -> Test {
    let Some(binary) = brief.options.value(Key::Binary).filter(|binary| !binary.is_empty()) else {
        return test.clone();
    };
    let named = || {
        GENERATORS
            .iter()
            .map(|generator| generator.tool())
            .find(|tool| runs_tool(&[binary.to_owned()], tool))
    };
    let tool =
        brief.options.value(Key::Tool).or(brief.generator.map(Generator::tool)).or_else(named);
    // Commands run in the test's folder, and the path is from the user's.
    let absolute = std::path::absolute(binary).ok().filter(|_| binary.contains('/'));
    let program = absolute.as_deref().unwrap_or(Path::new(binary));
    tool.map_or_else(|| test.clone(), |tool| test.with_tool(tool, program))
}

/// A hidden copy of the test at `path` that holds `text`, for tools to read.
fn stage(path: &Path, text: &[u8]) -> std::io::Result<tempfile::NamedTempFile> {
    let mut suffix = std::ffi::OsString::from("-");
    suffix.push(path.file_name().unwrap_or_default());
    let mut file = tempfile::Builder::new()
        .prefix(".alight-")
        .suffix(&suffix)
        .tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(text)?;
    Ok(file)
}
