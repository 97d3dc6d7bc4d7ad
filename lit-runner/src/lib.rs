//! Discovers and runs lit test suites.
//!
//! A [`Runner`] finds [`Test`]s, runs them in parallel, and describes the run as a stream of [`Event`]s.
//!
//! ```
//! use alight_lit_runner::{Event, Options, ResultCode, Runner};
//!
//! let suite = tempfile::tempdir()?;
//! std::fs::write(suite.path().join("lit.toml"), "name = 'example'")?;
//! std::fs::write(suite.path().join("two.test"), "RUN: echo -e 'a\\nb' | count 2")?;
//!
//! let runner = Runner::new(Options::default())?;
//! let tests = runner.discover(&[suite.path().to_owned()])?.tests;
//! let mut verdicts = Vec::new();
//! runner.run(&tests, &[], |event| {
//!     if let Event::TestEnded { test, result, .. } = event {
//!         verdicts.push((test.full_name(), result.code));
//!     }
//! });
//! assert_eq!(verdicts, [("example :: two.test".to_owned(), ResultCode::PASS)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bazel;
pub mod bisect;
mod builtins;
mod changes;
mod config;
mod discovery;
mod error;
mod explain;
mod formats;
mod groups;
mod limits;
pub mod lint;
mod options;
mod os;
mod overrides;
mod python;
pub mod report;
mod result;
mod runner;
mod schedule;
mod script;
mod selection;
mod shell;
mod shims;
mod style;
mod test;
mod times;
mod updaters;
mod variant;
mod warm;

pub use alight_test_text::RunLine;
#[doc(hidden)]
pub use bazel::temporary_folder as bazel_temporary_folder;
pub use changes::Snapshot;
pub use discovery::Discovery;
pub use error::Error;
pub use options::{DiagnosticLevel, Options};
pub use os::replace_file;
#[doc(hidden)]
pub use os::survive_file_size_limit;
pub use overrides::Overrides;
pub use python::Launcher;
pub use result::{Metric, ResultCode, TestResult};
pub use runner::Runner;
pub use schedule::{EarlyStop, Event};
#[cfg(fuzzing)]
pub use script::properties::{features_properties, run_line_properties};
pub use selection::{Filter, Order, Selected, Selection, Shard};
pub use shell::{CheckRecord, CommandTrace, LineTrace, Mode, Trace};
pub use test::Test;
pub use warm::Warm;
#[doc(hidden)]
pub use {builtins::read_standard_input, builtins::run_utility, shell::journaled_check};
