//! Fuzzes the reader, verifier and printer of IR.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| alight_optimizer::ir_properties(data));
