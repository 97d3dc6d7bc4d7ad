//! How far a test may grow. `docs/limits.md` lists these limits for users.

pub(super) use alight_shell::limits::command_fits;

/// Bytes in all of a test's RUN lines after substitution.
pub(super) const SCRIPT: usize = 4 * alight_shell::limits::COMMAND;

/// DEFINE lines in one test.
pub(super) const DEFINITIONS: usize = 1000;

/// Rounds of recursive substitution, and retries of one test, whatever the suite asks for.
pub(crate) const REPEATS: usize = 1000;
