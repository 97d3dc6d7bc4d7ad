//! Fuzzes FileCheck's regular expressions.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| alight_filecheck::regex_properties(data));
