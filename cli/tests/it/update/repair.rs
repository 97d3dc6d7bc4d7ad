//! Which hand-written tests are repaired, and first checks for any tool.

use super::{refused, suite, text, updated};

const RUN: &str = "// RUN: cat %S/out | FileCheck %s\n";

#[track_caller]
fn repairs(before: &str, output: &str, after: &str) {
    let project = suite(&[("t.test", &format!("{RUN}{before}")), ("out", output)]);
    assert_eq!(updated(&project, "t.test", &[]), format!("{RUN}{after}"));
}

#[test]
fn a_change_for_one_run_line_may_not_break_another() {
    let test =
        "RUN: echo total 1 | FileCheck %s\nRUN: echo total 2 | FileCheck %s\nCHECK: total 1\n";
    refused(
        &suite(&[("t.test", test)]),
        "t.test",
        "the RUN lines at lines 1 and 2 share a prefix but now disagree",
    );
}

#[test]
fn a_test_with_no_checks_gets_a_full_block() {
    repairs(
        "",
        "at 0x55d0c0ffee10 mask 0xffffffff in /usr/src/a.c\n\n  {{x}} [[y]] RUN: CHECK: z\n",
        "\n// CHECK:      at 0x{{[0-9a-f]+}} mask 0xffffffff in {{.*}}/a.c\n// CHECK-EMPTY:\n\
         // CHECK-NEXT: {{\\{\\{}}x}} {{\\[\\[}}y]] RUN{{:}} CHECK{{:}} z\n",
    );
    let project = suite(&[("t.test", "# RUN: echo %s | FileCheck %s")]);
    assert!(updated(&project, "t.test", &[]).ends_with("%s\n\n# CHECK: {{.*}}/t.test\n"));
}

#[test]
fn first_checks_for_run_lines_that_differ_need_prefixes() {
    let project = suite(&[("t.test", "RUN: echo a | FileCheck %s\nRUN: echo b | FileCheck %s\n")]);
    refused(&project, "t.test", "--split-prefixes");
    assert!(
        updated(&project, "t.test", &["--split-prefixes"]).contains("\nCHECK1: a\n\nCHECK2: b\n")
    );
}

#[test]
fn a_test_that_is_expected_to_fail_is_skipped() {
    let test = "XFAIL: *\nRUN: echo total 2 | FileCheck %s\nCHECK: total 1\n";
    let project = suite(&[("t.test", test)]);
    project.alight(&["update", "t.test"]).exits(0).prints("skipped t.test: it is expected to fail");
    assert_eq!(text(&project, "t.test"), test);
}

#[test]
fn an_unsupported_test_is_skipped_unless_forced() {
    let test = "REQUIRES: mac\nRUN: echo total 2 | FileCheck %s\nCHECK: total 1\n";
    let project = suite(&[("t.test", test)]);
    project.alight(&["update", "."]).exits(0).prints("skipped t.test: it is unsupported here");
    project.alight(&["update", "--check", "."]).exits(0);
    assert_eq!(text(&project, "t.test"), test);
    project.alight(&["update", "--force", "."]).exits(0);
    assert_eq!(text(&project, "t.test"), test.replace("total 1", "total 2"));
}

#[test]
fn first_checks_stay_inside_a_block_comment() {
    let test = |checks| format!("/*\n * RUN: echo a | FileCheck %s\n{checks} */\nint x;\n");
    let project = suite(&[("t.test", &test(""))]);
    assert_eq!(updated(&project, "t.test", &[]), test("\n * CHECK: a\n"));
}
