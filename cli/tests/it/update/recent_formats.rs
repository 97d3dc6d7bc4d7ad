//! Formats 6 and 7 of the checks for IR, which follow scripts later than LLVM 19's.

use super::ir::generated;
use super::{BANNER, RUN, checks, suite, updated};

fn function(body: &str) -> String {
    format!("define void @f() {{\n{body}}}\n")
}

#[test]
fn from_version_6_names_are_kept_from_checks_in_version_1() {
    let head = "define i8 @f() {\n";
    let body = "  %new = add i8 1, 2\n  ret i8 %new\n}\n";
    let old = "; CHECK-LABEL: @f(\n; CHECK-NEXT:    [[OLD:%.*]] = add i8 1, 2\n; CHECK-NEXT:    ret i8 [[OLD]]\n";
    for (version, name) in [(5, "NEW"), (6, "OLD")] {
        let test = format!("{BANNER} UTC_ARGS: --version {version}\n{RUN}{head}{old}{body}");
        let project = suite(&[("t.ll", &test), ("out", &[head, body].concat())]);
        assert!(updated(&project, "t.ll", &[]).contains(&format!("ret i8 [[{name}]]")));
    }
}

#[test]
fn a_renamed_block_keeps_its_variable() {
    let before = function("  br label %old\n\nold:\n  ret void\n");
    for (version, name) in [("--version=5", "NEW"), ("--version=6", "OLD")] {
        let project = suite(&[("t.ll", &format!("{RUN}{before}")), ("out", &before)]);
        updated(&project, "t.ll", &[version]);
        project.write("out", before.replace("old", "new"));
        assert!(updated(&project, "t.ll", &[]).contains(&format!("br label %[[{name}:.*]]\n")));
    }
}

#[test]
fn a_block_whose_name_starts_with_a_dot_has_one_variable() {
    let module = function("  br label %.a.b\n\n.a.b:\n  ret void\n");
    assert!(generated(&module, &["--version=5"]).contains("; CHECK:       [[_A_B:.*:]]\n"));
    let tied = "br label %[[DOTA_B:.*]]\n; CHECK:       [[DOTA_B]]:\n";
    assert!(generated(&module, &["--version=6"]).contains(tied));
}

#[test]
fn a_line_that_is_only_a_comment_is_not_taken_for_an_empty_one() {
    let module =
        function("; 1 = Def\n  br label %a\n\na:\n  br label %b\n; last\n\nb:\n  ret void\n");
    assert_eq!(
        checks(&generated(&module, &["--version=7"])),
        "; CHECK-LABEL: define void @f() {
; CHECK:         br label %[[A:.*]]
; CHECK-EMPTY:
; CHECK-NEXT:  [[A]]:
; CHECK-NEXT:    br label %[[B:.*]]
; CHECK:       [[B]]:
; CHECK-NEXT:    ret void
"
    );
}

#[test]
fn a_source_files_folder_is_a_wildcard_and_its_checksum_is_checked() {
    let files = r#"!0 = !DIFile(filename: "/src/a.c", directory: "")
!1 = !DIFile(filename: "b.c", directory: "/src", checksumkind: CSK_MD5, checksum: "12")
"#;
    let module = function("  ret void\n") + files;
    for (version, first, second) in [
        ("--version=5", r#""/src/a.c", directory: "")"#, r#""b.c", directory: {{.*}})"#),
        (
            "--version=6",
            r#""{{.*}}a.c", directory: {{.*}})"#,
            r#""{{.*}}b.c", directory: {{.*}}, checksumkind: CSK_MD5, checksum: "12")"#,
        ),
    ] {
        let checks = checks(&generated(&module, &[version, "--check-globals=all"]));
        assert!(checks.contains(first) && checks.contains(second), "{checks}");
    }
}

#[test]
fn blank_lines_above_the_list_of_unused_prefixes_go_with_it() {
    let module = function("  ret void\n");
    let run = RUN.replace("%s", "%s --check-prefixes=CHECK,SPARE");
    let project = suite(&[("t.ll", &format!("{run}{module}\n")), ("out", &module)]);
    let test = updated(&project, "t.ll", &["--version=6"]);
    assert!(test.contains("}\n\n;; NOTE: These prefixes"), "{test}");
    project.write("t.ll", test.replace(&run, RUN));
    assert!(updated(&project, "t.ll", &[]).ends_with("  ret void\n}\n"));
}

#[test]
fn double_brackets_are_escaped_even_under_force() {
    let module = function("  store [1 x [1 x i8]] [[1 x i8] undef], ptr null\n  ret void\n");
    assert!(generated(&module, &["--version=6", "--force"]).contains(r"{{\[\[}}1 x i8] undef]"));
}

#[test]
fn each_part_of_a_split_test_gets_its_own_checks() {
    let part = |name, value| format!(";--- {name}.ll\ndefine i32 @f() {{\n  ret i32 {value}\n}}\n");
    let runs = "; RUN: split-file %s %t\n; RUN: opt %S/a.ll | FileCheck %s --check-prefix=A\n\
                ; RUN: opt %S/b.ll | FileCheck %s --check-prefix=B\n";
    let project = suite(&[("t.ll", &[runs, &part("a", 1), &part("b", 2)].concat())]);
    project.write("a.ll", part("a", 1));
    project.write("b.ll", part("b", 2));
    let test = updated(&project, "t.ll", &[]);
    let (first, second) = test.split_once(";--- b.ll").unwrap();
    let block = |prefix, value| {
        format!("; {prefix}-LABEL: define i32 @f() {{\n; {prefix}-NEXT:    ret i32 {value}\n")
    };
    assert_eq!((checks(first), checks(second)), (block("A", 1), block("B", 2)));
}

#[test]
fn a_line_that_needs_a_tenth_back_reference_is_split() {
    let arguments = Vec::from_iter(('a'..='i').map(|name| format!("i8 %{name}"))).join(", ");
    let module = format!("define void @f({arguments}) !one !0 !two !0 {{\n  ret void\n}}\n");
    let project = suite(&[("t.ll", &format!("{}{module}", super::RUN)), ("out", &module)]);
    let test = updated(&project, "t.ll", &[]);
    assert!(test.contains("!one [[META0:![0-9]+]] !two\n; CHECK-SAME: [[META0]] {\n"), "{test}");

    let captures = String::from_iter(('A'..='J').map(|name| format!("[[{name}:.]] ")));
    for (last, status) in [('j', 0), ('k', 1)] {
        project.write(
            "u.test",
            format!(
                "RUN: echo a b c d e f g h i j {last} | FileCheck %s\nCHECK: {captures}[[J]]\n"
            ),
        );
        project.alight(&["run", "u.test"]).exits(status);
    }
}

#[test]
fn stable_names_keep_those_of_metadata_and_attributes() {
    let module = |calls: &str| format!("define void @f() {{\n{calls}  ret void\n}}\n");
    let project = suite(&[("t.ll", &format!("{}{}", super::RUN, module("")))]);
    project.write("out", module("  call void @g() #0, !prof !0\n"));
    let old = updated(&project, "t.ll", &[]);
    project
        .write("out", module("  call void @new() #0, !prof !0\n  call void @g() #1, !prof !1\n"));
    project.alight(&["update", "--stable-names", "t.ll"]).exits(0);
    let added = "; CHECK-NEXT:    call void @new() #[[ATTR1:[0-9]+]], !prof [[PROF1:![0-9]+]]\n";
    let new = super::text(&project, "t.ll");
    assert_eq!((new.contains(added), new.replace(added, "")), (true, old));
}
