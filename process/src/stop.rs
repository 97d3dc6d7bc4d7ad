//! Why work cannot go on, and the limits on output that lead to that.

use std::io;

/// A command that writes this much to one stream or file is taken to be printing without end.
pub const ENDLESS_OUTPUT: u64 = 2 << 30;

/// Bytes of one stream that are kept in a file when it is too long to show.
pub const SAVED_OUTPUT: u64 = 64 << 20;

/// Bytes that are accepted from a pipe, since they are held in memory.
const PIPED_INPUT: usize = 256 << 20;

/// Why a test cannot go on. No `not` or `||` turns one of these into a success.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Its time is up.
    Timeout,
    /// The whole run is ending.
    Interrupted,
    /// A limit was passed, or the runner itself could not do something.
    Fault(String),
}

impl Stop {
    /// A command has passed [`ENDLESS_OUTPUT`].
    pub fn endless_output() -> Self {
        let size = ENDLESS_OUTPUT >> 30;
        Self::Fault(format!("a command wrote more than {size} GiB and was stopped"))
    }

    /// The reason, for people.
    pub fn cause(&self) -> &str {
        match self {
            Self::Timeout => "the test timed out",
            Self::Interrupted => "the run was interrupted",
            Self::Fault(cause) => cause,
        }
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Fault(error.to_string())
    }
}

pub(crate) fn extend_piped_input(input: &mut Vec<u8>, bytes: &[u8]) -> Result<(), Stop> {
    if input.len() + bytes.len() > PIPED_INPUT || input.try_reserve(bytes.len()).is_err() {
        return Err(Stop::Fault(format!(
            "more than {} MiB were piped into a built-in command; write them to a file first, or use --no-builtins",
            input.len() >> 20
        )));
    }
    input.extend_from_slice(bytes);
    Ok(())
}
