//! Says whether Linux's own system calls are used. If so, compiles the two libraries that are preloaded
//! into warm tools, for the crate to carry inside it.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=preload");
    let variable = |name| env::var(name).unwrap_or_default();
    println!("cargo::rustc-check-cfg=cfg(native_linux, observable)");
    if variable("CARGO_CFG_TARGET_OS") != "linux" || env::var_os("CARGO_FEATURE_PORTABLE").is_some()
    {
        return;
    }
    println!("cargo::rustc-cfg=native_linux");
    let target =
        ["CARGO_CFG_TARGET_OS", "CARGO_CFG_TARGET_ENV", "CARGO_CFG_TARGET_ARCH"].map(variable);
    if target != ["linux", "gnu", "x86_64"] {
        return;
    }
    println!("cargo::rustc-cfg=observable");
    for name in ["hold", "trial"] {
        let source = format!("preload/{name}.rs");
        let library = PathBuf::from(variable("OUT_DIR")).join(format!("{name}.so"));
        let mut rustc = Command::new(variable("RUSTC"));
        rustc.args([&source, "--edition=2024", "--crate-type=cdylib"]);
        rustc.args(["--target", &variable("TARGET"), "-Copt-level=2", "-Cpanic=abort", "-Clto"]);
        rustc.args(["-Cstrip=symbols", "-o"]).arg(library);
        rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
        assert!(rustc.status().is_ok_and(|status| status.success()), "cannot compile {source}");
    }
}
