//! What there is to run: options, configurations, tests and their commands.

pub(crate) mod bazel;
mod changes;
pub(crate) mod config;
mod context;
pub(crate) mod discovery;
mod error;
pub(crate) mod expectations;
mod format;
pub(crate) mod limits;
mod lint_rule;
mod options;
mod overrides;
pub(crate) mod python;
pub(crate) mod script;
pub(crate) mod selection;
mod short_path;
pub(crate) mod test;
pub(crate) mod times;
mod variant;

pub use changes::Snapshot;
pub(crate) use context::Context;
pub use discovery::Discovery;
pub use error::Error;
pub(crate) use format::Format;
pub use lint_rule::Rule;
pub use options::{DiagnosticLevel, Options, Warm};
pub use overrides::Overrides;
pub use python::Launcher;
pub use selection::{Filter, Order, Selected, Selection, Shard, Unaffected};
pub(crate) use short_path::short_path;
pub use test::Test;
