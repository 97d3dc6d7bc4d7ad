//! Repairs as data: a test's checks, the output that they get, and what an update makes of them.

use std::fs;

use alight_lit_runner::{Options, ResultCode, Runner};
use alight_update_checks::{Outcome, Proposal, Settings};

use self::Verdict::{Certain, Doubtful, Refused};

const RUN: &str = "// RUN: cat %S/out | FileCheck %s\n";

enum Verdict<'a> {
    /// These are the new checks.
    Certain(&'a str),
    /// For a reason with the first text in it, and the second are the checks proposed.
    Doubtful(&'a str, &'a str),
    /// With this in the message.
    Refused(&'a str),
}

#[track_caller]
fn check(cases: &[(&str, &str, Verdict)]) {
    let runner = Runner::new(Options::default()).unwrap();
    for (checks, output, verdict) in cases {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("t.test");
        fs::write(folder.path().join("out"), output).unwrap();
        fs::write(&path, format!("{RUN}{checks}")).unwrap();
        let test = &runner.discover_files(std::slice::from_ref(&path)).unwrap().tests[0];
        let mut proposal = Proposal::new(&runner, test, &Settings::default());
        let doubts = Vec::from_iter(proposal.doubts().map(ToString::to_string)).join("\n");
        let written = |proposal: &Proposal| {
            proposal.apply().unwrap();
            fs::read_to_string(&path).unwrap().split_off(RUN.len())
        };
        match (verdict, proposal.outcome()) {
            (Certain(new), Outcome::Changed) => assert_eq!(written(&proposal), *new),
            (Doubtful(reason, new), Outcome::Doubtful) => {
                assert!(doubts.contains(reason), "{checks}{doubts}");
                assert_eq!(written(&proposal), *checks);
                proposal.accept_doubts();
                assert_eq!(written(&proposal), *new);
            }
            (Refused(message), Outcome::Refused(problem)) => {
                assert!(problem.to_string().contains(message), "{checks}{problem}");
                assert_eq!(written(&proposal), *checks);
                continue;
            }
            (_, outcome) => panic!("{checks}{outcome:?}\n{doubts}"),
        }
        assert_eq!(runner.run_test(test).code, ResultCode::PASS, "{checks}");
    }
}

#[test]
fn only_the_changed_words_change() {
    check(&[
        ("CHECK: total 41\n", "head\ntotal 42\nfoot\n", Certain("CHECK: total 42\n")),
        ("CHECK:   sum =  3\n", "the sum = 14 today\n", Certain("CHECK:   sum =  14\n")),
        ("CHECK: ret i32 0\n", "br\nret i32 %r.1\n", Certain("CHECK: ret i32 %r.1\n")),
        ("CHECK: a 1\r\n", "a 2\r\n", Certain("CHECK: a 2\r\n")),
        ("CHECK: 41\n", "42\n", Certain("CHECK: 42\n")),
        ("CHECK: n 1\nCHECK: n 5\n", "n 2\nn 5\n", Certain("CHECK: n 2\nCHECK: n 5\n")),
        (
            "CHECK: a\nCHECK-SAME: size 1\n",
            "a, size 2\n",
            Certain("CHECK: a\nCHECK-SAME: size 2\n"),
        ),
        ("f(); // CHECK: f is 1\n", "f is 2\n", Certain("f(); // CHECK: f is 2\n")),
        ("CHECK: x=1\nCHECK: y=2\n", "x=3 y=2\n", Certain("CHECK: x=3\nCHECK: y=2\n")),
        (
            "CHECK-LABEL: define i8 @f(\n",
            "define noundef i8 @f() {\n",
            Certain("CHECK-LABEL: define noundef i8 @f(\n"),
        ),
        (
            "CHECK: [[gnu::hot]] f();\n",
            "[[gnu::hot]] f();\n",
            Certain("CHECK: {{\\[\\[}}gnu::hot]] f();\n"),
        ),
    ]);
}

#[test]
fn captures_and_regexes_are_kept() {
    check(&[
        (
            "CHECK: [[R:%.*]] = add i32 {{%[a-z]+}}, 1\nWhy.\nCHECK-NEXT: ret i32 [[R]]\n",
            "%r = add nsw i32 %x, 2\nret i32 %r\n",
            Certain(
                "CHECK: [[R:%.*]] = add nsw i32 {{%[a-z]+}}, 2\nWhy.\nCHECK-NEXT: ret i32 [[R]]\n",
            ),
        ),
        (
            "CHECK: {{^}}at [[#N:]] of 7{{$}}\n",
            "at 3 of 8\n",
            Certain("CHECK: {{^}}at [[#N:]] of 8{{$}}\n"),
        ),
        (
            "CHECK: icmp {{%.*}}, <i32 13, i32 13, i32 13>\n",
            "icmp %vec.iv, splat (i32 13)\n",
            Certain("CHECK: icmp {{%.*}}, splat (i32 13)\n"),
        ),
        (
            "CHECK: %[[P:.*]] = gep\nCHECK-NEXT: load(ptr %[[P]], i32 4)\n",
            "%4 = gep\nload(ptr align 4 %4)\n",
            Certain("CHECK: %[[P:.*]] = gep\nCHECK-NEXT: load(ptr align 4 %[[P]])\n"),
        ),
    ]);
}

#[test]
fn a_chain_follows_new_lines_and_any_words_between_two_that_hold() {
    let chain = "  // CHECK:      open [[F:fd.]]\n  // CHECK-NEXT: read block\n  // CHECK-NEXT: close all\n";
    let longer =
        chain.replace("NEXT: read", "NEXT: lock [[F]]\n  // CHECK-EMPTY:\n  // CHECK-NEXT: read");
    let blanks = "CHECK: a\nCHECK-NEXT: {{^[[:blank:]]+$}}\nCHECK-NEXT: end\n";
    check(&[
        (chain, "open fd3\nlock fd3\n\nread block\nclose all\n", Certain(&longer)),
        (
            chain,
            "open fd3\nsomething else\nclose all\n",
            Certain(&chain.replace("read block", "something else")),
        ),
        ("CHECK: a\nCHECK-NEXT: end\n", "a\n \nend\n", Certain(blanks)),
        ("CHECK: a\nCHECK-NEXT: b\nCHECK-NEXT: end\n", "a\n \nend\n", Certain(blanks)),
    ]);
}

#[test]
fn a_check_that_may_have_been_pointed_at_another_line_is_doubtful() {
    let calls = "CHECK: call @retain(%a)\nCHECK: call @release(%a)\nCHECK: ret\n";
    check(&[
        (
            "CHECK: add i32 %a\n",
            "%r = sub i32 %a, 1\n",
            Doubtful("another operation", "CHECK: sub i32 %a\n"),
        ),
        (
            calls,
            "call @retain(%a)\ncall @use(%a)\nret\n",
            Doubtful("another callee", &calls.replace("release", "use")),
        ),
        (
            "CHECK: \"-O2\"\n",
            "\"cc\" \"-O0\" \"a.c\"\n",
            Doubtful("another flag", "CHECK: \"-O0\"\n"),
        ),
        (
            "CHECK: error: bad type\n",
            "a:1: error: bad name\n",
            Doubtful("another message", "CHECK: error: bad name\n"),
        ),
        (
            "CHECK: error: bad type\n",
            "warning: bad type\n",
            Doubtful("another severity", "CHECK: warning: bad type\n"),
        ),
        ("CHECK: add nsw i8 %a\n", "add i8 %a\n", Doubtful("lacks `nsw`", "CHECK: add i8 %a\n")),
        (
            "CHECK: store 1, %p\n",
            "store 2, %p\nstore 3, %p\n",
            Doubtful("several lines", "CHECK: store 2, %p\n"),
        ),
        (
            "CHECK-LABEL: @sum_a(\n",
            "define @sum_b() {\n",
            Doubtful("another callee or symbol", "CHECK-LABEL: @sum_b(\n"),
        ),
        (
            "CHECK: @f(\nCHECK: ret i8 1\n",
            "define @f() {\n}\ndefine @g() {\n ret i8 2\n}\n",
            Doubtful("another function", "CHECK: @f(\nCHECK: ret i8 2\n"),
        ),
        (
            "CHECK: start\nCHECK: put 1, %p\n",
            "put 1, %p\nstart\nput 2, %p\n",
            Doubtful("still in the output, at line 1", "CHECK: start\nCHECK: put 2, %p\n"),
        ),
        (
            "CHECK: a\nCHECK-NEXT: .long 1\nCHECK-NEXT: .long 2\nCHECK-NEXT: z\n",
            "a\n.long 2\n.long 1\nz\n",
            Doubtful(
                "still in the output",
                "CHECK: a\nCHECK-NEXT: .long 2\nCHECK-NEXT: .long 1\nCHECK-NEXT: z\n",
            ),
        ),
        (
            "CHECK: a\nCHECK-NEXT: .long 1\n",
            "a\n.long 2\n.long 3\n",
            Doubtful("may be gone", "CHECK: a\nCHECK-NEXT: .long 2\n"),
        ),
    ]);
}

#[test]
fn a_repair_that_checks_less_is_doubtful() {
    let loads = "CHECK: load [[A:r[0-9]]]\nCHECK: load [[B:r[0-9]]]\n";
    check(&[
        (
            "CHECK: a\nCHECK-NEXT: b\nCHECK-NEXT: end\n",
            "a\nend\n",
            Doubtful("line 3: it removes the check", "CHECK: a\nCHECK-NEXT: end\n"),
        ),
        (
            "CHECK: a\nCHECK-EMPTY:\nCHECK-NEXT: end\n",
            "a\nend\n",
            Doubtful("removes the check", "CHECK: a\nCHECK-NEXT: end\n"),
        ),
        (
            "CHECK-COUNT-4: tick\n",
            "tick\ntick\n",
            Doubtful("lowers the count", "CHECK-COUNT-2: tick\n"),
        ),
        (
            "CHECK: value = {{[0-9]+}}\n",
            "value = -nan\n",
            Doubtful("removes a regex", "CHECK: value = -nan\n"),
        ),
        (
            "CHECK: load [[A:r[0-9]]], 0\n",
            "load x3, 0\n",
            Doubtful("the capture A", "CHECK: load [[A:x3]], 0\n"),
        ),
        (
            &format!("{loads}CHECK: store [[A]]\n"),
            "load r1\nload r2\nstore r2\n",
            Doubtful("no longer uses the variable A", &format!("{loads}CHECK: store [[B]]\n")),
        ),
        (
            "CHECK: [[X:%.*]] = new\nCHECK-NEXT: end [[X]]\n",
            "%1 = new\n%2 = cast %1\nend %1\n",
            Doubtful(
                "a value's number",
                "CHECK: [[X:%.*]] = new\nCHECK-NEXT: %2 = cast [[X]]\nCHECK-NEXT: end [[X]]\n",
            ),
        ),
        (
            "CHECK: ??\nCHECK: ??:0:0\n",
            "??:0:0\n",
            Doubtful("only shortens", "CHECK: ??\nCHECK: :0:0\n"),
        ),
        (
            "CHECK: arg loc(foo) end\n",
            "arg loc(foo at t.c:20) end\n",
            Doubtful("a line of a source file", "CHECK: arg loc(foo at t.c:20) end\n"),
        ),
        (
            "CHECK: f:\nCHECK-NEXT: jump to 12\nCHECK-NEXT: jump to 18\nCHECK-NEXT: end\n",
            "f:\njump to 2\njump to 2\nend\n",
            Doubtful(
                "tell their lines apart",
                "CHECK: f:\nCHECK-NEXT: jump to 2\nCHECK-NEXT: jump to 2\nCHECK-NEXT: end\n",
            ),
        ),
        (
            "CHECK: lock\nCHECK-NOT: free\nCHECK: store 1\n",
            "lock\nstore 0\nfree\n",
            Doubtful("-NOT", "CHECK: lock\nCHECK-NOT: free\nCHECK: store 0\n"),
        ),
    ]);
}

#[test]
fn a_vector_of_equal_lanes_becomes_a_splat() {
    let lanes = ["i8 5"; 16].join(", ");
    let output = "store <16 x i8> splat (i8 5), ptr @v, align 16\n";
    check(&[
        (&format!("CHECK: <{lanes}>\n"), output, Certain("CHECK: splat (i8 5)\n")),
        (
            &format!("CHECK: store <16 x i8> <{lanes}>, ptr @v\n"),
            output,
            Certain("CHECK: store <16 x i8> splat (i8 5), ptr @v\n"),
        ),
    ]);
}

#[test]
fn a_line_is_known_by_what_it_defines_or_by_having_all_of_the_pattern() {
    let field = "CHECK: gep inbounds %{{.+}}, i32 1\n";
    check(&[
        ("CHECK: #define A 1\n", "#define B 1\n#define A 22\n", Certain("CHECK: #define A 22\n")),
        ("CHECK: @v = private i8\n", "@v = internal i8\n", Certain("CHECK: @v = internal i8\n")),
        (
            field,
            "gep inbounds nuw %a, i32 0\ngep inbounds nuw %a, i32 1\n",
            Certain(&field.replace("inbounds", "inbounds nuw")),
        ),
        (
            "CHECK: define void @f() {\n",
            "define void @f() #27 {\n",
            Certain("CHECK: define void @f() #{{[0-9]+}} {\n"),
        ),
        ("CHECK: add r0, lsl\n", "add r0, #4, lsl\n", Certain("CHECK: add r0, #4, lsl\n")),
    ]);
}

#[test]
fn a_pattern_loses_its_end_only_if_lines_have_plainly_lost_it() {
    let chain = "CHECK: a\nCHECK-NEXT: .align 4, 0x90\nCHECK-NEXT: z\n";
    let shorter = chain.replace(", 0x90", "");
    check(&[
        (chain, "a\n.align 4\nz\n", Certain(&shorter)),
        ("CHECK: .align 4, 0x90\n", ".align 4\n", Doubtful("only shortens", "CHECK: .align 4\n")),
    ]);
}

#[test]
fn a_pattern_keeps_its_brackets_and_its_regexes_their_meaning() {
    check(&[
        (
            "CHECK: f {a = 1}\n",
            "f {a = 1, b = 2, c = 3}\n",
            Certain("CHECK: f {a = 1, b = 2, c = 3}\n"),
        ),
        (
            "CHECK: f(ptr {{[a-z ]*}}%p)\n",
            "f(ptr captures(none) %p)\n",
            Doubtful("stands for something else", "CHECK: f(ptr captures(none){{[a-z ]*}}%p)\n"),
        ),
    ]);
}

#[test]
fn a_variable_follows_its_use() {
    let checks = "CHECK: %[[V:.*]] = arith.constant 0 : i32\nCHECK: return %[[V]] : i32\n";
    let output = "%c7 = arith.constant 7 : i32\n%0 = ub.poison : i32\nreturn %0 : i32\n";
    check(&[(
        checks,
        output,
        Doubtful("another operation", &checks.replace("arith.constant 0", "ub.poison")),
    )]);
}

#[test]
fn unordered_checks_take_a_line_that_no_other_has() {
    let jobs = "CHECK-DAG: job 1 done\nCHECK-DAG: job 2 done\n";
    check(&[(
        jobs,
        "job 2 done\njob 3 done\n",
        Doubtful("several lines", &jobs.replace('1', "3")),
    )]);
}

#[test]
fn a_check_is_never_fitted_to_its_own_echo() {
    let checks = "op // CHECK: :[[@LINE]]: error: bad modifier\n";
    let output = format!("t:2: error: bad specifier\n{checks}");
    check(&[(
        checks,
        &output,
        Doubtful("another message", &checks.replace("modifier", "specifier")),
    )]);
}

#[test]
fn some_failures_have_no_repair() {
    let greedy = "CHECK: %[[A:[a-z]]]: m<{{.*}}>,\nCHECK-SAME: %[[B:[a-z]]]: m<{{.*}}>\n";
    check(&[
        (
            "CHECK: total 1\nCHECK-NOT: leak\n",
            "total 2\nleak\n",
            Refused(
                "line 3: under the RUN line at line 1, 'CHECK-NOT: leak' finds what it forbids",
            ),
        ),
        ("CHECK-LABEL: func main\n", "other\n", Refused("is not in the output")),
        (
            "CHECK: first\nCHECK: vectorized loop\n",
            "first\none thing\nanother\n",
            Refused("no line of the output is like it"),
        ),
        (
            "CHECK: @name = text\nCHECK: weak object\nCHECK: z\n",
            "weak object\n@name = text\nz\n",
            Refused("is now out of order"),
        ),
        ("CHECK: {{(}}\n", "x\n", Refused("line 2: invalid regex")),
        (
            greedy,
            "f(%a: m<1>, %b: m<2>) -> (m<3>, f32)\n",
            Refused("a regex on line 2 runs on over its text"),
        ),
        ("CHECK{LITERAL}: it is 1\n", "it RUN: is 1\n", Refused("no small change makes it")),
    ]);
}

#[test]
fn nothing_of_this_machine_gets_into_a_check() {
    let folder = std::env::temp_dir().join("t-1a2b.o").display().to_string();
    check(&[
        ("CHECK: cc version 19.1.7 ok\n", "cc version 22.1.0 ok\n", Refused("the version 22.1.0")),
        ("CHECK: at 0x55d0c0ffee10\n", "at 0x55d0c0ffee90\n", Refused("the address 55d0c0ffee90")),
        (
            "CHECK: link -o a with these objects\n",
            &format!("link -o a {folder} with these objects\n"),
            Refused("particular to this machine"),
        ),
        (
            "CHECK: a\nCHECK-NEXT: z\n",
            "a\nLLVM 22.1.0\nz\n",
            Certain("CHECK: a\nCHECK-NEXT: LLVM {{[0-9.]+}}\nCHECK-NEXT: z\n"),
        ),
    ]);
}

#[test]
fn a_repair_never_spells_a_keyword_of_lit() {
    check(&[("CHECK: it = XFAIL 1\n", "it = XFAIL: 2\n", Refused("no small change"))]);
}

#[test]
fn code_before_a_directive_is_neither_removed_nor_copied() {
    for (code, marker) in [("]) ", "// "), ("f();", "//"), (") ", "; "), ("x ", "# so ")] {
        let test = |before: &str, comment: &str| {
            format!("// CHECK: a\n{before}{}{comment}\n// CHECK-NEXT: end\n", code.trim_end())
        };
        let comment = format!("{}{marker}CHECK-NEXT: middle", &code[code.trim_end().len()..]);
        let added = format!("{marker}CHECK-NEXT: new\n");
        check(&[
            (&test("", &comment), "a\nend\n", Doubtful("removes the check", &test("", ""))),
            (&test("", &comment), "a\nnew\nmiddle\nend\n", Certain(&test(&added, &comment))),
        ]);
    }
}

#[test]
fn thousands_of_changed_checks_are_all_repaired() {
    let lines = |head: &str, step: usize| -> String {
        (0..3000).map(|n| format!("{head}op{} r{n}, {}\n", n % 7, n * 3 + step)).collect()
    };
    check(&[(&lines("CHECK: ", 2), &lines("", 1), Certain(&lines("CHECK: ", 1)))]);
}
