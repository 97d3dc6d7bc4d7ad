//! Expansions made as a command starts: globs and `%{readfile:…}`.

use std::fs::{self, DirEntry, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf, is_separator};

use alight_process::{self as process, OpenMode, Watch};
use alight_test_text::command::{MOST_WORDS, Word};

use crate::limits;
use crate::session::Refusal;

/// The absolute paths that `word` matches, sorted; or the word itself if it is no glob or matches nothing.
pub(crate) fn expand_glob(word: &Word, cwd: &Path, watch: &Watch) -> Result<Vec<String>, Refusal> {
    let Some(pattern) = &word.glob else { return Ok(vec![word.text.clone()]) };
    let too_many = |limit: usize, what: &str| {
        Refusal::Fault(format!("'{}' leads to more than {limit} {what}", word.text))
    };
    // As in lit, the folder before the first wildcard stays as it was written.
    let wildcard = pattern.find(['*', '?', '[']).unwrap_or(0);
    let (start, rest) =
        pattern.split_at(pattern[..wildcard].rfind(is_separator).map_or(0, |at| at + 1));
    let mut paths = vec![cwd.join(start).components().as_path().to_owned()];
    // One part at a time, since links that lead back make the paths multiply.
    for part in rest.split(is_separator) {
        if paths.len() > limits::GLOB_FOLDERS {
            return Err(too_many(limits::GLOB_FOLDERS, "folders"));
        }
        let list = || {
            let found = paths.iter().flat_map(|folder| matches_in(folder, part));
            // A folder that may not be read has no matches, but a shortage says nothing about it.
            let found = found.filter(|path| path.as_ref().err().is_none_or(process::is_shortage));
            found.take(MOST_WORDS + 1).collect()
        };
        paths =
            process::patiently(watch, list).map_err(|error| Refusal::Fault(error.to_string()))?;
    }
    let mut matches = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy().into_owned()));
    if matches.len() > MOST_WORDS {
        return Err(too_many(MOST_WORDS, "paths"));
    }
    matches.sort();
    if matches.is_empty() {
        matches.push(word.text.clone());
    }
    Ok(matches)
}

/// What `part`, one name of a pattern, matches in `folder`. Only a dot matches a leading dot.
fn matches_in(folder: &Path, part: &str) -> Vec<io::Result<PathBuf>> {
    if !part.contains(['*', '?', '[']) {
        let path = folder.join(part);
        return vec![path.symlink_metadata().map(|_| path)];
    }
    let Ok(pattern) = glob::Pattern::new(part) else { return Vec::new() };
    let options = glob::MatchOptions {
        case_sensitive: !cfg!(windows),
        require_literal_leading_dot: true,
        require_literal_separator: false,
    };
    let is_match =
        |entry: &DirEntry| pattern.matches_with(&entry.file_name().to_string_lossy(), options);
    match fs::read_dir(folder) {
        Ok(entries) => entries
            .filter(|it| it.as_ref().map_or(true, is_match))
            .map(|it| Ok(it?.path()))
            .collect(),
        Err(error) => vec![Err(error)],
    }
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
