//! Suites that ask for bash: which scripts really need it, and the script that it is given.

use std::convert::Infallible;
use std::path::{Path, PathBuf};

use super::Dialect;
use super::expand::replace_readfile;
use super::redirect::effect;
use super::syntax::{self, Command, CommandLine};
use crate::os::{self, Environment};
use crate::text::shell_quoted;
use crate::{Options, RunLine};

/// bash's keywords and the built-ins that the internal shell does not match.
const BASH_WORDS: &str = "! . alias bg bind break builtin caller case command compgen complete compopt continue \
    coproc declare dirs disown do done elif else enable esac eval exec exit fc fg fi for function getopts hash \
    help history if in jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly return \
    select set shift shopt source suspend test then time times trap type typeset ulimit umask unalias unset \
    until wait while ]]";

const VALGRIND_OPTIONS: &str =
    "-q --run-libc-freeres=no --tool=memcheck --trace-children=yes --error-exitcode=123";

/// The parsed lines, if the internal shell would run every one of them just as bash does.
pub(super) fn parse_if_alike(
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

/// The command that runs `script`: bash, under Valgrind if the options say so.
pub(super) fn command(script: &Path, environment: &Environment, options: &Options) -> Vec<String> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let mut words = Vec::new();
    if let Some(extra) = &options.valgrind {
        words.push(text(&find("valgrind", environment).unwrap_or_else(|| "valgrind".into())));
        words.extend(VALGRIND_OPTIONS.split(' ').map(str::to_owned));
        words.push(format!(
            "--leak-check={}",
            if options.valgrind_leak_check { "full" } else { "no" }
        ));
        words.extend_from_slice(extra);
    }
    words.extend([text(&program(environment)), text(script)]);
    words
}

pub(super) fn program(environment: &Environment) -> PathBuf {
    find("bash", environment).unwrap_or_else(|| "/bin/sh".into())
}

fn find(name: &str, environment: &Environment) -> Option<PathBuf> {
    let mut search_paths =
        environment.get("PATH").cloned().into_iter().chain(std::env::var_os("PATH"));
    search_paths
        .find_map(|path| os::find_program(name, std::env::split_paths(&path), Path::new("/")))
}

/// One script that stops at the first failing line, and names each line on standard error as lit does.
/// `before_each` starts a list of commands that is run, untraced, before each line.
pub(super) fn script(lines: &[RunLine], pipefail: bool, before_each: &str) -> String {
    let steps: Vec<String> = lines.iter().map(|line| step(line, before_each)).collect();
    format!("{}set -x;{}\n", if pipefail { "set -o pipefail;" } else { "" }, steps.join(" &&\n"))
}

fn step(line: &RunLine, before: &str) -> String {
    let announce = |words: String| {
        format!(
            "{{ set +x; }} 2>/dev/null && {before}echo {words} >&2 && {{ set -x; }} 2>/dev/null"
        )
    };
    let label = line.label();
    if line.command.is_empty() {
        return format!(
            "{{ {}; }}",
            announce(format!("'{label}' has no command after substitutions"))
        );
    }
    let command = line_text(line);
    format!(
        "{{ {} && {{ {command}; }}; }}",
        announce(format!("{} \\# '{label}'", shell_quoted(&command)))
    )
}

/// The line's command in bash's terms.
pub(super) fn line_text(line: &RunLine) -> String {
    // A command substitution hides the failure of `cat`, so the file is tested for as well.
    let mut tests = String::new();
    let Ok(command) = replace_readfile(&line.command, |name| {
        tests.extend([" && test -e ", name]);
        Ok::<_, Infallible>(format!("$(cat {name})"))
    });
    command + &tests
}
