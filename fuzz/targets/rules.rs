//! Fuzzes the language of rewrite rules.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| alight_optimizer::rules_properties(data));
