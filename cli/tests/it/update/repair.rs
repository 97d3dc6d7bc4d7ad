//! Repair of hand-written checks, and first checks for any tool.

use super::{refused, suite, text, updated};

const RUN: &str = "// RUN: cat %S/out | FileCheck %s\n";

#[track_caller]
fn repairs(before: &str, output: &str, after: &str) {
    let project = suite(&[("t.test", &format!("{RUN}{before}")), ("out", output)]);
    assert_eq!(updated(&project, "t.test", &[]), format!("{RUN}{after}"));
}

#[track_caller]
fn leaves(checks: &str, output: &str, message: &str) {
    refused(&suite(&[("t.test", &format!("{RUN}{checks}")), ("out", output)]), "t.test", message);
}

#[test]
fn only_the_changed_words_change() {
    repairs("// CHECK: total 41\n", "total 42\n", "// CHECK: total 42\n");
    repairs("// CHECK:   sum =  3\n", "the sum = 14 today\n", "// CHECK:   sum =  14\n");
    repairs("// CHECK: add i32 %a\n", "  %r = sub i32 %a, 1\n", "// CHECK: sub i32 %a\n");
    repairs("// CHECK: ret i32 0\n", "br\nret i32 %r.1\n", "// CHECK: ret i32 %r.1\n");
    repairs(
        "// CHECK: /usr/lib/a 0x12345678\n",
        "/usr/lib/a 0x12345679\n",
        "// CHECK: /usr/lib/a 0x12345679\n",
    );
    repairs("// CHECK: a 1\r\n", "a 2\r\n", "// CHECK: a 2\r\n");
    repairs("// CHECK: 41\n", "42\n", "// CHECK: 42\n");
    repairs("// CHECK: n 1\n// CHECK: n 5\n", "n 2\nn 5\n", "// CHECK: n 2\n// CHECK: n 5\n");
    repairs(
        "// CHECK: a\n// CHECK-SAME: size 1\n",
        "a, size 2\n",
        "// CHECK: a\n// CHECK-SAME: size 2\n",
    );
    repairs("f(); // CHECK: f is 1\n", "f is 2\n", "f(); // CHECK: f is 2\n");
}

#[test]
fn captures_and_regexes_are_kept() {
    repairs(
        "// CHECK: [[R:%.*]] = add i32 {{%[a-z]+}}, 1\n// Why.\n// CHECK-NEXT: ret i32 [[R]]\n",
        "%r = add nsw i32 %x, 2\nret i32 %r\n",
        "// CHECK: [[R:%.*]] = add nsw i32 {{%[a-z]+}}, 2\n// Why.\n// CHECK-NEXT: ret i32 [[R]]\n",
    );
    repairs(
        "// CHECK: load [[A:r[0-9]]]\n// CHECK: load [[B:r[0-9]]]\n// CHECK: store [[A]]\n",
        "load r1\nload r2\nstore r2\n",
        "// CHECK: load [[A:r[0-9]]]\n// CHECK: load [[B:r[0-9]]]\n// CHECK: store [[B]]\n",
    );
    repairs("// CHECK: load [[A:r[0-9]]], 0\n", "load x3, 0\n", "// CHECK: load [[A:x3]], 0\n");
    repairs(
        "// CHECK: {{^}}at [[#N:]] of 7{{$}}\n",
        "at 3 of 8\n",
        "// CHECK: {{^}}at [[#N:]] of 8{{$}}\n",
    );
}

#[test]
fn a_regex_or_variable_takes_whole_names() {
    repairs(
        "// CHECK: icmp {{%.*}}, <i32 13, i32 13, i32 13>\n",
        "icmp %vec.iv, splat (i32 13)\n",
        "// CHECK: icmp {{%.*}}, splat (i32 13)\n",
    );
    repairs(
        "// CHECK: %[[P:.*]] = gep\n// CHECK: load(ptr %[[P]], i32 4)\n",
        "%4 = gep\nload(ptr align 4 %4)\n",
        "// CHECK: %[[P:.*]] = gep\n// CHECK: load(ptr align 4 %[[P]])\n",
    );
    repairs(
        "// CHECK: br i1 true, label [[A:%.*]], label [[B:%.*]]\n",
        "br label %exit\n",
        "// CHECK: br label [[B:%.*]]\n",
    );
}

