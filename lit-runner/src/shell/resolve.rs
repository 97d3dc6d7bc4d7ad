//! Decides what a command's words mean: a shell command, a built-in or a program, behind any `env` and `not`.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::expand::{expand_glob, with_files_read};
use super::negation::{Negation, combine_as_lit};
use super::state::{self, State, StateCommand};
use super::{Dialect, Refusal, Setting};
use crate::builtins::{self, Builtin};
use crate::limits::PREFIXES;
use crate::os::{self, Environment, Limits, Resource};
use alight_test_text::command::Word;

pub(super) enum Action {
    State(StateCommand),
    Builtin(Builtin),
    Program(PathBuf),
    /// Prints this and fails, where bash or `not` would.
    Fail {
        message: String,
        code: i32,
    },
}

pub(super) struct Resolved {
    pub action: Action,
    pub args: Vec<String>,
    /// Outermost first.
    pub negations: Vec<Negation>,
    /// Set when it differs from the shell's.
    pub environment: Option<Environment>,
    pub limits: Limits,
    pub stands_in_for: Vec<&'static str>,
}

pub(super) fn resolve(
    words: &[Word],
    is_alone: bool,
    state: &State,
    setting: &Setting,
) -> Result<Resolved, Refusal> {
    let expand = |word| expand_glob(&with_files_read(word, &state.cwd)?, &state.cwd);
    let words: Vec<Vec<String>> = words.iter().map(expand).collect::<Result<_, _>>()?;
    let mut resolver = Resolver {
        state,
        setting,
        args: words.into_iter().flatten().collect(),
        environment: Cow::Borrowed(&state.environment),
        negations: Vec::new(),
        stands_in_for: Vec::new(),
    };
    let mut prefixes = 0;
    while resolver.take_env() || resolver.take_negation()? {
        prefixes += 1;
        if prefixes > PREFIXES {
            return Err(Refusal::PastLimit(format!(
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
        limits.resources.push((Resource::Core, Some(0)));
    }
    let Resolver { args, environment, negations, stands_in_for, .. } = resolver;
    let environment = matches!(environment, Cow::Owned(_)).then(|| environment.into_owned());
    Ok(Resolved { action, args, negations, environment, limits, stands_in_for })
}

struct Resolver<'a> {
    state: &'a State,
    setting: &'a Setting<'a>,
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

    /// Whether the next word is lit's shell's to read, not an argument of the `not` program.
    fn is_lit_shell(&self) -> bool {
        self.state.dialect == Dialect::Lit && !self.negations.contains(&Negation::NotProgram)
    }

    fn take_env(&mut self) -> bool {
        let has_option = || {
            self.args[1..]
                .iter()
                .find(|word| word.starts_with('-') || !word.contains('='))
                .is_none_or(|word| word.starts_with('-'))
        };
        if self.name() != "env" || (!self.is_lit_shell() && has_option()) {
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
            "!" if self.is_lit_shell() => Negation::Bang,
            "not" if self.is_lit_shell() && !expects_crash => Negation::Not,
            _ if self.stand_in() != Some("not") => return Ok(false),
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
        if let Some(tool) = self.setting.test.config.tools.get(self.name()) {
            let words = self.setting.runner.tool_words(tool);
            self.args.splice(..1, words);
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
        if name == "echo" && !(is_alone && self.is_lit_shell()) {
            return Ok(builtins::portable_echo(&self.args).map(Action::Builtin));
        }
        if !self.is_lit_shell() {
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
        } else {
            return Ok(Some(action));
        };
        Err(Refusal::Usage(misuse))
    }

    fn find_program(&self) -> Option<PathBuf> {
        let has_own_path = self.environment.contains_key("PATH");
        let folders =
            os::search_path(if has_own_path { &self.environment } else { &self.state.environment });
        // A launcher would only lead back to the tool or the stand-in that has been passed over.
        let is_wanted = |folder: &PathBuf| {
            self.name() == "alight" || !self.setting.runner.is_shim_folder(folder)
        };
        os::find_program(self.name(), folders.filter(is_wanted), &self.state.cwd)
    }

    /// The LLVM test utility that the command names, if a built-in should do its work.
    fn stand_in(&self) -> Option<&'static str> {
        let (test, word) = (self.setting.test, self.name());
        let name = builtins::STAND_INS
            .into_iter()
            .find(|name| Path::new(word).file_name().is_some_and(|file| file == *name))?;
        // A test may well build a program of its own called `count`.
        let is_suites_own = word == name || test.config.names_program(word);
        if !self.setting.runner.options().builtins
            || !is_suites_own
            || test.config.tools.contains_key(word)
        {
            return None;
        }
        let prefers_program = test.is_a_test_of(name)
            || !builtins::accepts(name, &self.args)
            || (name != "not" && self.state.limits != Limits::default());
        (!prefers_program || self.find_program().is_none()).then_some(name)
    }
}
