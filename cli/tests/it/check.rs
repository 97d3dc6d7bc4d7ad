//! `alight check` as a process. The directives themselves are tested in test-suite/filecheck.

use std::process::Command;

use crate::project::{Output, Project};

fn check(checks: impl AsRef<[u8]>, input: impl AsRef<[u8]>, options: &[&str]) -> Output {
    let project = Project::new(&[]);
    project.write("checks", checks);
    project.write("input", input);
    let input = std::fs::File::open(project.path("input")).unwrap();
    Output::of(project.command(&["check", "checks"]).args(options).stdin(input))
}

#[test]
fn a_failure_prints_what_llvm_prints() {
    let output = check(
        "; CHECK:   load [[R:r[0-9]]]\n; CHECK-NEXT: store [[R]]\n",
        "load r1\n\tstore r2\n",
        &[],
    );
    assert_eq!(output.exits(1).stderr, include_str!("../fixtures/filecheck-failure.txt"));
}

#[test]
fn answers_to_the_name_filecheck_and_reads_its_environment() {
    let project =
        Project::new(&[("checks", "A: ONE"), ("input", "one"), ("more", "'--input-file' input")]);
    let mut command = Command::new(project.link_alight("FileCheck"));
    command.current_dir(project.path("")).args(["checks", "@more"]);
    Output::of(command.env("FILECHECK_OPTS", "-check-prefix A")).exits(1);
    Output::of(command.env("FILECHECK_OPTS", "-check-prefix A --ignore-case=true")).exits(0);
    project.write("more", "@more");
    Output::of(&mut command).exits(1).prints("recursive expansion of: 'more'");
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    for checks in [
        &b"\xef\xbb\xbfCHECK: a b\nCHECK-EMPTY:\n"[..],
        b"CHECK: a b\r\nCHECK-EMPTY:\r\n",
        b"caf\xe9\nCHECK:\ta \t b  \nCHECK-EMPTY:",
    ] {
        check(checks, "a\tb\r\n\r\nc", &[]).exits(0);
        check(checks, "a\tb\r\nc\r\nc", &[]).exits(1);
    }
}

#[test]
fn utf16_is_named() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    check(utf16("\u{feff}CHECK: ab"), "ab", &[]).exits(2).prints("check file is UTF-16");
    check("CHECK: ab", utf16("\u{feff}ab"), &["--diff"]).exits(1).prints("input is UTF-16");
}

#[test]
fn what_is_past_a_limit_is_refused_and_never_passes() {
    let deep = format!("CHECK: [[#{}1]]", "(".repeat(100_000));
    check(deep, "1", &[])
        .exits(2)
        .prints("checks:1:111: error: parentheses nest more than 100 deep");
    check("CHECK: {{((a{255}){255}){255}b}}", "a", &[]).exits(2).prints("longer than 100000 steps");
    check("CHECK: [[#N:]]\nCHECK-NOT: [[#N+1]]", "9".repeat(20_000), &[])
        .exits(1)
        .prints("overflow error");
    let costly = "CHECK-NOT: [[X:(a*)*]]{{(a*)*}}[[X]]{{[bc]}}";
    check(costly, "a".repeat(200), &[]).exits(2).prints("checks:1:12: error: gave up on a pattern");
}

#[test]
fn a_huge_count_of_empty_matches_finishes() {
    check("CHECK-COUNT-2000000000: {{x*}}\nCHECK: b", "xxa", &["--diff"])
        .exits(1)
        .prints("checks:2:");
}

#[test]
fn a_long_sum_needs_no_deep_stack() {
    check(format!("CHECK: <[[#0{}]]>", "+1".repeat(200_000)), "<200000>", &[]).exits(0);
}

#[test]
fn a_malformed_implicit_check_is_an_error() {
    for pattern in ["", "{{", "a{{(}}", "[[X", "[[X:]a]]", "[[#+]]"] {
        let output = check("CHECK: a", "a", &[&format!("--implicit-check-not={pattern}")]);
        output.exits(2).prints("command line:1:");
    }
}
