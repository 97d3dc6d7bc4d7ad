//! Why a test has to run.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::suite::short_path;

/// Why a test is not left out. It prints as the end of a sentence about the test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason(pub(super) Cause);

/// Stored records hold these.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Cause {
    New,
    Settings,
    Commands,
    File(String),
    Listing(String),
    /// The program, the first of its changed functions that the test entered, and how many more.
    Function(String, String, usize),
    /// Code or data that every run of the program uses.
    Start(String),
    Exports(String),
    /// A program that could not be compared function by function.
    WholeProgram(String),
    /// It was recorded with another build than the tests that it was joined with.
    OtherBuild(String),
    UnusableRecord,
    Failed,
    NotRun,
    Flaky,
    Network,
    Device(String),
    Unseen,
    Disturbed,
    Format,
    Impossible,
}

impl Cause {
    pub fn is_change(&self) -> bool {
        use Cause::*;
        !matches!(
            self,
            Failed
                | NotRun
                | Flaky
                | Network
                | Device(_)
                | Unseen
                | Disturbed
                | Format
                | Impossible
        )
    }
}

impl Reason {
    /// Whether the test is new, or something that it depends on is known to be different.
    pub fn is_change(&self) -> bool {
        self.0.is_change()
    }

    /// Whether the test may depend on more than is known.
    pub fn is_unknown(&self) -> bool {
        !self.is_change() && !matches!(self.0, Cause::Failed | Cause::NotRun | Cause::Flaky)
    }

    /// For a test that runs only to be safe, the words that count it in a summary.
    pub(super) fn doubt(&self) -> Option<&'static str> {
        Some(match self.0 {
            Cause::WholeProgram(_) => "a changed program that cannot be compared",
            Cause::OtherBuild(_) | Cause::UnusableRecord => "an unusable record",
            Cause::Flaky => "a flaky history",
            Cause::Network | Cause::Device(_) => "a network or a device",
            Cause::Unseen | Cause::Disturbed | Cause::Format | Cause::Impossible => {
                "what cannot be observed"
            }
            _ => return None,
        })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let short = |path: &str| short_path(Path::new(path));
        match &self.0 {
            Cause::New => f.write_str("has no record"),
            Cause::Settings => f.write_str("has another environment, features or options"),
            Cause::Commands => f.write_str("has other commands"),
            Cause::File(path) => write!(f, "depends on {}, which changed", short(path)),
            Cause::Listing(path) => write!(f, "lists {}, which changed", short(path)),
            Cause::Function(program, name, 0) => {
                write!(f, "enters {name}, which changed in {}", short(program))
            }
            Cause::Function(program, name, more) => {
                write!(f, "enters {name} and {more} more that changed in {}", short(program))
            }
            Cause::Start(program) => {
                write!(f, "runs {}, which changed in what any run may use", short(program))
            }
            Cause::Exports(program) => {
                write!(f, "may be linked otherwise, since symbols changed in {}", short(program))
            }
            Cause::WholeProgram(program) => write!(
                f,
                "uses {}, which changed and cannot be compared function by function",
                short(program)
            ),
            Cause::OtherBuild(program) => {
                write!(f, "was recorded with another build of {}", short(program))
            }
            Cause::UnusableRecord => f.write_str("has a record that cannot be used"),
            Cause::Failed => f.write_str("failed last time"),
            Cause::NotRun => f.write_str("was unsupported or excluded last time"),
            Cause::Flaky => f.write_str("has both passed and failed with nothing changed"),
            Cause::Network => f.write_str("uses a socket"),
            Cause::Device(path) => write!(f, "uses {}, which is no ordinary file", short(path)),
            Cause::Unseen => f.write_str("does something that cannot be observed"),
            Cause::Disturbed => f.write_str("had to run unobserved"),
            Cause::Format => f.write_str("is run by a Python format, which cannot be observed"),
            Cause::Impossible => f.write_str("cannot be observed on this system"),
        }
    }
}
