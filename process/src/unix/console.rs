//! The runner's own output, which must not hold up the end of a run that a signal has stopped.

use std::io::{self, ErrorKind, Write};
use std::os::fd::BorrowedFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::pipe::PIPE_BUF;

/// How long a reader may take nothing, once a signal has come.
const PATIENCE: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };

/// Set by every signal that interrupts a runner.
pub(crate) static IS_SIGNALLED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// An unbuffered standard stream. After a signal, a reader that has stalled counts as one that has gone.
pub struct Console {
    /// Absent once its reader has been given up on.
    stream: Option<BorrowedFd<'static>>,
}

impl Console {
    /// Standard output.
    pub fn stdout() -> Self {
        Self { stream: Some(rustix::stdio::stdout()) }
    }

    /// Standard error.
    pub fn stderr() -> Self {
        Self { stream: Some(rustix::stdio::stderr()) }
    }
}

impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        while let Some(stream) = self.stream {
            let is_last_chance = IS_SIGNALLED.load(Ordering::SeqCst);
            let mut polled = [PollFd::from_borrowed_fd(stream, PollFlags::OUT)];
            if retry_on_intr(|| poll(&mut polled, Some(&PATIENCE)))? > 0 {
                // A pipe with any room takes this much without blocking.
                return Ok(rustix::io::write(stream, &bytes[..bytes.len().min(PIPE_BUF)])?);
            }
            self.stream.take_if(|_| is_last_chance);
        }
        Err(ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
