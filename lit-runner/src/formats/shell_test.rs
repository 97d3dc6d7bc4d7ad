//! lit's `ShTest`: a file whose RUN lines must all succeed.

use super::Format;
use crate::os::Stop;
use crate::script::Directives;
use crate::shell::{Mode, Trace, transcript};
use crate::{Error, Overrides, ResultCode, Runner, Test, TestResult};

pub(crate) struct ShellTest;

impl Format for ShellTest {
    fn execute(&self, test: &Test, runner: &Runner) -> TestResult {
        if test.config.unsupported {
            return TestResult::new(ResultCode::UNSUPPORTED, "Test is unsupported");
        }
        judge(test, runner)
            .unwrap_or_else(|error| TestResult::new(ResultCode::UNRESOLVED, error.to_string()))
    }
}

fn judge(test: &Test, runner: &Runner) -> Result<TestResult, Error> {
    let directives = test.directives()?;
    let options = runner.options();
    let expects_failure = (options.overrides.expects_failure(test))
        .unwrap_or_else(|| !directives.xfail.that_are(true, &test.config.features).is_empty());
    if expects_failure && options.overrides.exclude_xfail {
        return Ok(TestResult::new(ResultCode::EXCLUDED, "excluding XFAIL tests"));
    }
    if let Some(reason) = reason_not_to_run(test, &directives, &options.overrides) {
        return Ok(TestResult::new(ResultCode::UNSUPPORTED, reason));
    }
    let mut result = if options.no_execute {
        TestResult::new(ResultCode::PASS, "")
    } else {
        let lines = test.expand(&directives)?;
        let retries = directives.allowed_retries.unwrap_or(test.config.retries);
        with_retries(test, runner, retries, || runner.execute(test, &lines, Mode::Test))
    };
    if expects_failure {
        result.code = result.code.expecting_failure();
    }
    Ok(result)
}

fn reason_not_to_run(
    test: &Test,
    directives: &Directives,
    overrides: &Overrides,
) -> Option<String> {
    let features = &test.config.features;
    let missing = directives.requires.that_are(false, features);
    let present = match overrides.is_unsupported(test) {
        None => directives.unsupported.that_are(true, features),
        Some(true) => vec!["lit-unsupported-marker"],
        Some(false) => Vec::new(),
    };
    if !missing.is_empty() {
        Some(format!("Test requires the following unavailable features: {}", missing.join(", ")))
    } else if !present.is_empty() {
        Some(format!(
            "Test does not support the following features and/or targets: {}",
            present.join(", ")
        ))
    } else {
        None
    }
}

fn with_retries(
    test: &Test,
    runner: &Runner,
    retries: usize,
    mut attempt: impl FnMut() -> Trace,
) -> TestResult {
    let mut earlier_attempts = Vec::new();
    loop {
        let trace = attempt();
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
            allowed_attempts: retries.saturating_add(1),
            trace: Some(trace),
            ..TestResult::new(code, output)
        };
    }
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
