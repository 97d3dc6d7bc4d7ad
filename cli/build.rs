//! Links the binary at a fixed address on Linux, and with a larger stack on Windows.
//!
//! `alight check` and `alight opt` are started thousands of times in a run. A position-independent
//! build relocates about a megabyte of tables at each start, which takes longer than a typical
//! check. The price is that the binary's own code is not address-randomised; its libraries, heap
//! and stack still are.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |key| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    println!("cargo::rustc-check-cfg=cfg(native_linux)");
    // For the tests of what only Linux's own system calls can do.
    if target("OS") == "linux" && env::var_os("CARGO_FEATURE_PORTABLE").is_none() {
        println!("cargo::rustc-cfg=native_linux");
    }
    // The limits on nesting are set for the 8 MiB that other systems give the main thread.
    match (&*target("OS"), &*target("ENV")) {
        ("windows", "msvc") => println!("cargo::rustc-link-arg-bins=/STACK:8388608"),
        ("windows", _) => println!("cargo::rustc-link-arg-bins=-Wl,--stack,8388608"),
        _ => {}
    }
    // A static build is linked with `-static-pie`, which `-no-pie` contradicts.
    if target("OS") == "linux"
        && target("ENV") == "gnu"
        && !target("FEATURE").contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
