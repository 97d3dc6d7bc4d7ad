//! What is particular to Windows: exceptions, command lines, and lit's conventions there.
#![cfg(windows)]

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;

use crate::project::{Output, Project};
use crate::python_configs;

fn suite(test: &str) -> Project {
    Project::new(&[("lit.toml", "name = 's'"), ("a.test", test)])
}

#[track_caller]
fn passes(project: &Project) {
    project.alight(&["run", "-v", "."]).exits(0).prints("Passed: 1");
}

#[test]
fn an_exception_is_a_crash_and_so_is_abort_where_one_is_expected() {
    let (fault, abort) = ("sh -c 'kill -SEGV $$'", "sh -c 'exit 3'");
    passes(&suite(&format!(
        "RUN: not --crash {fault} 2>&1 | FileCheck %s\nCHECK: Access violation (0xC0000005)
RUN: not --crash {abort} && not {abort} && not sh -c 'exit -1' && alight not --crash {fault}"
    )));
    for line in [&format!("not {fault}"), &format!("alight not {fault}"), "not --crash false"] {
        suite(&format!("RUN: {line}")).alight(&["run", "."]).exits(1).prints("FAIL");
    }
    suite(&format!("RUN: {fault}")).alight(&["run", "-v", "."]).prints("exit status: 0xc0000005");
}

#[test]
fn large_streams_flow_between_programs_and_built_ins() {
    passes(&suite(
        "RUN: seq 400000 | cat | grep 399999 | count 1\nRUN: seq 400000 | count 400000
RUN: seq 400000 | true && seq 400000 | cat | true",
    ));
}

#[test]
fn arguments_arrive_as_they_were_written() {
    let project =
        suite(r#"RUN: printf '<%%s>\n' a\b 'c d\' '' "e\"f" 'g\"h' \\i\ '[é;]' %%PATH%% > out"#);
    passes(&project);
    let expected = [r"a\b", r"c d\", "", "e\"f", r#"g\"h"#, r"\\i\", "[é;]", "%PATH%"];
    assert_eq!(project.read("out"), expected.map(|word| format!("<{word}>\n")).concat().as_bytes());
}

#[test]
fn a_batch_file_is_found_by_its_ending_and_its_arguments_are_no_commands() {
    let project = suite("RUN: env path=%S/bin tool 'a&b' | FileCheck %s\nCHECK: got \"a&b\"");
    project.write("bin/tool.cmd", "@echo got %1\r\n");
    passes(&project);
    Output::of(project.command(&["run", "."]).env("PATHEXT", ".EXE")).exits(1).prints("not found");
}

#[test]
fn variables_and_files_have_no_case() {
    let project = suite(
        "RUN: export Fruit=fig\nRUN: env FRUIT=pear | FileCheck %s --implicit-check-not=fig
RUN: env -u fruit not printenv Fruit\nRUN: cat *.DATA | filecheck.EXE %s\nCHECK: Fruit=pear",
    );
    project.write("x.data", "Fruit=pear");
    passes(&project);
}

#[test]
fn paths_may_be_long() {
    let deep = "a-folder-with-a-long-name/".repeat(12);
    passes(&suite(&format!(
        "RUN: mkdir -p %t/{deep} && echo a > %t/{deep}f && cat %t/{deep}* | count 1
RUN: grep a < %t/{deep}f && rm -r %t && not test -e %t"
    )));
}

#[test]
fn dev_null_is_an_empty_file_to_every_command() {
    passes(&suite(
        "RUN: seq 3 > /dev/null && count 0 < /dev/null && diff /dev/null /dev/null
RUN: cp %s /dev/null && not grep RUN /dev/null && cat /dev/null | count 0
RUN: sh -c 'echo a; echo b >&2' >> %t 2>> %t && count 2 < %t",
    ));
}

#[test]
fn substitutions_have_lits_forms() {
    let project = suite(
        "REQUIRES: system-windows\nRUN: echo %s %/s %:s '%{pathsep}' %{fs-src-root} %{fs-sep} > out",
    );
    passes(&project);
    let native = project.path("a.test").display().to_string();
    let slashes = native.replace('\\', "/");
    let expected =
        format!("{native} {slashes} {} ; {} \\\n", slashes.replace(':', ""), &native[..3]);
    assert_eq!(String::from_utf8(project.read("out")).unwrap(), expected);
}

#[test]
fn a_file_that_another_program_holds_is_named_and_left() {
    let test = "RUN: echo total 2 | FileCheck %s\nCHECK: total 1\n";
    let project = suite(test);
    const SHARE_READING: u32 = 1;
    let held = File::options().read(true).share_mode(SHARE_READING).open(project.path("a.test"));
    project.alight(&["update", "a.test"]).exits(1).prints("another program may have the file open");
    assert_eq!(project.read("a.test"), test.as_bytes());
    drop(held);
    project.alight(&["update", "a.test"]).exits(0);
    let names = fs::read_dir(project.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(names.filter(|name| name.to_string_lossy().starts_with(".alight-")).count(), 0);
}

#[test]
fn without_bash_pythons_external_shell_is_cmd_and_lit_tomls_is_an_error() {
    let only_toolbox = |project: &Project| {
        let python = Output::of(
            &mut project.program("python", &["-c", "import sys; print(sys.executable)"]),
        );
        let mut command = project.command(&["run", "-v", "."]);
        Output::of(
            command
                .env("ALIGHT_PYTHON", python.stdout.trim())
                .env("PATH", &*crate::project::toolbox::FOLDER),
        )
    };
    let tests = [
        ("good.test", "RUN: set A=1\nRUN: if not %%A%%==1 exit 1"),
        ("bad.test", "RUN: false\nRUN: true"),
    ];
    let project = python_configs::suite("config.test_format = lit.formats.ShTest(True)", &tests);
    only_toolbox(&project)
        .exits(1)
        .prints("PASS: suite :: good.test")
        .prints("FAIL: suite :: bad.test");
    let project =
        Project::new(&[("lit.toml", "shell = 'bash'"), ("a.test", "XFAIL: *\nRUN: echo $A")]);
    only_toolbox(&project).exits(1).prints("UNRESOLVED").prints("this test needs bash");
}

#[test]
fn linked_names_are_programs_and_python_scripts() {
    let project = suite("RUN: false");
    project.write("bin/count.exe", "MZ, but another's");
    for _ in 0..2 {
        let output = project.alight(&["link", "bin"]);
        assert_eq!(
            output.exits(1).prints("count.exe is not Alight's").stderr.matches("error").count(),
            1
        );
    }
    let start =
        |name: &str, args: &[&str]| Output::of(&mut project.program(project.path(name), args));
    start("bin/not.exe", &["false"]).exits(0);
    start("bin/FileCheck.exe", &["absent"]).exits(2).prints("absent");
    start("bin/lit.exe", &["a.test"]).exits(1).prints("FAIL: s :: a.test");
    let python = |args: &[&str]| Output::of(&mut project.program("python", args));
    python(&["bin/llvm-lit.py", "a.test"]).exits(1).prints("FAIL: s :: a.test");
    python(&["bin/update_test_checks.py", "--help"]).exits(0).prints("--opt-binary");
}
