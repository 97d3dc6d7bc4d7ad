//! Fuzzes the shell's grammar. No command is run.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| alight_test_text::command::shell_properties(data));
