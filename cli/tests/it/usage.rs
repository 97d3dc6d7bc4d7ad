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

#[test]
fn each_short_help_fits_a_screen_and_has_an_example() {
    let project = Project::new(&[]);
    let screen = |args: &[&str]| {
        let text = project.alight(args).exits(0).stdout.clone();
        assert!(text.lines().count() <= 24, "{text}");
        assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
        text
    };
    let overview = screen(&["-h"]);
    let rows = overview.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names = Vec::from_iter(rows);
    assert!(names.contains(&"run") && names.contains(&"split-file"), "{names:?}");
    for name in names {
        let short = screen(&[name, "-h"]);
        let (_, examples) = short.split_once("Examples:").expect(&short);
        assert!(examples.lines().nth(1).unwrap().contains(&format!("alight {name}")), "{short}");
        let long = project.alight(&[name, "--help"]);
        let flags = examples
            .split("\n\n")
            .next()
            .unwrap()
            .split([' ', '=', '\n'])
            .filter(|word| word.starts_with("--"));
        flags.for_each(|flag| _ = long.exits(0).prints(flag));
    }
}

#[test]
fn the_long_help_has_the_other_flags_by_task() {
    let project = Project::new(&[]);
    assert!(!project.alight(&["run", "-h"]).stdout.contains("--shard"));
    let long = project.alight(&["run", "--help"]).stdout;
    assert!(long.split_once("\nSelection:").unwrap().1.contains("--shard"), "{long}");
}
