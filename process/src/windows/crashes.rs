//! Windows has no signals. A program that crashes exits with the code of its exception.
#![allow(unsafe_code)]

use std::io;
use std::process::ExitStatus;

use windows_sys::Win32::Foundation::{
    STATUS_ACCESS_VIOLATION, STATUS_BREAKPOINT, STATUS_CONTROL_C_EXIT, STATUS_DLL_NOT_FOUND,
    STATUS_HEAP_CORRUPTION, STATUS_ILLEGAL_INSTRUCTION, STATUS_INTEGER_DIVIDE_BY_ZERO,
    STATUS_PIPE_BROKEN, STATUS_STACK_BUFFER_OVERRUN, STATUS_STACK_OVERFLOW,
};
use windows_sys::Win32::System::Diagnostics::Debug::{
    GetErrorMode, SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

use crate::Status;

/// What would end a program whose reader has gone. Most get an error instead.
pub const BROKEN_PIPE: i32 = STATUS_PIPE_BROKEN;

/// Ends this process in a way that no caller can take for an ordinary failure.
pub fn kill_self() -> io::Result<()> {
    // SAFETY: this only ends the process.
    super::checked(unsafe {
        TerminateProcess(GetCurrentProcess(), STATUS_STACK_BUFFER_OVERRUN.cast_unsigned())
    })
}

/// Keeps a crash, or a missing library, from opening a window that waits for a click. Applies to this
/// process and all that it starts.
pub fn forbid_core_files() {
    // SAFETY: the calls take no pointers.
    unsafe { SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
}

impl Status {
    /// The system's own errors and warnings are crashes, as they are to LLVM's `not`. So are C++
    /// exceptions that nothing caught. `exit(-1)` is not.
    pub(super) fn of_exit_code(code: u32) -> Self {
        const UNCAUGHT_EXCEPTION: u32 = 0xE06D_7363;
        match code >> 16 {
            0x8000 | 0xC000 => Self::Signalled(code.cast_signed()),
            _ if code == UNCAUGHT_EXCEPTION => Self::Signalled(code.cast_signed()),
            _ => Self::Exited(code.cast_signed()),
        }
    }

    /// The exception in words, such as `Access violation (0xC0000005)`.
    pub fn signal_description(self) -> Option<String> {
        let code = self.signal()?;
        let name = match code {
            // MSYS's bash passes these on.
            1.. => return Some(format!("Signal {code}")),
            STATUS_ACCESS_VIOLATION => "Access violation",
            STATUS_BREAKPOINT => "Breakpoint",
            STATUS_CONTROL_C_EXIT => "Interrupted",
            STATUS_DLL_NOT_FOUND => "A library was not found",
            STATUS_STACK_BUFFER_OVERRUN => "Aborted",
            STATUS_HEAP_CORRUPTION => "Heap corruption",
            STATUS_ILLEGAL_INSTRUCTION => "Illegal instruction",
            STATUS_INTEGER_DIVIDE_BY_ZERO => "Division by zero",
            STATUS_STACK_OVERFLOW => "Stack overflow",
            _ => "Exception",
        };
        Some(format!("{name} ({code:#X})"))
    }
}

impl From<ExitStatus> for Status {
    fn from(status: ExitStatus) -> Self {
        Self::of_exit_code(status.code().unwrap_or(1).cast_unsigned())
    }
}
