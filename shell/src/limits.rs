//! How far a command may grow. `docs/limits.md` lists these limits for users.

/// Bytes in one RUN line after substitution.
pub const COMMAND: usize = 16 << 20;

/// Folders that one wildcard of a glob is tried in.
pub(crate) const GLOB_FOLDERS: usize = 10_000;

/// `env` and `not` before one program.
pub(crate) const PREFIXES: usize = 100;

/// Bytes of one stream that the log usually shows, half from each end.
pub const SHOWN_OUTPUT: usize = 10 << 10;

/// An error if a command of this many bytes is past the limit.
pub fn command_fits(bytes: usize) -> Result<(), String> {
    match bytes {
        ..=COMMAND => Ok(()),
        _ => Err(format!("substitution makes the command longer than {} MiB", COMMAND >> 20)),
    }
}
