//! Decides what a command's words mean: a shell command, a built-in or a program, behind any `env` and `not`.

use std::borrow::Cow;
use std::path::PathBuf;

use alight_process::{self as process, Environment, Limits, Resource};
use alight_test_text::command::{Command, Dialect};
use tempfile::TempPath;

use crate::builtins::{self, Builtin};
use crate::expand::{expand_glob, with_files_read};
use crate::launchers::is_stand_in_folder;
use crate::limits::PREFIXES;
use crate::negation::{Negation, combine_as_lit};
use crate::redirect::{Effect, NULL_DEVICE, effect};
use crate::session::{Context, Refusal};
use crate::stand_ins;
use crate::state::{self, State, StateCommand};

pub(crate) enum Action {
    State(StateCommand),
    Builtin(Builtin),
    Program(PathBuf),
    /// Prints this and fails, where bash or `not` would.
    Fail {
        message: String,
        code: i32,
    },
}

pub(crate) struct Resolved {
    pub action: Action,
    pub args: Vec<String>,
    /// Outermost first.
    pub negations: Vec<Negation>,
    /// Set when it differs from the shell's.
    pub environment: Option<Environment>,
    pub limits: Limits,
    pub stands_in_for: Vec<&'static str>,
    /// Files that are removed once the command has run.
    pub _null_files: Vec<TempPath>,
}

pub(crate) fn resolve(
    command: &Command,
    is_alone: bool,
    state: &State,
    context: &Context,
) -> Result<Resolved, Refusal> {
    let expand = |word| {
        expand_glob(&with_files_read(word, &state.cwd, context.watch)?, &state.cwd, context.watch)
    };
    let words: Vec<Vec<String>> = command.words.iter().map(expand).collect::<Result<_, _>>()?;
    let mut resolver = Resolver {
        state,
        context,
        command,
        is_lit_shell: state.dialect == Dialect::Lit,
        args: words.into_iter().flatten().collect(),
        environment: Cow::Borrowed(&state.environment),
        negations: Vec::new(),
        stands_in_for: Vec::new(),
    };
    let mut prefixes = 0;
    while resolver.take_env() || resolver.take_negation()? {
        prefixes += 1;
        if prefixes > PREFIXES {
            return Err(Refusal::Fault(format!(
                "more than {PREFIXES} of 'env' and 'not' in a row"
            )));
        }
    }
    combine_as_lit(&mut resolver.negations);
    let action = resolver.action(is_alone)?;
    let mut limits = state.limits.clone();
    if resolver.negations.contains(&Negation::NotCrash) {
        for name in Negation::QUIET_CRASH_VARIABLES {
            resolver.environment.to_mut().entry(name.to_owned()).or_insert("1".into());
        }
        limits.resources.push((Resource::CoreSize, Some(0)));
    }
    let Resolver { mut args, environment, negations, stands_in_for, .. } = resolver;
    let environment = matches!(environment, Cow::Owned(_)).then(|| environment.into_owned());
    let _null_files = match action {
        Action::Program(_) if cfg!(windows) => replace_null_device(&mut args[1..], context)?,
        _ => Vec::new(),
    };
    Ok(Resolved { action, args, negations, environment, limits, stands_in_for, _null_files })
}

/// As lit does on Windows, gives a program an empty file for each argument that has `/dev/null` in it.
fn replace_null_device(args: &mut [String], context: &Context) -> Result<Vec<TempPath>, Refusal> {
    let replace = |word: &mut String| {
        let file =
            tempfile::NamedTempFile::new_in(context.shell.scratch_folder()?)?.into_temp_path();
        *word = word.replace(NULL_DEVICE, &file.to_string_lossy());
        Ok(file)
    };
    let files = args.iter_mut().filter(|word| word.contains(NULL_DEVICE)).map(replace);
    files.collect::<std::io::Result<_>>().map_err(|error| Refusal::Fault(error.to_string()))
}

