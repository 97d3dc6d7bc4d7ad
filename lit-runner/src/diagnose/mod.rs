//! Why a test failed: from the record of its run, or by running parts of it again.

pub mod bisect;
mod cause;
pub(crate) mod explain;
mod tool_findings;
mod true_cause;

pub(crate) use cause::Cause;
