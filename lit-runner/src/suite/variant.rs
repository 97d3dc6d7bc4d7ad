//! A test with another file or another tool, for those who run it to see its output.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use alight_process::{find_program, search_path};
use alight_test_text::command::outline::file_name;
use alight_test_text::output_format::OutputFormat;

use crate::suite::script::Substitution;
use crate::suite::{Format, Test};

impl Test {
    /// The test that the file `name`, in the same folder and under the same settings, would be.
    pub fn beside(&self, name: &OsStr) -> Self {
        Self::new(&self.suite, self.path_in_suite.with_file_name(name), &self.config)
    }

    /// This test, with the RUN lines and the `%s` of the file `copy`. It runs where this one does.
    pub fn with_source(&self, copy: PathBuf) -> Self {
        let mut test = Self { copy: Some(copy.into()), ..self.clone() };
        if test.config.format != Format::ShTest {
            Arc::make_mut(&mut test.config).format = Format::ShTest;
        }
        test
    }

    /// The file that a command of this test starts when it names `program`.
    pub fn find_program(&self, program: &str) -> Option<PathBuf> {
        find_program(program, search_path(&self.config.environment), &self.exec_folder())
    }

    /// This test, with `text` for the word `key`, whatever its suite would put there, and also where
    /// the suite's substitutions bring the word in.
    pub fn with_substitution(mut self, key: &str, text: &str) -> Self {
        let substitutions = &mut Arc::make_mut(&mut self.config).substitutions;
        substitutions.insert(0, Substitution::token(key, text));
        substitutions.push(Substitution::token(key, text));
        self
    }

    /// The suite's descriptions of output, each after the words of the commands that it is for.
    pub fn output_formats(&self) -> impl Iterator<Item = (&String, &Arc<OutputFormat>)> {
        self.config.output_formats.iter()
    }

    /// Whether the suite asks for `--stable-names` in every update.
    pub fn wants_stable_names(&self) -> bool {
        self.config.stable_names
    }

    /// This test, running `program` for the command `tool`, wherever its suite would find that.
    pub fn with_tool(&self, tool: &str, program: &Path) -> Self {
        let mut test = self.clone();
        let config = Arc::make_mut(&mut test.config);
        let values = config.substitutions.iter().map(|substitution| &substitution.value);
        let paths = values.filter(|value| file_name(value) == tool);
        for word in paths.cloned().chain([tool.to_owned()]) {
            config.tools.insert(word, vec![program.to_string_lossy().into_owned()]);
        }
        test
    }
}
