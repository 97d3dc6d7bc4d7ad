//! The one shell: runs a test's RUN lines and records what they did.

mod bash;
mod capture;
mod expand;
mod negation;
mod pipeline;
mod pump;
mod redirect;
mod resolve;
mod setting;
mod state;
mod trace;
pub(crate) mod transcript;

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;

pub use bash::journaled_check;
pub(crate) use negation::Negation;
use pipeline::{Abort, Pipeline};
use pump::Pump;
pub(crate) use redirect::standard_stream;
pub(crate) use setting::Setting;
use state::State;
pub use trace::{CheckRecord, CommandTrace, LineTrace, Trace};

use crate::os::{Environment, Group, Launch, Limits, Stop, Watch};
use crate::{Error, RunLine};
use alight_test_text::command::{self as syntax, CommandLine, Dialect, Join};

/// What RUN lines are being executed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// A verdict: stop at the first line that fails.
    Test,
    /// Every line's outcome: go on after a failure, and keep every FileCheck call.
    KeepGoing,
    /// The tools' output: like `KeepGoing`, but FileCheck always counts as passing and its input is kept.
    Capture,
}

/// Why the shell will not start a command.
enum Refusal {
    /// It is not something that the shell can do.
    Usage(String),
    /// A redirection's file cannot be opened.
    Unopenable(String),
    /// It is past one of the limits, which ends the test.
    PastLimit(String),
}

struct Shell<'a> {
    setting: &'a Setting<'a>,
    watch: &'a Watch<'a>,
    group: Group,
    /// Kept open until the test ends, for the sake of children left running.
    open_pipes: Vec<File>,
    trace: Trace,
}

impl Shell<'_> {
    fn fault(&self, line: &RunLine, cause: &str) -> Error {
        Error::at_line(&self.setting.test.source_path(), line.line, cause)
    }

    fn parse(&mut self, lines: &[RunLine]) -> Result<Vec<CommandLine>, Stop> {
        let mut parsed = Vec::new();
        for line in lines {
            let command = syntax::parse(&line.command, Dialect::Lit).map_err(|cause| {
                Stop::Fault(format!(
                    "shell parser error on {}: {}\n{}",
                    line.label(),
                    &line.command[..line.command.floor_char_boundary(crate::limits::SHOWN_OUTPUT)],
                    self.fault(line, &cause)
                ))
            })?;
            if command.has_open_quote {
                self.trace.notes.push(self.fault(line, "a quote is never closed").to_string());
            }
            parsed.push(command);
        }
        Ok(parsed)
    }

    fn run_lines(
        &mut self,
        lines: &[RunLine],
        parsed: &[CommandLine],
        environment: Environment,
    ) -> Result<(), Stop> {
        let mut state =
            State::new(self.setting.dialect, self.setting.test.exec_folder(), environment);
        for (line, parsed) in lines.iter().zip(parsed) {
            let mut commands = Vec::new();
            let outcome = self.run_line(parsed, &mut state, &mut commands);
            let last_failure =
                || commands.iter().rev().map(|command| command.exit_code).find(|code| *code != 0);
            let exit_code =
                outcome.as_ref().map_or_else(|_| last_failure().unwrap_or(1), |code| *code);
            self.trace.lines.push(LineTrace { run_line: line.clone(), exit_code, commands });
            match outcome {
                Err(Abort::Stop(Stop::Fault(cause))) => {
                    return Err(Stop::Fault(self.fault(line, &cause).to_string()));
                }
                Err(Abort::Stop(stop)) => return Err(stop),
                _ if exit_code != 0 && self.setting.mode == Mode::Test => break,
                _ => {}
            }
        }
        Ok(())
    }

    fn run_line(
        &mut self,
        line: &CommandLine,
        state: &mut State,
        traces: &mut Vec<CommandTrace>,
    ) -> Result<i32, Abort> {
        let mut exit_code = 0;
        for (index, (join, commands)) in line.pipelines.iter().enumerate() {
            if *join == if exit_code == 0 { Join::OnFailure } else { Join::OnSuccess } {
                continue;
            }
            self.watch.check()?;
            let first = traces.len();
            let mut pump = Pump::new(self.watch, &mut self.group);
            pump.warmth = self.setting.warmth;
            let outcome =
                Pipeline { setting: self.setting, state, pump: &mut pump }.run(commands, traces);
            self.trace.warm_commands += pump.warm_commands;
            self.open_pipes.extend(pump.into_open_pipes());
            traces[first..].iter_mut().for_each(|trace| trace.pipeline = index);
            if outcome.is_err() {
                self.group.end();
            }
            exit_code = outcome?;
        }
        Ok(exit_code)
    }

    /// Runs one program with no input, as the whole of `run_line`.
    fn run_program(
        &mut self,
        run_line: RunLine,
        program: &Path,
        args: &[String],
        environment: &Environment,
        mix_streams: bool,
    ) -> Result<(), Stop> {
        let cwd = self.setting.test.exec_folder();
        let mut pump = Pump::new(self.watch, &mut self.group);
        let logs = self.setting.captures().map(|capture| pump.add_log(capture));
        let child = {
            let [(input, _), (output, output_writer), (errors, errors_writer)] =
                [io::pipe()?, io::pipe()?, io::pipe()?];
            pump.read_into_log(output.into(), logs[0], None);
            pump.read_into_log(errors.into(), logs[1], None);
            let for_errors = if mix_streams { &output_writer } else { &errors_writer };
            let streams = [input.as_fd(), output_writer.as_fd(), for_errors.as_fd()];
            let launch = Launch {
                program,
                args,
                cwd: &cwd,
                environment,
                limits: &Limits::default(),
                streams,
            };
            pump.spawn(&launch, None).map_err(|error| {
                Stop::Fault(format!("cannot start {}: {error}", program.display()))
            })?
        };
        let outcome = pump.finish();
        let status = pump.status(child);
        let exit_code = status.map_or(pipeline::KILLED, |status| status.code());
        let [stdout, stderr] = logs.map(|log| pump.take_log(log));
        let signal = status.and_then(|status| status.signal());
        let command = CommandTrace {
            words: args.to_vec(),
            args: args.to_vec(),
            cwd,
            exit_code,
            signal,
            stdout,
            stderr,
            ..CommandTrace::default()
        };
        self.open_pipes.extend(pump.into_open_pipes());
        self.trace.lines.push(LineTrace { run_line, exit_code, commands: vec![command] });
        outcome
    }
}
