//! Doubtful repairs, and the options for big upgrades.

use super::{suite, text};
use crate::project::{Output, Project};

const RUN: &str = "RUN: cat %S/out | FileCheck %s\n";

fn renamed() -> (Project, String) {
    let test = format!("{RUN}CHECK: call @free(%a)\n");
    let files = ["a.test", "b.test", "c.test"].map(|name| (name, &*test));
    (suite(&[&files[..], &[("out", "call @release(%a)\n")]].concat()), test)
}

#[test]
fn a_doubtful_repair_is_shown_and_written_only_on_request() {
    let (project, test) = renamed();
    project
        .alight(&["update", "a.test"])
        .exits(1)
        .prints("a.test:2: doubtful: the line has another callee")
        .prints("-CHECK: call @free(%a)\n+CHECK: call @release(%a)\n")
        .prints("Updated 0 files, 1 left with doubts");
    project.alight(&["update", "--diff", "a.test"]).exits(1);
    assert_eq!(text(&project, "a.test"), test);
    project.alight(&["update", "--accept-doubtful", "a.test"]).exits(0);
    assert_eq!(text(&project, "a.test"), test.replace("free", "release"));
}

#[test]
fn one_answer_settles_a_rename_in_every_file() {
    for (answer, status, total) in [("n", 1, "3 left with doubts"), ("y", 0, "Updated 3 files")] {
        let (project, _) = renamed();
        project.write("answers", format!("{answer}\n"));
        let answers = std::fs::File::open(project.path("answers")).unwrap();
        let output = Output::of(project.command(&["update", "--review", "."]).stdin(answers));
        output
            .exits(status)
            .prints("[1/1] Doubtful changes: `@free` became `@release`")
            .prints(total);
    }
}

#[test]
fn the_good_tools_output_says_which_line_was_meant() {
    let test = "RUN: tool | FileCheck %s\nCHECK: store 5, %q\n";
    let project = suite(&[("t.test", test)]);
    project.write_script("old/tool", "echo 'store 1, %q\nload\nstore 5, %q\nret'");
    let update = |new: &str, options: &[&str]| {
        project.write_script("new/tool", &format!("echo '{new}'"));
        project.alight(&[&["update", "--path=new", "t.test"], options].concat())
    };
    update("store 1, %q\nload\nret", &["--good=old"]).exits(1);
    update("store 1, %q\nload\nstore 6, %q\nret", &[]).exits(1).prints("several lines");
    update("store 1, %q\nload\nstore 6, %q\nret", &["--good=old"]).exits(0).prints("new/tool");
    assert_eq!(text(&project, "t.test"), test.replace('5', "6"));
    update("", &["--good=nowhere"]).exits(2).prints("--good nowhere");
}

#[test]
fn with_good_tools_a_check_follows_its_own_part_of_the_line() {
    let cases = [
        (
            "input.ll:3:1: error: expected an opcode",
            "input.ll:3:1: error: NUL is not allowed here",
            "expected an opcode",
            Some("NUL is not allowed here"),
        ),
        (
            "call @f() {weight = 42} : () -> ()",
            "call @f() : () -> ()",
            "call @f() {weight = 42}",
            None,
        ),
        ("start(i64 100, ptr %a) #4", "start(ptr %a) #4", "start(i64 100,", None),
        ("top\nany(cse)\nend", "top\nany(\ncse\n)\nend", "any(cse)", None),
    ];
    for (old, new, pattern, repaired) in cases {
        let test = |pattern| format!("RUN: tool | FileCheck %s\nCHECK: {pattern}\n");
        let project = suite(&[("t.test", &test(pattern))]);
        project.write_script("old/tool", &format!("echo '{old}'"));
        project.write_script("new/tool", &format!("echo '{new}'"));
        let output = project.alight(&["update", "--path=new", "--good=old", "t.test"]);
        output.exits(repaired.is_none().into());
        assert_eq!(text(&project, "t.test"), test(repaired.unwrap_or(pattern)));
    }
}

