//! The runner's own output, which must not hold up the end of a run that Ctrl-C has stopped.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Write};
use std::os::windows::io::AsHandle;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use windows_sys::Win32::System::Console::{
    ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode, GetStdHandle, STD_ERROR_HANDLE,
    STD_OUTPUT_HANDLE, SetConsoleMode,
};

use super::own_stream;
use super::waiting::{is_pipe, is_signalled_within};

/// How long a reader may take over this many bytes, once the run has been interrupted.
const PATIENCE: Duration = Duration::from_secs(1);
const MOST_AT_ONCE: usize = 4096;

/// Set by every event of the console that interrupts a runner.
pub(super) static IS_SIGNALLED: AtomicBool = AtomicBool::new(false);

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

/// An unbuffered standard stream. After Ctrl-C, a reader that has stalled counts as one that has gone.
pub struct Console(Stream);

enum Stream {
    /// The standard library's, which gives a console UTF-16.
    Standard(Box<dyn Write + Send + Sync>),
    Pipe(Arc<File>),
    GivenUp,
}

impl Console {
    /// Standard output.
    pub fn stdout() -> Self {
        Self::new(1, io::stdout())
    }

    /// Standard error.
    pub fn stderr() -> Self {
        Self::new(2, io::stderr())
    }

    fn new(number: usize, standard: impl Write + Send + Sync + 'static) -> Self {
        let pipe = own_stream(number).ok().filter(is_pipe).map(Arc::new);
        Self(pipe.map_or_else(|| Stream::Standard(Box::new(standard)), Stream::Pipe))
    }
}

impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let pipe = match &mut self.0 {
            Stream::Standard(out) => {
                return out.write_all(bytes).and_then(|()| out.flush()).map(|()| bytes.len());
            }
            Stream::Pipe(pipe) => Arc::clone(pipe),
            Stream::GivenUp => return Err(io::ErrorKind::BrokenPipe.into()),
        };
        // Nothing says whether a pipe has room, so another thread does the waiting.
        let part = bytes[..bytes.len().min(MOST_AT_ONCE)].to_vec();
        let writer = thread::Builder::new().spawn(move || (&*pipe).write(&part))?;
        loop {
            let is_last_chance = IS_SIGNALLED.load(Ordering::SeqCst);
            if is_signalled_within(writer.as_handle(), PATIENCE) {
                return writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            } else if is_last_chance {
                self.0 = Stream::GivenUp;
                return Err(io::ErrorKind::BrokenPipe.into());
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
