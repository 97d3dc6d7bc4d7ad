//! Checks for LLVM IR: versions, options, and where they depart from the script's.

use super::{BANNER, RUN, checks, suite, text, updated};

const LOOP: &str = r#"@g = global i32 0

; Function Attrs: nounwind
define i32 @f(i32 %n) #0 {
entry:
  %0 = load i32, ptr @g, !tbaa !0
  br label %done

done:                                             ; preds = %entry
  %sum.1 = add i32 %0, %n
  ret i32 %sum.1
}

attributes #0 = { nounwind }

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
"#;

pub(super) fn generated(module: &str, options: &[&str]) -> String {
    let project = suite(&[("t.ll", &format!("{RUN}{module}")), ("out", module)]);
    updated(&project, "t.ll", options)
}

#[test]
fn a_new_test_gets_version_5() {
    let test = generated(LOOP, &[]);
    assert!(test.starts_with(&format!("{BANNER} UTC_ARGS: --version 5\n{RUN}")));
    assert_eq!(
        checks(&test).replace("; Function Attrs: nounwind\n", ""),
        r#"; CHECK-LABEL: define i32 @f(
; CHECK-SAME: i32 [[N:%.*]]) #[[ATTR0:[0-9]+]] {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[TMP0:%.*]] = load i32, ptr @g, !tbaa [[TBAA0:![0-9]+]]
; CHECK-NEXT:    br label %[[DONE:.*]]
; CHECK:       [[DONE]]:
; CHECK-NEXT:    [[SUM_1:%.*]] = add i32 [[TMP0]], [[N]]
; CHECK-NEXT:    ret i32 [[SUM_1]]
; CHECK: [[TBAA0]] = !{[[META1:![0-9]+]], [[META1]], i64 0}
; CHECK: [[META1]] = !{!"int", [[META2:![0-9]+]], i64 0}
; CHECK: [[META2]] = !{!"root"}
"#
    );
}

#[test]
fn each_version_and_option_has_its_mark() {
    let cases: &[(&[&str], &str, &str)] = &[
        (&["--version=1"], "", "; CHECK-LABEL: @f(\n; CHECK-NEXT:  entry:\n"),
        (
            &["--version=1", "--function-signature"],
            " UTC_ARGS: --function-signature",
            "-LABEL: define {{[^@]+}}@f\n",
        ),
        (
            &["--version=2"],
            " UTC_ARGS: --version 2",
            "define i32 @f\n; CHECK-SAME: (i32 [[N:%.*]])",
        ),
        (
            &["--version=3"],
            " UTC_ARGS: --version 3",
            "br label [[DONE:%.*]]\n; CHECK:       done:\n",
        ),
        (&["--version=6"], " UTC_ARGS: --version 6", "!tbaa [[INT_TBAA0:![0-9]+]]\n"),
        (&["--version=7"], " UTC_ARGS: --version 7", "; CHECK-EMPTY:\n; CHECK-NEXT:  [[DONE]]:\n"),
        (&["--version=1", "-p"], " UTC_ARGS: -p", "; CHECK-NEXT:    ret i32 %sum.1\n"),
        (
            &["--version=3", "--check-globals"],
            " UTC_ARGS: --check-globals --version 3",
            ";.\n; CHECK: @g = global i32 0\n;.\n",
        ),
        (
            &["--check-globals=all"],
            " UTC_ARGS: --check-globals all --version 5",
            "; CHECK: attributes #[[ATTR0]] = { nounwind }\n",
        ),
        (
            &["--check-attributes"],
            " UTC_ARGS: --check-attributes --version 5",
            "; CHECK: Function Attrs: nounwind\n",
        ),
        (
            &["--filter-out", r"\bload", "--filter", "i32"],
            r#" UTC_ARGS: --filter-out "\bload" --filter "i32" --version 5"#,
            "{\n; CHECK:    [[SUM_1:%.*]] = add",
        ),
        (
            &["--filter-out-after", "br "],
            r#" UTC_ARGS: --filter-out-after "br " --version 5"#,
            "br [[DONE:label %.*]]\n;\n",
        ),
        (
            &["--replace-value-regex", "@[g]"],
            r#" UTC_ARGS: --replace-value-regex "@[g]" --version 5"#,
            "ptr {{@[g]}}, ",
        ),
        (
            &["--check-globals=all", "--global-hex-value-regex", "g"],
            r#" UTC_ARGS: --check-globals all --global-hex-value-regex "g" --version 5"#,
            "@g = global i32 [[#0x0]]\n",
        ),
    ];
    for (options, recorded, mark) in cases {
        let test = generated(LOOP, options);
        assert!(test.starts_with(&format!("{BANNER}{recorded}\n")), "{options:?}: {test}");
        assert!(test.contains(mark), "{options:?}: {test}");
    }
}

