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

mod affected;
mod diagnose;
mod launcher;
pub mod lint;
pub mod report;
mod run;
mod runner;
mod suite;

pub use affected::{Affected, Reason, is_record, join_records};
pub use alight_shell::{CheckRecord, CommandTrace, Halt, LineTrace, Mode, Trace};
pub use alight_test_text::RunLine;
pub use diagnose::bisect;
pub use run::{EarlyStop, Event, Metric, ResultCode, Runs, TestResult};
pub use runner::Runner;
#[cfg(fuzzing)]
pub use suite::script::properties::{features_properties, run_line_properties};
pub use suite::script::shared_files::Race;
pub use suite::{
    DiagnosticLevel, Discovery, Error, Filter, Launcher, Options, Order, Overrides, Selected,
    Selection, Shard, Snapshot, Test, Unaffected, Warm,
};
