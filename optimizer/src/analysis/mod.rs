//! Facts about a function that passes compute and consult.

pub(crate) mod dominators;
