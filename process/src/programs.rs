//! Search paths, and telling programs from other files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::{Environment, PATH_LIST_SEPARATOR};

/// The folders in the environment's PATH.
pub fn search_path(environment: &Environment) -> impl Iterator<Item = PathBuf> {
    environment.get("PATH").into_iter().flat_map(std::env::split_paths)
}

/// Puts folders before and after those in the environment's PATH.
pub fn extend_search_path(environment: &mut Environment, before: &[PathBuf], after: &[PathBuf]) {
    let current = environment.remove("PATH").map(PathBuf::from);
    let folders: Vec<&OsStr> =
        before.iter().chain(&current).chain(after).map(|folder| folder.as_os_str()).collect();
    environment.insert("PATH".to_owned(), folders.join(PATH_LIST_SEPARATOR.as_ref()));
}

/// Whether the command word `word` names a file, and is not looked up on PATH.
pub fn is_path(word: &str) -> bool {
    word.contains(std::path::is_separator)
}

/// Whether a file that starts with `bytes` is a compiled program, and not a script.
pub fn is_machine_code(bytes: &[u8]) -> bool {
    // ELF, Mach-O for one processor and for several, and PE.
    let marks: [&[u8]; 4] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ"];
    marks.iter().any(|mark| bytes.starts_with(mark))
}

/// The program called `name` in `folder`, with whatever ending the system gives it.
pub fn program_in(folder: &Path, name: &str) -> Option<PathBuf> {
    crate::find_program(name, std::iter::once(folder.to_owned()), Path::new(""))
}
