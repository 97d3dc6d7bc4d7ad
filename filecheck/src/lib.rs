//! FileCheck as a library: a check file and input bytes in, matches and failures out.

pub mod command;
