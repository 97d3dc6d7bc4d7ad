//! Runs one test of a Python-defined format in a process of its own, and makes a result of its answer.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use alight_process::{self as process, Socket, Stop, Watch};
use serde::Deserialize;

use super::services::{Service, Services};
use crate::run::{Metric, ResultCode, TestResult};
use crate::run::{Workspace, job};
use crate::suite::expectations::missing_features_in_log;
use crate::suite::python::protocol::{Message, Request, Seconds, TestOverrides, WorkerSettings};
use crate::suite::python::{Channel, Failure, Host};
use crate::suite::test::{GivenName, Listing};
use crate::suite::{Context, Error, Test};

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

pub(crate) fn judge(workspace: &Workspace) -> Result<TestResult, Error> {
    let test = workspace.test;
    let Some(listing) = &test.listing else {
        let cause = "the suite's format does not take this file for a test";
        return Ok(TestResult::new(ResultCode::UNRESOLVED, cause));
    };
    match run_in_worker(workspace, listing) {
        Err(Failure::Stopped(Stop::Interrupted)) => Ok(TestResult::new(ResultCode::SKIPPED, "")),
        Err(Failure::Stopped(Stop::Timeout)) => {
            let seconds = listing.timeout.unwrap_or_default().as_secs_f64();
            let log = format!("Reached timeout of {seconds} seconds in the test's Python format");
            Ok(TestResult::new(ResultCode::TIMEOUT, log))
        }
        outcome => outcome.map_err(|failure| failure.in_file(&test.source_path())),
    }
}

fn run_in_worker(workspace: &Workspace, listing: &Listing) -> Result<TestResult, Failure> {
    let Workspace { context, test, .. } = *workspace;
    // A format that has never needed the folder is not given one.
    if !context.options.no_execute && test.output_folder().is_dir() {
        workspace.claim()?;
    }
    let host = context.python(&test.source_path()).map_err(|it| Stop::Fault(it.to_string()))?;
    let settings = &WorkerSettings {
        overrides: TestOverrides::new(test, &context.options.overrides),
        variables: job::temporary_variables(context),
    };
    let mut services = Services::new(context, Some(workspace));
    let serve = |channel: &Channel| serve(channel, context, &mut services, listing.timeout);
    let (report, status) = match Socket::CARRIES_FILES {
        true => in_fork(context, host, &Request::Fork { test: listing.id, settings }, serve)?,
        false => in_new_interpreter(context, host, listing.id, settings, serve)?,
    };
    match report? {
        Some(report) => Ok(report.into_result(test, services.judged)),
        None => Err(Stop::Fault(format!(
            "the test's Python format ended with status {} and no result",
            status?
        ))
        .into()),
    }
}

/// What came of serving a worker, and the worker's exit status.
type Ending = (Served, Result<i32, Failure>);
type Served = Result<Option<Report>, Failure>;

fn in_fork(
    context: &Context,
    host: &Host,
    request: &Request,
    serve: impl FnOnce(&Channel) -> Served,
) -> Result<Ending, Failure> {
    let watch = Watch::new(&context.shell.interrupt, None);
    let (channel, socket) = process::patiently(&watch, Channel::open)?;
    let pid = context.ask_host(host, request, Some(&socket))?;
    drop(socket);
    let report = serve(&channel);
    if !matches!(report, Ok(Some(_))) {
        process::end_adopted_group(pid);
    }
    Ok((report, context.ask_host(host, &Request::Reap { pid }, None)))
}

fn in_new_interpreter(
    context: &Context,
    host: &Host,
    test: usize,
    settings: &WorkerSettings,
    serve: impl FnOnce(&Channel) -> Served,
) -> Result<Ending, Failure> {
    let packed: String = context.ask_host(host, &Request::Pack { test }, None)?;
    let (channel, worker, _group) = host.start_worker()?;
    channel.send(&Request::RunPacked { packed: &packed, settings }, None)?;
    let report = serve(&channel);
    let status = match report {
        Ok(None) => {
            worker.wait(&Watch::new(&context.shell.interrupt, Some(GRACE))).map(|it| it.code())
        }
        _ => Ok(0),
    };
    Ok((report, status.map_err(Failure::from)))
}

/// The worker's report, or nothing if it dies first.
fn serve(
    channel: &Channel,
    context: &Context,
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
        let service = match channel.receive(&Watch::new(&context.shell.interrupt, left))? {
            None => return Ok(None),
            Some(Message::Call(call)) => Service::read(call)?,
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
            missing_features: missing_features_in_log(&data.output),
            ..Self::new(code, data.output)
        }
    }
}
