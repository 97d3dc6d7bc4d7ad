//! The whole command line. Each group of flags has a file beside this one.

use std::io;
use std::path::PathBuf;

use alight_lit_runner::Options;
use alight_lit_runner::report::{Causes, TerminalOptions};
use clap::Parser;

use super::affected::AffectedArguments;
use super::execution::ExecutionArguments;
use super::output::OutputArguments;
use super::reports::ReportArguments;
use super::selection::SelectionArguments;
use crate::shared::{SuiteArguments, TriageArguments};

const OWN_NAME: &str = "alight";

#[derive(Parser)]
#[command(args_override_self = true, infer_long_args = true)]
#[command(group = clap::ArgGroup::new("recording").multiple(true))]
#[command(
    after_help = "@FILE reads arguments from FILE, one to a line. LIT_OPTS is added to the end."
)]
pub struct Arguments {
    /// Test files, or folders of them
    #[arg(required = true, value_name = "TEST_PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    suites: SuiteArguments,
    #[command(flatten, next_help_heading = "Output")]
    pub output: OutputArguments,
    #[command(flatten, next_help_heading = "Reports")]
    pub reports: ReportArguments,
    #[command(flatten, next_help_heading = "Execution")]
    pub execution: ExecutionArguments,
    #[command(flatten)]
    pub triage: TriageArguments,
    #[command(flatten, next_help_heading = "Selection")]
    pub selection: SelectionArguments,
    #[command(flatten, next_help_heading = "Affected tests")]
    pub affected: AffectedArguments,
    /// List the suites that were found, and run nothing
    #[arg(long, help_heading = "Discovery")]
    pub show_suites: bool,
    /// List the tests that were found, and run nothing
    #[arg(long, help_heading = "Discovery")]
    pub show_tests: bool,
    /// List the features in REQUIRES, UNSUPPORTED and XFAIL lines, and run nothing
    #[arg(long, help_heading = "Discovery")]
    pub show_used_features: bool,
    /// Say which Python configurations are loaded
    #[arg(long, help_heading = "Discovery")]
    debug: bool,
    /// In lit 15 and 16, this turned off a check that Alight does not make.
    #[arg(long, hide = true)]
    no_indirectly_run_check: bool,
    /// What messages start with: `alight`, or the name of the program that it stands in for.
    #[arg(skip = OWN_NAME)]
    pub program_name: String,
}

impl Arguments {
    /// Whether Alight was started under one of lit's names, and so prints what lit would.
    pub fn is_lit(&self) -> bool {
        self.program_name != OWN_NAME
    }

    pub fn records_times(&self) -> bool {
        !self.reports.skip_test_time_recording && self.execution.runs_whole_tests()
    }

    pub fn runner_options(&self) -> io::Result<Options> {
        let mut options = self.suites.options()?;
        options.program_name = self.program_name.clone();
        options.diagnostics = self.output.verbosity.diagnostics;
        options.debug = self.debug;
        options.ends_daemons = true;
        options.explains_ahead = self.terminal_options()?.causes != Causes::Off;
        self.execution.apply(&mut options);
        self.selection.apply(&mut options);
        Ok(options)
    }

    pub fn terminal_options(&self) -> io::Result<TerminalOptions> {
        self.output.terminal_options(self.is_lit())
    }
}
