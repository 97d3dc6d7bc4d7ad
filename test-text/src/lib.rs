//! Reads the text of lit tests and of their tools' output. It opens no file and starts no process.
//!
//! This crate serves Alight's others, and may change with any release.

pub mod assembly;
pub mod banner;
pub mod chunks;
pub mod command;
pub mod conditions;
pub mod differences;
mod encoding;
pub mod false_leads;
pub mod functions;
pub mod heads;
pub mod keywords;
pub mod misreadings;
pub mod options;
pub mod output_format;
pub mod pass_dumps;
pub mod python_regex;
mod run_line;
pub mod style;
pub mod verify;
mod wording;

pub use encoding::{BYTE_ORDER_MARK, decode, decode_strictly, line_end, without_mark};
pub use run_line::RunLine;
pub use wording::{counted, padded};
