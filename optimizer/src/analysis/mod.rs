//! Facts about a function that passes compute and consult.

pub(crate) mod address;
pub(crate) mod constrained;
pub(crate) mod dominators;
pub(crate) mod heap;
pub(crate) mod library;
pub(crate) mod scoped_map;
pub(crate) mod values;
