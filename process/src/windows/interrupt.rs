//! The switch that stops a run, and the console's events that throw it.
#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, OwnedHandle};
use std::ptr::null;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::Threading::{CreateEventW, SetEvent};

use super::checked;
use crate::lock;

/// The switches that the console's events raise.
static LISTENERS: Mutex<Vec<Weak<Switch>>> = Mutex::new(Vec::new());

/// A switch that stops every running test. Its event is never reset, so every waiter wakes.
pub struct Interrupt(Arc<Switch>);

struct Switch {
    is_raised: AtomicBool,
    /// The number of the Unix signal that is most like the last event to raise it, or 0.
    signal: AtomicU8,
    event: OwnedHandle,
}

impl Switch {
    fn raise(&self) {
        self.is_raised.store(true, Ordering::SeqCst);
        // SAFETY: the handle is open.
        unsafe { SetEvent(self.event.as_raw_handle()) };
    }
}

impl Interrupt {
    /// A switch that has not been raised.
    pub fn new() -> io::Result<Self> {
        let (is_raised, signal) = Default::default();
        Ok(Self(Arc::new(Switch { is_raised, signal, event: new_event()? })))
    }

    /// Stops every [`Watch`](crate::Watch) on this switch.
    pub fn raise(&self) {
        self.0.raise();
    }

    /// Whether it has been raised.
    pub fn is_raised(&self) -> bool {
        self.0.is_raised.load(Ordering::SeqCst)
    }

    /// If the console raised it: 2 for Ctrl-C, 3 for Ctrl-Break, and 15 for its closing.
    pub fn signal(&self) -> Option<u8> {
        Some(self.0.signal.load(Ordering::SeqCst)).filter(|signal| *signal > 0)
    }

    /// Makes Ctrl-C, Ctrl-Break and closing the console raise this switch instead of ending the process.
    pub fn raise_on_signals(&self) -> io::Result<()> {
        let mut listeners = lock(&LISTENERS);
        if listeners.is_empty() {
            // SAFETY: the handler may run on any thread at any time.
            checked(unsafe { SetConsoleCtrlHandler(Some(on_console_event), 1) })?;
        }
        listeners.retain(|switch| switch.strong_count() > 0);
        listeners.push(Arc::downgrade(&self.0));
        Ok(())
    }

    pub(super) fn event(&self) -> BorrowedHandle<'_> {
        self.0.event.as_handle()
    }
}

/// An event that stays set.
pub(super) fn new_event() -> io::Result<OwnedHandle> {
    // SAFETY: the handle is new.
    unsafe { super::group::owned(CreateEventW(null(), 1, 0, null())) }
}

extern "system" fn on_console_event(event: u32) -> i32 {
    const TERMINATE: u8 = 15;
    let signal = match event {
        CTRL_C_EVENT => 2,
        CTRL_BREAK_EVENT => 3,
        _ => TERMINATE,
    };
    let switches = Vec::from_iter(lock(&LISTENERS).iter().filter_map(Weak::upgrade));
    for switch in &switches {
        super::console::IS_SIGNALLED.store(true, Ordering::SeqCst);
        switch.signal.store(signal, Ordering::SeqCst);
        switch.raise();
    }
    if signal == TERMINATE && !switches.is_empty() {
        // The process ends when this returns. Until then it can write its reports.
        std::thread::sleep(Duration::from_secs(30));
    }
    (!switches.is_empty()).into()
}
