//! Chooses a command from the name that the program was started under, and its arguments.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use alight_test_text::command::outline::file_name;
use clap::error::{ContextKind, ContextValue, ErrorKind};

use crate::commands::{self, AS_FLAG, COMMANDS, Command};

/// The whole `alight` program.
pub fn main() -> ExitCode {
    alight_process::prepare_process();
    let mut args: Vec<OsString> = std::env::args_os().collect();
    if let Err(error) = alight_shell::follow_launcher(args.get(1..).unwrap_or_default()) {
        return cannot_start(&args, &error);
    }
    if let Some(name) = args.get(1).and_then(|word| word.to_str()?.strip_prefix(AS_FLAG)) {
        args.splice(..2, [OsString::from(name)]);
    }
    if let Some(command) = args.first().and_then(replaced_program) {
        return match alight_shell::give_way_to_suites_program(&args) {
            Ok(()) => (command.main)(args),
            Err(error) => cannot_start(&args, &error),
        };
    }
    if args.get(1).is_some_and(|word| word == "help") {
        args.remove(1);
        args.push("--help".into());
    }
    // Looking the subcommand up here spares `check` and `opt` the cost of building a parser.
    let subcommand =
        args.get(1).and_then(|word| COMMANDS.iter().find(|command| word == command.name));
    match subcommand {
        Some(command) if command.parser.is_none() && args[2..] == ["-h"] => {
            commands::print_short_help(command.name)
        }
        Some(command) => {
            args.splice(..2, [format!("alight {}", command.name).into()]);
            (command.main)(args)
        }
        None => explain_usage(args),
    }
}

/// Fails as a shell would, so that `not` does not take it for the program's own failure.
fn cannot_start(args: &[OsString], error: &std::io::Error) -> ExitCode {
    crate::shared::say(format_args!("{}: {error}", args[0].display()));
    ExitCode::from(126)
}

pub(crate) fn replaced_program(started_as: impl AsRef<Path>) -> Option<&'static Command> {
    let name = file_name(started_as.as_ref().file_name()?.to_str()?);
    COMMANDS.iter().find(|command| command.replaces.contains(&name))
}

/// Prints the help, the version, or what is wrong with `args`, which name no subcommand.
fn explain_usage(args: Vec<OsString>) -> ExitCode {
    let meant = args.get(1).and_then(likely_subcommand);
    if let Err(mut error) = commands::whole_command_line().try_get_matches_from(args) {
        if let Some(name) = meant.filter(|_| error.kind() == ErrorKind::InvalidSubcommand) {
            error.insert(ContextKind::SuggestedSubcommand, ContextValue::String(name.to_owned()));
        }
        error.exit();
    }
    ExitCode::from(2)
}

/// What someone who is used to LLVM's tools means by `word`: one of their names, or lit's path.
fn likely_subcommand(word: &OsString) -> Option<&'static str> {
    let is_replaced = |name: &&str| word.eq_ignore_ascii_case(name);
    let replacement = COMMANDS.iter().find(|command| command.replaces.iter().any(is_replaced));
    replacement.map(|command| command.name).or(Path::new(word).exists().then_some("run"))
}