#[test]
fn a_chain_follows_lines_that_come_and_go() {
    let chain = "  // CHECK:      open [[F:fd.]]\n  // CHECK-NEXT: read block\n  // CHECK-NEXT: close all\n";
    repairs(
        chain,
        "open fd3\nlock fd3\n\nread block\nclose all\n",
        &chain.replace(
            "  // CHECK-NEXT: read",
            "  // CHECK-NEXT: lock [[F]]\n  // CHECK-EMPTY:\n  // CHECK-NEXT: read",
        ),
    );
    repairs(chain, "open fd3\nclose all\n", &chain.replace("  // CHECK-NEXT: read block\n", ""));
    repairs(
        chain,
        "open fd3\nsomething else\nclose all\n",
        &chain.replace("read block", "something else"),
    );
    repairs(
        "// CHECK: a\n// CHECK-EMPTY:\n// CHECK-NEXT: end\n",
        "a\nend\n",
        "// CHECK: a\n// CHECK-NEXT: end\n",
    );
}

#[test]
fn unordered_and_counted_directives_are_repaired() {
    repairs(
        "// CHECK-DAG: job 1 done\n// CHECK-DAG: job 2 done\n",
        "job 2 done\njob 3 done\n",
        "// CHECK-DAG: job 3 done\n// CHECK-DAG: job 2 done\n",
    );
    repairs("// CHECK-COUNT-4: tick\n", "tick\ntick\n", "// CHECK-COUNT-2: tick\n");
}

#[test]
fn it_never_loosens_a_not_or_a_label() {
    leaves(
        "// CHECK: total 1\n// CHECK-NOT: leak\n",
        "total 2\nleak\n",
        "t.test:3: error: under the RUN line at line 1, 'CHECK-NOT: leak' finds what it forbids",
    );
    leaves("// CHECK-LABEL: func main\n", "func start\n", "a -LABEL is never changed");
    leaves(
        "// CHECK: first\n// CHECK: vectorized loop\n",
        "first\none thing\nanother\n",
        "no line of the output is like it",
    );
    leaves("// CHECK: {{(}}\n", "x\n", "t.test:2: error: invalid regex");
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
fn repairing_an_unsupported_test_gets_a_warning() {
    let test = "RUN: echo system linux | FileCheck %s\nCHECK: system darwin\n";
    let project = suite(&[("a.test", &format!("REQUIRES: mac\n{test}")), ("b.test", test)]);
    project.alight(&["update", "--diff", "a.test"]).prints("warning: the test is unsupported here");
    assert_eq!(project.alight(&["update", "--diff", "b.test"]).exits(0).stderr, "");
}

#[test]
fn a_line_of_blanks_does_not_cost_a_chain_its_checks() {
    let blanks = "// CHECK-NEXT: {{^[[:blank:]]+$}}\n";
    let chain = |middle: &str| format!("// CHECK: a\n{middle}// CHECK-NEXT: end\n");
    repairs(&chain(""), "a\n \nend\n", &chain(blanks));
    repairs(&chain("// CHECK-NEXT: b\n"), "a\n \nend\n", &chain(blanks));
}

#[test]
fn code_before_a_directive_is_neither_removed_nor_copied() {
    for (code, marker) in [("]) ", "// "), ("f();", "//"), (") ", "; "), ("x ", "# so ")] {
        let test = |before: &str, comment: &str| {
            format!("// CHECK: a\n{before}{}{comment}\n// CHECK-NEXT: end\n", code.trim_end())
        };
        let comment = format!("{}{marker}CHECK-NEXT: middle", &code[code.trim_end().len()..]);
        repairs(&test("", &comment), "a\nend\n", &test("", ""));
        let added = format!("{marker}CHECK-NEXT: new\n");
        repairs(&test("", &comment), "a\nnew\nmiddle\nend\n", &test(&added, &comment));
    }
}

#[test]
fn a_repair_never_spells_a_keyword_of_lit() {
    repairs("// CHECK: it is XFAIL 1\n", "it is XFAIL: *\n", "// CHECK: it is XFAIL{{:}} *\n");
    leaves("// CHECK{LITERAL}: it is 1\n", "it is RUN: x\n", "no small change makes it");
}

#[test]
fn first_checks_stay_inside_a_block_comment() {
    let test = |checks| format!("/*\n * RUN: echo a | FileCheck %s\n{checks} */\nint x;\n");
    let project = suite(&[("t.test", &test(""))]);
    assert_eq!(updated(&project, "t.test", &[]), test("\n * CHECK: a\n"));
}
