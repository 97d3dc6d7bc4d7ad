//! The socket to a Python process: one JSON message a line.

use std::fs::File;
use std::io;

use alight_process::{Socket, Stop, Watch};
use serde::Serialize;
use serde::de::DeserializeOwned;

const LONGEST_MESSAGE: usize = 256 << 20;

pub(crate) struct Channel {
    socket: Socket,
}

impl Channel {
    /// A channel, and the end to give to Python.
    pub fn open() -> io::Result<(Self, File)> {
        let (socket, other_end) = Socket::pair()?;
        Ok((Self { socket }, other_end))
    }

    pub fn send(&self, message: &impl Serialize, attached: Option<&File>) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.socket.send(&line, attached)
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
            match self.socket.receive(&mut chunk, watch)? {
                0 => return Ok(None),
                count => line.extend_from_slice(&chunk[..count]),
            }
        }
        serde_json::from_slice(&line).map(Some).map_err(malformed)
    }

    /// Tells Python that nothing more will be asked.
    pub fn hang_up(&self) {
        self.socket.hang_up();
    }
}

pub(crate) fn malformed(error: serde_json::Error) -> Stop {
    Stop::Fault(format!("a value from Python is of the wrong kind: {error}"))
}
