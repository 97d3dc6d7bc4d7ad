//! Runs one pipeline. Programs start first; built-ins then take their turns on this thread.

use std::fs::File;
use std::path::Path;

use alight_process::{self as process, ChildId, InputId, Launch, LogId, Pump, Status, Stop};
use alight_test_text::command::{Command, Dialect};

use crate::builtins::{Builtin, Invocation};
use crate::capture::Capture;
use crate::redirect::{Stream, Streams, effect};
use crate::resolve::{Action, Resolved, resolve};
use crate::session::{Context, Refusal};
use crate::state::State;
use crate::{CommandTrace, Mode, warm};

/// What ends a RUN line on the spot, whatever `||` or `;` follows.
pub(crate) enum Abort {
    /// The shell refused a command, whose trace says why.
    Refused,
    Stop(Stop),
}

impl<T: Into<Stop>> From<T> for Abort {
    fn from(stop: T) -> Self {
        Self::Stop(stop.into())
    }
}

/// A built-in's exit code, and what it printed to standard output and error.
type Ending = (i32, [Vec<u8>; 2]);

const REFUSED: i32 = 127;
pub(crate) const KILLED: i32 = -9;

/// What starting one program takes for a moment, with a trial if it is to be held.
pub(crate) const DESCRIPTORS_TO_START: usize = 8;

/// The most that the pipeline has open at once. Each program keeps its three streams and its ending.
pub(crate) fn descriptors(commands: &[Command]) -> usize {
    DESCRIPTORS_TO_START + commands.iter().map(|command| 4 + command.redirects.len()).sum::<usize>()
}

struct Stage {
    command: Resolved,
    streams: Streams,
    trace: CommandTrace,
    stdout: LogId,
    stderr: LogId,
    /// For a built-in after a program: the pipe from it, and that program's log.
    piped_input: Option<(InputId, LogId)>,
    /// For a built-in before a program: the pipe to it.
    piped_output: Option<File>,
    progress: Progress,
}

enum Progress {
    Waiting,
    Running(ChildId),
    Ended(Status),
    Refused,
}

pub(crate) struct Pipeline<'a, 'p> {
    pub context: &'p Context<'a>,
    pub state: &'p mut State,
    pub pump: &'p mut Pump<'a, Capture<'a>>,
    pub warm_commands: &'p mut usize,
}

impl Pipeline<'_, '_> {
    /// Adds a trace for each command to `traces`, and returns the pipeline's exit code.
    pub fn run(
        &mut self,
        commands: &[Command],
        traces: &mut Vec<CommandTrace>,
    ) -> Result<i32, Abort> {
        let _released = self.context.shell.release_tools(commands.iter().flat_map(written_words));
        let mut stages = Vec::new();
        for command in commands {
            let words = command.words.iter().map(|word| word.text.clone()).collect();
            let trace =
                CommandTrace { words, cwd: self.state.cwd.clone(), ..CommandTrace::default() };
            match self.prepare(command, commands.len() == 1) {
                Ok((command, streams)) => stages.push(self.stage(command, streams, trace)),
                Err(Refusal::Usage(stderr)) => {
                    traces.push(CommandTrace { stderr, exit_code: REFUSED, ..trace });
                    return Err(Abort::Refused);
                }
                // The line that should have made the file has failed, and those after this may not.
                Err(Refusal::Unopenable(stderr)) if self.context.job.mode == Mode::KeepGoing => {
                    self.context.watch.check()?;
                    traces.push(CommandTrace { stderr, exit_code: 1, ..trace });
                    return Err(Abort::Refused);
                }
                Err(Refusal::Unopenable(cause) | Refusal::Fault(cause)) => {
                    return Err(self
                        .context
                        .watch
                        .check()
                        .err()
                        .unwrap_or(Stop::Fault(cause))
                        .into());
                }
            }
        }
        let outcome = self
            .start_programs(&mut stages)
            .and_then(|()| self.run_builtins(&mut stages))
            .and_then(|()| Ok(self.pump.finish()?));
        let first = traces.len();
        traces.extend(stages.into_iter().filter_map(|stage| self.conclude(stage)));
        outcome?;
        let mut codes = traces[first..].iter().rev().map(|trace| trace.exit_code);
        Ok(if self.context.job.pipefail { codes.find(|code| *code != 0) } else { codes.next() }
            .unwrap_or(0))
    }

