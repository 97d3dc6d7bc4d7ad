//! lit's `ShTest`: a file whose RUN lines must all succeed.

use alight_test_text::keywords::Directives;

use super::Format;
use crate::os::Stop;
use crate::shell::{Mode, Setting, Trace, transcript};
use crate::{Error, Overrides, ResultCode, RunLine, Runner, Test, TestResult};
use alight_test_text::command::shell_quoted;

const UNSUPPORTED: &str = "Test is unsupported";

pub(crate) struct ShellTest;

impl Format for ShellTest {
    fn is_shell_test(&self) -> bool {
        true
    }

    fn execute(&self, test: &Test, runner: &Runner) -> TestResult {
        if test.config.unsupported {
            return TestResult::new(ResultCode::UNSUPPORTED, UNSUPPORTED);
        }
        judge(test, runner)
            .unwrap_or_else(|error| TestResult::new(ResultCode::UNRESOLVED, error.to_string()))
    }
}

fn judge(test: &Test, runner: &Runner) -> Result<TestResult, Error> {
    let directives = test.directives()?;
    let options = runner.options();
    let in_test = |cause| Error::in_file(&test.source_path(), cause);
    let is_marked = has_xfail(test, &directives).map_err(in_test)?;
    let expects_failure = options.overrides.expects_failure(test).unwrap_or(is_marked);
    if expects_failure && options.overrides.exclude_xfail {
        return Ok(TestResult::new(ResultCode::EXCLUDED, "excluding XFAIL tests"));
    }
    if let Some(reason) =
        reason_not_to_run(test, &directives, &options.overrides).map_err(in_test)?
    {
        return Ok(TestResult::new(ResultCode::UNSUPPORTED, reason));
    }
    let mut result = if options.no_execute {
        TestResult::new(ResultCode::PASS, "")
    } else {
        let lines = test.chosen_lines(test.expand(&directives)?, &options.run_lines)?;
        let retries = directives.allowed_retries.unwrap_or(test.config.retries);
        judge_lines(test, runner, &lines, retries)
    };
    if expects_failure {
        result.code = result.code.expecting_failure();
    }
    Ok(result)
}

fn has_xfail(test: &Test, directives: &Directives) -> Result<bool, String> {
    Ok(!directives.xfail.met(&test.config.features, &test.config.triple)?.is_empty())
}

impl Test {
    /// Whether one of the test's XFAIL lines applies. A test that cannot be read has none.
    pub fn expects_failure(&self) -> bool {
        self.directives().is_ok_and(|directives| has_xfail(self, &directives) == Ok(true))
    }
}

impl Runner {
    /// Whether `test` is known to be UNSUPPORTED without running it.
    pub fn is_unsupported(&self, test: &Test) -> bool {
        test.config.format.is_shell_test() && matches!(unsupported_because(test, self), Ok(Some(_)))
    }
}

/// Why `test` is not meant for this configuration, if it is not.
pub(crate) fn unsupported_because(test: &Test, runner: &Runner) -> Result<Option<String>, Error> {
    if test.config.unsupported {
        return Ok(Some(UNSUPPORTED.to_owned()));
    }
    reason_not_to_run(test, &test.directives()?, &runner.options().overrides)
        .map_err(|cause| Error::in_file(&test.source_path(), cause))
}

fn reason_not_to_run(
    test: &Test,
    directives: &Directives,
    overrides: &Overrides,
) -> Result<Option<String>, String> {
    let (features, limits) = (&test.config.features, &test.config.limit_to_features);
    let missing = directives.requires.unmet(features)?;
    let present = match overrides.is_unsupported(test) {
        None => directives.unsupported.met(features, &test.config.triple)?,
        Some(true) => vec!["lit-unsupported-marker"],
        Some(false) => Vec::new(),
    };
    Ok(if !missing.is_empty() {
        Some(format!("Test requires the following unavailable features: {}", missing.join(", ")))
    } else if !present.is_empty() {
        Some(format!(
            "Test does not support the following features and/or targets: {}",
            present.join(", ")
        ))
    } else if !limits.is_empty() && directives.requires.unmet(&(features - limits))?.is_empty() {
        let limits = Vec::from_iter(limits.iter().map(String::as_str)).join(", ");
        Some(format!(
            "Test does not require any of the features specified in limit_to_features: {limits}"
        ))
    } else {
        None
    })
}

/// Runs expanded lines until they pass or have no retries left. XFAIL is the caller's to apply.
pub(crate) fn judge_lines(
    test: &Test,
    runner: &Runner,
    lines: &[RunLine],
    retries: usize,
) -> TestResult {
    let covered = test.config.per_test_coverage.then(|| with_profile_files(test, lines));
    let lines = covered.as_deref().unwrap_or(lines);
    let (mut earlier_attempts, retries) = (Vec::new(), retries.min(crate::limits::REPEATS));
    loop {
        let mut setting = Setting::new(runner, test, Mode::Test);
        setting.retry = earlier_attempts.len();
        let trace = runner.execute_warm(setting, lines);
        let (code, output) = (verdict(&trace), transcript::render(&trace, runner.timeout(test)));
        if code == ResultCode::FAIL && earlier_attempts.len() < retries {
            earlier_attempts.push(output);
            continue;
        }
        let code = if code == ResultCode::PASS && !earlier_attempts.is_empty() {
            ResultCode::FLAKYPASS
        } else {
            code
        };
        return TestResult {
            earlier_attempts,
            allowed_attempts: retries + 1,
            trace: Some(trace),
            ..TestResult::new(code, output)
        };
    }
}

/// Gives each line, process (`%p`) and binary (`%m`) a coverage file of its own.
fn with_profile_files(test: &Test, lines: &[RunLine]) -> Vec<RunLine> {
    let name = test.path_in_suite.to_string_lossy().replace('/', "_");
    let with_file = |(index, line): (usize, &RunLine)| {
        let setting = format!("LLVM_PROFILE_FILE={name}-%p-%m{index}.profraw");
        line.with_command(format!("export {}; {}", shell_quoted(&setting), line.command))
    };
    lines.iter().enumerate().map(with_file).collect()
}

fn verdict(trace: &Trace) -> ResultCode {
    match trace.stop {
        Some(Stop::Timeout) => ResultCode::TIMEOUT,
        Some(Stop::Interrupted) => ResultCode::SKIPPED,
        Some(Stop::Fault(_)) => ResultCode::UNRESOLVED,
        None if trace.exit_code() == 0 => ResultCode::PASS,
        None => ResultCode::FAIL,
    }
}
