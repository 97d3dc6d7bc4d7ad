//! Runs a test under observation, and keeps what it depended on.

use std::sync::Arc;
use std::time::SystemTime;

use alight_machine_code::Name;
use alight_process::{Doubt, Observation};

use super::builds::Build;
use super::ids::Ids;
use super::reason::Cause;
use super::record::{Dependency, Outcome, TestRecord};
use super::witness::TestWitness;
use super::{Affected, State, lock, settings};
use crate::run::{Attendant, Executor, ResultCode, TestResult};
use crate::suite::{Context, Format, Test};

/// How often a flaky test must pass in a row before it can be left out again.
const PROBATION: u8 = 10;

/// What one run of a test depended on.
#[derive(Default)]
struct Findings {
    files: Vec<Dependency>,
    entered: Vec<(Arc<Build>, Vec<u32>)>,
    doubt: Option<Cause>,
}

impl Attendant for Affected {
    fn run(&self, executor: &Executor, test: &Test) -> Option<TestResult> {
        let Ok(observer) = &self.observer else { return Some(executor.run_test(test)) };
        let (context, builds) = (&executor.context, &self.surroundings.builds);
        let witness = Arc::new(TestWitness::new(&self.surroundings, context, test));
        let before = builds.activity();
        let (result, observation) = observer.observe(witness.clone(), || executor.run_test(test));
        let Observation { entered, doubt, was_disturbed } = observation;
        let has_waited = || before.is_none() || builds.activity() != before;
        if !context.is_interrupted()
            && (was_disturbed || result.code == ResultCode::TIMEOUT && has_waited())
        {
            return None;
        }
        let (files, own_doubt) = witness.conclude();
        let count = entered.len();
        let with_build = |(probes, flags)| Some((builds.with_probes(&probes)?, flags));
        let entered = Vec::from_iter(entered.into_iter().filter_map(with_build));
        let doubt = match doubt {
            Some(Doubt::Network) => Some(Cause::Network),
            Some(Doubt::Device(path)) => Some(Cause::Device(path.to_string_lossy().into_owned())),
            Some(Doubt::Unseen) => Some(Cause::Unseen),
            None if was_disturbed || entered.len() < count => Some(Cause::Unseen),
            // A test that was not even seen to be read was not observed.
            None if files.is_empty() && result.trace.is_some() => Some(Cause::Unseen),
            None => own_doubt,
        };
        self.record(context, test, &result, Findings { files, entered, doubt });
        Some(result)
    }

    fn ran_alone(&self, executor: &Executor, test: &Test, result: &TestResult) {
        let findings = Findings { doubt: Some(Cause::Disturbed), ..Findings::default() };
        self.record(&executor.context, test, result, findings);
    }
}

impl Affected {
    fn record(&self, context: &Context, test: &Test, result: &TestResult, findings: Findings) {
        let is_whole = !context.options.no_execute && context.options.run_lines.is_empty();
        if test.config.format != Format::ShTest || result.code == ResultCode::SKIPPED || !is_whole {
            return;
        }
        let outcome = match result.code {
            ResultCode::PASS | ResultCode::XFAIL | ResultCode::FLAKYPASS => Outcome::Passed,
            ResultCode::UNSUPPORTED | ResultCode::EXCLUDED => Outcome::NotRun,
            _ => Outcome::Failed,
        };
        let commands = result.trace.as_ref().and_then(|_| settings::commands(test));
        let state = &mut *lock(&self.state);
        let Some(index) = state.suite_of(test) else { return };
        let entered =
            findings.entered.iter().map(|(build, flags)| state.number(index, build, flags));
        let entered = entered.collect();
        let settings = state.settings_of(context, test, &self.circumstances);
        let (open, name) = (&mut state.suites[index], test.name_in_suite().into_owned());
        let (cause, earlier) = (open.causes.get(&name), open.record.tests.get(&name));
        if cause == Some(&None) && outcome == Outcome::Failed {
            state.surprises.push(test.full_name());
        }
        let is_unchanged = cause.is_some_and(|cause| !cause.as_ref().is_some_and(Cause::is_change));
        let is_flaky = result.code == ResultCode::FLAKYPASS
            || result.runs.is_some_and(|runs| runs.is_flaky())
            || is_unchanged && earlier.is_some_and(|earlier| earlier.outcome != outcome);
        let left = earlier
            .map_or(0, |it| it.probation.saturating_sub((outcome == Outcome::Passed).into()));
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        let time = now.max(earlier.map_or(0, |earlier| earlier.time.saturating_add(1)));
        let (suite, mut programs) = (&mut open.record, findings.entered.iter());
        let record = TestRecord {
            time,
            outcome,
            probation: if is_flaky { PROBATION } else { left },
            objection: findings.doubt,
            settings: suite.outlines.insert_full(settings.general.clone()).0,
            substitutions: suite.outlines.insert_full(settings.substitutions.clone()).0,
            commands,
            expectations: settings::expectations(context, test),
            files: findings.files.into_iter().map(|file| suite.files.insert_full(file).0).collect(),
            entered,
            looks_up_symbols: programs
                .any(|(build, flags)| build.program.may_look_up_symbols(flags)),
        };
        let record = match findings.entered.iter().find(|(build, _)| !open.has(build)) {
            // It ran two builds of one program.
            Some((build, _)) => {
                TestRecord { objection: Some(Cause::OtherBuild(build.path.clone())), ..record }
            }
            None => record,
        };
        open.record.tests.insert(name.clone(), record);
        open.ran.push(name);
        open.is_altered = true;
    }
}

impl State {
    /// The numbers that the suite's record has for `build` and for the functions whose `flags` were set.
    fn number(&mut self, suite: usize, build: &Arc<Build>, flags: &[u32]) -> (usize, Ids) {
        let open = &mut self.suites[suite];
        let entry = open.record.programs.entry(build.path.clone());
        let (program, digest) = (entry.index(), entry.or_default().digest());
        if digest != Some(build.digest) {
            self.rebuilds.extend(open.record.advance(program, Some(Arc::clone(build))));
        }
        let names = Vec::from_iter(flags.iter().filter_map(|flag| build.program.probed_at(*flag)));
        for rebuild in self.rebuilds.iter_mut().filter(|it| Arc::ptr_eq(&it.build, build)) {
            let is_changed = |name: &&Name| rebuild.changes.functions.contains(name);
            rebuild.entered.extend(names.iter().filter(is_changed));
        }
        let functions = &mut open.record.programs[program].functions;
        (program, names.iter().map(|name| functions.insert_full(name.0).0).collect())
    }
}
