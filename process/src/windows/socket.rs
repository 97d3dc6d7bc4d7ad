//! A two-way connection to another process: a named pipe, whose other end is an ordinary file.
#![allow(unsafe_code)]

use std::ffi::OsString;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::os::windows::io::{AsHandle, AsRawHandle, HandleOrInvalid, OwnedHandle, RawHandle};
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use windows_sys::Win32::Foundation::ERROR_IO_PENDING;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX, ReadFile, WriteFile,
};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::{CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS};

use super::interrupt::new_event;
use super::{Awaited, checked, is_among, wide};
use crate::{Stop, Watch, lock};

const BUFFER: u32 = 1 << 16;

/// This process's end of a connection.
pub struct Socket {
    /// Absent once it has hung up.
    pipe: Mutex<Option<OwnedHandle>>,
}

impl Socket {
    /// Whether [`send`](Self::send) can attach a file, which lets the other process serve through forks.
    pub const CARRIES_FILES: bool = false;

    /// A socket, and the end to give to another process.
    pub fn pair() -> io::Result<(Self, File)> {
        let name =
            format!(r"\\.\pipe\alight-{}-{:x}", std::process::id(), RandomState::new().hash_one(0));
        let (units, mode) = (
            wide(&name)?,
            PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE | FILE_FLAG_OVERLAPPED,
        );
        // SAFETY: the name ends in a NUL, and the handle is new.
        let pipe = unsafe {
            let handle = CreateNamedPipeW(
                units.as_ptr(),
                mode,
                PIPE_REJECT_REMOTE_CLIENTS,
                1,
                BUFFER,
                BUFFER,
                0,
                null(),
            );
            HandleOrInvalid::from_raw_handle(handle)
        };
        let pipe = pipe.try_into().map_err(|_| io::Error::last_os_error())?;
        // The pipe takes one client, so this fails if any other has come first.
        let other = File::options().read(true).write(true).open(name)?;
        Ok((Self { pipe: Mutex::new(Some(pipe)) }, other))
    }

    /// Sends all of `bytes`. Nothing can be `attached`.
    pub fn send(&self, bytes: &[u8], attached: Option<&File>) -> io::Result<()> {
        if attached.is_some() {
            return Err(ErrorKind::Unsupported.into());
        }
        for chunk in bytes.chunks(BUFFER as usize) {
            // SAFETY: `chunk` outlives the transfer.
            let write = |pipe, request| unsafe {
                WriteFile(pipe, chunk.as_ptr(), chunk.len() as u32, null_mut(), request)
            };
            self.transfer(write, |_| true)?;
        }
        Ok(())
    }

    /// Waits for some bytes, and says how many came: 0 if the other side has gone.
    pub fn receive(&self, buffer: &mut [u8], watch: &Watch) -> Result<usize, Stop> {
        let (start, length) = (buffer.as_mut_ptr(), buffer.len().min(BUFFER as usize) as u32);
        // SAFETY: `buffer` outlives the transfer.
        let read = |pipe, request| unsafe { ReadFile(pipe, start, length, null_mut(), request) };
        let outcome = self.transfer(read, |done| {
            let mut waits = std::iter::repeat_with(|| watch.wait(&[done], None));
            waits.find(|ready| ready.as_deref() != Ok(&[false])).is_some_and(|ready| ready.is_ok())
        });
        match outcome {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(0),
            outcome => outcome.map_err(|error| watch.explain(error)),
        }
    }

    /// Has `begin` start a read or a write, and returns only once the system has finished with it. It is
    /// cancelled unless `await_end` says to see it through.
    fn transfer(
        &self,
        begin: impl FnOnce(RawHandle, *mut OVERLAPPED) -> i32,
        await_end: impl FnOnce(Awaited) -> bool,
    ) -> io::Result<usize> {
        let (pipe, done) = (lock(&self.pipe), new_event()?);
        let pipe = pipe.as_ref().ok_or(ErrorKind::BrokenPipe)?.as_raw_handle();
        let mut request = OVERLAPPED { hEvent: done.as_raw_handle(), ..OVERLAPPED::default() };
        let (request, mut count) = (&raw mut request, 0);
        match checked(begin(pipe, request)) {
            Err(error) if !is_among(&error, &[ERROR_IO_PENDING]) => return Err(error),
            Err(_) if !await_end(Awaited::Signal(done.as_handle())) => {
                // SAFETY: the request is under way.
                _ = unsafe { CancelIoEx(pipe, request) }
            }
            _ => {}
        }
        // SAFETY: the request has begun, and this waits for its end.
        checked(unsafe { GetOverlappedResult(pipe, request, &mut count, 1) })?;
        Ok(count as usize)
    }

    /// Tells the other side that nothing more will be sent.
    pub fn hang_up(&self) {
        lock(&self.pipe).take();
    }
}

/// Text that another process holds as raw bytes.
pub fn system_text(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}
