//! `alight lint`, and lint as part of `alight run`.

use std::fs;

use crate::project::Project;

const SUITE: (&str, &str) = ("lit.toml", "name = 's'\nfeatures = ['big_oven']");
const RUN: &str = "; RUN: echo apple | FileCheck %s\n; CHECK: apple\n";

/// Each finding's line and rule.
fn findings(text: &str) -> Vec<String> {
    let output = Project::new(&[SUITE, ("a.test", text)]).alight(&["lint", "a.test"]);
    output.exits(i32::from(!output.stdout.is_empty()));
    let place_and_rule = |line: &str| line.split(':').skip(1).take(2).collect::<String>();
    output.stdout.lines().map(place_and_rule).collect()
}

#[test]
fn finds_and_mends_each_slip() {
    let slips = [
        ("; CHECK-NXET: x", "misspelt-directive", "; CHECK-NEXT: x"),
        ("; CHECK-label: x", "misspelt-directive", "; CHECK-LABEL: x"),
        ("; CHECKLABEL: x", "misspelt-directive", "; CHECK-LABEL: x"),
        ("; CHECK NEXT: x", "misspelt-directive", "; CHECK-NEXT: x"),
        ("; CHECK- NEXT: x", "misspelt-directive", "; CHECK-NEXT: x"),
        ("; CHECK=LABEL: x", "misspelt-directive", "; CHECK-LABEL: x"),
        ("; CHECK-COUNT2: x", "misspelt-directive", "; CHECK-COUNT-2: x"),
        ("ret ; CHECK-NXET: x", "misspelt-directive", "ret ; CHECK-NEXT: x"),
        ("; CHECk: x", "misspelt-prefix", "; CHECK: x"),
        ("; CEHCK-NEXT: x", "misspelt-prefix", "; CHECK-NEXT: x"),
        ("; CHEK: x", "misspelt-prefix", "; CHECK: x"),
        ("; UNSUPORTED: zlib", "misspelt-keyword", "; UNSUPPORTED: zlib"),
        ("; REQUIRE: big_oven", "misspelt-keyword", "; REQUIRES: big_oven"),
        ("; REQUIRES: big-oven", "misspelt-feature", "; REQUIRES: big_oven"),
        ("; XFAIL: a && !system_linux", "misspelt-feature", "; XFAIL: a && !system-linux"),
        ("; CHECK-NOT worm", "missing-colon", "; CHECK-NOT: worm"),
        ("; CHECK; ret", "missing-colon", "; CHECK: ret"),
        ("; CHECK-EMPTY", "missing-colon", "; CHECK-EMPTY:"),
        ("; RUN cat %s", "missing-colon", "; RUN: cat %s"),
        ("; REQUIRES big_oven", "missing-colon", "; REQUIRES: big_oven"),
        ("; CHECK-NEXT : x", "misplaced-colon", "; CHECK-NEXT: x"),
        ("; RUN : cat %s", "misplaced-colon", "; RUN: cat %s"),
        ("; CHECK:-NEXT x", "misplaced-colon", "; CHECK-NEXT: x"),
        ("; CHECK-NOT:: x", "misplaced-colon", "; CHECK-NOT: x"),
        (
            r"; CHECK:  {{\d+}}  [[X:[\w.]+]]",
            "perl-escape",
            "; CHECK:  {{[0-9]+}}  [[X:[[:alnum:]_.]+]]",
        ),
    ];
    // It fails already, so that no fix is withheld for making it fail.
    let run = RUN.replace("echo apple", "echo pear");
    for (slip, rule, mended) in slips {
        assert_eq!(findings(&format!("{RUN}{slip}\n")), [format!("3 {rule}")], "{slip}");
        let project = Project::new(&[SUITE, ("a.test", &format!("{run}{slip}\n"))]);
        project.alight(&["lint", "--fix", "a.test"]).exits(0).prints("fixed a.test:3");
        assert_eq!(fs::read_to_string(project.path("a.test")).unwrap(), format!("{run}{mended}\n"));
    }
}

#[test]
fn leaves_doubtful_mistakes_to_a_person() {
    let mistakes = [
        ("; CHECK-NO: x", "misspelt-directive", "write `CHECK-NOT:`"),
        ("; CHECK-DAG-LABEL: x", "misspelt-directive", "keep one suffix"),
        ("; ROTTEN-LABEL: x\n; ROTTEN-NEXT: y", "unused-prefix", "2 check lines"),
        ("; CHECK-DAG,OTHER-DAG: x", "missing-colon", "no colon"),
        ("; CHECK-BE: x", "unused-prefix", "`CHECK-BE`"),
        ("; CHECK-NOT: [[X:r.]]", "capture-in-not", "never sets `X`"),
        (r"; CHECK-NOT: {{\bmov}}", "perl-escape", "the letter b"),
        ("; REQUIRES: assert", "misspelt-feature", "write `asserts`"),
        ("; RUN: true \\", "malformed-test", "unterminated"),
    ];
    for (mistake, rule, advice) in mistakes {
        let text = format!("{RUN}{mistake}\n");
        let project = Project::new(&[SUITE, ("a.test", &text)]);
        let output = project.alight(&["lint", "--fix", "a.test"]);
        output.exits(1).prints(&format!("a.test:3: {rule}: ")).prints(advice).prints("1 finding ");
        assert_eq!(fs::read_to_string(project.path("a.test")).unwrap(), text);
    }
}

