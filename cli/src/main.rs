//! The `alight` binary.

fn main() {}
