//! Links the binary at a fixed address on Linux.
//!
//! `alight check` and `alight opt` are started thousands of times in a run. A position-independent
//! build relocates about a megabyte of tables at each start, which takes longer than a typical
//! check. The price is that the binary's own code is not address-randomised; its libraries, heap
//! and stack still are.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |key| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    // A static build is linked with `-static-pie`, which `-no-pie` contradicts.
    if target("OS") == "linux"
        && target("ENV") == "gnu"
        && !target("FEATURE").contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