#[test]
fn passes_over_prose_code_and_lines_that_are_off_on_purpose() {
    let innocent = r"; NOTE: Assertions are below
; TODO: fold this
; FIXME-NEXT: ret i32 0
; XCHECK: old
; RUNX: opt %s | FileCheck %s
; COM: CHECK-NXET: x
; CHECK that the load is gone
; Check: that it is folded
; CHECK-NEXT.
; RUN lines are above
; Requires: a great deal of memory
; PR1234: crashed
; CHECK: {{\\d}} C:\dir {{[ \t]}}
; CHECK-NOT: [[R:r.]], [[R]]
; CHECK{LITERAL}: {{\d}}
; REQUIRES: arc-registered-target, msan, big_oven2
CHECK_VALUE: 7 ; CHECK: {{.}}
check:
  Check: [[VALUE]]
";
    assert_eq!(findings(&format!("{RUN}{innocent}")), [""; 0]);
}

#[test]
fn finds_checks_that_nothing_runs() {
    assert_eq!(findings("RUN: echo apple\nCHECK: plum\nCHECK-NEXT: pear\n"), ["2 no-filecheck"]);
}

#[test]
fn follows_filecheck_wherever_a_line_hides_it() {
    for run in [
        "env A=1 not FileCheck %s -check-prefix B",
        "true %if fast %{ | FileCheck %s --check-prefix=B %}",
        "sh -c 'echo | FileCheck %s --check-prefix=B'",
        "for p in A B; do echo | FileCheck %s --check-prefix=$p; done",
        "sed s/x/y/ %s > %t && FileCheck %t --check-prefixes=A,B",
        "python3 checker.py %s",
    ] {
        assert_eq!(findings(&format!("RUN: {run}\nB-LABEL: x\n")), [""; 0], "{run}");
    }
}

#[test]
fn reads_the_calls_of_programs_named_like_filecheck() {
    for program in ["FileCheck-19", "filecheck", "%FileCheck"] {
        let test = format!("RUN: echo | {program} %s --check-prefix=B\nB: x\nB-NOT y\n");
        assert_eq!(findings(&test), ["3 missing-colon"], "{program}");
    }
}

#[test]
fn a_yaml_key_is_no_slip_for_a_prefix() {
    let test = "# RUN: FileCheck %s --check-prefix=OFFSET\n# OFFSET: 1\nOffset: [[N=0]]\n";
    assert_eq!(findings(test), [""; 0]);
}

#[test]
fn counts_prefixes_that_a_neighbour_enables() {
    let lender = format!("{RUN}; B-LABEL: x\n");
    let project = Project::new(&[SUITE, ("a.test", &lender)]);
    project.alight(&["lint", "a.test"]).exits(1);
    project.write("b.test", "RUN: echo x | FileCheck %S/a.test --check-prefix=B");
    project.alight(&["lint", "a.test"]).exits(0);
    project.alight(&["lint", "."]).exits(0);
}

#[test]
fn runs_no_tool() {
    let project = Project::new(&[SUITE, ("a.test", "RUN: touch %S/ran")]);
    project.alight(&["lint", "."]).exits(0);
    assert!(!project.path("ran").exists());
}

#[test]
fn silences_a_rule_for_a_line_a_suite_or_a_command() {
    let allowed =
        format!("{RUN}; LINT-ALLOW: perl-escape, misspelt-prefix\n; CHECk: x\n; CHECk: y\n");
    assert_eq!(findings(&allowed), ["5 misspelt-prefix"]);

    let project = Project::new(&[SUITE, ("a.test", &allowed)]);
    project.alight(&["lint", "--allow=misspelt-prefix", "."]).exits(0);
    project.write("lit.toml", "lint_allow = ['misspelt-prefix']");
    project.alight(&["lint", "."]).exits(0);
    project.write("lit.toml", "lint_allow = ['mispelt']");
    project.alight(&["lint", "."]).exits(2).prints("lit.toml:1: there is no lint rule 'mispelt'");

    let config = "import lit.formats\nconfig.suffixes = ['.test']\nconfig.test_format = lit.formats.ShTest()\n";
    let project = Project::new(&[("lit.cfg.py", config), ("a.test", &allowed)]);
    project.alight(&["lint", "."]).exits(1);
    project.write("lit.cfg.py", format!("{config}config.lint_allow = ['misspelt-prefix']"));
    project.alight(&["lint", "."]).exits(0);
}

#[test]
fn a_fix_keeps_every_other_byte() {
    let text = |word: &str| {
        [b"\xef\xbb\xbfRUN: FileCheck %s\r\n\t; caf\xe9\r\n", word.as_bytes(), b":\tx"].concat()
    };
    let project = Project::new(&[SUITE]);
    project.write("a.test", text("CHECK-LABLE"));
    project.alight(&["lint", "--fix", "a.test"]).exits(0);
    assert_eq!(fs::read(project.path("a.test")).unwrap(), text("CHECK-LABEL"));
}

