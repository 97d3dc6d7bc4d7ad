//! The order that tests start in.

/// The order that tests start in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// Those that failed last time, then the slowest, then by name.
    #[default]
    Smart,
    /// By name.
    Lexical,
    /// Shuffled.
    Random,
}
