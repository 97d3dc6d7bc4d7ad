//! What Python formats call back for: the parser, substitution and the shell.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use alight_process::{Layouts, Stop};
use alight_shell::{Mode, Trace, Work, transcript};
use alight_test_text::RunLine;
use alight_test_text::command::Dialect;
use alight_test_text::conditions::Features;
use alight_test_text::keywords::split_conditions;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::run::TestResult;
use crate::run::shell_test::judge_lines;
use crate::run::{Workspace, job};
use crate::suite::config::Config;
use crate::suite::expectations::Unsupported;
use crate::suite::python::malformed;
use crate::suite::python::protocol::{EnvironmentData, Reply, Seconds, SubstitutionsData};
use crate::suite::script::piecewise::{self, StepData};
use crate::suite::test::{GivenName, Placement, Suite};
use crate::suite::{Context, Test, bazel};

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
    /// The next line of a format's own keyword that is like RUN or DEFINE.
    Join {
        last: Option<StepData>,
        next: StepData,
    },
    /// The same for one like REQUIRES.
    Conditions {
        open: Option<String>,
        text: String,
    },
    /// Why a test is not to run, if it is not.
    Unsupported {
        missing: Vec<String>,
        present: Vec<String>,
        limits: Vec<String>,
    },
    Paths {
        source: String,
        folder: String,
        base: String,
        has_slashes: bool,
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
    pub fn read(call: Value) -> Result<Self, Stop> {
        serde_json::from_value(call).map_err(malformed)
    }

    /// What the format has made `%t` start with.
    fn output_base(&self) -> Option<&Path> {
        match self {
            Self::Paths { base, .. } => Some(base.as_ref()).filter(|_| !base.is_empty()),
            Self::Judge { job, .. } | Self::RunScript { job, .. } => Some(&job.place.output_base),
            _ => None,
        }
    }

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
    /// The values of the suite's substitutions, which say whether it expects a program at a path.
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

/// Answers a call that a configuration makes, which belongs to no test.
pub(crate) fn serve_configuration(context: &Context, call: Value) -> Result<Reply, Stop> {
    Services::new(context, None).serve(Service::read(call)?)
}

pub(super) struct Services<'a> {
    context: &'a Context,
    workspace: Option<&'a Workspace<'a>>,
    /// Python's results name these by index, to keep their attempts and traces.
    pub judged: Vec<TestResult>,
}

impl<'a> Services<'a> {
    pub fn new(context: &'a Context, workspace: Option<&'a Workspace>) -> Self {
        Self { context, workspace, judged: Vec::new() }
    }

    /// Fails if the run is interrupted, so that Python never takes half a script for a whole one.
    pub fn serve(&mut self, service: Service) -> Result<Reply, Stop> {
        if let Some((workspace, base)) = self.workspace.zip(service.output_base()) {
            workspace.claim_chosen(&std::path::absolute(base)?)?;
        }
        let reply = match service {
            Service::Writable { path } => {
                serde_json::to_value(bazel::writable(path)).map_err(|error| error.to_string())
            }
            Service::Parse { path, text } => piecewise::parse(&text, &path)
                .map(|parsed| json!(parsed))
                .map_err(|error| error.to_string()),
            Service::Join { last, next } => piecewise::join(last, next).map(|steps| json!(steps)),
            Service::Conditions { open, text } => Ok(json!(split_conditions(open, &text))),
            Service::Unsupported { missing, present, limits } => {
                Ok(json!(Unsupported::first_of(missing, present, limits).map(|it| it.to_string())))
            }
            Service::Paths { source, folder, base, has_slashes } => {
                Ok(json!(piecewise::path_substitutions(source, folder, &base, has_slashes)))
            }
            Service::Expand { steps, substitutions, features, recursion_limit } => {
                let config = Config {
                    substitutions: substitutions.into(),
                    features,
                    recursion_limit,
                    ..Config::new(&self.context.options)
                };
                piecewise::expand(steps, &config).map(Value::from)
            }
            Service::Judge { job, retries } => Ok(self.judge(job, retries)),
            Service::RunScript { job, kept } => self.run_script(job, kept),
            Service::RunProgram { place, command, timeout, kept } => {
                let test = place.into_test(Config {
                    timeout: timeout.duration(),
                    ..Config::new(&self.context.options)
                });
                let trace = self.run(&test, Work::Program(&command), kept);
                outcome(&trace, raw_output(&trace))
            }
        };
        if self.context.is_interrupted() { Err(Stop::Interrupted) } else { Ok(reply) }
    }

    fn judge(&mut self, job: Job, retries: usize) -> Value {
        let (test, lines) = job.into_script(self.context);
        let own = Layouts::default();
        let layouts = self.workspace.map_or(&own, |workspace| &workspace.layouts);
        // Only the format knows which files it has prepared.
        let result = judge_lines(self.context, &test, &lines, retries, layouts, &|| Ok(()));
        let reply = json!({"id": self.judged.len(), "code": result.code.name(), "output": result.output, "attempts": result.attempts()});
        self.judged.push(result);
        reply
    }

    fn run_script(&self, job: Job, kept: Option<usize>) -> Reply {
        let (test, lines) = job.into_script(self.context);
        let trace = self.run(&test, Work::Lines(&lines), kept);
        outcome(
            &trace,
            if kept.is_some() {
                raw_output(&trace)
            } else {
                (transcript::commands(&trace), String::new())
            },
        )
    }

    fn run(&self, test: &Test, work: Work, kept: Option<usize>) -> Trace {
        let mut job = job::of_test(self.context, test, Mode::Test);
        job.shown_output = kept.unwrap_or(job.shown_output);
        // The format reads what bash prints, its trace of the commands included.
        job.needs_real_bash = kept.is_some();
        self.context.shell.run(&job, work)
    }
}

fn raw_output(trace: &Trace) -> (String, String) {
    match &trace.bash {
        Some(bash) => (bash.stdout.clone(), bash.stderr.clone()),
        None => trace.commands().map(|command| (&*command.stdout, &*command.stderr)).unzip(),
    }
}

fn outcome(trace: &Trace, (out, err): (String, String)) -> Reply {
    match trace.stop() {
        Some(Stop::Fault(_)) => Err(trace.stop_cause().unwrap_or_default().to_owned()),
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
    fn into_script(self, context: &Context) -> (Test, Vec<RunLine>) {
        let config = Config {
            shell: if self.external { Dialect::Bash } else { Dialect::Lit },
            pipefail: self.pipefail,
            timeout: self.timeout.duration(),
            per_test_coverage: self.per_test_coverage,
            ..Config::new(&context.options)
        };
        let lines = self
            .commands
            .into_iter()
            .map(|(label, command)| piecewise::labelled_line(label, command));
        (self.place.into_test(config), lines.collect())
    }
}
