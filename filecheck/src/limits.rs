//! Bounds that keep any check file from exhausting the stack, the memory or the user's patience.
//! All lie far above what LLVM's own tests need. `docs/limits.md` lists them.

/// Parentheses within parentheses, in a regex or a numeric expression.
pub(crate) const NESTING: usize = 100;

/// Steps in one regex once its counted repetitions are written out.
pub(crate) const REGEX_SIZE: usize = 100_000;

/// Steps in all the regexes of one pattern, and in all of a pattern that needs the automata.
pub(crate) const PATTERN_SIZE: usize = 500_000;

/// Bytes of text in one pattern once its variables are filled in.
pub(crate) const PATTERN_TEXT: usize = 64 << 20;

/// Steps in all the automata that are built to find where one match's variables lie.
pub(crate) const CAPTURE_STEPS: usize = 4 * PATTERN_SIZE;

/// An automaton is given up once its cache has overflowed this often, if it also takes more than
/// [`AUTOMATON_STEPS_PER_BYTE`].
pub(crate) const CACHE_OVERFLOWS: usize = 16;
pub(crate) const AUTOMATON_STEPS_PER_BYTE: usize = 256;

/// Steps in one search for a pattern with back-references, beyond a few for each byte of input.
/// The fuzzer would spend all its time on such searches.
pub(crate) const BACK_REFERENCE_STEPS: usize = if cfg!(fuzzing) { 100_000 } else { 100_000_000 };

/// Digits in a number that takes part in arithmetic.
pub(crate) const DIGITS: usize = 10_000;

/// Bytes in a check file. Positions in it are kept in 32 bits.
pub(crate) const CHECK_FILE_SIZE: usize = 2 << 30;

/// Response files that name other response files.
pub(crate) const RESPONSE_FILE_DEPTH: usize = 16;

/// Words in all the response files of one command line.
pub(crate) const WORDS: usize = 100_000;
