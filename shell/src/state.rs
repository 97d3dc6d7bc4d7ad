//! What a shell remembers between commands, and the commands that change it.

use std::path::{Path, PathBuf};

use alight_process::{self as process, Environment, Limits, Resource};
use alight_test_text::command::Dialect;

pub(crate) struct State {
    pub dialect: Dialect,
    pub cwd: PathBuf,
    pub environment: Environment,
    pub limits: Limits,
    folder_stack: Vec<PathBuf>,
}

/// Takes the arguments after the command's name. An error is the message.
pub(crate) type StateCommand = fn(&mut State, &[String]) -> Result<(), String>;

pub(crate) fn command(name: &str) -> Option<StateCommand> {
    Some(match name {
        "cd" => |state, args| state.change_folder(only_argument("cd", args)?),
        "pushd" => State::pushd,
        "popd" => State::popd,
        "export" => State::export,
        "umask" => State::umask,
        "ulimit" => State::ulimit,
        ":" => |_, _| Ok(()),
        _ => return None,
    })
}

fn only_argument<'a>(command: &str, args: &'a [String]) -> Result<&'a str, String> {
    match args {
        [argument] => Ok(argument),
        _ => Err(format!("'{command}' supports only one argument")),
    }
}

fn require_unix(command: &str) -> Result<(), String> {
    if cfg!(unix) { Ok(()) } else { Err(format!("'{command}' not supported on this system")) }
}

impl State {
    pub fn new(dialect: Dialect, cwd: PathBuf, mut environment: Environment) -> Self {
        if dialect == Dialect::Bash {
            environment.insert("PWD".to_owned(), cwd.clone().into());
            environment.entry("SHLVL".to_owned()).or_insert("1".into());
        }
        Self { dialect, cwd, environment, limits: Limits::default(), folder_stack: Vec::new() }
    }

    fn change_folder(&mut self, folder: &str) -> Result<(), String> {
        let target = self.cwd.join(folder);
        if self.dialect == Dialect::Lit {
            // As in lit, a missing folder is noticed by the next command.
            self.cwd = if Path::new(folder).is_absolute() {
                target
            } else {
                process::resolved_folder(&target)
            };
            return Ok(());
        }
        let logical = process::without_dots(&target);
        if !logical.is_dir() || !target.is_dir() {
            return Err(format!("cd: {folder}: No such file or directory"));
        }
        let previous = std::mem::replace(&mut self.cwd, logical);
        self.environment.extend([
            ("OLDPWD".to_owned(), previous.into()),
            ("PWD".to_owned(), self.cwd.clone().into()),
        ]);
        Ok(())
    }

    fn pushd(&mut self, args: &[String]) -> Result<(), String> {
        self.folder_stack.push(self.cwd.clone());
        self.change_folder(only_argument("pushd", args)?)
    }

    fn popd(&mut self, args: &[String]) -> Result<(), String> {
        if !args.is_empty() {
            return Err("'popd' does not support arguments".to_owned());
        }
        self.cwd = self.folder_stack.pop().ok_or("popd: directory stack empty")?;
        Ok(())
    }

    fn export(&mut self, args: &[String]) -> Result<(), String> {
        if let Some((name, value)) = only_argument("export", args)?.split_once('=') {
            self.environment.insert(name.to_owned(), value.into());
        }
        Ok(())
    }

    fn umask(&mut self, args: &[String]) -> Result<(), String> {
        require_unix("umask")?;
        let mask = only_argument("umask", args)?;
        let parsed = u32::from_str_radix(mask, 8)
            .map_err(|_| format!("Error: 'umask': '{mask}' is not an octal number"))?;
        self.limits.umask = Some(parsed);
        Ok(())
    }

    fn ulimit(&mut self, args: &[String]) -> Result<(), String> {
        require_unix("ulimit")?;
        let [option, amount] = args else {
            return Err("'ulimit' requires two arguments".to_owned());
        };
        let amount = match amount.as_str() {
            "unlimited" => None,
            _ => Some(
                amount
                    .parse::<u64>()
                    .map_err(|_| format!("Error: 'ulimit': '{amount}' is not a number"))?,
            ),
        };
        let (resource, unit) = match option.as_str() {
            "-v" => (Resource::Memory, 1024),
            "-s" => (Resource::Stack, 1024),
            "-n" => (Resource::Descriptors, 1),
            "-f" => (Resource::FileSize, 1),
            _ => return Err(format!("'ulimit' does not support option: {option}")),
        };
        self.limits.resources.retain(|(other, _)| *other != resource);
        self.limits.resources.push((resource, amount.map(|amount| amount.saturating_mul(unit))));
        Ok(())
    }
}
