//! What particular signals mean, and how shells report them.

use signal_hook::consts::{SIGKILL, SIGPIPE};

/// What ends a program whose reader has gone.
pub(crate) const BROKEN_PIPE: i32 = SIGPIPE;

/// The signal that a shell passes on as the exit code `code`, if it is such a code.
pub(crate) fn signal_in_exit_code(code: i32) -> Option<i32> {
    (129..160).contains(&code).then(|| code - 128)
}

/// Ends this process in a way that no caller can take for an ordinary failure.
pub(crate) fn kill_self() -> std::io::Result<()> {
    signal_hook::low_level::raise(SIGKILL)
}
