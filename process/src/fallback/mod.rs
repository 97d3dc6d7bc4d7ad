//! What systems other than Linux use in place of its warm tools and its view of open files.

mod cold;
mod growth;

pub(crate) use cold::fork_warm;
pub use cold::{Layouts, Released, WarmTools};
pub(crate) use growth::Growth;
