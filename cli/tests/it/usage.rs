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

#[test]
fn suggests_the_subcommand_for_a_path_or_an_old_name() {
    let project = Project::new(&[("tests/lit.toml", "")]);
    for (word, meant) in [("tests", "'run'"), ("lit", "'run'"), ("filecheck", "'check'")] {
        project.alight(&[word]).exits(2).prints(meant);
    }
}

#[test]
fn help_is_also_a_subcommand() {
    let project = Project::new(&[]);
    project.alight(&["help"]).exits(0).prints("Commands:");
    project.alight(&["help", "run"]).exits(0).prints("--filter-failed");
    project.alight(&["help", "not"]).exits(0).prints("alight not").prints("--crash");
}
