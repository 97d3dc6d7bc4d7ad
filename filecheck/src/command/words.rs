//! Gathers the words of a command line, with those of `FILECHECK_OPTS` and of `@FILE`s.

use std::ffi::OsString;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::Host;
use crate::encoding::without_mark;
use crate::limits;

pub(super) fn gather(args: &[OsString], host: &mut dyn Host) -> Result<Vec<Vec<u8>>, String> {
    let preset =
        host.env("FILECHECK_OPTS").map(|text| split(text.as_encoded_bytes())).unwrap_or_default();
    let given = args.iter().map(|word| word.as_encoded_bytes().to_vec());
    // The words still to be looked at, last first, each with how many response files it is inside.
    let mut pending: Vec<_> = preset.into_iter().chain(given).rev().map(|word| (word, 0)).collect();
    let (mut words, mut seen) = (Vec::with_capacity(pending.len()), 0);
    while let Some((word, depth)) = pending.pop() {
        // A word that names no readable file stands for itself.
        let read = |name| host.read_file(&to_path(name)).ok();
        let Some(text) = word.strip_prefix(b"@").and_then(read) else {
            words.push(word);
            continue;
        };
        let name = word[1..].as_bstr();
        if depth == limits::RESPONSE_FILE_DEPTH {
            return Err(format!("recursive expansion of: '{name}'"));
        }
        let text =
            without_mark(&text).map_err(|_| format!("'{name}' is UTF-16; save it as UTF-8"))?;
        let inner = split(text);
        seen += inner.len();
        if seen > limits::WORDS {
            return Err(format!("response files give more than {} words", limits::WORDS));
        }
        pending.extend(inner.into_iter().rev().map(|word| (word, depth + 1)));
    }
    Ok(words)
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
