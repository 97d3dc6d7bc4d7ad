//! lit's `ShTest`: a file whose RUN lines must all succeed.

use alight_process::{Layouts, Stop};
use alight_shell::{Job, Mode, Trace, transcript};
use alight_test_text::RunLine;
use alight_test_text::command::shell_quoted;

use super::{ResultCode, TestResult, Workspace, job};
use crate::suite::expectations::Unsupported;
use crate::suite::{Context, Error, Test, limits};

pub(super) fn judge(workspace: &Workspace) -> Result<TestResult, Error> {
    let Workspace { context, test, .. } = *workspace;
    if test.config.unsupported {
        return Ok(Unsupported::ByConfiguration.into());
    }
    let (directives, options) = (test.directives()?, &context.options);
    let is_marked = test.has_xfail(&directives)?;
    let expects_failure = options.overrides.expects_failure(test).unwrap_or(is_marked);
    if expects_failure && options.overrides.exclude_xfail {
        return Ok(TestResult::new(ResultCode::EXCLUDED, "excluding XFAIL tests"));
    }
    if let Some(reason) = test.unsupported_by(&directives, &options.overrides)? {
        return Ok(reason.into());
    }
    let mut result = if options.no_execute {
        TestResult::new(ResultCode::PASS, "")
    } else {
        let lines = test.chosen_lines(test.expand(&directives)?, &options.run_lines)?;
        let retries = directives.allowed_retries.unwrap_or(test.config.retries);
        match workspace.claim() {
            Ok(()) => judge_lines(context, test, &lines, retries, &workspace.layouts, &|| {
                workspace.clear()
            }),
            Err(stop) => of_trace(stop.into(), None),
        }
    };
    if expects_failure {
        result.code = result.code.expecting_failure();
    }
    Ok(result)
}

/// Runs expanded lines until they pass or have no retries left. XFAIL is the caller's to apply.
pub(super) fn judge_lines(
    context: &Context,
    test: &Test,
    lines: &[RunLine],
    retries: usize,
    layouts: &Layouts,
    start_afresh: &dyn Fn() -> Result<(), Stop>,
) -> TestResult {
    let covered = test.config.per_test_coverage.then(|| with_profile_files(test, lines));
    let lines = covered.as_deref().unwrap_or(lines);
    let (mut earlier_attempts, retries) = (Vec::new(), retries.min(limits::REPEATS));
    loop {
        let job = Job { retry: earlier_attempts.len(), ..job::of_test(context, test, Mode::Test) };
        let timeout = job.timeout;
        let mut result =
            of_trace(job::run(context, test, job, lines, layouts, start_afresh), timeout);
        if result.code == ResultCode::FAIL && earlier_attempts.len() < retries {
            earlier_attempts.push(result.output);
            continue;
        }
        if result.code == ResultCode::PASS && !earlier_attempts.is_empty() {
            result.code = ResultCode::FLAKYPASS;
        }
        return TestResult { earlier_attempts, allowed_attempts: retries + 1, ..result };
    }
}

/// Gives each line, process (`%p`) and binary (`%m`) a coverage file of its own.
fn with_profile_files(test: &Test, lines: &[RunLine]) -> Vec<RunLine> {
    let name = test.path_as_name().replace('/', "_");
    let with_file = |(index, line): (usize, &RunLine)| {
        let setting = format!("LLVM_PROFILE_FILE={name}-%p-%m{index}.profraw");
        line.with_command(format!("export {}; {}", shell_quoted(&setting), line.command))
    };
    lines.iter().enumerate().map(with_file).collect()
}

fn of_trace(trace: Trace, timeout: Option<std::time::Duration>) -> TestResult {
    let code = match trace.stop() {
        Some(Stop::Timeout) => ResultCode::TIMEOUT,
        Some(Stop::Interrupted) => ResultCode::SKIPPED,
        Some(Stop::Fault(_)) => ResultCode::UNRESOLVED,
        None if trace.exit_code() == 0 => ResultCode::PASS,
        None => ResultCode::FAIL,
    };
    let log = transcript::render(&trace, timeout);
    TestResult { trace: Some(trace), ..TestResult::new(code, log) }
}
