//! lit's `.lit_test_times.txt`: how long each test last took, negated if it failed.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use alight_test_text::decode;
use indexmap::IndexMap;

use crate::suite::test::Suite;
use crate::suite::{Error, Test, bazel};

pub(crate) const FILE_NAME: &str = ".lit_test_times.txt";

#[derive(Clone, Debug, Default)]
pub(crate) struct Times(IndexMap<String, f64>);

impl Times {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let mut times = Self::default();
        times.add_file(path).map(|()| times)
    }

    /// The suite's own file. It is only a hint, so a damaged one gives what it can and a warning.
    pub fn of_suite(suite: &Suite, warnings: &mut Vec<String>) -> Self {
        let mut times = Self::default();
        let written = bazel::writable(suite.exec_root.clone());
        let paths =
            [&written, &suite.exec_root, &suite.source_root].map(|root| root.join(FILE_NAME));
        if let Some(path) = paths.iter().find(|path| path.is_file()) {
            warnings.extend(times.add_file(path).err().map(|error| error.to_string()));
        }
        times
    }

    /// Takes every line that it can, and reports the first that it cannot.
    fn add_file(&mut self, path: &Path) -> Result<(), Error> {
        let bytes = fs::read(path).map_err(|error| Error::in_file(path, error))?;
        let text = decode(&bytes).map_err(|cause| Error::in_file(path, cause))?;
        let mut first_bad_line = None;
        for (number, line) in (1..).zip(text.lines()) {
            match parse_line(line) {
                Some((seconds, name)) => drop(self.0.insert(name.to_owned(), seconds)),
                None if line.trim().is_empty() => {}
                None => drop(first_bad_line.get_or_insert(number)),
            }
        }
        first_bad_line.map_or(Ok(()), |line| {
            Err(Error::at_line(
                path,
                line,
                "malformed timing data: expected seconds and a test's path",
            ))
        })
    }

    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.get(name).copied()
    }

    /// lit files a test under its path, whatever its format calls it.
    pub fn of_test(&self, test: &Test) -> Option<f64> {
        let by_path = || self.get(&test.given_name.as_ref().map(|_| test.path_as_name())?);
        self.get(&test.name_in_suite()).or_else(by_path)
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for (name, seconds) in self.0.iter().filter(|(name, _)| !name.contains(['\n', '\r'])) {
            // As C's `%e`, whose exponent has a sign and two digits.
            let number = format!("{seconds:.6e}");
            let (digits, exponent) = number.split_once('e').unwrap_or((&number, "0"));
            writeln!(out, "{digits}e{:+03} {name}", exponent.parse::<i32>().unwrap_or(0))?;
        }
        Ok(())
    }
}

impl Extend<(String, f64)> for Times {
    fn extend<I: IntoIterator<Item = (String, f64)>>(&mut self, entries: I) {
        self.0.extend(entries);
    }
}

/// The number to store for a test. A failure's is never zero, which has no sign.
pub(crate) fn signed(seconds: f64, is_failure: bool) -> f64 {
    if is_failure { -seconds.max(1e-6) } else { seconds }
}

fn parse_line(line: &str) -> Option<(f64, &str)> {
    let (seconds, name) = line.trim().split_once([' ', '\t'])?;
    let seconds = seconds.parse::<f64>().ok().filter(|seconds| seconds.is_finite())?;
    Some((seconds, name.trim_start())).filter(|(_, name)| !name.contains('\r'))
}