#[test]
fn variables_keep_their_names_when_values_are_renumbered() {
    let before =
        "define i8 @f(i8 %x) {\n  %1 = mul i8 %x, 3\n  %2 = xor i8 %1, 5\n  ret i8 %2\n}\n";
    let after = "define i8 @f(i8 %x) {\n  %1 = freeze i8 %x\n  %2 = mul i8 %x, 3\n  %3 = xor i8 %2, 5\n  ret i8 %3\n}\n";
    for version in ["--version=5", "--version=6"] {
        let project = suite(&[("t.ll", &format!("{RUN}{before}")), ("out", before)]);
        updated(&project, "t.ll", &[version]);
        project.write("out", after);
        let test = updated(&project, "t.ll", &[]);
        assert!(
            test.contains("[[TMP3:%.*]] = freeze i8 [[X]]\n; CHECK-NEXT:    [[TMP1:%.*]] = mul"),
            "{test}"
        );
        let test = updated(&project, "t.ll", &["--reset-variable-names"]);
        assert!(test.contains("[[TMP1:%.*]] = freeze"), "{test}");
    }
}

#[test]
fn run_lines_that_agree_share_a_prefix() {
    let function =
        |name: &str, value: u8| format!("define i8 @{name}() {{\n  ret i8 {value}\n}}\n");
    let runs = "; RUN: opt %S/a | FileCheck %s --check-prefixes=ALL,A,SPARE\n; RUN: opt %S/b | FileCheck %s --check-prefixes=ALL,B\n";
    let (a, b) = (
        function("same", 1) + &function("differs", 1),
        function("same", 1) + &function("differs", 2),
    );
    let project = suite(&[("t.ll", &format!("{runs}{a}")), ("a", &a), ("b", &b)]);
    assert_eq!(
        checks(&updated(&project, "t.ll", &["--version=1"])),
        "; ALL-LABEL: @same(\n; ALL-NEXT:    ret i8 1\n; A-LABEL: @differs(\n; A-NEXT:    ret i8 1\n\
         ; B-LABEL: @differs(\n; B-NEXT:    ret i8 2\n; SPARE: {{.*}}\n"
    );
}

#[test]
fn a_disabled_stretch_is_left_alone_and_generated_functions_go_last() {
    let module = "define void @f() {\n  ret void\n}\ndefine void @g() {\n  ret void\n}\n";
    let by_hand = "; UTC_ARGS: --disable\ndefine void @g() {\n; CHECK: @g\n    ret void\n}\n; UTC_ARGS: --enable\n";
    let test = format!("{BANNER}\n{RUN}define void @f() {{\n  ret void\n}}\n{by_hand}");
    let test = updated(&suite(&[("t.ll", &test), ("out", module)]), "t.ll", &[]);
    assert!(test.contains("; CHECK-LABEL: @f(") && test.ends_with(by_hand), "{test}");

    let project =
        suite(&[("t.ll", &format!("{RUN}define void @f() {{\n  ret void\n}}\n")), ("out", module)]);
    let test = updated(&project, "t.ll", &["--version=1", "--include-generated-funcs"]);
    let ending = "}\n; CHECK-LABEL: @f(\n; CHECK-NEXT:    ret void\n;\n;\n; CHECK-LABEL: @g(\n; CHECK-NEXT:    ret void\n;\n";
    assert!(test.ends_with(ending), "{test}");
}

