//! A reader, printer, verifier and optimizer for LLVM IR.

#![allow(dead_code, unused_imports)]

mod analysis;
mod int;
mod ir;
mod passes;
mod semantics;
