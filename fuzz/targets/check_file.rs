//! Fuzzes check files, with their input and options.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| alight_filecheck::check_file_properties(data));