#[test]
fn what_the_script_gets_wrong_is_corrected() {
    let cases = [
        (
            "define i8 @f(i8 %a.b, i8 %a_b) {\n  %r = sub i8 %a.b, %a_b\n  ret i8 %r\n}\n",
            "sub i8 [[A_B]], [[A_B_]]\n",
        ),
        (
            "define i8 @f(i8 %tmp1) {\n  %1 = add i8 %tmp1, 1\n  %r = mul i8 %1, %tmp1\n  ret i8 %r\n}\n",
            "mul i8 [[TMP1_]], [[TMP1]]\n",
        ),
        (
            "define void @f() {\n  ret void\n}\ndefine void @\"a b\"() {\n  ret void\n}\n",
            "-LABEL: define void @\"a b\"() {\n",
        ),
        (
            "define void @f() {\n  store [1 x [1 x i8]] [[1 x i8] undef], ptr null\n  ret void\n}\n",
            r"{{\[\[}}1 x i8] undef]",
        ),
    ];
    for (module, mark) in cases {
        let test = generated(module, &[]);
        assert!(test.contains(mark), "{test}");
    }
    let called_early =
        "define void @f() {\n  call void @g()\n  ret void\n}\ndefine void @g() {\n  ret void\n}\n";
    assert!(
        generated(called_early, &["--version=1"]).contains("; CHECK-LABEL: define {{[^@]+}}@g(\n")
    );
}

#[test]
fn updating_one_function_keeps_the_checks_of_the_others() {
    let module = |value: u8| {
        format!("define i8 @f() {{\n  ret i8 {value}\n}}\ndefine i8 @g() {{\n  ret i8 0\n}}\n")
    };
    let project = suite(&[("t.ll", &format!("{RUN}{}", module(0))), ("out", &module(0))]);
    updated(&project, "t.ll", &[]);
    project.write("out", module(1));
    let test = updated(&project, "t.ll", &["--function=f"]);
    assert!(
        test.contains("; CHECK-NEXT:    ret i8 1\n")
            && test.contains("; CHECK-NEXT:    ret i8 0\n"),
        "{test}"
    );
}

#[test]
fn run_lines_go_through_the_runner() {
    let module = "define void @f() {\n  ret void\n}\n";
    let scripts = [
        "; DEFINE: %{file} = %S/out\n; RUN: opt %{file} | FileCheck %s\n",
        "; REQUIRES: nothing-here || true\n; RUN: %if true %{ opt %S/out | FileCheck %s %}\n",
        "; RUN: opt %S/out > %t\n; RUN: FileCheck %s < %t\n",
        "; RUN: opt %S/out > %t && FileCheck %s --input-file=%t\n; RUN: echo later > %t\n",
        "; RUN: env A=1 opt %S/out | cat | cat \\\n; RUN:   | FileCheck %s\n",
    ];
    for script in scripts {
        let project = suite(&[("t.ll", &format!("{script}{module}")), ("out", module)]);
        assert!(updated(&project, "t.ll", &[]).contains("; CHECK-NEXT:    ret void\n"), "{script}");
    }
}

#[test]
fn hand_written_checks_are_replaced_only_on_request() {
    let module = "define void @f() {\n  ret void\n}\n";
    let test =
        format!("{RUN}define void @f() {{\n; CHECK-NOT: call\n; CHECK: ret\n  ret void\n}}\n");
    let project = suite(&[("t.ll", &test), ("out", module)]);
    assert_eq!(updated(&project, "t.ll", &[]), test);
    project
        .alight(&["update", "--generate", "t.ll"])
        .exits(0)
        .prints("t.ll:3: warning: this check is removed");
    assert!(text(&project, "t.ll").starts_with(BANNER));
}

