//! `--check`, `--diff`, `--review` and the totals.

use super::{BANNER, RUN, suite, text, updated};
use crate::project::{Output, Project};

const STALE: &str = "RUN: echo total 42 | FileCheck %s\nCHECK: total 41\n";
const MODULE: &str = "define i8 @f() {\n  ret i8 1\n}\n";

#[test]
fn check_fails_on_failing_or_missing_checks_and_exact_on_any_difference() {
    let project = suite(&[("t.ll", &format!("{RUN}{MODULE}")), ("out", MODULE)]);
    let fresh = updated(&project, "t.ll", &[]);
    let check = |test: &str, options: &[&str]| {
        project.write("t.ll", test);
        let output = project.alight(&[&["update", "--check", "t.ll"], options].concat());
        assert_eq!(text(&project, "t.ll"), test);
        output
    };
    let respelt = fresh.replace("-NEXT:    ret", "-NEXT: ret");
    check(&respelt, &[]).exits(0);
    check(&respelt, &["--exact"]).exits(1).prints("t.ll: error: an update would change this file");
    check(&fresh.replace("NEXT:    ret i8 1", "NEXT:    ret i8 2"), &[])
        .exits(1)
        .prints("'CHECK-NEXT: ret i8 2' does not match");

    let added = MODULE.replace("@f", "@g");
    project.write("out", format!("{MODULE}{added}"));
    check(&(fresh + &added), &[])
        .exits(1)
        .prints("t.ll:9: error: @g is not checked under the RUN line at line 2");
}

#[test]
fn diff_shows_the_changed_words_and_writes_nothing() {
    let project = Project::new(&[("t.test", STALE)]);
    project
        .alight(&["update", "--diff", "t.test"])
        .exits(0)
        .prints("-CHECK: total 41\n+CHECK: total 42\n")
        .prints("Would update 1 file\n");
    project
        .alight(&["update", "--diff", "--color=always", "t.test"])
        .prints("\x1b[1m\x1b[4m\x1b[32m42\x1b[0m");
    assert_eq!(text(&project, "t.test"), STALE);
}

#[test]
fn review_asks_for_each_file() {
    let project = Project::new(&[
        ("a.test", STALE),
        ("b.test", STALE),
        ("c.test", STALE),
        ("answers", "n\nwhat\ny\n"),
    ]);
    let answers = std::fs::File::open(project.path("answers")).unwrap();
    let mut command = project.command(&["update", "--review=files", "a.test", "b.test", "c.test"]);
    Output::of(command.stdin(answers))
        .exits(0)
        .prints("Update a.test?")
        .prints("Updated 1 file, 2 declined\n");
    assert_eq!(
        ["a.test", "b.test", "c.test"].map(|name| text(&project, name) == STALE),
        [true, false, true]
    );
}

#[test]
fn one_bad_file_does_not_stop_a_folder() {
    let generated = format!("{RUN}{MODULE}");
    let project = suite(&[
        ("a.ll", &generated),
        ("out", MODULE),
        ("b.test", "no RUN line"),
        ("sub/c.test", STALE),
    ]);
    project
        .alight(&["update", "."])
        .exits(1)
        .prints("Updated 2 files (1 function), 1 left with errors\n");
    project.alight(&["update", "nowhere"]).exits(2).prints("nowhere");
}

#[test]
fn a_run_can_update_what_failed() {
    let respelt = format!("{BANNER}\n{RUN}{}", MODULE.replace("  ret", "; CHECK: ret\n  ret"));
    let project = suite(&[("stale.test", STALE), ("passing.ll", &respelt), ("out", MODULE)]);
    project.alight(&["run", "--update-tests", "."]).exits(1).prints("updated stale.test");
    assert_eq!(text(&project, "passing.ll"), respelt);
    project.alight(&["run", "."]).exits(0);
}

#[test]
fn a_run_updates_in_the_colours_that_it_was_asked_for() {
    let project = suite(&[("broken.test", "RUN: false | FileCheck %s\nCHECK: x\n")]);
    for (option, has_colour) in [("--color=always", true), ("--color=never", false)] {
        let output = project.alight(&["run", "--update-tests", option, "."]);
        assert_eq!(output.exits(1).stderr.contains("\x1b["), has_colour, "{}", output.stderr);
    }
}
