//! Fuzzes the shell's grammar. No command is run.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| alight_lit_runner::shell_properties(data));
