//! Which scripts do not really need bash.

use alight_process::Environment;
use alight_test_text::RunLine;
use alight_test_text::command::Dialect;
use alight_test_text::command::{self as syntax, Command, CommandLine};

use crate::redirect::effect;

/// bash's keywords and the built-ins that the internal shell does not match.
const BASH_WORDS: &str = "! . alias bg bind break builtin caller case command compgen complete compopt continue \
    coproc declare dirs disown do done elif else enable esac eval exec exit fc fg fi for function getopts hash \
    help history if in jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly return \
    select set shift shopt source suspend test then time times trap type typeset ulimit umask unalias unset \
    until wait while ]]";

/// The parsed lines, if the internal shell would run every one of them just as bash does.
pub(crate) fn parse_if_alike(
    lines: &[RunLine],
    environment: &Environment,
) -> Option<Vec<CommandLine>> {
    let configures_bash = |name: &String| {
        name.starts_with("BASH")
            || matches!(name.as_str(), "SHELLOPTS" | "CDPATH" | "POSIXLY_CORRECT")
    };
    if environment.keys().any(configures_bash) {
        return None;
    }
    let parse = |line: &RunLine| {
        let parsed = syntax::parse(&line.command, Dialect::Bash)
            .ok()
            .filter(|_| !line.command.contains("%{readfile:"))?;
        let mut pipelines = parsed.pipelines.iter().map(|(_, commands)| commands);
        pipelines
            .all(|commands| commands.iter().all(|command| is_alike(command, commands.len() == 1)))
            .then_some(parsed)
    };
    lines.iter().map(parse).collect()
}

fn is_alike(command: &Command, is_alone: bool) -> bool {
    let words: Vec<&str> = command.words.iter().map(|word| word.text.as_str()).collect();
    let is_name = |name: &str| {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let is_assignment = |word: &str| {
        word.split_once('=').is_some_and(|(name, _)| is_name(name.trim_end_matches('+')))
    };
    let words_are_alike = match words[..] {
        ["cd", folder] => is_alone && !folder.is_empty() && !folder.starts_with('-'),
        ["export", setting] => {
            is_alone && setting.split_once('=').is_some_and(|(name, _)| is_name(name))
        }
        [":", ..] => is_alone,
        ["cd" | "export", ..] => false,
        ["echo", ..] => crate::builtins::portable_echo(&words).is_some(),
        [first, ..] => !is_assignment(first) && !BASH_WORDS.split(' ').any(|word| word == first),
        [] => false,
    };
    words_are_alike
        && command.redirects.iter().all(|redirect| effect(redirect, Dialect::Bash).is_some())
}
