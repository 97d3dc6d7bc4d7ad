//! Regenerates and repairs the CHECK lines of lit tests.
