//! What Python formats call back for: the parser, substitution and the shell.

use std::path::PathBuf;
use std::sync::Arc;

use alight_test_text::conditions::Features;
use serde::Deserialize;
use serde_json::{Value, json};

use super::protocol::{EnvironmentData, Seconds, SubstitutionsData};
use crate::config::Config;
use crate::formats::judge_lines;
use crate::os::Stop;
use crate::script::piecewise::{self, StepData};
use crate::shell::{Mode, Setting, Trace, transcript};
use crate::test::{GivenName, Placement, Suite};
use crate::{RunLine, Runner, Test, TestResult, bazel};
use alight_test_text::command::Dialect;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Service {
    /// Where to write what belongs at a path.
    Writable {
        path: PathBuf,
    },
    Parse {
        path: PathBuf,
        text: String,
    },
    Paths {
        source: String,
        folder: String,
        base: String,
    },
    Expand {
        steps: Vec<StepData>,
        substitutions: SubstitutionsData,
        features: Features,
        recursion_limit: Option<usize>,
    },
    /// Runs a script as `ShTest` does, to a verdict.
    Judge {
        job: Job,
        retries: usize,
    },
    /// Runs a script once. With `kept`, the answer has that much of its own output in place of the log.
    RunScript {
        job: Job,
        kept: Option<usize>,
    },
    RunProgram {
        place: Place,
        command: Vec<String>,
        timeout: Seconds,
        kept: Option<usize>,
    },
}

impl Service {
    pub fn runs_commands(&self) -> bool {
        matches!(self, Self::Judge { .. } | Self::RunScript { .. } | Self::RunProgram { .. })
    }
}

/// Where commands run. Formats change a test's settings as they go, and make up tests of their own.
#[derive(Deserialize)]
pub(super) struct Place {
    name: GivenName,
    path: PathBuf,
    source_root: PathBuf,
    cwd: PathBuf,
    output_base: PathBuf,
    environment: EnvironmentData,
    /// The values of the suite's substitutions, which say whose `FileCheck` a path is.
    substitutions: SubstitutionsData,
}

#[derive(Deserialize)]
pub(super) struct Job {
    place: Place,
    /// Each with its label.
    commands: Vec<(String, String)>,
    external: bool,
    pipefail: bool,
    timeout: Seconds,
    per_test_coverage: bool,
}

/// A value, or a refusal that Python raises as an exception.
type Reply = Result<Value, String>;

pub(super) struct Services<'a> {
    runner: &'a Runner,
    /// Python's results name these by index, to keep their attempts and traces.
    pub judged: Vec<TestResult>,
}

impl<'a> Services<'a> {
    pub fn new(runner: &'a Runner) -> Self {
        Self { runner, judged: Vec::new() }
    }

    /// Fails if the run is interrupted, so that Python never takes half a script for a whole one.
    pub fn serve(&mut self, service: Box<Service>) -> Result<Reply, Stop> {
        let reply = match *service {
            Service::Writable { path } => {
                serde_json::to_value(bazel::writable(path)).map_err(|error| error.to_string())
            }
            Service::Parse { path, text } => piecewise::parse(&text, &path)
                .map(|parsed| json!(parsed))
                .map_err(|error| error.to_string()),
            Service::Paths { source, folder, base } => {
                Ok(json!(piecewise::path_substitutions(source, folder, &base)))
            }
            Service::Expand { steps, substitutions, features, recursion_limit } => {
                let config = Config {
                    substitutions: substitutions.into(),
                    features,
                    recursion_limit,
                    ..Config::new(self.runner.options())
                };
                piecewise::expand(steps, &config).map(Value::from)
            }
            Service::Judge { job, retries } => Ok(self.judge(job, retries)),
            Service::RunScript { job, kept } => self.run_script(job, kept),
            Service::RunProgram { place, command, timeout, kept } => {
                let test = place.into_test(Config {
                    timeout: timeout.duration(),
                    ..Config::new(self.runner.options())
                });
                let trace = self.setting(&test, kept).execute_program(&command);
                outcome(&trace, raw_output(&trace))
            }
        };
        if self.runner.is_interrupted() { Err(Stop::Interrupted) } else { Ok(reply) }
    }

    fn judge(&mut self, job: Job, retries: usize) -> Value {
        let (test, lines) = job.into_script(self.runner);
        let result = judge_lines(&test, self.runner, &lines, retries);
        let reply = json!({"id": self.judged.len(), "code": result.code.name(), "output": result.output, "attempts": result.attempts()});
        self.judged.push(result);
        reply
    }

    fn run_script(&self, job: Job, kept: Option<usize>) -> Reply {
        let (test, lines) = job.into_script(self.runner);
        let trace = self.setting(&test, kept).execute(&lines);
        outcome(
            &trace,
            if kept.is_some() {
                raw_output(&trace)
            } else {
                (transcript::commands(&trace), String::new())
            },
        )
    }

    fn setting<'t>(&'t self, test: &'t Test, kept: Option<usize>) -> Setting<'t> {
        let mut setting = Setting::new(self.runner, test, Mode::Test);
        setting.shown_output = kept.unwrap_or(setting.shown_output);
        setting
    }
}

fn raw_output(trace: &Trace) -> (String, String) {
    match &trace.bash {
        Some(bash) => (bash.stdout.clone(), bash.stderr.clone()),
        None => trace.commands().map(|command| (&*command.stdout, &*command.stderr)).unzip(),
    }
}

fn outcome(trace: &Trace, (out, err): (String, String)) -> Reply {
    match &trace.stop {
        Some(Stop::Fault(cause)) => Err(cause.clone()),
        stop => Ok(
            json!({"out": out, "err": err, "status": trace.exit_code(), "timed_out": stop.is_some()}),
        ),
    }
}

impl Place {
    fn into_test(self, config: Config) -> Test {
        let config = Arc::new(Config {
            environment: self.environment.into(),
            substitutions: self.substitutions.into(),
            ..config
        });
        let suite = Suite {
            folder: Default::default(),
            name: self.name.parts.suite.clone(),
            source_root: self.source_root,
            exec_root: self.cwd.clone(),
            config: Arc::clone(&config),
        };
        let mut test = Test::new(&Arc::new(suite), self.path, &config);
        test.given_name = Some(Arc::new(self.name));
        test.placement =
            Some(Arc::new(Placement { exec_folder: self.cwd, output_base: self.output_base }));
        test
    }
}

impl Job {
    fn into_script(self, runner: &Runner) -> (Test, Vec<RunLine>) {
        let config = Config {
            shell: if self.external { Dialect::Bash } else { Dialect::Lit },
            pipefail: self.pipefail,
            timeout: self.timeout.duration(),
            per_test_coverage: self.per_test_coverage,
            ..Config::new(runner.options())
        };
        let lines = self
            .commands
            .into_iter()
            .map(|(label, command)| piecewise::labelled_line(label, command));
        (self.place.into_test(config), lines.collect())
    }
}
