//! One execution of a test: its setting, and the shell that it is given and that ends with it.

use std::cell::Cell;
use std::fs;

use super::capture::Capture;
use super::{Dialect, Mode, Shell, Trace, bash};
use crate::os::{self, Environment, Group, Stop, Warmth};
use crate::{RunLine, Runner, Test};

/// What stays the same through one execution of a test.
pub(crate) struct Setting<'a> {
    pub runner: &'a Runner,
    pub test: &'a Test,
    pub mode: Mode,
    pub dialect: Dialect,
    /// Bytes of each stream to keep in the trace.
    pub shown_output: usize,
    pub warmth: Option<Warmth<'a>>,
    /// How many attempts at the test came before, whose saved output must stay.
    pub retry: usize,
    commands_begun: Cell<usize>,
}

impl<'a> Setting<'a> {
    pub fn new(runner: &'a Runner, test: &'a Test, mode: Mode) -> Self {
        Self {
            runner,
            test,
            mode,
            dialect: test.config.shell,
            shown_output: runner.shown_output(),
            warmth: None,
            retry: 0,
            commands_begun: Cell::new(0),
        }
    }

    /// Logs for the next command's standard output and error.
    pub(super) fn captures(&self) -> [Capture<'a>; 2] {
        let number = self.commands_begun.replace(self.commands_begun.get() + 1) + 1;
        let retry = if self.retry > 0 { format!(".retry{}", self.retry) } else { String::new() };
        ["stdout", "stderr"].map(|stream| {
            Capture::new(self.test, format!("{retry}.{number}.{stream}"), self.shown_output)
        })
    }

    pub fn execute(&self, lines: &[RunLine]) -> Trace {
        self.with_shell(|shell, environment| {
            let parsed = match self.dialect {
                Dialect::Lit => shell.parse(lines)?,
                Dialect::Bash => match bash::parse_if_alike(lines, &environment) {
                    Some(parsed) if self.runner.options().valgrind.is_none() => parsed,
                    _ => return shell.run_bash(lines, environment),
                },
            };
            shell.run_lines(lines, &parsed, environment)
        })
    }

    /// Runs one program in place of a script, with its errors mixed into its output.
    pub fn execute_program(&self, args: &[String]) -> Trace {
        self.with_shell(|shell, environment| {
            let name = args.first().map_or("", String::as_str);
            let folders = os::search_path(&environment);
            let program = os::find_program(name, folders, &self.test.exec_folder())
                .ok_or_else(|| Stop::Fault(format!("'{name}': command not found")))?;
            let line =
                crate::script::piecewise::labelled_line("command line".to_owned(), args.join(" "));
            shell.run_program(line, &program, args, &environment, true)
        })
    }

    /// Gives `work` a process group and a deadline, and leaves nothing of it running.
    fn with_shell(&self, work: impl FnOnce(&mut Shell, Environment) -> Result<(), Stop>) -> Trace {
        let watch = self.runner.watch(self.test);
        let mut shell = Shell {
            setting: self,
            watch: &watch,
            group: Group::default(),
            open_pipes: Vec::new(),
            trace: Trace::default(),
        };
        let folder = self.test.output_folder();
        let outcome = fs::create_dir_all(&folder)
            .map_err(|error| Stop::Fault(format!("cannot create {}: {error}", folder.display())))
            .and_then(|()| work(&mut shell, self.runner.environment(self.test)?));
        let mut survivors = shell.group.end();
        // One that has just been killed may still be there to find again.
        let daemons = self.runner.end_daemons(self.test);
        survivors.extend(Vec::from_iter(
            daemons.into_iter().filter(|daemon| !survivors.contains(daemon)),
        ));
        if outcome.is_ok() {
            shell.trace.notes.extend(
                survivors
                    .iter()
                    .map(|command| format!("ended a process that was left running: {command}")),
            );
        }
        Trace { stop: outcome.err(), ..shell.trace }
    }
}
