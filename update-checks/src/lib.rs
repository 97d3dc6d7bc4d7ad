//! Regenerates and repairs the CHECK lines of lit tests.
//!
//! A [`Proposal`] runs a test's RUN lines, works out its new text and checks that against the
//! output. Nothing is written until it is applied.
//!
//! ```
//! use alight_lit_runner::{Options, Runner};
//! use alight_update_checks::{Outcome, Proposal, Settings};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("sum.test");
//! std::fs::write(&path, "RUN: echo total 42 | FileCheck %s\nCHECK: total 41\n")?;
//!
//! let runner = Runner::new(Options::default())?;
//! let test = &runner.discover_files(&[path.clone()])?.tests[0];
//! let proposal = Proposal::new(&runner, test, &Settings::default());
//! assert_eq!(proposal.outcome(), &Outcome::Changed);
//! proposal.apply()?;
//! assert!(std::fs::read_to_string(&path)?.ends_with("CHECK: total 42\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod capture;
mod causes;
mod choice;
mod comment;
mod conflicts;
mod diagnostics;
mod diff;
mod gate;
mod generate;
mod index;
mod losses;
mod options;
mod plan;
mod prefixes;
mod problem;
mod proposal;
mod repair;
mod rerun;
mod scan;
#[cfg(test)]
mod seeded;
mod source;
mod task;
mod toolchain;
mod verify;

pub use alight_test_text::banner::{ANY_SCRIPT, SCRIPTS};
pub use gate::objection_to_fix;
pub use options::{ScriptOption, ScriptOptions, Values};
pub use problem::Problem;
pub use proposal::{Outcome, Proposal};

/// How to update tests. Start from `Settings::default()` and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// Options for the generators. A test's banner overrides them.
    pub script_options: ScriptOptions,
    /// Replace hand-written checks with generated ones.
    pub generate: bool,
    /// Update tests that are unsupported here, and generate what LLVM's script would, even if that
    /// fails or loses checks.
    pub force: bool,
    /// Add prefixes to RUN lines that disagree under all the prefixes that they have.
    pub split_prefixes: bool,
    /// Give the RUN lines of generated tests the prefixes with which they share most checks.
    pub merge_prefixes: bool,
    /// Keep the names of the variables that LLVM's scripts number afresh.
    pub stable_names: bool,
    /// Renew the comments that expect diagnostics.
    pub diagnostics: bool,
    /// Act as this script of LLVM's, such as `update_test_checks.py`: always generate, and skip
    /// tests that another generated.
    pub script: Option<String>,
    /// Count doubtful changes as certain.
    pub accept_doubtful: bool,
    /// Propose a test's certain repairs even if it will still fail.
    pub partial: bool,
    /// Leave alone the tests that pass.
    pub only_failing: bool,
    /// A folder of tools with which the tests pass. Their output shows which line each check meant.
    pub good_tools: Option<std::path::PathBuf>,
    /// Run even the tests that are skipped, so that [`Proposal::defects`] says whether they fail.
    pub runs_skipped: bool,
    /// Work out [`Proposal::causes`], which takes a little longer.
    pub finds_causes: bool,
}

impl Settings {
    /// Whether hand-written checks give way to generated ones.
    fn replaces_hand_written(&self) -> bool {
        self.generate || self.script.is_some()
    }
}
