//! What particular signals mean, and how shells report them.
#![allow(unsafe_code)]

use rustix::process::{Resource, Rlimit, setrlimit};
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

/// Applies to this process and all that it starts.
pub(crate) fn forbid_core_files() {
    // Lowering a limit cannot fail.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
}

pub(super) fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
