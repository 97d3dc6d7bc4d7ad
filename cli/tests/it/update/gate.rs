//! What every edit has to pass before it is written.

use super::{BANNER, refused, suite, text, updated};
use crate::project::Project;

#[test]
fn a_test_that_would_still_fail_is_not_called_updated() {
    let test = "RUN: echo total 2 | FileCheck %s\nRUN: grep 'tota[l] 1' %s\nCHECK: total 1\n";
    refused(&suite(&[("t.test", test)]), "t.test", "t.test:2: error: the test would still fail");
}

#[test]
fn the_trial_has_the_tests_name_and_neighbours() {
    let test = "RUN: echo %/s | cat - %S/../Inputs/a %s.more | FileCheck %s\nCHECK: sub/t.test\nCHECK: total 1\n";
    let project =
        suite(&[("sub/t.test", test), ("Inputs/a", "total 2\n"), ("sub/t.test.more", "")]);
    assert_eq!(updated(&project, "sub/t.test", &[]), test.replace("total 1", "total 2"));
}

#[test]
fn checks_of_the_tests_own_line_numbers_settle_in_one_update() {
    let test = "RUN: echo -e 'a\\nb\\nc' > %t\nRUN: grep -n '^mark' %s >> %t\nRUN: FileCheck %s < %t\nCHECK: a\nCHECK-NEXT: c\nCHECK-NEXT: 7:mark\nmark\n";
    assert!(
        updated(&suite(&[("t.test", test)]), "t.test", &[])
            .contains("NEXT: b\nCHECK-NEXT: c\nCHECK-NEXT: 8:")
    );
}

#[test]
fn only_a_real_or_excuses_a_failing_call() {
    let test = "RUN: echo x = 2 | FileCheck %s --implicit-check-not='a || b'\nCHECK: x = 1\n";
    assert!(updated(&suite(&[("t.test", test)]), "t.test", &[]).ends_with("x = 2\n"));
    let project = suite(&[("t.test", "RUN: echo x = 2 | FileCheck %s || false\nCHECK: x = 1\n")]);
    project.alight(&["update", "t.test"]).exits(1);
    project.alight(&["update", "--check", "t.test"]).exits(1);
}

const MIR: &str = "---\nname: f\nalignment: 4\nbody: |\n  bb.0:\n    RET\n...\n";

#[test]
fn comments_in_machine_ir_stay() {
    let test =
        format!("# RUN: llc %S/out | FileCheck %s\n{}", MIR.replace("RET\n", "RET\n    ; Why.\n"));
    assert!(updated(&suite(&[("t.mir", &test), ("out", MIR)]), "t.mir", &[]).contains("; Why.\n"));
}

#[test]
fn an_option_is_not_recorded_and_ignored() {
    let project =
        suite(&[("t.mir", &format!("# RUN: llc %S/out | FileCheck %s\n{MIR}")), ("out", MIR)]);
    project
        .alight(&["update", "--include-generated-funcs", "t.mir"])
        .exits(1)
        .prints("-funcs does not apply");
}

#[test]
fn assembly_and_machine_ir_of_one_tool_both_get_checks() {
    let runs = "; RUN: llc %S/asm -mtriple=x86_64-linux | FileCheck %s --check-prefix=ASM\n\
                ; RUN: llc %S/mir -mtriple=x86_64-linux | FileCheck %s --check-prefix=MIR\n";
    let assembly =
        "f:  # @f\n\t.cfi_startproc\n# %bb.0:\n\tretq\n.Lfunc_end0:\n\t.size\tf, .Lfunc_end0-f\n";
    let test = format!("{runs}define void @f() {{\n  ret void\n}}\n");
    let test = updated(&suite(&[("t.ll", &test), ("asm", assembly), ("mir", MIR)]), "t.ll", &[]);
    assert!(
        test.contains("; ASM-NEXT:    retq\n") && test.contains("; MIR-NEXT:   RET\n"),
        "{test}"
    );
}

#[test]
fn a_function_that_the_tool_drops_keeps_its_checks_until_someone_agrees() {
    let [f, g] = ["f", "g"].map(|name| format!("define void @{name}() {{\n  ret void\n}}\n"));
    let project =
        suite(&[("t.ll", &format!("{BANNER}\n{}{f}{g}", super::RUN)), ("out", &format!("{f}{g}"))]);
    let test = updated(&project, "t.ll", &[]);
    project.write("out", f);
    project.alight(&["update", "t.ll"]).exits(1).prints("doubtful: the checks of @g are removed");
    assert_eq!(text(&project, "t.ll"), test);
}

#[test]
fn a_configuration_that_does_not_load_stops_an_update_that_names_no_tools() {
    let test = "RUN: echo total 2 | FileCheck %s\nCHECK: total 1\n";
    let project = Project::new(&[("lit.cfg.py", "config.tools_dir"), ("t.test", test)]);
    project.alight(&["update", "t.test"]).exits(2).prints("--path FOLDER");
    assert_eq!(text(&project, "t.test"), test);
    project.alight(&["update", "--path=.", "t.test"]).exits(0).prints("updated t.test");
}

#[test]
fn lint_mends_only_comments_and_neither_disables_nor_breaks_a_test() {
    let cases = [
        ("# RUN: true\nREQUIRED: true\n", "misspelt-keyword"),
        ("# RUN: false\n# REQUIRE: sorted\n", "would keep the test from running"),
        (
            "# RUN: echo a | FileCheck %s\n# CHECK: a\n# CHECK-NXET: b\n",
            "with the fix it would not",
        ),
    ];
    for (test, message) in cases {
        let project = suite(&[("t.test", test)]);
        project.alight(&["lint", "--fix", "t.test"]).exits(1).prints(message);
        assert_eq!(text(&project, "t.test"), test);
    }
}
