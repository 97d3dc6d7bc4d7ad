//! Bounds that keep any check file from exhausting the stack, the memory or the user's patience.
//! All lie far above what LLVM's own tests need. `docs/filecheck.md` lists them.

/// Parentheses within parentheses, in a regex or a numeric expression.
pub(crate) const NESTING: usize = 100;

/// Steps in one regex once its counted repetitions are written out.
pub(crate) const REGEX_SIZE: usize = 100_000;

/// Steps in one search for a pattern with back-references, beyond a few for each byte of input.
pub(crate) const BACK_REFERENCE_STEPS: usize = 100_000_000;

/// Digits in a number that takes part in arithmetic.
pub(crate) const DIGITS: usize = 10_000;

/// Bytes in a check file. Positions in it are kept in 32 bits.
pub(crate) const CHECK_FILE_SIZE: usize = 2 << 30;

/// Response files that name other response files.
pub(crate) const RESPONSE_FILE_DEPTH: usize = 16;
