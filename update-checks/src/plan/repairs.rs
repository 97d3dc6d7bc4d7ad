//! The plan for hand-written checks.

use std::path::Path;

use alight_process::program_in;
use alight_test_text::command::outline::file_name;

use super::{Plan, Planner};
use crate::capture::capture;
use crate::options::Key;
use crate::prefixes;
use crate::problem::Problem;
use crate::repair::{self, Repaired, Request, Spelling};
use crate::verify::Check;

impl Planner<'_> {
    /// `plan`, with checks that pass for the calls other than the `generated` ones, which must go on passing.
    pub(super) fn repair(
        &self,
        mut plan: Plan,
        checks: &mut [Check],
        generated: &[usize],
    ) -> Result<Plan, Problem> {
        let open: Vec<usize> = (0..checks.len()).filter(|call| !generated.contains(call)).collect();
        let is_broken = |check: &Check| {
            if generated.is_empty() { !check.holds } else { check.fault(&plan.text).is_some() }
        };
        if !open.iter().any(|&call| is_broken(&checks[call])) {
            return Ok(plan);
        }
        if self.settings.split_prefixes {
            let needy = repair::needing_prefixes(&plan.text, checks);
            plan.text = prefixes::add_prefixes(&plan.text, needy, checks)?;
        }
        let (source, exec_folder) = (self.test.source_path(), self.test.exec_folder());
        let folders = [source.parent().unwrap_or(&exec_folder), &exec_folder];
        let request = Request {
            calls: &Vec::from_iter(open.iter().map(|&call| &checks[call])),
            good: &self
                .settings
                .good_tools
                .as_ref()
                .map(|it| self.good_calls(it, &plan.text))
                .unwrap_or_default(),
            spelling: &Spelling::new(&folders, checks.iter().flat_map(|it| it.options.prefixes())),
            function: self.settings.script_options.value(Key::Function),
            rejected: &self.rejected,
            path: &source,
            should_stop: &|| self.runner.is_interrupted(),
        };
        let Repaired { text, certain, doubts, mut remaining } =
            repair::repair(&plan.text, &request)?;
        if remaining.is_empty() && self.rejected.is_empty() {
            remaining.extend(checks.iter().find_map(|check| check.refusal(&text)));
        }
        let certain = plan.doubts.is_empty().then_some(certain);
        plan.doubts.extend(doubts);
        Ok(Plan { text, certain, remaining, ..plan })
    }

    /// What the test's calls are given when the programs in `folder` take the place of its own.
    fn good_calls(&self, folder: &Path, text: &[u8]) -> Vec<Check> {
        let mut test = self.test.clone();
        for program in &self.programs {
            if let Some(good) = program_in(folder, file_name(program)) {
                test = test.with_tool(program, &good);
            }
        }
        capture(self.runner, &test, text, false).map(|good| good.checks).unwrap_or_default()
    }
}
