//! Turns the process's words into [`Arguments`] as lit does: `LIT_OPTS`, `@file`, and its errors.

use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use alight_test_text::command::outline::file_name;
use alight_test_text::decode_strictly;
use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches};

use super::arguments::Arguments;
use super::output::Verbosity;
use crate::shared::say;

/// Deep enough for any real use, and stops a file that names itself.
const MAX_FILE_NESTING: usize = 16;
/// Stops files that each name the next several times over.
const MAX_FILES: usize = 10_000;

/// Exits if the arguments are wrong, or ask for the help or the version.
pub fn parse(words: Vec<OsString>) -> Arguments {
    let started_as = words.first().cloned().unwrap_or_default();
    let name = Path::new(&started_as).file_name().unwrap_or_default().to_string_lossy();
    let lit_name = (!name.starts_with("alight")).then_some(file_name(&name));
    let fail = |message: String| -> ! {
        say(format_args!("{}: error: {message}", lit_name.unwrap_or("alight")));
        std::process::exit(2)
    };
    let words = all_words(words).unwrap_or_else(|message| fail(message));
    let parsed = command(lit_name.is_some()).try_get_matches_from(words).and_then(|matches| {
        let mut arguments = Arguments::from_arg_matches(&matches)?;
        arguments.output.verbosity = Verbosity::of(&matches);
        Ok(arguments)
    });
    let mut arguments = parsed.unwrap_or_else(|error| match bad_value(&error) {
        Some(message) => fail(message),
        None => error.exit(),
    });
    if let Some(name) = lit_name {
        arguments.program_name = name.to_owned();
    }
    arguments
}

fn command(is_lit: bool) -> clap::Command {
    let command = super::COMMAND
        .with_help(Arguments::command())
        .name("alight")
        .version(clap::crate_version!());
    if !is_lit {
        return command;
    }
    // Build systems read the version, to learn which flags they may pass.
    command
        .name("lit")
        .version(concat!("23.1.8 (Alight ", clap::crate_version!(), ")"))
        .override_usage("lit [-h] [OPTIONS] TEST_PATH...")
        .help_template("usage: {usage}\n\n{all-args}{after-help}")
}

/// lit's wording for a value that one of this command's parsers refused.
fn bad_value(error: &clap::Error) -> Option<String> {
    let cause = error.source().filter(|_| error.kind() == ErrorKind::ValueValidation)?;
    let argument = error.get(ContextKind::InvalidArg)?.to_string();
    Some(format!("argument {}: {cause}", argument.split([' ', '[']).next()?))
}

fn all_words(mut words: Vec<OsString>) -> Result<Vec<OsString>, String> {
    let from_environment = std::env::var_os("LIT_OPTS").unwrap_or_default();
    let from_environment = shlex::split(&from_environment.to_string_lossy())
        .ok_or("a quote in LIT_OPTS is never closed")?;
    let arguments = words.split_off(words.len().min(1));
    let mut files = 0;
    for word in arguments.into_iter().chain(from_environment.into_iter().map(OsString::from)) {
        expand(word, 0, &mut files, &mut words)?;
    }
    Ok(words)
}

fn expand(
    word: OsString,
    depth: usize,
    files: &mut usize,
    words: &mut Vec<OsString>,
) -> Result<(), String> {
    let Some(path) = word.to_str().and_then(|word| word.strip_prefix('@')) else {
        words.push(word);
        return Ok(());
    };
    if depth == MAX_FILE_NESTING {
        return Err(format!("{path}: argument files are nested more than {MAX_FILE_NESTING} deep"));
    }
    *files += 1;
    if *files > MAX_FILES {
        return Err(format!("{path}: more than {MAX_FILES} argument files are named"));
    }
    let bytes = fs::read(path).map_err(|error| format!("{path}: {error}"))?;
    let text = decode_strictly(&bytes).map_err(|cause| format!("{path}: {cause}"))?;
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    lines.try_for_each(|line| expand(line.into(), depth + 1, files, words))
}

pub fn positive(text: &str) -> Result<usize, String> {
    let number = text.trim().parse().ok().filter(|number| *number > 0);
    number.ok_or_else(|| format!("requires positive integer, but found '{text}'"))
}

pub fn non_negative(text: &str) -> Result<u64, String> {
    text.trim().parse().map_err(|_| format!("requires non-negative integer, but found '{text}'"))
}
