//! How far a test may nest, grow and print. `docs/limits.md` lists these limits for users.

use crate::os::Stop;

/// Bytes in one RUN line after substitution.
pub(crate) const COMMAND: usize = 16 << 20;

/// Bytes in all of a test's RUN lines after substitution.
pub(crate) const SCRIPT: usize = 4 * COMMAND;

/// Folders that one wildcard of a glob is tried in.
pub(crate) const GLOB_FOLDERS: usize = 10_000;

/// `env` and `not` before one program.
pub(crate) const PREFIXES: usize = 100;

/// DEFINE lines in one test.
pub(crate) const DEFINITIONS: usize = 1000;

/// Rounds of recursive substitution, and retries of one test, whatever the suite asks for.
pub(crate) const REPEATS: usize = 1000;

/// Bytes that a built-in command accepts from a pipe, since it holds them in memory.
const PIPED_INPUT: usize = 256 << 20;

/// Bytes of one stream that the log shows, half from each end, unless `-D output_limit` says otherwise.
pub(crate) const SHOWN_OUTPUT: usize = 10 << 10;

/// Bytes of one stream that are saved to a file when it is too long to show.
pub(crate) const SAVED_OUTPUT: u64 = 64 << 20;

/// A command that writes this much to one stream is taken to be printing without end.
pub(crate) const ENDLESS_OUTPUT: u64 = 2 << 30;

pub(crate) fn command_fits(bytes: usize) -> Result<(), String> {
    match bytes {
        ..=COMMAND => Ok(()),
        _ => Err(format!("substitution makes the command longer than {} MiB", COMMAND >> 20)),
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

pub(crate) fn endless_output() -> Stop {
    Stop::Fault(format!("a command wrote more than {} GiB and was stopped", ENDLESS_OUTPUT >> 30))
}
