//! LLVM's messages and its annotated dump of the input.

mod dump;
mod fuzzy;
mod messages;
mod printer;

pub(crate) use dump::{DumpFilter, DumpStyle, write_dump, write_legend};
pub(crate) use messages::write_messages;
pub(crate) use printer::{Names, Printer, bold, write_styled};
