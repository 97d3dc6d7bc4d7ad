//! The runner's own output.
#![allow(unsafe_code)]

use std::io::{self, Write};

use windows_sys::Win32::System::Console::{
    ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode, GetStdHandle, STD_ERROR_HANDLE,
    STD_OUTPUT_HANDLE, SetConsoleMode,
};

/// Makes the console act on the codes for colour and for moving the cursor, as other terminals do.
pub fn prepare_process() {
    for stream in [STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
        let mut mode = 0;
        // SAFETY: `mode` is valid to write, and the calls fail for a handle that is no console.
        unsafe {
            let handle = GetStdHandle(stream);
            if GetConsoleMode(handle, &mut mode) != 0 {
                SetConsoleMode(handle, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
            }
        }
    }
}

/// An unbuffered standard stream. It goes through the standard library's, which gives a console UTF-16.
pub struct Console {
    stream: Box<dyn Write + Send + Sync>,
}

impl Console {
    /// Standard output.
    pub fn stdout() -> Self {
        Self { stream: Box::new(io::stdout()) }
    }

    /// Standard error.
    pub fn stderr() -> Self {
        Self { stream: Box::new(io::stderr()) }
    }
}

impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write_all(bytes).and_then(|()| self.stream.flush()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
