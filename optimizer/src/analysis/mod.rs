//! Facts about a function that passes compute and consult.

pub(crate) mod address;
pub(crate) mod dominators;
pub(crate) mod scoped_map;
pub(crate) mod values;
