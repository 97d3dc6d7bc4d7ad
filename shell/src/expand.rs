//! Expansions made as a command starts: globs and `%{readfile:…}`.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use alight_process::{self as process, OpenMode, Watch};
use alight_test_text::command::{MOST_WORDS, Word};

use crate::limits;
use crate::session::Refusal;

/// The absolute paths that `word` matches, sorted; or the word itself if it is no glob or matches nothing.
pub(crate) fn expand_glob(word: &Word, cwd: &Path, watch: &Watch) -> Result<Vec<String>, Refusal> {
    let Some(pattern) = &word.glob else { return Ok(vec![word.text.clone()]) };
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let mut matches = vec![cwd.to_string_lossy().into_owned()];
    let too_many = |limit: usize, what: &str| {
        Refusal::Fault(format!("'{}' leads to more than {limit} {what}", word.text))
    };
    // One wildcard at a time, since links that lead back make the paths multiply.
    for part in steps(pattern) {
        if matches.len() > limits::GLOB_FOLDERS {
            return Err(too_many(limits::GLOB_FOLDERS, "folders"));
        }
        let within = |folder: &String| Path::new(&glob::Pattern::escape(folder)).join(part);
        let list = || {
            let paths = (matches.iter().map(within))
                .filter_map(|pattern| glob::glob_with(&pattern.to_string_lossy(), options).ok())
                .flatten()
                .map(|path| path.map_err(io::Error::from));
            // A folder that may not be read has no matches, but a shortage says nothing about it.
            let paths = paths.filter(|path| path.as_ref().err().is_none_or(process::is_shortage));
            let texts = paths.map(|path| Ok(path?.to_string_lossy().into_owned()));
            texts.take(MOST_WORDS + 1).collect()
        };
        matches =
            process::patiently(watch, list).map_err(|error| Refusal::Fault(error.to_string()))?;
    }
    if matches.len() > MOST_WORDS {
        return Err(too_many(MOST_WORDS, "paths"));
    }
    matches.sort();
    if matches.is_empty() {
        matches.push(word.text.clone());
    }
    Ok(matches)
}

/// `pattern` cut after each part that has a wildcard.
fn steps(mut pattern: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let wildcard = pattern.find(['*', '?']).unwrap_or(pattern.len());
        let end = pattern[wildcard..].find('/').map_or(pattern.len(), |at| wildcard + at + 1);
        let (step, rest) = pattern.split_at(end);
        pattern = rest.trim_start_matches('/');
        (!step.is_empty()).then_some(step)
    })
}

/// `text` with each `%{readfile:NAME}` replaced by what `replacement` makes of the name.
pub(crate) fn replace_readfile<E>(
    text: &str,
    mut replacement: impl FnMut(&str) -> Result<String, E>,
) -> Result<String, E> {
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, (name, after))) = rest
        .split_once("%{readfile:")
        .and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        result.extend([before, &replacement(name)?]);
        rest = after;
    }
    Ok(result + rest)
}

pub(crate) fn with_files_read(word: &Word, cwd: &Path, watch: &Watch) -> Result<Word, Refusal> {
    let text = replace_readfile(&word.text, |name| {
        let path = cwd.join(name);
        let read = |file: File| io::read_to_string(file.take(limits::COMMAND as u64 + 1));
        let text = process::open(&path, OpenMode::Read, watch)
            .and_then(read)
            .map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => format!(
                    "File specified in readfile substitution does not exist: {}",
                    path.display()
                ),
                _ => format!("cannot read {}: {error}", path.display()),
            })
            .map_err(|cause| {
                if watch.check().is_ok() { Refusal::Usage(cause) } else { Refusal::Fault(cause) }
            })?;
        limits::command_fits(text.len()).map(|()| text).map_err(Refusal::Fault)
    })?;
    Ok(Word { text, glob: word.glob.clone() })
}
