//! Runs RUN lines as lit's shell or bash would: a [`Job`] goes in, and a [`Trace`] comes out.
//!
//! This crate serves Alight's others, and may change with any release.

mod bash;
mod builtins;
mod capture;
mod cmd;
mod expand;
mod faults;
mod job;
mod launchers;
pub mod limits;
mod negation;
mod pipeline;
mod redirect;
mod resolve;
mod session;
mod shell;
mod stand_ins;
mod state;
mod trace;
pub mod transcript;
mod warm;
mod windows_launcher;

pub use bash::journaled_check;
pub use builtins::{read_standard_input, run_utility, with_part_replaced};
pub use job::{Job, Mode, Tools, Work};
pub use shell::{Settings, Shell};
pub use stand_ins::{give_way_to_suites_program, has_stand_in, is_named_as_stand_in};
pub use trace::{CheckRecord, CommandTrace, Halt, LineTrace, Trace};
pub use warm::Warming;
pub use windows_launcher::{follow_launcher, is_launcher};

/// The variable that tells commands the name of their job.
pub const NAME_VARIABLE: &str = "LIT_CURRENT_TESTCASE";
