//! Fuzzes feature expressions.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| alight_lit_runner::features_properties(data));
