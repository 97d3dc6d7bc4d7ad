//! The plan for a test whose checks a generator writes.

use alight_test_text::command::outline::{file_name, stages};
use alight_test_text::keywords::Directives;
use bstr::ByteSlice;

use super::{Plan, Planner};
use crate::choice::Choice;
use crate::generate::{Fidelity, GENERATORS, Generated, Placing};
use crate::options::Key;
use crate::problem::{Problem, Stop};
use crate::source::Source;
use crate::task::Task;
use crate::verify::Check;
use crate::{losses, prefixes, repair};

impl Planner<'_> {
    /// LLVM's scripts tidy the input of a test that has their banner but no RUN line for them.
    pub(super) fn only_tidy(
        &mut self,
        source: &Source,
        task: &Task,
        checks: &[Check],
    ) -> Result<Plan, Stop> {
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

    pub(super) fn regenerate(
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
        let mut passing = task.calls.iter().all(|&call| checks[call].holds).then_some(text);
        let shared = self.with_other_generators(text, source, choice, &mut task, checks);
        let mut start = shared.unwrap_or_else(|| text.to_vec());
        if self.settings.merge_prefixes {
            start = prefixes::merge(&start, &task, checks)?;
            task.note_prefixes(checks);
            passing = passing.filter(|text| *text == start);
        }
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
        self.needs_trial |= result.names_lines;
        let plan = losses::review(&task, text, result, false, self.findings)?;
        let is_ignored = |key: &Key| task.options.has(*key) && plan.text != text;
        if let Some(key) = task.generator.ignored_options().into_iter().find(is_ignored) {
            let (flag, script) = (key.flag(), task.generator.script());
            return Err(Problem::new(format!("{flag} does not apply to the checks of {script}")));
        }
        self.repair_others(plan, checks, &task)
    }

    /// A test may hold the checks of several generators, such as one for `opt` and one for `llc`.
    /// The banner's generator runs last; before it, the others renew those of theirs that fail. Assembly
    /// and machine IR come from one tool, and are always renewed together.
    fn with_other_generators(
        &self,
        text: &[u8],
        source: &Source,
        choice: &Choice,
        main: &mut Task,
        checks: &[Check],
    ) -> Option<Vec<u8>> {
        let is_others = |call: &usize| !main.calls.contains(call);
        if !(0..checks.len()).any(|call| is_others(&call)) {
            return None;
        }
        let options = choice.options.with(Key::NoUnusedPrefixes);
        let (mut renewed, mut partner) = (None::<Vec<u8>>, None);
        let others = GENERATORS.iter().filter(|it| it.placing() == Placing::InsideFunctions);
        for generator in others.filter(|generator| generator.script() != main.generator.script()) {
            let is_partner = [generator.tool(), main.generator.tool()] == ["llc"; 2]
                && generator.comment_marker(source, &main.path) == ";";
            let is_due = |call: &usize| {
                is_others(call) && (is_partner || !checks[*call].holds && !main.as_script)
            };
            if !(0..checks.len()).any(|call| is_due(&call)) {
                continue;
            }
            let task = self.task(*generator, choice, source, checks);
            let task = Task { options: &options, partner: is_partner.then(Vec::new), ..task };
            if task.calls.iter().any(is_due) && task.is_separate_from(main, source) {
                let start = renewed.as_deref().unwrap_or(text);
                let result = task.best_result(start, None, checks, &mut Vec::new());
                let Some(result) = result.ok().filter(|it| it.disagreements.is_empty()) else {
                    continue;
                };
                partner = partner.or(is_partner.then_some(result.unused_prefixes));
                renewed = Some(result.text);
            }
        }
        main.partner = partner;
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
        let text =
            prefixes::add_prefixes(text, needy.map(|&run| task.calls[run]).collect(), checks)?;
        task.note_prefixes(checks);
        task.best_result(&text, None, checks, &mut Vec::new())
    }

    /// A generated test may have hand-written checks for its other RUN lines.
    fn repair_others(
        &mut self,
        plan: Plan,
        checks: &mut [Check],
        task: &Task,
    ) -> Result<Plan, Problem> {
        if !task.as_script {
            return self.repair(plan, checks, &task.calls);
        }
        for (_, check) in checks.iter().enumerate().filter(|(call, _)| !task.calls.contains(call)) {
            match check.refusal(&plan.text) {
                Some(problem) if check.holds => return Err(problem),
                problem => self.findings.warnings.extend(problem),
            }
        }
        Ok(plan)
    }
}
