//! The socket to a Python process: one JSON message a line.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::os::{self, Readiness, Socket, Stop, Watch};

const LONGEST_MESSAGE: usize = 256 << 20;

pub(super) struct Channel {
    socket: Socket,
}

impl Channel {
    /// A channel, and the end to give to Python.
    pub fn open() -> io::Result<(Self, Socket)> {
        let (socket, other_end) = Socket::pair()?;
        Ok((Self { socket }, other_end))
    }

    pub fn send(&self, message: &impl Serialize, attached: Option<&Socket>) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        let sent = attached
            .map_or(Ok(0), |attached| os::send_with_socket(&self.socket, &line, attached))?;
        (&self.socket).write_all(&line[sent..])
    }

    /// The next message, or nothing if Python has ended. The sides take turns, so no other follows it.
    pub fn receive<T: DeserializeOwned>(&self, watch: &Watch) -> Result<Option<T>, Stop> {
        let mut line = Vec::new();
        let mut chunk = vec![0; 1 << 16];
        while line.last() != Some(&b'\n') {
            if line.len() > LONGEST_MESSAGE {
                return Err(Stop::Fault(format!(
                    "Python sent more than {} MiB at once",
                    LONGEST_MESSAGE >> 20
                )));
            }
            if watch.wait(&[(self.socket.as_fd(), Readiness::Readable)], None)? != [true] {
                continue;
            }
            match (&self.socket).read(&mut chunk) {
                Ok(0) => return Ok(None),
                Ok(count) => line.extend_from_slice(&chunk[..count]),
                Err(error) if error.kind() == ErrorKind::ConnectionReset => return Ok(None),
                Err(error) => return Err(error.into()),
            }
        }
        serde_json::from_slice(&line).map(Some).map_err(|error| {
            Stop::Fault(format!("a value from Python is of the wrong kind: {error}"))
        })
    }

    /// Tells Python that nothing more will be asked.
    pub fn hang_up(&self) {
        // This fails only if Python has already gone.
        let _ = self.socket.shutdown(std::net::Shutdown::Write);
    }
}
