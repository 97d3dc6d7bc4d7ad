//! When a built-in may do the work of LLVM's `FileCheck`, `not`, `count` or `split-file`: where the
//! command would reach LLVM's own program, or none. A program that the suite wrote is always run.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use alight_process::{self as process, FileVersion, lock};
use alight_test_text::command::outline::file_name;

use crate::launchers::is_stand_in_folder;

/// Each program, and messages that every release of it has in its file. Alight has them too, here.
const STAND_INS: [(&str, [&str; 3]); 4] = [
    (
        "FileCheck",
        [
            "File to check (defaults to stdin)",
            "Enable overlapping among matches in a group of consecutive",
            "FILECHECK_OPTS",
        ],
    ),
    ("not", ["unable to find `", "' in PATH", "LLVM_DISABLE_CRASH_REPORT"]),
    ("count", ["usage: %s <expected line count>", " lines, got %", "%s: invalid count argument"]),
    (
        "split-file",
        [
            "Split input into multiple parts separated by regex",
            "empty part name",
            "output directory is not specified",
        ],
    ),
];

pub(crate) fn names() -> [&'static str; 4] {
    STAND_INS.map(|(name, _)| name)
}

/// The utility that the command word `word` is named after.
pub(crate) fn named_by(word: &str) -> Option<&'static str> {
    names().into_iter().find(|name| file_name(word) == *name)
}

/// Whether the file at `path` has the name of one of LLVM's utilities.
pub fn is_named_as_stand_in(path: &Path) -> bool {
    path.to_str().and_then(named_by).is_some()
}

/// Whether the file at `path` is LLVM's own utility of that name.
pub fn has_stand_in(path: &Path) -> bool {
    path.to_str().and_then(named_by).is_some_and(|name| Recogniser::default().is_llvms(name, path))
}

/// The program that `word` would run if Alight had put no stand-ins among `folders`.
fn find(word: &str, folders: impl Iterator<Item = PathBuf>, cwd: &Path) -> Option<PathBuf> {
    process::find_program(word, folders.filter(|folder| !is_stand_in_folder(folder)), cwd)
}

/// Remembers which files are LLVM's own.
#[derive(Default)]
pub(crate) struct Recogniser {
    known: Mutex<HashMap<(&'static str, FileVersion), bool>>,
}

impl Recogniser {
    /// Whether `program` is LLVM's utility `name`. One that cannot be read is not taken for it.
    pub fn is_llvms(&self, name: &'static str, program: &Path) -> bool {
        let Some(version) = process::file_version(program) else { return false };
        let mut known = lock(&self.known);
        if let Some(is_llvms) = known.get(&(name, version)) {
            return *is_llvms;
        }
        process::unobserved(|| has_messages_of(name, program))
            .is_ok_and(|has| *known.entry((name, version)).or_insert(has))
    }
}

fn has_messages_of(name: &str, program: &Path) -> io::Result<bool> {
    /// A debug build's messages come before its far larger tables.
    const SEARCHED: u64 = 256 << 20;
    let is_this_program =
        |this: PathBuf| process::file_version(&this) == process::file_version(program);
    if std::env::current_exe().is_ok_and(is_this_program) {
        return Ok(true);
    }
    let mut bytes = Vec::new();
    File::open(program)?.take(SEARCHED).read_to_end(&mut bytes)?;
    let mut messages = STAND_INS.iter().filter(|(known, _)| *known == name).flat_map(|(_, it)| it);
    Ok(process::is_machine_code(&bytes)
        && messages.all(|message| memchr::memmem::find(&bytes, message.as_bytes()).is_some()))
}

/// For a process that a job's script has started as a stand-in, with `args`: becomes the suite's own
/// program of that name, if the script would otherwise have reached one.
pub fn give_way_to_suites_program(args: &[OsString]) -> io::Result<()> {
    let Some((word, name)) =
        args.first().and_then(|word| word.to_str().zip(named_by(word.to_str()?)))
    else {
        return Ok(());
    };
    let (path, here) = (std::env::var_os("PATH").unwrap_or_default(), Path::new("."));
    let folders = || std::env::split_paths(&path);
    let is_journaled = args.get(1).is_some_and(|option| crate::bash::is_journal_option(option));
    let is_through_link = || {
        // On Windows, a program is not looked for on PATH alone, and its link is a file in its own right.
        let found = || {
            if cfg!(windows) {
                std::env::current_exe().ok()
            } else {
                process::find_program(word, folders(), here)
            }
        };
        folders().any(|folder| is_stand_in_folder(&folder))
            && found().is_some_and(|found| found.parent().is_some_and(is_stand_in_folder))
    };
    let own = match is_journaled {
        true => find(word, folders(), here),
        false => is_through_link().then(|| find(name, folders(), here)).flatten(),
    };
    match own.filter(|program| !Recogniser::default().is_llvms(name, program)) {
        Some(program) => {
            let args = &args[1 + usize::from(is_journaled)..];
            Err(process::become_program(Command::new(program).args(args)))
        }
        None => Ok(()),
    }
}
