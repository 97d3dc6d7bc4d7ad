//! Fuzzes a test's keywords and substitutions.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| alight_lit_runner::run_line_properties(data));