#[test]
fn under_a_scripts_name_it_always_generates_with_the_given_binary() {
    let module = "define void @f() {\n  ret void\n}\n";
    let project = crate::project::Project::new(&[
        ("t.ll", &format!("{RUN}{}", module.replace("  ret", "; CHECK: ret\n  ret"))),
        ("out", module),
    ]);
    let script = |name: &str| {
        let mut command = project.program(project.link_alight(name), &[]);
        crate::project::Output::of(
            command.args(["--opt=cat", "--version", "1"]).arg(project.path("t.ll")),
        )
    };
    let output = script("update_test_checks.py");
    assert_eq!((output.code, output.stdout + &output.stderr), (Some(0), String::new()));
    let test = text(&project, "t.ll");
    assert_eq!(checks(&test), "; CHECK-LABEL: @f(\n; CHECK-NEXT:    ret void\n");
    script("update_llc_test_checks.py").exits(0).prints("WARNING: Skipping test");
    assert_eq!(text(&project, "t.ll"), test);
}

#[test]
fn generating_clears_away_checks_that_stand_between_functions() {
    let module = "define void @f() {\n  ret void\n}\n";
    let project = suite(&[
        ("t.ll", &format!("{RUN}; CHECK: define\n; CHECK-COUNT-1: ret\n{module}")),
        ("out", module),
    ]);
    let test = updated(&project, "t.ll", &["--generate", "--version=1"]);
    assert_eq!(checks(&test), "; CHECK-LABEL: @f(\n; CHECK-NEXT:    ret void\n");
}

