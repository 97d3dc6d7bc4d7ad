//! Consumers of a run's [`Event`](crate::Event)s: the console, report files and the record of times.

mod files;
#[doc(hidden)]
pub mod github;
mod histogram;
mod history;
mod job_summary;
mod listing;
mod merge;
mod names;
mod progress;
mod record;
mod results;
mod summary;
mod terminal;
mod triage;

pub use files::{Format, ReportFile};
pub use history::History;
pub use listing::{list_suites, list_tests, list_used_features};
pub use results::Results;
use termcolor::{Color, ColorSpec, WriteColor};
pub use terminal::{Causes, Level, Terminal, TerminalOptions};
pub use triage::Triage;

use crate::run::ResultCode;

const RULE: &str = "********************";

/// Writes `text` in the colour of `code`.
fn write_in_colour_of(
    out: &mut dyn WriteColor,
    code: ResultCode,
    text: &str,
) -> std::io::Result<()> {
    let colour = match code {
        _ if code.is_failure() => Color::Red,
        ResultCode::PASS | ResultCode::XFAIL | ResultCode::FIXED => Color::Green,
        _ => Color::Yellow,
    };
    out.set_color(ColorSpec::new().set_fg(Some(colour)).set_bold(code.is_failure()))?;
    out.write_all(text.as_bytes())?;
    out.reset()
}
