//! A reader, printer, verifier and optimizer for LLVM IR, behind the command line of LLVM's `opt`.
//!
//! The whole interface is [`run`].

mod analysis;
mod diagnostic;
mod driver;
mod fold;
mod int;
mod interp;
mod ir;
mod passes;
mod plan;
mod printer;
#[cfg(any(test, fuzzing))]
mod properties;
mod random;
mod reader;
mod rules;
mod semantics;
mod simplify;
mod target;
mod verifier;

pub use driver::run;
#[doc(hidden)]
pub use driver::run_with;
#[cfg(fuzzing)]
pub use properties::{ir_properties, rules_properties};
