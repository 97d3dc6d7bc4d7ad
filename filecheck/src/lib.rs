//! FileCheck as a library: a check file and input bytes in, matches and failures out.
//!
//! It opens no file and prints nothing. [`command`] adds FileCheck's command line and messages.
//!
//! ```
//! use alight_filecheck::{CheckFile, FailureKind, Input, Options};
//!
//! let options = Options::default();
//! let checks = CheckFile::parse("CHECK: load [[REG:r[0-9]+]]\nCHECK-NEXT: store [[REG]]", &options)?;
//! assert!(checks.check(&Input::new("load  r1\nstore r1\n", &options)).passed());
//!
//! let report = checks.check(&Input::new("load r1\nstore r2\n", &options));
//! let failure = &report.failures()[0];
//! assert_eq!(failure.kind, FailureKind::NotFound);
//! assert_eq!(checks.directive(failure.directive).line(), 2);
//! # Ok::<(), alight_filecheck::Error>(())
//! ```

mod check_file;
pub mod command;
mod diagnostic;
mod directive;
pub mod encoding;
pub mod explain;
mod input;
mod limits;
mod matching;
mod numeric;
mod options;
mod parse;
mod regex;
mod render;
mod whitespace;

pub use check_file::CheckFile;
pub use diagnostic::Error;
pub use directive::{Directive, Kind, Piece, PieceKind};
pub use input::Input;
pub use matching::{Failure, FailureKind, Match, Matcher, Outcome, Report};
pub use options::Options;
pub use parse::WrittenVariable;
#[cfg(fuzzing)]
pub use {matching::properties::check_file_properties, regex::properties::regex_properties};