#[test]
fn one_test_may_have_checks_for_opt_for_llc_and_by_hand() {
    let module = "define void @f() {\n  ret void\n}\n";
    let others = "; RUN: llc %S/asm -mtriple=sparc | FileCheck %s --check-prefix=ASM\n";
    let assembly = "f: ! @f\n! %bb.0:\n\tretl\n.Lfunc_end0:\n";
    let project =
        suite(&[("t.ll", &format!("{RUN}{others}{module}")), ("out", module), ("asm", assembly)]);
    let test = updated(&project, "t.ll", &[]);
    assert!(test.starts_with(&format!("{BANNER} UTC_ARGS: --version 5\n{RUN}")), "{test}");
    assert!(
        test.contains("; ASM-NEXT:    retl\n") && test.contains("; CHECK-NEXT:    ret void\n"),
        "{test}"
    );

    project.write(
        "t.ll",
        test + "; RUN: echo total 2 | FileCheck %s --check-prefix=SUM\n; SUM: total 1\n",
    );
    project.write("asm", assembly.replace("retl", "nop"));
    let test = updated(&project, "t.ll", &[]);
    assert!(test.contains("; ASM-NEXT:    nop\n") && test.ends_with("; SUM: total 2\n"), "{test}");
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn run_lines_that_need_bash_are_captured_too() {
    let module = "define void @f() {\n  ret void\n}\n";
    let runs = "; RUN: file=%S/out; opt $file | FileCheck %s\n; RUN: echo total $((1 + 1)) | FileCheck %s --check-prefix=SUM\n";
    let project =
        suite(&[("t.ll", &format!("{BANNER}\n{runs}; SUM: total 1\n{module}")), ("out", module)]);
    project.write("lit.toml", format!("shell = 'bash'\n{}", super::CONFIG));
    let test = updated(&project, "t.ll", &[]);
    assert_eq!(checks(&test), "; SUM: total 2\n; CHECK-LABEL: @f(\n; CHECK-NEXT:    ret void\n");
}

#[test]
fn names_that_the_script_changes_on_every_run_stay_as_it_first_writes_them() {
    let module = "define void @f() {\nentry:\n  br label %loop\n\nloop:\n  br label %.x.1\n\n.x.1:\n  br label %.y.1\n\n.y.1:\n  br label %loop\n}\n";
    let test = format!("{RUN}{module}");
    let project = suite(&[("t.ll", &test), ("script.ll", &test), ("out", module)]);
    let as_script = || {
        project.alight(&["update", "--force", "script.ll"]).exits(0);
        text(&project, "script.ll")
    };
    let (first, second) = (as_script(), as_script());
    assert_ne!(first, second);
    assert_eq!(updated(&project, "t.ll", &[]), first);
    assert_eq!(updated(&project, "script.ll", &[]), second);
}

#[test]
fn a_test_with_the_banner_and_no_filecheck_call_is_tidied_with_a_warning() {
    let test = format!("{BANNER}\n; RUN: opt %s | grep ret\ndefine void @f() {{\n\tret void\n}}\n");
    let project = suite(&[("t.ll", &test)]);
    project.alight(&["update", "t.ll"]).exits(0).prints("so no checks are generated");
    assert_eq!(text(&project, "t.ll"), test.replace('\t', "  "));

    let elsewhere = test.replace("opt %s | grep ret", "%if absent %{ opt %s | FileCheck %s %}");
    project.write("t.ll", &elsewhere);
    project.alight(&["update", "t.ll"]).exits(0).prints("skipped t.ll");
    assert_eq!(text(&project, "t.ll"), elsewhere);
}

#[test]
fn a_run_line_with_hand_written_checks_does_not_stop_the_others() {
    let module = "define i8 @f() {\n  ret i8 1\n}\n";
    let logging = "; RUN: opt %S/log | FileCheck %s --check-prefix=LOG\n";
    let test = format!("{BANNER}\n{RUN}{logging}{module}; LOG: all is well\n");
    let log = format!("all is well\n{module}");
    let project = suite(&[("t.ll", &test), ("out", module), ("log", &log)]);
    assert_eq!(
        checks(&updated(&project, "t.ll", &[])),
        "; CHECK-LABEL: @f(\n; CHECK-NEXT:    ret i8 1\n; LOG: all is well\n"
    );
}

#[test]
fn stray_characters_after_the_scripts_name_do_not_hide_it() {
    let module = "define void @f() {\n  ret void\n}\n";
    let regenerated = |stray: &str| {
        let test = format!("{BANNER}{stray}\n{RUN}{module}");
        updated(&suite(&[("t.ll", &test), ("out", module)]), "t.ll", &[])
    };
    let clean = regenerated("");
    assert!(clean.contains("; CHECK-NEXT:    ret void\n"), "{clean}");
    for stray in ["$", ".", "^M"] {
        assert_eq!(regenerated(stray), clean);
    }
}

#[test]
fn a_banner_below_other_comments_counts_and_is_moved_to_the_top() {
    let module = "define void @f() {\n  ret void\n}\n";
    let checked = module.replace("  ret", "; CHECK-LABEL: @f(\n; CHECK-NEXT: ret\n  ret");
    let test = |first: &str, banner: &str| format!("; {first}\n\n{banner}\n{RUN}{checked}");
    let project = |test: &str| suite(&[("t.ll", test), ("out", module)]);
    for (recorded, kept) in [("", ""), (" UTC_ARGS: -p", " -p")] {
        let test = updated(&project(&test("Why.", &[BANNER, recorded].concat())), "t.ll", &[]);
        let start = format!("{BANNER} UTC_ARGS:{kept} --version 5\n; Why.\n\n{RUN}");
        assert!(test.starts_with(&start) && test.contains("-NEXT:    ret void\n"), "{test}");
    }
    let left: [(String, &[&str], &str); 6] = [
        (test("Why.", BANNER), &["-u"], "1 skipped"),
        (test("Why.", &BANNER.replace("update_", "update_other_")), &[], "1 skipped"),
        (test("NOTE: Do not autogenerate", BANNER), &[], "1 unchanged"),
        (format!("{RUN}{BANNER}\n; CHECK: ret\n{module}"), &[], "1 unchanged"),
        (test("--- part.ll", BANNER), &[], "1 unchanged"),
        (format!("{RUN}{checked}{BANNER}\n"), &[], "1 unchanged"),
    ];
    for (test, options, total) in left {
        let project = project(&test);
        project.alight(&[&["update", "t.ll"], options].concat()).exits(0).prints(total);
        assert_eq!(text(&project, "t.ll"), test);
    }
}
