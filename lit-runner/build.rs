//! Compiles the library that holds a tool before `main`, for the runner to carry inside it.

use std::env;
use std::path::PathBuf;
use std::process::Command;

const SOURCE: &str = "preload/hold.rs";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let variable = |name| env::var(name).unwrap_or_default();
    let library = PathBuf::from(variable("OUT_DIR")).join("hold.so");
    let target =
        ["CARGO_CFG_TARGET_OS", "CARGO_CFG_TARGET_ENV", "CARGO_CFG_TARGET_ARCH"].map(variable);
    if !matches!(target.each_ref().map(String::as_str), ["linux", "gnu", "x86_64" | "aarch64"]) {
        // With an empty library every command starts cold.
        return std::fs::write(library, []).expect("OUT_DIR is writable");
    }
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args([SOURCE, "--edition=2024", "--crate-type=cdylib", "--target", &variable("TARGET")]);
    rustc.args(["-Copt-level=2", "-Cpanic=abort", "-Clto", "-Cstrip=symbols", "-o"]).arg(library);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(rustc.status().is_ok_and(|status| status.success()), "cannot compile {SOURCE}");
}
