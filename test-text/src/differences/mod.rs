//! Says what differs between checks and output, or between old checks and new, and groups that by cause.
//!
//! A failure or a change is described as [`Finding`]s. Those of one [`Kind`] with the same symptom
//! form a [`Group`], so a test with several sorts of edit is in several groups.

mod assembly;
mod edits;
mod findings;
mod functions;
mod groups;
mod instructions;
mod mismatches;
mod summary;
mod tokens;

pub use self::assembly::side_by_side;
pub use self::findings::{
    FIRST_CHECKS, Finding, Kind, fingerprint, once_each, one_line, without_particulars,
};
pub use self::functions::{Expectation, Role, TestedFunction, in_lines, vanished_operations};
pub use self::groups::{Group, Grouping, Groups, Member, Subject};
pub use self::instructions::operation;
pub use self::mismatches::in_call;
