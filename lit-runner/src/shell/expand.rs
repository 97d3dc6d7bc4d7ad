//! Expansions made as a command starts: globs and `%{readfile:…}`.

use std::fs;
use std::path::Path;

use super::lexer::Word;

/// The absolute paths that `word` matches, sorted; or the word itself if it is no glob or matches nothing.
pub(super) fn expand_glob(word: &Word, cwd: &Path) -> Vec<String> {
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let mut matches: Vec<String> = word
        .glob
        .iter()
        .map(|pattern| Path::new(&glob::Pattern::escape(&cwd.to_string_lossy())).join(pattern))
        .filter_map(|pattern| glob::glob_with(&pattern.to_string_lossy(), options).ok())
        .flat_map(|paths| paths.flatten().map(|path| path.to_string_lossy().into_owned()))
        .collect();
    matches.sort();
    if matches.is_empty() {
        matches.push(word.text.clone());
    }
    matches
}

/// `text` with each `%{readfile:NAME}` replaced by what `replacement` makes of the name.
pub(super) fn replace_readfile<E>(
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

pub(super) fn with_files_read(word: &Word, cwd: &Path) -> Result<Word, String> {
    let text = replace_readfile(&word.text, |name| {
        let path = cwd.join(name);
        fs::read_to_string(&path).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => format!(
                "File specified in readfile substitution does not exist: {}",
                path.display()
            ),
            _ => format!("cannot read {}: {error}", path.display()),
        })
    })?;
    Ok(Word { text, glob: word.glob.clone() })
}
