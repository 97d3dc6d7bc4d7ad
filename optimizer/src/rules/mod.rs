//! Peephole rewrites written as data, in the language that `docs/rules.md` describes.
//!
//! Each folder of `optimizer/rules/` is a static `RuleSet` of the same name in capitals.

#[cfg(test)]
mod check;
mod evaluate;
// The parser uses the rest.
#[cfg_attr(not(test), allow(dead_code))]
mod form;
mod matcher;
mod operations;
mod rewrite;
#[cfg(any(test, fuzzing))]
#[cfg_attr(fuzzing, allow(dead_code))]
pub(crate) mod syntax;

pub(crate) use sets::*;

mod sets {

    use super::form::{Flag::*, *};

    include!(concat!(env!("OUT_DIR"), "/rule_sets.rs"));
}
