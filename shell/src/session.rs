//! One job's time in the shell: its RUN lines in turn, or its one program.

use std::cell::Cell;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use alight_process::{
    self as process, Allowance, Environment, Group, Launch, Limits, Pump, Stop, Watch,
};
use alight_test_text::RunLine;
use alight_test_text::command::{self, CommandLine, Dialect, Join};

use crate::capture::Capture;
use crate::launchers::ToolFolders;
use crate::pipeline::{self, Abort, Pipeline};
use crate::state::State;
use crate::{
    CommandTrace, Halt, Job, LineTrace, Mode, NAME_VARIABLE, Shell, Trace, Work, bash, limits,
};

/// Why the shell will not start a command.
pub(crate) enum Refusal {
    /// It is not something that the shell can do.
    Usage(String),
    /// A redirection's file cannot be opened.
    Unopenable(String),
    /// It is past one of the limits or cannot be judged, which ends the job.
    Fault(String),
}

/// What stays the same through a job.
pub(crate) struct Context<'a> {
    pub shell: &'a Shell,
    pub job: &'a Job<'a>,
    pub watch: &'a Watch<'a>,
    pub tool_folders: Arc<ToolFolders>,
    commands_begun: Cell<usize>,
}

impl<'a> Context<'a> {
    /// Logs for the next command's standard output and error.
    pub fn captures(&self) -> [Capture<'a>; 2] {
        let number = self.commands_begun.replace(self.commands_begun.get() + 1) + 1;
        ["stdout", "stderr"].map(|stream| Capture::new(self.job, number, stream))
    }
}

pub(crate) struct Session<'a> {
    pub context: Context<'a>,
    pub group: Group,
    /// Kept open until the job ends, for the sake of children left running.
    open_pipes: Vec<File>,
    pub trace: Trace,
}

impl<'a> Session<'a> {
    pub fn new(shell: &'a Shell, job: &'a Job, watch: &'a Watch) -> Self {
        let (tool_folders, commands_begun, group, open_pipes, trace) = Default::default();
        let context = Context { shell, job, watch, tool_folders, commands_begun };
        Self { context, group, open_pipes, trace }
    }

    pub fn run(&mut self, work: Work) -> Result<(), Halt> {
        let (job, environment) = (self.context.job, self.environment()?);
        let lines = match work {
            Work::Lines(lines) => lines,
            Work::Program(args) => return Ok(self.run_alone(args, &environment)?),
        };
        let parsed = match job.dialect {
            Dialect::Lit => self.parse(lines)?,
            Dialect::Bash if job.accepts_cmd && bash::program(&environment).is_none() => {
                return Ok(self.run_batch_file(lines, environment)?);
            }
            Dialect::Bash => match bash::parse_if_alike(lines, &environment) {
                Some(parsed) if !job.needs_real_bash && job.bash_wrapper.is_empty() => parsed,
                _ => return Ok(self.run_bash(lines, environment)?),
            },
        };
        self.run_lines(lines, &parsed, environment)
    }

    /// The job's variables, with its tools and the stand-ins on PATH for programs that start programs.
    fn environment(&mut self) -> Result<Environment, Stop> {
        let Context { shell, job, .. } = self.context;
        self.context.tool_folders = shell.launchers.tool_folders(shell, job)?;
        let mut first =
            Vec::from_iter(self.context.tool_folders.values().map(|it| it.path.clone()));
        if job.relies_on_stand_ins {
            first.push(shell.launchers.stand_in_folder(shell, job)?);
        }
        let mut environment = job.environment.clone();
        environment.insert(NAME_VARIABLE.to_owned(), job.name.clone().into());
        if !first.is_empty() {
            process::extend_search_path(&mut environment, &first, &[]);
        }
        Ok(environment)
    }

    fn parse(&mut self, lines: &[RunLine]) -> Result<Vec<CommandLine>, Halt> {
        let (job, mut parsed) = (self.context.job, Vec::new());
        for line in lines {
            let command = command::parse(&line.command, Dialect::Lit).map_err(|cause| {
                let shown = &line.command[..line.command.floor_char_boundary(limits::SHOWN_OUTPUT)];
                let heading = format!("shell parser error on {}: {shown}\n", line.label());
                Halt::at_line(job, line, &heading, cause)
            })?;
            if command.has_open_quote {
                self.trace.notes.push(job.located(line.line, "a quote is never closed"));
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
    ) -> Result<(), Halt> {
        let job = self.context.job;
        let mut state = State::new(job.dialect, job.folder.clone(), environment);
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
                    return Err(Halt::at_line(job, line, "", cause));
                }
                Err(Abort::Stop(stop)) => return Err(stop.into()),
                _ if exit_code != 0 && job.mode == Mode::Test => break,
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
            self.context.watch.check()?;
            let _allowance = Allowance::of(pipeline::descriptors(commands), self.context.watch)?;
            let (first, warm_commands) = (traces.len(), &mut self.trace.warm_commands);
            let mut pump =
                Pump::new(self.context.watch, &mut self.group, &self.context.job.output_base);
            let outcome =
                Pipeline { context: &self.context, state, pump: &mut pump, warm_commands }
                    .run(commands, traces);
            self.open_pipes.extend(pump.into_open_pipes());
            traces[first..]
                .iter_mut()
                .for_each(|trace| (trace.pipeline, trace.join) = (index, *join));
            if outcome.is_err() {
                self.group.end();
            }
            exit_code = outcome?;
        }
        Ok(exit_code)
    }

    fn run_alone(&mut self, args: &[String], environment: &Environment) -> Result<(), Stop> {
        let name = args.first().map_or("", String::as_str);
        let folders = process::search_path(environment);
        let program = process::find_program(name, folders, &self.context.job.folder)
            .ok_or_else(|| Stop::Fault(format!("'{name}': command not found")))?;
        self.run_program(RunLine::unlabelled(args.join(" ")), &program, args, environment, true)
    }

    /// Runs one program with no input, as the whole of `run_line`.
    pub fn run_program(
        &mut self,
        run_line: RunLine,
        program: &Path,
        args: &[String],
        environment: &Environment,
        mix_streams: bool,
    ) -> Result<(), Stop> {
        let (cwd, watch) = (self.context.job.folder.clone(), self.context.watch);
        let _allowance = Allowance::of(pipeline::DESCRIPTORS_TO_START, watch)?;
        let mut pump =
            Pump::new(self.context.watch, &mut self.group, &self.context.job.output_base);
        let logs = self.context.captures().map(|capture| pump.add_log(capture));
        let child = {
            let pipe = || process::pipe(watch).map_err(|error| watch.explain(error));
            let [(input, _), (output, output_writer), (errors, errors_writer)] =
                [pipe()?, pipe()?, pipe()?];
            pump.read_into_log(output, logs[0], None);
            pump.read_into_log(errors, logs[1], None);
            let for_errors = if mix_streams { &output_writer } else { &errors_writer };
            let streams = [&input, &output_writer, for_errors];
            let launch = Launch {
                program,
                args,
                cwd: &cwd,
                environment,
                limits: &Limits::default(),
                streams,
            };
            let failure = |error| format!("cannot start {}: {error}", program.display());
            pump.spawn(&launch)
                .map_err(|error| watch.explain(std::io::Error::other(failure(error))))?
        };
        let outcome = pump.finish();
        let status = pump.status(child);
        let exit_code = status.map_or(pipeline::KILLED, |status| status.code());
        let [stdout, stderr] =
            logs.map(|log| pump.take_log(log).map(Capture::into_text).unwrap_or_default());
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
