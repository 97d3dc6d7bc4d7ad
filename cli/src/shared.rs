//! What several subcommands have in common.

mod console;
mod reports;
mod suite;

pub use console::{
    Stdout, complain_of_stdout, defused, exit_status, in_stdout, say, signal_status,
    status_of_error, stdout, uses_colour,
};
pub use reports::{CausesArgument, CommonReports, TriageArguments, write_reports};
pub use suite::{SuiteArguments, Unloadable, find_tests, start_runner};
