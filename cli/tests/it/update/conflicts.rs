//! Merge conflicts in a test.

use std::process::Command;

use super::{RUN, refused, suite, text, updated};
use crate::project::{Output, Project};

fn function(name: &str, value: u8) -> String {
    format!("define i8 @{name}() {{\n  ret i8 {value}\n}}\n")
}

/// A function that shares no line with [`function`]'s, so that git keeps its change separate.
fn apart(name: &str) -> String {
    format!("define void @{name}() {{\n  ret void\n}}\n")
}

fn git(project: &Project, words: &str) -> Output {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=a", "-c", "user.email=a@example.com"]).args(words.split(' '));
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    Output::of(command.current_dir(project.path("")))
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_merge_that_conflicts_in_generated_checks_is_resolved() {
    for style in ["merge", "diff3"] {
        let (first, middle, last) = (apart("first"), function("f", 0), apart("last"));
        let project = suite(&[
            ("t.ll", &format!("{RUN}; One.\n; Two.\n; Three.\n; Four.\n{middle}; Five.\n; Six.\n")),
            ("out", &middle),
        ]);
        let base = updated(&project, "t.ll", &[]);
        let commit = |branch: &str, test: String, output: String| {
            git(&project, &format!("checkout -q -B {branch}")).exits(0);
            project.write("t.ll", test);
            project.write("out", output);
            updated(&project, "t.ll", &[]);
            git(&project, "add t.ll").exits(0);
            git(&project, "commit -q -m change").exits(0);
        };
        git(&project, "init -q").exits(0);
        commit("base", base.clone(), middle.clone());
        commit(
            "theirs",
            base.replace(RUN, &format!("{RUN}{first}")),
            first.clone() + &function("f", 1),
        );
        git(&project, "checkout -q base").exits(0);
        commit("ours", base + &last, function("f", 2) + &last);
        git(&project, &format!("-c merge.conflictStyle={style} merge theirs")).exits(1);
        assert!(text(&project, "t.ll").contains("<<<<<<<"));

        project.write("out", [first, function("f", 3), last].concat());
        project
            .alight(&["update", "--check", "t.ll"])
            .exits(1)
            .prints("a merge conflict is unresolved");
        let test = updated(&project, "t.ll", &[]);
        assert!(
            test.contains("\ndefine void @first(") && test.contains("\ndefine void @last("),
            "{test}"
        );
        assert!(
            test.contains("; CHECK-NEXT:    ret i8 3\n") && !test.contains("<<<<<<<"),
            "{test}"
        );
        assert!(!git(&project, "status --short").stdout.contains(".alight"));
    }
}

#[test]
fn any_other_conflict_is_refused_at_its_line() {
    let module = function("f", 0);
    let project = suite(&[("t.ll", &format!("{RUN}{module}")), ("out", &module)]);
    let fresh = updated(&project, "t.ll", &[]);
    let conflict =
        |ours: &str, theirs: &str| format!("<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> other\n");
    let instruction = "  ret i8 0\n}";
    let cases = [
        (
            fresh.replace(
                instruction,
                &(conflict("; CHECK: a\n  ret i8 0\n", "  ret i8 1\n") + "}"),
            ),
            "t.ll:9: error: this line is in a merge conflict",
        ),
        (
            fresh.replace(RUN, &conflict(RUN, "; RUN: true\n")),
            "t.ll:3: error: this line is in a merge conflict",
        ),
        (
            fresh.clone() + &conflict("", &function("g", 0)),
            "t.ll:11: error: this line is in a merge conflict",
        ),
        (
            fresh.clone() + &conflict("; TODO: this\n", "; TODO: that\n"),
            "t.ll:9: error: this merge conflict holds comments or checks that are not generated",
        ),
        (fresh.clone() + "<<<<<<< HEAD\n", "t.ll:9: error: this merge conflict is never closed"),
        (
            RUN.to_owned() + &conflict("; CHECK: ret\n", "; CHECK: define\n"),
            "t.ll:2: error: this merge conflict is in checks that are not generated",
        ),
    ];
    for (test, message) in cases {
        project.write("t.ll", test);
        refused(&project, "t.ll", message);
    }
}
