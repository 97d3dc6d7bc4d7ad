//! Files that a test writes outside `%t`, where another test may write them too.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use alight_process::without_dots;
use alight_test_text::RunLine;
use alight_test_text::command::outline::{self, Stage, file_name};
use alight_test_text::misreadings::written_files;

use crate::suite::{Test, short_path};

/// A file that two tests write.
pub struct Race {
    pub(crate) file: PathBuf,
    pub(crate) other_test: PathBuf,
}

impl fmt::Display for Race {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [file, other] = [&self.file, &self.other_test].map(|path| short_path(path));
        write!(
            out,
            "{file} is also written by {other}, which may run at the same time; name the file after `%t`"
        )
    }
}

/// Follows a test's commands to learn which files they mean.
pub(crate) struct SharedFiles<'a> {
    test: &'a Test,
    /// None after a `cd`.
    folder: Option<PathBuf>,
}

impl<'a> SharedFiles<'a> {
    pub fn new(test: &'a Test) -> Self {
        Self { test, folder: Some(test.exec_folder()) }
    }

    /// Those that `stage`, the test's next command, writes.
    pub fn written_by(&mut self, stage: &Stage) -> Vec<PathBuf> {
        self.folder.take_if(|_| matches!(stage.program(), "cd" | "pushd"));
        let place = |name: String| match Path::new(&name).has_root() {
            true => Some(PathBuf::from(name)),
            false => Some(self.folder.as_ref()?.join(name)),
        };
        let is_shared = |path: &PathBuf| {
            let own = self.test.output_path("");
            !path.as_os_str().as_encoded_bytes().starts_with(own.as_os_str().as_encoded_bytes())
        };
        // A parallelism group may be there to keep such tests apart.
        let paths = written_files(stage).filter(|_| self.test.parallelism_group().is_none());
        paths.filter_map(place).filter(is_shared).map(|path| without_dots(&path)).collect()
    }
}

impl Test {
    fn shared_files(&self) -> Vec<PathBuf> {
        let (lines, mut files) = (self.run_lines().unwrap_or_default(), SharedFiles::new(self));
        let stages = lines.iter().flat_map(|line| outline::stages(&line.command));
        stages.flat_map(|stage| files.written_by(&stage)).collect()
    }

    /// A file that `line` names and that both this test and one beside it write.
    pub fn race_on(&self, line: &RunLine) -> Option<Race> {
        let mut files = self.shared_files();
        let stages = outline::stages(&line.command);
        let words = stages
            .iter()
            .flat_map(|stage| stage.words.iter().chain(&stage.input).chain(&stage.outputs));
        let names =
            Vec::from_iter(words.filter_map(|word| file_name(&word.text).rsplit('=').next()));
        files.retain(|file| names.iter().any(|name| !name.is_empty() && file.ends_with(name)));
        let own = self.source_path();
        let entries = fs::read_dir(own.parent().filter(|_| !files.is_empty())?).ok()?.flatten();
        let mut others = Vec::from_iter(
            entries.filter(|entry| entry.path() != own).map(|entry| entry.file_name()),
        );
        others.sort();
        others.retain(|name| self.config.is_test_name(&name.to_string_lossy()));
        others.iter().map(|name| self.beside(name)).find_map(|other| {
            let file = other.shared_files().into_iter().find(|file| files.contains(file))?;
            Some(Race { file, other_test: other.source_path() })
        })
    }
}
