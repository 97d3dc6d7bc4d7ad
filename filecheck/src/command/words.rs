//! Gathers the words of a command line, with those of `FILECHECK_OPTS` and of `@FILE`s.

use std::ffi::OsString;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::Host;
use crate::limits;

pub(super) fn gather(args: &[OsString], host: &mut dyn Host) -> Result<Vec<Vec<u8>>, String> {
    let preset =
        host.env("FILECHECK_OPTS").map(|text| split(text.as_encoded_bytes())).unwrap_or_default();
    let mut words = Vec::with_capacity(preset.len() + args.len());
    let given = args.iter().map(|word| word.as_encoded_bytes().to_vec());
    for word in preset.into_iter().chain(given) {
        expand(word, host, 0, &mut words)?;
    }
    Ok(words)
}

fn expand(
    word: Vec<u8>,
    host: &mut dyn Host,
    depth: usize,
    words: &mut Vec<Vec<u8>>,
) -> Result<(), String> {
    // A word that names no readable file stands for itself.
    let Some(text) = word.strip_prefix(b"@").and_then(|name| host.read_file(&to_path(name)).ok())
    else {
        words.push(word);
        return Ok(());
    };
    if depth == limits::RESPONSE_FILE_DEPTH {
        return Err(format!("recursive expansion of: '{}'", word[1..].as_bstr()));
    }
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    split(text).into_iter().try_for_each(|word| expand(word, host, depth + 1, words))
}

pub(super) fn to_path(word: &[u8]) -> PathBuf {
    word.to_path().map_or_else(|_| word.to_path_lossy().into_owned(), PathBuf::from)
}

/// Splits at whitespace as GCC does: either quote groups, and a backslash escapes even inside one.
fn split(text: &[u8]) -> Vec<Vec<u8>> {
    let mut words = vec![Vec::new()];
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        let last = words.len() - 1;
        match (byte, quote) {
            (b'\\', _) => words[last].push(bytes.next().unwrap_or(byte)),
            (b'"' | b'\'', None) => quote = Some(byte),
            _ if Some(byte) == quote => quote = None,
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.push(Vec::new()),
            _ => words[last].push(byte),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}