#[test]
fn names_a_missing_path() {
    Project::new(&[SUITE, ("a.test", RUN)])
        .alight(&["lint", "a.test", "b.test"])
        .exits(2)
        .prints("b.test");
}

#[test]
fn a_run_counts_findings_and_only_strict_fails_on_them() {
    let project = Project::new(&[SUITE, ("a.test", &format!("{RUN}; CHECK-NXET: x\n"))]);
    project.alight(&["run", "."]).exits(0).prints("PASS: ").prints("1 lint finding;");
    project
        .alight(&["run", "--strict", "."])
        .exits(1)
        .prints("PASS: ")
        .prints("a.test:3: misspelt-directive");
    project.write("a.test", RUN);
    assert!(!project.alight(&["run", "--strict", "."]).exits(0).stdout.contains("lint"));
}

#[test]
fn a_count_too_large_for_filecheck_is_no_misspelling() {
    assert_eq!(findings(&format!("{RUN}; CHECK-COUNT-99999999999: x\n")), [""; 0]);
}

#[test]
fn finds_lines_that_mean_something_else() {
    let labels = "; CHECK-LABEL: @f\n; CHECK: [[A:%.*]] = add [[G:@.*]]\n; CHECK-LABEL: @g\n";
    for (lines, expected) in [
        ("; RUN: opt -S %s FileCheck %s", &["3 missing-pipe"][..]),
        ("; RUN: opt -S %s | valgrind -q FileCheck %s", &[]),
        ("; REQUIRES: x86_64-registered-target", &["3 misspelt-feature"]),
        ("; REQUIRES: riscv-registered-target", &[]),
        ("; RUN: echo | FileCheck %s --check-prefixes=GPU,GPU-DAG", &["3 prefix-clash"]),
        ("; RUN: echo | FileCheck %s --check-prefix=A-B\n; A-NEXT-B: x", &["4 misspelt-directive"]),
        ("; CHECK-NOT: plum CHECK-NOT: apple", &["3 directive-in-pattern"]),
        ("; as shown below CHECK: x", &["3 directive-in-prose"]),
        ("; the CHECK lines say: x\n; COM: as in CHECK: x", &[]),
        ("; CHECK: [[gnu::cold]] void f()", &["3 accidental-capture"]),
        ("; CHECK{LITERAL}: [[gnu::cold]]\n; CHECK: [[A:a::b]]", &[]),
        (&format!("{labels}; CHECK: ret [[A]]"), &["6 stale-variable"]),
        (&format!("{labels}; CHECK: [[A:%.*]] = load [[G]]\n; CHECK: ret [[A]]"), &[]),
    ] {
        assert_eq!(findings(&format!("{RUN}{lines}\n")), expected, "{lines}");
    }
}

#[test]
fn finds_features_that_are_only_part_of_a_triple() {
    let suite = ("lit.toml", "features = ['target=x86_64-unknown-linux-gnu', 'system-linux']");
    for (condition, advice) in [
        ("x86_64-", Some("`target={{x86_64-.*}}`")),
        ("target=x86_64", Some("`target={{x86_64.*}}`")),
        ("linux", Some("`system-linux`")),
        ("target={{x86_64-.*}} || darwin || target=arm-none-eabi", None),
    ] {
        let project =
            Project::new(&[suite, ("a.test", &format!("UNSUPPORTED: {condition}\nRUN: true"))]);
        project
            .alight(&["lint", "."])
            .exits(i32::from(advice.is_some()))
            .prints(advice.unwrap_or("0 findings"));
    }
}

#[test]
fn finds_tests_that_write_one_file() {
    let own =
        "RUN: cat %s > %t.o 2>/dev/null\nRUN: cc -### %s -o a.out\nRUN: cd %t.d && cat %s > x";
    let project = Project::new(&[
        SUITE,
        ("a.test", own),
        ("b.test", own),
        ("c.test", "RUN: cc %s -o %T/x.o"),
    ]);
    project.alight(&["lint", "."]).exits(0);
    project.write("d.test", "RUN: cat %s > Output/x.o");
    project
        .alight(&["lint", "."])
        .exits(1)
        .prints("c.test:1: shared-file: Output/x.o is also written by d.test");
}

#[test]
fn a_run_warns_of_forbidden_text_inside_a_dag_group() {
    let test = |between| {
        format!(
            "RUN: echo -e 'red\\n{between}\\nblue' | FileCheck %s\nCHECK-DAG: blue\nCHECK-DAG: red\nCHECK-NOT: green\n"
        )
    };
    let project = Project::new(&[SUITE, ("a.test", &test("green")), ("b.test", &test("pink"))]);
    let output = project.alight(&["run", "."]);
    output
        .exits(0)
        .prints("warning: a.test:4: unsearched-text: the forbidden `green` is on input line 2");
    project.alight(&["run", "--strict", "a.test"]).exits(1);
    project.alight(&["run", "--strict", "b.test"]).exits(0);
}
