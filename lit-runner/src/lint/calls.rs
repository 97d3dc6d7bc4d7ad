//! Which prefixes a test's RUN lines enable, in its own file and in others.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use alight_filecheck::Options;
use alight_process::without_dots;
use alight_test_text::RunLine;
use alight_test_text::command::outline::{self, Stage};
use alight_test_text::heads::is_word_byte;

use super::{Remark, misreadings};
use crate::suite::Test;
use crate::suite::script::shared_files::SharedFiles;

const INTERPRETERS: [&str; 4] = ["sh", "bash", "perl", "ruby"];

/// What FileCheck looks for in one file.
#[derive(Default)]
pub(super) struct Enabled {
    /// The check prefixes of the calls that lint can read.
    pub prefixes: Vec<String>,
    /// Comment prefixes, and the words of lines that reach FileCheck in ways that lint cannot follow.
    pub excused: BTreeSet<String>,
    /// The file is given to a script, which may check it for anything.
    pub is_unknown: bool,
    /// The RUN line and options of each call that has prefixes of its own.
    pub calls: Vec<(usize, Options)>,
    /// What is wrong with the commands themselves.
    pub remarks: Vec<Remark>,
}

impl Enabled {
    pub fn has(&self, prefix: &str) -> bool {
        self.prefixes.iter().any(|enabled| enabled == prefix)
    }

    pub fn runs_filecheck(&self) -> bool {
        self.is_unknown || !self.prefixes.is_empty() || !self.excused.is_empty()
    }

    pub fn add(&mut self, prefixes: impl IntoIterator<Item = impl AsRef<str>>) {
        for prefix in prefixes {
            if !self.has(prefix.as_ref()) {
                self.prefixes.push(prefix.as_ref().to_owned());
            }
        }
    }

    fn excuse_words(&mut self, text: &str) {
        let words = text.split(|c| !u8::try_from(c).is_ok_and(is_word_byte));
        self.excused.extend(words.chain(["CHECK"]).map(str::to_owned));
    }
}

/// A file that one test uses as a check file although it is not that test's own.
pub(super) struct SharedCheckFile {
    pub path: PathBuf,
    pub prefixes: Vec<String>,
}

pub(super) fn read(test: &Test, lines: &[RunLine]) -> (Enabled, Vec<SharedCheckFile>) {
    let (mut enabled, mut shared_files) = (Enabled::default(), Vec::new());
    let (source, mut files) = (test.source_path(), SharedFiles::new(test));
    for line in lines {
        let mut understood = 0;
        for stage in outline::stages(&line.command) {
            enabled.remarks.extend(misreadings::in_command(&stage, line, &source, &mut files));
            let Some(call) =
                mentions_filecheck(stage.program()).then(|| stage.as_filecheck()).flatten()
            else {
                enabled.is_unknown |= gives_to_script(&stage, &source);
                continue;
            };
            let prefixes = call.options().prefixes();
            // A wrapper may add prefixes of its own, and bash may compute them.
            let are_plain = prefixes.iter().all(|name| name.bytes().all(is_word_byte));
            understood += usize::from(stage.is_filecheck() && are_plain);
            enabled.excused.extend(call.options().comment_prefixes.iter().cloned());
            match call.check_path().filter(|path| *path != source).map(without_dots) {
                // Any other check file may have been made from this one.
                Some(path) if path != source && is_among_sources(&path, test) => {
                    shared_files.push(SharedCheckFile {
                        path,
                        prefixes: prefixes.into_iter().map(Into::into).collect(),
                    });
                }
                _ => {
                    if enabled.calls.iter().all(|(_, known)| known.prefixes() != prefixes) {
                        enabled.calls.push((line.line.max(1), call.options().clone()));
                    }
                    enabled.add(prefixes);
                }
            }
        }
        if mentions_of_filecheck(&line.command, &source) > understood
            || line.written.contains("%if")
        {
            enabled.excuse_words(&line.command);
            enabled.excuse_words(&line.written);
        }
    }
    (enabled, shared_files)
}

/// The branches that `%if` did not take may enable prefixes on other machines.
pub(super) fn excuse_conditionals<'a>(enabled: &mut Enabled, steps: impl Iterator<Item = &'a str>) {
    steps.filter(|text| text.contains("%if")).for_each(|text| enabled.excuse_words(text));
}

fn is_among_sources(path: &Path, test: &Test) -> bool {
    path.is_absolute() && !path.starts_with(test.output_folder()) && path.is_file()
}

/// How many words name FileCheck or something like it, such as a wrapper. Folders do not count.
fn mentions_of_filecheck(command: &str, source: &Path) -> usize {
    let own_name = source.file_name().unwrap_or_default().to_string_lossy();
    let names = command.split_ascii_whitespace().map(outline::file_name);
    names.filter(|name| mentions_filecheck(name) && !name.starts_with(&*own_name)).count()
}

fn mentions_filecheck(name: &str) -> bool {
    name.as_bytes().windows("filecheck".len()).any(|part| part.eq_ignore_ascii_case(b"filecheck"))
}

fn gives_to_script(stage: &Stage, source: &Path) -> bool {
    let program = stage.program();
    let is_script = INTERPRETERS.contains(&program)
        || program.starts_with("python")
        || program.ends_with(".py")
        || program.ends_with(".sh")
        || program.contains("check")
        || program.contains("Check");
    is_script && stage.args()[1..].iter().any(|word| Path::new(&word.text) == source)
}
