//! The environment that tests start with. As under lit, it is not the caller's whole one.

use std::path::PathBuf;

use alight_process::{self as process, Environment};

const INHERITED: &str = "PATH HOME TERM TMPDIR TMP TEMP TEMPDIR SOURCE_DATE_EPOCH SSH_AUTH_SOCK \
    LIBRARY_PATH LD_LIBRARY_PATH LD_PRELOAD FILECHECK_OPTS GTEST_FILTER \
    CLANG CLANG_TOOLCHAIN_PROGRAM_TIMEOUT LLDB LLVM_PROFILE_FILE LLVM_SYMBOLIZER_PATH \
    ASAN_SYMBOLIZER_PATH HWASAN_SYMBOLIZER_PATH LSAN_SYMBOLIZER_PATH MSAN_SYMBOLIZER_PATH \
    TSAN_SYMBOLIZER_PATH UBSAN_SYMBOLIZER_PATH SANITIZER_IGNORE_CVE_2016_2143 \
    ASAN_OPTIONS HWASAN_OPTIONS LSAN_OPTIONS MSAN_OPTIONS RTSAN_OPTIONS TSAN_OPTIONS UBSAN_OPTIONS \
    ADB ADB_SERVER_SOCKET ANDROID_SERIAL AVRLIT_BOARD AVRLIT_PORT DFLTCC QEMU_CPU QEMU_LD_PREFIX";

const INHERITED_ON_WINDOWS: &str = "SYSTEMROOT COMSPEC PATHEXT USERPROFILE INCLUDE LIB \
    VCINSTALLDIR VCToolsInstallDir VSINSTALLDIR WindowsSdkDir WindowsSDKLibVersion";

/// The variables that tests get from the caller.
pub(crate) fn inherited_variables() -> impl Iterator<Item = &'static str> {
    INHERITED.split(' ').chain(INHERITED_ON_WINDOWS.split(' ').filter(|_| cfg!(windows)))
}

/// The variables that tests get whatever the caller has.
pub(crate) fn fixed_variables() -> impl Iterator<Item = (&'static str, &'static str)> {
    // Windows would take a test program with `patch` or `update` in its name for an installer, and ask for leave.
    let on_windows = [("__COMPAT_LAYER", "RunAsInvoker"), ("PYTHONBUFFERED", "1")];
    [("LLVM_DISABLE_CRASH_REPORT", "1")]
        .into_iter()
        .chain(on_windows.into_iter().filter(|_| cfg!(windows)))
}

pub(super) fn initial(first_on_path: &[PathBuf]) -> Environment {
    let inherited = |name: &str| {
        Some((name.to_owned(), std::env::var_os(name).filter(|value| !value.is_empty())?))
    };
    let mut environment: Environment = inherited_variables().filter_map(inherited).collect();
    environment.extend(fixed_variables().map(|(name, value)| (name.to_owned(), value.into())));
    process::extend_search_path(&mut environment, first_on_path, &[]);
    environment
}
