//! Sleeping until a process ends or a pipe has input, and writing to a pipe.
//!
//! Programs expect pipes that block, and Windows cannot wait on several of those. A process's end and
//! the interrupt wake the sleeper at once. Pipes are looked into then, and at short intervals meanwhile.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Write};
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle};
use std::ptr::null_mut;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{WAIT_FAILED, WAIT_OBJECT_0};
use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_PIPE, GetFileType};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;
use windows_sys::Win32::System::Threading::{WaitForMultipleObjects, WaitForSingleObject};

use crate::{Interrupt, Stop, Watch};

/// The first pauses, which catch a writer in full flow. The system's waits cannot be this short.
const SHORT_PAUSES: [Duration; 2] = [Duration::from_micros(200), Duration::from_millis(1)];
const PAUSE: Duration = Duration::from_millis(10);
/// What one call can wait on.
const MOST_HANDLES: usize = 64;

#[derive(Clone, Copy)]
pub(crate) enum Awaited<'a> {
    /// The end of a process or a thread, or an event.
    Signal(BorrowedHandle<'a>),
    /// Bytes in a pipe, or its end.
    Input(&'a File),
}

impl<'a> Awaited<'a> {
    pub fn input(pipe: &'a File) -> Self {
        Self::Input(pipe)
    }

    fn is_ready(&self) -> bool {
        match self {
            Self::Signal(handle) => is_signalled_within(*handle, Duration::ZERO),
            Self::Input(pipe) => {
                let (pipe, mut count) = (pipe.as_raw_handle(), 0);
                // SAFETY: the handle is open, and `count` is valid to write. On an error, such as
                // the pipe's end, a read does not block either.
                unsafe {
                    PeekNamedPipe(pipe, null_mut(), 0, null_mut(), &mut count, null_mut()) == 0
                        || count > 0
                }
            }
        }
    }
}

/// Says which of `awaited` are ready. It may return early with none.
pub(crate) fn wait(
    interrupt: &Interrupt,
    awaited: &[Awaited],
    at_most: Option<Duration>,
) -> io::Result<Vec<bool>> {
    let signals = awaited.iter().filter_map(|awaited| match awaited {
        Awaited::Signal(handle) => Some(*handle),
        Awaited::Input(_) => None,
    });
    let handles = [interrupt.event()].into_iter().chain(signals).take(MOST_HANDLES);
    let handles = Vec::from_iter(handles.map(|handle| handle.as_raw_handle()));
    let must_look = handles.len() <= awaited.len();
    let (start, mut short_pauses) =
        (Instant::now(), SHORT_PAUSES.into_iter().filter(|_| must_look));
    loop {
        let ready = Vec::from_iter(awaited.iter().map(Awaited::is_ready));
        let left = at_most.unwrap_or(Duration::MAX).saturating_sub(start.elapsed());
        if ready.contains(&true) || left.is_zero() || interrupt.is_raised() {
            return Ok(ready);
        }
        if let Some(pause) = short_pauses.next() {
            thread::sleep(pause);
            continue;
        }
        let time = milliseconds(if must_look { left.min(PAUSE) } else { left });
        // SAFETY: the handles are open, and there are as many as the call is told.
        if unsafe { WaitForMultipleObjects(handles.len() as u32, handles.as_ptr(), 0, time) }
            == WAIT_FAILED
        {
            return Err(io::Error::last_os_error());
        }
    }
}

/// Rounded up. The greatest number means for ever.
fn milliseconds(time: Duration) -> u32 {
    time.as_micros().div_ceil(1000).try_into().unwrap_or(u32::MAX)
}

pub(super) fn is_signalled_within(handle: BorrowedHandle, time: Duration) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(handle.as_raw_handle(), milliseconds(time)) == WAIT_OBJECT_0 }
}

pub(super) fn is_pipe(file: &File) -> bool {
    // SAFETY: the handle is open.
    unsafe { GetFileType(file.as_raw_handle()) == FILE_TYPE_PIPE }
}

/// Waits until reading `file` would not block, if it is a pipe.
pub(crate) fn await_input(file: &File, watch: &Watch) -> Result<(), Stop> {
    while is_pipe(file) && watch.wait(&[Awaited::Input(file)], None)? != [true] {}
    watch.check()
}

/// Bytes on their way into a pipe. A thread writes them, and ends at the latest when the readers do.
pub(crate) struct Feed(JoinHandle<()>);

impl Feed {
    pub fn new(mut pipe: File, bytes: Vec<u8>) -> io::Result<Self> {
        // Not every pipe is read to its end, so a message is seen in before its log is closed.
        let time = if bytes.len() < 1024 { 10 * PAUSE } else { Duration::ZERO };
        // An error means that the reader has gone, and wants no more.
        let writer = thread::Builder::new().spawn(move || _ = pipe.write_all(&bytes))?;
        is_signalled_within(writer.as_handle(), time);
        Ok(Self(writer))
    }

    pub fn awaited(&self) -> Awaited<'_> {
        Awaited::Signal(self.0.as_handle())
    }

    /// Goes on once it is ready, and says whether it has finished.
    pub fn advance(&mut self) -> bool {
        true
    }
}
