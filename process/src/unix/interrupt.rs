//! The switch that stops a run, and the signals that throw it.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crate::lock;
use signal_hook::SigId;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/// A switch that stops every running test. Its pipe is never emptied, so every waiter wakes.
pub struct Interrupt {
    raised: Arc<AtomicBool>,
    /// The last signal to raise it, or 0.
    signal: Arc<AtomicUsize>,
    handlers: Mutex<Vec<SigId>>,
    pub(crate) reader: PipeReader,
    writer: PipeWriter,
}

impl Interrupt {
    /// A switch that has not been raised.
    pub fn new() -> io::Result<Self> {
        let (reader, writer) = super::flavour::while_none_forks(io::pipe)?;
        Ok(Self {
            raised: Arc::default(),
            signal: Arc::default(),
            handlers: Mutex::default(),
            reader,
            writer,
        })
    }

    /// Stops every [`Watch`](crate::Watch) on this switch.
    pub fn raise(&self) {
        if !self.raised.swap(true, Ordering::SeqCst) {
            // An empty pipe has room, and waiters also read the flag.
            let _ = (&self.writer).write(&[0]);
        }
    }

    /// Whether it has been raised.
    pub fn is_raised(&self) -> bool {
        self.raised.load(Ordering::SeqCst)
    }

    /// The signal that raised it, if one did.
    pub fn signal(&self) -> Option<u8> {
        u8::try_from(self.signal.load(Ordering::SeqCst)).ok().filter(|signal| *signal > 0)
    }

    /// Makes Ctrl-C, SIGTERM, SIGQUIT and SIGHUP raise this switch instead of ending the process.
    pub fn raise_on_signals(&self) -> io::Result<()> {
        // Under `nohup`, losing the terminal is no reason to stop.
        let hangup =
            Some(SIGHUP).filter(|signal| super::signals::handler(*signal) != libc::SIG_IGN);
        for signal in [SIGINT, SIGTERM, SIGQUIT].into_iter().chain(hangup) {
            lock(&self.handlers).extend([
                signal_hook::flag::register_usize(
                    signal,
                    Arc::clone(&self.signal),
                    signal as usize,
                )?,
                signal_hook::flag::register(signal, Arc::clone(&self.raised))?,
                signal_hook::flag::register(signal, Arc::clone(&super::console::IS_SIGNALLED))?,
                signal_hook::low_level::pipe::register(signal, self.writer.try_clone()?)?,
            ]);
        }
        Ok(())
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        for handler in self.handlers.get_mut().unwrap_or_else(PoisonError::into_inner).drain(..) {
            signal_hook::low_level::unregister(handler);
        }
    }
}