#[test]
fn with_good_tools_the_removal_of_a_check_whose_line_is_gone_is_proposed() {
    let test = "RUN: tool | FileCheck %s\nCHECK: first\nCHECK: vectorized loop\nCHECK: last\n";
    let project = suite(&[("t.test", test)]);
    project.write_script("old/tool", "echo 'first\nvectorized loop\n1\n2\nlast'");
    project.write_script("new/tool", "echo 'first\n1\n2\nlast'");
    let update = |more| project.alight(&["update", "--path=new", "--good=old", "t.test", more]);
    update("--failing").exits(1).prints("t.test:3: doubtful: it removes the check");
    update("--accept-doubtful").exits(0);
    assert_eq!(text(&project, "t.test"), test.replace("CHECK: vectorized loop\n", ""));
}

#[test]
fn partial_writes_what_is_certain_and_lists_the_rest() {
    let test = format!("{RUN}CHECK: total 1\nCHECK: call @free(%a)\nCHECK: end\nCHECK: vanished\n");
    let project = suite(&[("t.test", &test), ("out", "total 2\ncall @use(%a)\nend\n")]);
    project.alight(&["update", "t.test"]).exits(1);
    assert_eq!(text(&project, "t.test"), test);
    project
        .alight(&["update", "--partial", "t.test"])
        .exits(1)
        .prints("t.test:3: doubtful:")
        .prints("t.test:5: error:")
        .prints("partly updated t.test");
    assert_eq!(text(&project, "t.test"), test.replace("total 1", "total 2"));
}

#[test]
fn partial_repairs_the_chunks_that_the_tool_still_accepts() {
    let test = "// RUN: tool -split-input-file %s | FileCheck %s\n// CHECK: size 1\nbad\n// -----\n// CHECK: size 2\n";
    let project = suite(&[("t.mlir", test)]);
    project.write_script("bin/tool", "echo \"$2:3:1: error: no such op\" >&2; echo size 3; exit 1");
    project.alight(&["update", "--path=bin", "--partial", "t.mlir"]).exits(1).prints("no such op");
    assert_eq!(text(&project, "t.mlir"), test.replace("size 2", "size 3"));
}

#[test]
fn function_limits_repairs() {
    let test = format!("{RUN}CHECK: @a(\nCHECK-NEXT: shl 5\nCHECK: @b(\nCHECK-NEXT: shl 6\n");
    let project =
        suite(&[("t.ll", &test), ("out", "define @a() {\n shl 1\n}\ndefine @b() {\n shl 2\n}\n")]);
    project.alight(&["update", "--function=a", "t.ll"]).exits(1).prints("t.ll:5: error:");
    assert_eq!(text(&project, "t.ll"), test.replace('5', "1"));
}

#[test]
fn failing_leaves_passing_tests_alone() {
    let test = format!(
        "{}\n{}define i8 @f() {{\n; CHECK: ret\n  ret i8 1\n}}\n",
        super::BANNER,
        super::RUN
    );
    let project = suite(&[("t.ll", &test), ("out", "define i8 @f() {\n  ret i8 1\n}\n")]);
    project.alight(&["update", "--failing", "t.ll"]).exits(0).prints("1 unchanged");
    project.alight(&["update", "t.ll"]).exits(0).prints("updated t.ll");
}

#[test]
fn a_failing_test_that_is_skipped_fails_check_and_its_hint_says_what_helps() {
    let banner = "NOTE: Assertions have been autogenerated by utils/update_other_test_checks.py";
    let project =
        suite(&[("t.test", &format!("{banner}\n{RUN}CHECK: total 1\n")), ("out", "total 2\n")]);
    project.alight(&["update", "--check", "t.test"]).exits(1);
    project.alight(&["update", "t.test"]).prints("--force-update takes it over");
    project.alight(&["run", "t.test"]).prints("alight update t.test --force-update");
    project.write("t.test", format!("{RUN}CHECK-NOT: total\n"));
    assert!(!project.alight(&["run", "t.test"]).exits(1).stdout.contains("alight update"));
}