    fn prepare(&self, command: &Command, is_alone: bool) -> Result<(Resolved, Streams), Refusal> {
        let mut resolved = resolve(command, is_alone, self.state, self.context)?;
        // lit does not look at the redirections of these commands, so it refuses none.
        let is_lenient = matches!(resolved.action, Action::State(_));
        let dialect = self.state.dialect;
        let redirects =
            command.redirects.iter().filter(|it| !is_lenient || effect(it, dialect).is_some());
        match Streams::open(redirects, self.state.dialect, &self.state.cwd, self.context.watch) {
            Err(Refusal::Unopenable(message))
                if dialect == Dialect::Bash && self.context.watch.check().is_ok() =>
            {
                resolved.action = Action::Fail { message, code: 1 };
                resolved.negations.clear();
                Ok((resolved, Streams::default()))
            }
            // lit expands a command's globs once it has made the files that the command writes.
            Ok(streams)
                if dialect == Dialect::Lit
                    && !streams.written.is_empty()
                    && command.words.iter().any(|word| word.glob.is_some()) =>
            {
                Ok((resolve(command, is_alone, self.state, self.context)?, streams))
            }
            streams => Ok((resolved, streams?)),
        }
    }

    fn stage(&mut self, command: Resolved, streams: Streams, trace: CommandTrace) -> Stage {
        let [stdout, stderr] = self.context.captures().map(|capture| self.pump.add_log(capture));
        Stage {
            command,
            streams,
            trace,
            stdout,
            stderr,
            piped_input: None,
            piped_output: None,
            progress: Progress::Waiting,
        }
    }

    fn start_programs(&mut self, stages: &mut [Stage]) -> Result<(), Abort> {
        // The pipe from the stage before, if that is a program, and its log.
        let mut upstream: Option<(File, LogId)> = None;
        for index in 0..stages.len() {
            if !matches!(stages[index].command.action, Action::Program(_)) {
                stages[index].piped_input =
                    upstream.take().map(|(pipe, log)| (self.pump.collect(pipe), log));
                continue;
            }
            let (input, unread_log) = match upstream.take() {
                Some((pipe, log)) => (pipe, Some(log)),
                None => {
                    let (reader, writer) = self.pipe()?;
                    if let Some(builtin) = stages[..index].last_mut() {
                        builtin.piped_output = Some(writer);
                    }
                    (reader, None)
                }
            };
            let stage = &mut stages[index];
            let (output, output_writer) = self.pipe()?;
            let (errors, errors_writer) = self.pipe()?;
            self.spawn(stage, [&input, &output_writer, &errors_writer])?;
            self.pump.read_into_log(errors, stage.stderr, None);
            // lit reads what a command leaves unread, so the writer never meets a broken pipe.
            if let (Some(log), Progress::Running(child), Dialect::Lit) =
                (unread_log, &stage.progress, self.state.dialect)
            {
                self.pump.read_into_log(input, log, Some(*child));
            }
            upstream = Some((output, stage.stdout));
        }
        if let Some((pipe, log)) = upstream {
            self.pump.read_into_log(pipe, log, None);
        }
        Ok(())
    }

    fn pipe(&self) -> Result<(File, File), Stop> {
        process::pipe(self.context.watch).map_err(|error| self.context.watch.explain(error))
    }

