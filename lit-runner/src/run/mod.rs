//! Running tests: one, or many in parallel.

mod job;
mod parallelism;
pub(crate) mod python;
mod result;
pub(crate) mod schedule;
mod shell_test;
mod updaters;
mod workspace;

use std::collections::HashMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use alight_shell::{Mode, Trace};
use alight_test_text::RunLine;
pub(crate) use job::temporary_variables;
use parallelism::ParallelismGroups;
pub use result::{Metric, ResultCode, Runs, TestResult};
pub(crate) use schedule::Attendant;
pub use schedule::{EarlyStop, Event};
pub(crate) use workspace::Workspace;
use workspace::Workspaces;

use crate::suite::{Context, Format, Options, Test};

/// Runs tests, from many threads at once.
pub(crate) struct Executor {
    pub context: Context,
    pub groups: ParallelismGroups,
    workspaces: Workspaces,
}

impl Executor {
    pub fn new(options: Options) -> io::Result<Self> {
        let context = Context::new(options, python::serve_configuration)?;
        Ok(Self {
            context,
            groups: ParallelismGroups::default(),
            workspaces: Workspaces::default(),
        })
    }

    /// A place for `test` to run in. Nothing is claimed yet.
    pub fn workspace<'a>(&'a self, test: &'a Test) -> Workspace<'a> {
        self.workspaces.open(&self.context, test)
    }

    /// Executes `lines` once, with no files left from before.
    pub fn execute(&self, test: &Test, lines: &[RunLine], mode: Mode) -> Trace {
        let workspace = self.workspace(test);
        let trace = workspace.claim().map(|()| workspace.execute(lines, mode));
        // The caller may run the test again to compare, which must not be in the same address layouts.
        workspace.keep_layouts();
        trace.unwrap_or_else(Trace::from)
    }

    /// With several runs, the result is that of the first which fails.
    pub fn run_test(&self, test: &Test) -> TestResult {
        let mut kept = self.run_once(test);
        let has_run = |result: &TestResult| {
            !matches!(
                result.code,
                ResultCode::SKIPPED | ResultCode::UNSUPPORTED | ResultCode::EXCLUDED
            )
        };
        if self.context.options.repeat < 2 || !has_run(&kept) {
            return kept;
        }
        let mut tally: HashMap<String, Runs> = HashMap::new();
        let mut count = |result: &TestResult| {
            for (test, result) in result.reported(test).filter(|(_, result)| has_run(result)) {
                let runs = tally.entry(test.full_name()).or_default();
                *runs = runs.and(Runs::of(result.code, result.earlier_attempts.len()));
            }
        };
        count(&kept);
        for next in
            (1..self.context.options.repeat).map(|_| self.run_once(test)).take_while(has_run)
        {
            count(&next);
            if next.code.is_failure() && !kept.code.is_failure() {
                kept = next;
            }
        }
        for (case, result) in kept.cases.iter_mut().flatten() {
            result.runs = tally.remove(&case.full_name());
        }
        TestResult { runs: tally.remove(&test.full_name()), ..kept }
    }

    fn run_once(&self, test: &Test) -> TestResult {
        let _place = test.parallelism_group().and_then(|name| self.groups.enter(name));
        if self.context.is_interrupted() {
            return TestResult::new(ResultCode::SKIPPED, "");
        }
        let (start, clock) = (SystemTime::now(), Instant::now());
        let result = catch_unwind(AssertUnwindSafe(|| self.judge(test))).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let message = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            TestResult::new(ResultCode::UNRESOLVED, format!("internal error in Alight: {message}"))
        });
        let options = result.code.is_failure().then(|| Arc::clone(&self.context.options));
        TestResult { start, elapsed: clock.elapsed(), options, ..result }
    }

    fn judge(&self, test: &Test) -> TestResult {
        let workspace = self.workspace(test);
        let judged = match test.config.format {
            Format::ShTest => shell_test::judge(&workspace),
            Format::Python => python::judge(&workspace),
            Format::None => {
                let cause = "the suite's configuration does not set config.test_format";
                Ok(TestResult::new(ResultCode::UNRESOLVED, cause))
            }
        };
        let mut result = judged.unwrap_or_else(TestResult::from);
        updaters::apply(&workspace, &mut result);
        // A failure that depends on addresses must get its chance in every run.
        if self.context.options.repeat > 1 {
            workspace.keep_layouts();
        }
        result
    }
}
