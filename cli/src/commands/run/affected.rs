//! The flags for running only the tests that a change can affect.

use std::path::PathBuf;

use alight_lit_runner::Unaffected;
use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct AffectedArguments {
    /// Run only the tests that a change can affect, or run those first; record what each depends on
    #[arg(long, value_name = "HOW", num_args = 0..=1, require_equals = true, default_missing_value = "only")]
    #[arg(group = "recording", conflicts_with_all = ["no_execute", "run_line"])]
    affected: Option<How>,
    /// Say why each test has to run
    #[arg(long, requires = "recording")]
    pub why: bool,
    /// Keep the record in this file [default: .alight-affected in each suite's build folder]
    #[arg(long, value_name = "FILE", requires = "recording")]
    pub affected_record: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum How {
    Only,
    First,
}

impl AffectedArguments {
    /// What to do with the tests that are not affected, if the flag was given.
    pub fn unaffected(&self) -> Option<Unaffected> {
        self.affected.map(|how| match how {
            How::Only => Unaffected::LeftOut,
            How::First => Unaffected::RunLast,
        })
    }
}
