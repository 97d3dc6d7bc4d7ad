//! The environment that tests start with. As under lit, it is not the caller's whole one.

use std::path::PathBuf;

use alight_process::{self as process, Environment};

pub(crate) const INHERITED_VARIABLES: &str = "PATH HOME TERM TMPDIR TMP TEMP TEMPDIR SOURCE_DATE_EPOCH SSH_AUTH_SOCK \
    LIBRARY_PATH LD_LIBRARY_PATH LD_PRELOAD FILECHECK_OPTS GTEST_FILTER \
    CLANG CLANG_TOOLCHAIN_PROGRAM_TIMEOUT LLDB LLVM_PROFILE_FILE LLVM_SYMBOLIZER_PATH \
    ASAN_SYMBOLIZER_PATH HWASAN_SYMBOLIZER_PATH LSAN_SYMBOLIZER_PATH MSAN_SYMBOLIZER_PATH \
    TSAN_SYMBOLIZER_PATH UBSAN_SYMBOLIZER_PATH SANITIZER_IGNORE_CVE_2016_2143 \
    ASAN_OPTIONS HWASAN_OPTIONS LSAN_OPTIONS MSAN_OPTIONS RTSAN_OPTIONS TSAN_OPTIONS UBSAN_OPTIONS \
    ADB ADB_SERVER_SOCKET ANDROID_SERIAL AVRLIT_BOARD AVRLIT_PORT DFLTCC QEMU_CPU QEMU_LD_PREFIX";

pub(super) fn initial(first_on_path: &[PathBuf]) -> Environment {
    let inherited = |name: &str| {
        Some((name.to_owned(), std::env::var_os(name).filter(|value| !value.is_empty())?))
    };
    let mut environment: Environment =
        INHERITED_VARIABLES.split(' ').filter_map(inherited).collect();
    environment.insert("LLVM_DISABLE_CRASH_REPORT".to_owned(), "1".into());
    process::extend_search_path(&mut environment, first_on_path, &[]);
    environment
}
