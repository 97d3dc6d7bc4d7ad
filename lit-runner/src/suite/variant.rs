//! A test with another file or another tool, for those who run it to see its output.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use crate::suite::Test;

impl Test {
    /// The test that the file `name`, in the same folder and under the same settings, would be.
    pub fn beside(&self, name: &OsStr) -> Self {
        Self::new(&self.suite, self.path_in_suite.with_file_name(name), &self.config)
    }

    /// This test, running `program` for the command `tool`, wherever its suite would find that.
    pub fn with_tool(&self, tool: &str, program: &Path) -> Self {
        let mut test = self.clone();
        let config = Arc::make_mut(&mut test.config);
        let values = config.substitutions.iter().map(|substitution| &substitution.value);
        let paths = values.filter(|value| Path::new(value).file_name() == Some(tool.as_ref()));
        for word in paths.cloned().chain([tool.to_owned()]) {
            config.tools.insert(word, vec![program.to_string_lossy().into_owned()]);
        }
        test
    }
}
