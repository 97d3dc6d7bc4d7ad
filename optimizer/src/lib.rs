//! A reader, printer, verifier and optimizer for LLVM IR.

#[allow(dead_code)]
mod int;
