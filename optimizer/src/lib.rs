//! A reader, printer, verifier and optimizer for LLVM IR.
