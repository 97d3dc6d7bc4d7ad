//! Reads the text of lit tests and of their tools' output. It opens no file and starts no process.
//!
//! This crate serves Alight's others, and may change with any release.

pub mod command;
mod encoding;
mod run_line;
mod wording;

pub use encoding::{BYTE_ORDER_MARK, line_end, without_mark};
pub use run_line::RunLine;
pub use wording::{counted, padded};