    fn spawn(&mut self, stage: &mut Stage, standard: [&File; 3]) -> Result<(), Abort> {
        let Resolved {
            action: Action::Program(program), args, negations, environment, limits, ..
        } = &stage.command
        else {
            return Ok(());
        };
        let streams = stage.streams.targets.each_ref().map(|target| match target {
            Stream::Standard(index) => standard[*index],
            Stream::File(file) => &**file,
        });
        let environment = environment.as_ref().unwrap_or(&self.state.environment);
        let mut start =
            |launch: &Launch| start(self.context, self.pump, launch, self.warm_commands);
        let launch = Launch { program, args, cwd: &self.state.cwd, environment, limits, streams };
        let is_under_not = negations.last().is_some_and(|negation| negation.is_program());
        let spawned = match start(&launch) {
            // bash takes an executable that is no program for a script of its own.
            Err(error)
                if self.state.dialect == Dialect::Bash
                    && process::is_of_unknown_format(&error)
                    && !is_under_not
                    && let Some(bash) = crate::bash::program(environment) =>
            {
                let script =
                    [bash.as_path(), program].map(|path| path.to_string_lossy().into_owned());
                start(&Launch { program: &bash, args: &[&script, &args[1..]].concat(), ..launch })
            }
            spawned => spawned,
        };
        match spawned {
            Ok(child) => {
                stage.progress = Progress::Running(child);
                if is_under_not {
                    let stream = process::patiently(self.context.watch, || streams[2].try_clone());
                    self.pump.report_crash(child, stream?);
                }
            }
            Err(error) => {
                self.context.watch.check()?;
                let cause =
                    format!("Could not create process ({}) due to {error}", program.display());
                if self.state.dialect == Dialect::Lit && !is_under_not {
                    return self.refuse(stage, &cause);
                }
                self.pump.log(stage.stderr, cause.as_bytes())?;
                stage.progress = Progress::Ended(Status::Exited(126));
            }
        }
        Ok(())
    }

    fn refuse(&mut self, stage: &mut Stage, cause: &str) -> Result<(), Abort> {
        stage.progress = Progress::Refused;
        self.pump.log(stage.stderr, cause.as_bytes())?;
        Err(Abort::Refused)
    }

    fn run_builtins(&mut self, stages: &mut [Stage]) -> Result<(), Abort> {
        let (last, mut carried) = (stages.len() - 1, Vec::new());
        for (index, stage) in stages.iter_mut().enumerate() {
            let input = std::mem::take(&mut carried);
            let failure =
                |message: &str, code| (code, [Vec::new(), format!("{message}\n").into_bytes()]);
            let (code, printed) = match &stage.command.action {
                Action::Program(_) => continue,
                Action::Fail { message, code } => failure(message, *code),
                Action::State(command) => match command(self.state, &stage.command.args[1..]) {
                    Ok(()) => Default::default(),
                    Err(message) if self.state.dialect == Dialect::Bash => failure(&message, 1),
                    Err(message) => return self.refuse(stage, &message),
                },
                &Action::Builtin(builtin) => match self.invoke(builtin, stage, input)? {
                    Ok(ending) => ending,
                    Err(message) => return self.refuse(stage, &message),
                },
            };
            if let Some((input, log)) = stage.piped_input {
                self.pump.abandon(input, log)?;
            }
            let output = self.deliver(stage, printed)?;
            stage.progress = Progress::Ended(Status::Exited(code));
            match stage.piped_output.take() {
                Some(pipe) => self.pump.feed(pipe, output)?,
                None if index == last => self.pump.log(stage.stdout, &output)?,
                None => carried = output,
            }
        }
        Ok(())
    }

    /// The inner error is why the built-in refused its arguments.
    fn invoke(
        &mut self,
        builtin: Builtin,
        stage: &mut Stage,
        mut carried: Vec<u8>,
    ) -> Result<Result<Ending, String>, Stop> {
        let watch = self.context.watch;
        let mut read_stdin = || match (&stage.streams.targets[0], stage.piped_input) {
            (Stream::File(file), _) => process::read_file(file, watch),
            (Stream::Standard(_), Some((input, _))) => {
                self.pump.read_to_end(input).map_err(|stop| watch.defer(stop))
            }
            (Stream::Standard(_), None) => Ok(std::mem::take(&mut carried)),
        };
        let environment = stage.command.environment.as_ref().unwrap_or(&self.state.environment);
        let cwd: &Path = &self.state.cwd;
        let mut invocation =
            Invocation::new(&stage.command.args, cwd, environment, watch, &mut read_stdin);
        invocation.keeps_stdin = self.context.job.mode == Mode::Capture;
        let code = builtin(&mut invocation);
        stage.trace.check = invocation.check;
        let printed = [invocation.stdout, invocation.stderr];
        watch.check()?;
        if let (Some(check), Mode::Test) = (&stage.trace.check, self.context.job.mode) {
            crate::trace::require_verdict(&check.call)?;
        }
        Ok(code.map(|code| (code, printed)))
    }