struct Resolver<'a> {
    state: &'a State,
    context: &'a Context<'a>,
    command: &'a Command,
    /// Whether the next word is lit's shell's to read, and not an argument of the `not` program.
    is_lit_shell: bool,
    /// The words not yet taken as `env` or `not`.
    args: Vec<String>,
    environment: Cow<'a, Environment>,
    negations: Vec<Negation>,
    stands_in_for: Vec<&'static str>,
}

impl Resolver<'_> {
    fn name(&self) -> &str {
        self.args.first().map_or("", String::as_str)
    }

    fn take_env(&mut self) -> bool {
        let has_option = || {
            self.args[1..]
                .iter()
                .find(|word| word.starts_with('-') || !word.contains('='))
                .is_none_or(|word| word.starts_with('-'))
        };
        if self.name() != "env" || (!self.is_lit_shell && has_option()) {
            return false;
        }
        let environment = self.environment.to_mut();
        let mut rest = &self.args[1..];
        loop {
            rest = match rest {
                [option, name, rest @ ..] if option == "-u" => {
                    environment.remove(name);
                    rest
                }
                [option, rest @ ..] if option == "-i" => {
                    environment.clear();
                    rest
                }
                [word, rest @ ..] if let Some((name, value)) = word.split_once('=') => {
                    environment.insert(name.to_owned(), value.into());
                    rest
                }
                _ => break,
            };
        }
        let taken = self.args.len() - rest.len();
        self.args.drain(..taken);
        true
    }

    fn take_negation(&mut self) -> Result<bool, Refusal> {
        let expects_crash = self.args.get(1).is_some_and(|word| word == "--crash");
        let negation = match self.name() {
            "!" if self.is_lit_shell => Negation::Bang,
            "not" if self.is_lit_shell && !expects_crash => Negation::Not,
            word if stand_ins::named_by(word) != Some("not") || self.stand_in().is_none() => {
                return Ok(false);
            }
            _ if expects_crash => Negation::NotCrash,
            _ => Negation::NotProgram,
        };
        let taken = if negation == Negation::NotCrash { 2 } else { 1 };
        if self.args.len() == taken {
            return Err(Refusal::Usage(format!("Error: '{}' requires a subcommand", self.name())));
        }
        if negation.is_program() {
            self.stands_in_for.push("not");
        }
        self.is_lit_shell &= matches!(self.name(), "not" | "!");
        self.negations.push(negation);
        self.args.drain(..taken);
        Ok(true)
    }

    fn action(&mut self, is_alone: bool) -> Result<Action, Refusal> {
        if self.args.is_empty() {
            return Ok(Action::Builtin(builtins::print_environment));
        }
        if let Some(action) = self.shell_command(is_alone)? {
            return Ok(action);
        }
        if let Some(tool) = self.context.job.tools.get(self.name()) {
            self.hide_launcher();
            self.args.splice(..1, self.context.shell.tool_words(tool));
        } else if let Some((name, builtin)) =
            self.stand_in().and_then(|name| Some((name, builtins::stand_in(name)?)))
        {
            self.stands_in_for.push(name);
            return Ok(Action::Builtin(builtin));
        }
        let name = self.name();
        match (self.find_program(), self.negations.last()) {
            (Some(program), _) => Ok(Action::Program(program)),
            // The `not` program reports this itself, and fails.
            (None, Some(negation)) if negation.is_program() => {
                let message =
                    format!("error: unable to find `{name}' in PATH: No such file or directory");
                self.negations.pop();
                Ok(Action::Fail { message, code: 1 })
            }
            (None, _) if self.state.dialect == Dialect::Bash => Ok(match name {
                // bash has these itself, whatever is on PATH.
                "true" => Action::Builtin(|_| Ok(0)),
                "false" => Action::Builtin(|_| Ok(1)),
                _ => Action::Fail { message: format!("{name}: command not found"), code: 127 },
            }),
            (None, _) => Err(Refusal::Usage(format!("'{name}': command not found"))),
        }
    }

    /// The commands that belong to the shell itself.
    fn shell_command(&self, is_alone: bool) -> Result<Option<Action>, Refusal> {
        let name = self.name();
        let is_first_word =
            self.negations.is_empty() && matches!(self.environment, Cow::Borrowed(_));
        if name == "echo" && !(is_alone && self.is_lit_shell) {
            return Ok(builtins::portable_echo(&self.args).map(Action::Builtin));
        }
        if !self.is_lit_shell {
            return Ok(state::command(name).filter(|_| is_first_word).map(Action::State));
        }
        if let Some(filter) = builtins::filter(name) {
            return Ok(Some(Action::Builtin(filter)));
        }
        let Some(action) = state::command(name)
            .map(Action::State)
            .or(builtins::solitary(name).map(Action::Builtin))
        else {
            return Ok(None);
        };
        let misuse = if matches!(self.environment, Cow::Owned(_)) {
            format!("Error: 'env' cannot call '{name}'")
        } else if self.negations.contains(&Negation::NotCrash) {
            format!("Error: 'not --crash' cannot call '{name}'")
        } else if !is_alone {
            format!("Unsupported: '{name}' cannot be part of a pipeline")
        } else if name.ends_with("echo") {
            return self.require_plain_echo().map(|()| Some(action));
        } else {
            return Ok(Some(action));
        };
        Err(Refusal::Usage(misuse))
    }

    /// lit's own `echo` does less than others. A test that needs more must not pass only here.
    fn require_plain_echo(&self) -> Result<(), Refusal> {
        let is_output_only = |redirect| {
            let effect = effect(redirect, Dialect::Lit);
            matches!(effect, None | Some(Effect::Open([1], _) | Effect::Duplicate { of: 2, .. }))
        };
        if !self.command.redirects.iter().all(is_output_only) {
            let cause = format!("stdin and stderr redirects not supported for {}", self.name());
            return Err(Refusal::Usage(cause));
        }
        match self.command.words.iter().find(|word| word.glob.is_some()) {
            Some(word) => Err(Refusal::Fault(format!(
                "lit's echo cannot take the wildcard in '{}'; quote it, or use ls",
                word.text
            ))),
            None => Ok(()),
        }
    }

    /// Keeps a tool that is a wrapper from finding itself on PATH.
    fn hide_launcher(&mut self) {
        let folder = self.context.tool_folders.get(self.name());
        let Some(hidden) = folder.filter(|folder| folder.is_hidden_from_tool) else { return };
        let rest = process::search_path(&self.environment).filter(|it| *it != hidden.path);
        let (rest, environment) = (Vec::from_iter(rest), self.environment.to_mut());
        if environment.remove("PATH").is_some() {
            process::extend_search_path(environment, &rest, &[]);
        }
    }

    fn search_path(&self) -> impl Iterator<Item = PathBuf> {
        let has_own_path = self.environment.contains_key("PATH");
        process::search_path(if has_own_path { &self.environment } else { &self.state.environment })
    }

    fn find_program(&self) -> Option<PathBuf> {
        // A launcher would only lead back to the tool or the stand-in that has been passed over.
        let is_launchers = |folder: &PathBuf| {
            self.context.tool_folders.values().any(|tool| tool.path == *folder)
                || (self.name() != "alight" && is_stand_in_folder(folder))
        };
        let folders = self.search_path().filter(|folder| !is_launchers(folder));
        process::find_program(self.name(), folders, &self.state.cwd)
    }

    /// The LLVM test utility that the command names, if a built-in should do its work.
    fn stand_in(&self) -> Option<&'static str> {
        let (Context { shell, job, .. }, word) = (self.context, self.name());
        let name = stand_ins::named_by(word)
            .filter(|_| shell.settings.stands_in && !job.tools.contains_key(word))?;
        // An empty file that cannot be run only keeps the place, for a configuration that looks.
        let is_placeholder = |file: &PathBuf| {
            process::is_path(word)
                && file.metadata().is_ok_and(|it| it.len() == 0)
                && !process::is_program(file)
        };
        let Some(program) = self.find_program().filter(|file| !is_placeholder(file)) else {
            return job.expects_program(word).then_some(name);
        };
        let prefers_program = job.tested_programs.contains(&name)
            || !builtins::accepts(name, &self.args)
            || (name != "not" && self.state.limits != Limits::default());
        (!prefers_program && shell.recogniser.is_llvms(name, &program)).then_some(name)
    }
}
