//! Peephole rewrites written as data, in the language that `docs/rules.md` describes.
//!
//! Each folder of `optimizer/rules/` is a static `RuleSet` of the same name in capitals.

#[cfg(test)]
mod check;
mod evaluate;
mod form;
mod instance;
mod matcher;
mod operations;
pub(crate) mod proof;
mod rewrite;
// The checker uses the rest.
#[cfg_attr(not(test), allow(dead_code))]
mod subject;
#[cfg_attr(not(test), allow(dead_code))]
pub(crate) mod syntax;

pub(crate) use form::RuleSet;
pub(crate) use sets::*;

mod sets {

    use super::form::{Flag::*, *};

    include!(concat!(env!("OUT_DIR"), "/rule_sets.rs"));
}
