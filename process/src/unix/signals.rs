//! What particular signals mean, and how shells report them.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;

use rustix::process::{Resource, Rlimit, setrlimit};
use signal_hook::consts::{SIGKILL, SIGPIPE};

use crate::Status;

/// What ends a program whose reader has gone.
pub const BROKEN_PIPE: i32 = SIGPIPE;

/// Ends this process in a way that no caller can take for an ordinary failure.
pub fn kill_self() -> std::io::Result<()> {
    signal_hook::low_level::raise(SIGKILL)
}

/// Applies to this process and all that it starts.
pub fn forbid_core_files() {
    // Lowering a limit cannot fail.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
}

pub(crate) fn handler(signal: i32) -> libc::sighandler_t {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction
    }
}

impl Status {
    /// The system's words for the signal, such as `Aborted`.
    pub fn signal_description(self) -> Option<String> {
        let signal = self.signal()?;
        // SAFETY: strsignal returns a string that stays valid until this thread's next call to it.
        let description = unsafe { CStr::from_ptr(libc::strsignal(signal)) };
        Some(description.to_string_lossy().into_owned())
    }
}

impl From<ExitStatus> for Status {
    fn from(status: ExitStatus) -> Self {
        status.signal().map_or(Self::Exited(status.code().unwrap_or(1)), Self::Signalled)
    }
}

/// Makes a write past `ulimit -f` an error instead of the end of this process. Unlike ignoring the
/// signal, that is not passed on to the programs that it starts.
pub fn prepare_process() {
    _ = signal_hook::flag::register(libc::SIGXFSZ, Arc::default());
}
