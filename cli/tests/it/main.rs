//! Tests that drive the real binary. They are one program so that it is linked once.

mod project;
mod usage;
