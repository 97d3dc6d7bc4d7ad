//! Runs a lit suite as part of `cargo test` or `cargo nextest run`, with nothing installed.
//!
//! In `Cargo.toml`, with `alight` among the `[dev-dependencies]`:
//!
//! ```toml
//! [[test]]
//! name = "lit"
//! harness = false
//! ```
//!
//! And in `tests/lit.rs`:
//!
//! ```
//! # fn main() -> std::io::Result<()> {
//! # let package = tempfile::tempdir()?;
//! # std::env::set_current_dir(package.path())?;
//! # std::fs::create_dir_all("tests/lit")?;
//! # std::fs::write("tests/lit/lit.toml", "")?;
//! # std::fs::write("tests/lit/a.test", "RUN: echo 42 | FileCheck %s\nCHECK: 42")?;
//! fn main() -> std::process::ExitCode {
//!     alight::Suite::new("tests/lit").run()
//! }
//! # assert_eq!(main(), std::process::ExitCode::SUCCESS);
//! # Ok(())
//! # }
//! ```
//!
//! Each test in `tests/lit` is then a test of the package, and RUN lines find the package's
//! binaries by name. To drive a run yourself, see `alight-lit-runner`.

mod cargo_test;
mod commands;
mod dispatch;
mod shared;

pub use cargo_test::Suite;
#[doc(hidden)]
pub use dispatch::main;
