//! Lines of a test that are well-formed, and mean something other than they seem to.

mod commands;
mod directives;
mod features;
mod searches;

pub use self::commands::{forgotten_pipe, written_files};
pub use self::directives::{
    accidental_capture, directive_in_pattern, directive_in_prose, prefix_clashes, with_suffix_last,
};
pub use self::features::meant_feature;
pub use self::searches::{
    StaleVariable, Unsearched, may_skip_text, stale_variables, unsearched_text,
};