    /// Sends what a built-in printed to its files and error log, and returns what goes down the pipeline.
    fn deliver(&mut self, stage: &Stage, printed: [Vec<u8>; 2]) -> Result<Vec<u8>, Stop> {
        let mut output = Vec::new();
        for (bytes, target) in printed
            .into_iter()
            .zip(&stage.streams.targets[1..])
            .filter(|(bytes, _)| !bytes.is_empty())
        {
            match target {
                Stream::File(file) => process::write_file(file, &bytes, self.context.watch)?,
                Stream::Standard(1) if output.is_empty() => output = bytes,
                Stream::Standard(1) => output.extend(bytes),
                Stream::Standard(_) => self.pump.log(stage.stderr, &bytes)?,
            }
        }
        Ok(output)
    }

    fn conclude(&mut self, stage: Stage) -> Option<CommandTrace> {
        let Stage { command, mut trace, .. } = stage;
        let status = match stage.progress {
            Progress::Running(child) => self.pump.status(child),
            Progress::Ended(status) => Some(status),
            Progress::Waiting if self.context.watch.check().is_ok() => return None,
            Progress::Waiting | Progress::Refused => None,
        };
        trace.was_stopped = status.is_none() && !matches!(stage.progress, Progress::Refused);
        trace.signal = status.and_then(Status::signal);
        trace.exit_code = match status {
            Some(_) if self.context.job.mode == Mode::Capture && trace.check.is_some() => 0,
            Some(status) => command
                .negations
                .iter()
                .rev()
                .fold(status, |status, negation| negation.apply(status))
                .code(),
            None if trace.was_stopped => KILLED,
            None => REFUSED,
        };
        if trace.exit_code != 0 {
            let shown = self.context.job.shown_output;
            let excerpts = stage
                .streams
                .written
                .iter()
                .filter_map(|file| Some((file.name.clone(), file.excerpt(shown).ok()?)));
            trace.redirected = excerpts.collect();
        } else if self.context.job.mode == Mode::Test {
            // Lint looks at the input of a call whose `-NOT`s leave some of it unsearched.
            trace.check.take_if(|check| {
                !check.call.check_file().is_some_and(alight_test_text::misreadings::may_skip_text)
            });
        }
        let text = |log| self.pump.take_log(log).map(Capture::into_text).unwrap_or_default();
        [trace.stdout, trace.stderr] = [stage.stdout, stage.stderr].map(text);
        (trace.args, trace.stood_in_for) = (command.args, command.stands_in_for);
        Some(trace)
    }
}

fn written_words(command: &Command) -> impl Iterator<Item = &str> {
    let targets =
        command.redirects.iter().filter(|it| it.operator != "<").map(|it| &*it.target.text);
    warm::written_words(command.words.iter().map(|word| &*word.text).collect(), targets)
}

/// Starts `launch` warm if it can, and counts that.
fn start(
    context: &Context,
    pump: &mut Pump<Capture>,
    launch: &Launch,
    warm_commands: &mut usize,
) -> std::io::Result<ChildId> {
    let fork = context.job.warming.as_ref().and_then(|warming| {
        let is_eager = warming.eagerness(launch.program)?;
        pump.fork(launch, &context.shell.warm_tools, warming.layouts, is_eager)
    });
    *warm_commands += usize::from(fork.is_some());
    fork.map_or_else(|| pump.spawn(launch), Ok)
}
