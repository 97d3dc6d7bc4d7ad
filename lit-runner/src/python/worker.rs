//! Runs one test of a Python-defined format in a fork of the host, and makes a result of its answer.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::channel::Channel;
use super::host::{Failure, Host};
use super::protocol::{Message, Request, Seconds, TestOverrides};
use super::services::Services;
use crate::os::{self, Stop, Watch};
use crate::test::{GivenName, Listing};
use crate::{Metric, ResultCode, Runner, Test, TestResult};

/// Formats that keep to the time limit themselves get this long to say so in their own words.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
struct Report {
    result: ResultData,
    cases: Option<Vec<(GivenName, PathBuf, ResultData)>>,
}

#[derive(Deserialize)]
struct ResultData {
    code: CodeData,
    output: String,
    elapsed: Option<Seconds>,
    metrics: Vec<(String, String, serde_json::Value)>,
    micro_results: Vec<(String, ResultData)>,
    /// The script that the result was made from.
    shell_run: Option<usize>,
}

#[derive(Deserialize)]
struct CodeData {
    name: String,
    label: String,
    is_failure: bool,
}

pub(crate) fn run_test(host: &Host, runner: &Runner, test: &Test, listing: &Listing) -> TestResult {
    match fork_and_serve(host, runner, test, listing) {
        Ok(result) => result,
        Err(Failure::Stopped(Stop::Interrupted)) => TestResult::new(ResultCode::SKIPPED, ""),
        Err(Failure::Stopped(Stop::Timeout)) => {
            let seconds = listing.timeout.unwrap_or_default().as_secs_f64();
            TestResult::new(
                ResultCode::TIMEOUT,
                format!("Reached timeout of {seconds} seconds in the test's Python format"),
            )
        }
        Err(failure) => TestResult::new(
            ResultCode::UNRESOLVED,
            failure.in_file(&test.source_path()).to_string(),
        ),
    }
}

fn fork_and_serve(
    host: &Host,
    runner: &Runner,
    test: &Test,
    listing: &Listing,
) -> Result<TestResult, Failure> {
    let variables = runner.temporary_variables().map_err(Stop::from)?;
    let (channel, socket) = Channel::open()?;
    let pid = host.ask_with(
        runner,
        &Request::Fork {
            test: listing.id,
            overrides: TestOverrides::new(test, &runner.options().overrides),
            variables,
        },
        Some(&socket),
    )?;
    drop(socket);
    let mut services = Services::new(runner);
    let report = serve(&channel, runner, &mut services, listing.timeout);
    if !matches!(report, Ok(Some(_))) {
        os::end_adopted_group(pid);
    }
    let status: Result<i32, _> = host.ask(runner, &Request::Reap { pid });
    match report? {
        Some(report) => Ok(report.into_result(test, services.judged)),
        None => Err(Stop::Fault(format!(
            "the test's Python format ended with status {} and no result",
            status?
        ))
        .into()),
    }
}

/// The worker's report, or nothing if it dies first.
fn serve(
    channel: &Channel,
    runner: &Runner,
    services: &mut Services,
    timeout: Option<Duration>,
) -> Result<Option<Report>, Failure> {
    let start = Instant::now();
    // When the latest script ended. One that began in time has its own limit, and may outlast the test's.
    let mut script_end = Duration::ZERO;
    loop {
        // As under ShTest, each retry has the whole time again.
        let retries: usize = services.judged.iter().map(|result| result.attempts() - 1).sum();
        let limit = timeout
            .map(|timeout| timeout.saturating_mul(u32::try_from(retries + 1).unwrap_or(u32::MAX)));
        let left = limit.map(|limit| {
            limit.max(script_end).saturating_add(GRACE).saturating_sub(start.elapsed())
        });
        let service = match channel.receive(&Watch::new(&runner.interrupt, left))? {
            None => return Ok(None),
            Some(Message::Call(service)) => service,
            Some(Message::Return(report)) => return Ok(Some(report)),
            Some(Message::Exit(status)) => return Err(Failure::Exit(status)),
            Some(Message::Error(cause)) => return Err(Stop::Fault(cause).into()),
        };
        let runs_commands = service.runs_commands();
        if runs_commands && limit.is_some_and(|limit| start.elapsed() > limit) {
            return Err(Stop::Timeout.into());
        }
        channel.send(&services.serve(service)?, None)?;
        if runs_commands {
            script_end = start.elapsed();
        }
    }
}

impl Report {
    fn into_result(self, test: &Test, mut judged: Vec<TestResult>) -> TestResult {
        let script = self
            .result
            .shell_run
            .filter(|index| *index < judged.len())
            .map(|index| judged.swap_remove(index));
        let mut result = TestResult::from(self.result);
        if let Some(script) = script {
            result = TestResult {
                earlier_attempts: script.earlier_attempts,
                allowed_attempts: script.allowed_attempts,
                trace: script.trace,
                ..result
            };
        }
        result.cases = self.cases.map(|cases| {
            let mut start = std::time::SystemTime::now() - result.elapsed;
            let case = |(name, path_in_suite, data): (GivenName, PathBuf, ResultData)| {
                let case = TestResult { start, ..data.into() };
                start += case.elapsed;
                (Test { given_name: Some(Arc::new(name)), path_in_suite, ..test.clone() }, case)
            };
            cases.into_iter().map(case).collect()
        });
        result
    }
}

impl From<ResultData> for TestResult {
    fn from(data: ResultData) -> Self {
        let code = ResultCode::defined(&data.code.name, &data.code.label, data.code.is_failure);
        Self {
            elapsed: data.elapsed.and_then(Seconds::duration).unwrap_or_default(),
            metrics: data
                .metrics
                .into_iter()
                .map(|(name, text, value)| Metric { name, text, value })
                .collect(),
            micro_results: data
                .micro_results
                .into_iter()
                .map(|(name, data)| (name, data.into()))
                .collect(),
            ..Self::new(code, data.output)
        }
    }
}
