//! The command line before any subcommand.

use crate::project::Project;

#[test]
fn prints_its_version() {
    Project::new(&[]).alight(&["--version"]).exits(0).prints(env!("CARGO_PKG_VERSION"));
}

#[test]
fn names_an_unknown_subcommand() {
    Project::new(&[]).alight(&["frobnicate"]).exits(2).prints("'frobnicate'");
}
