//! `lit.toml`, and finding the tests that it describes.

use crate::project::Project;

#[test]
fn a_fault_in_the_file_names_its_line() {
    let cases = [
        ("sufixes = ['.ll']", "unknown field `sufixes`"),
        ("shell = 'zsh'", "expected `internal` or `bash`"),
        ("timeout = -1", "a timeout is a number of seconds"),
        ("features = 'one'", "invalid type"),
        ("source_root = 'nowhere'", "there is no folder"),
        ("tools.opt = []", "has no program"),
        ("tools.opt = 3", "a program, or a list"),
        ("version = 2\nnovelty = true", "not version 2"),
        ("suffixes = [", "unclosed array"),
    ];
    for (setting, cause) in cases {
        let project = Project::new(&[
            ("lit.toml", &format!("name = 's'\n{setting}")),
            ("a.test", "RUN: true"),
        ]);
        project.alight(&["run", "."]).exits(2).prints("lit.toml:2: ").prints(cause);
    }
}

#[test]
fn every_key_of_version_one_is_read() {
    let settings = r#"
        version = 1
        name = "all"
        source_root = "../tests"
        exec_root = "../build"
        suffixes = [".x"]
        excludes = ["skipped.x"]
        unsupported = false
        features = ["oven"]
        path = ["bin"]
        shell = "internal"
        pipefail = false
        timeout = 60
        retries = 1
        warm = []
        substitutions = { "%greet" = "echo %who", "%who" = "world", "%data" = "%{here}/data" }
        environment = { FRUIT = "fig" }
        tools = { shout = ["tr", "a-z", "A-Z"] }
    "#;
    let test = "REQUIRES: oven\nRUN: %greet %whom | shout | grep -x 'WORLD %%WHOM'\nRUN: false | printenv FRUIT\n\
                RUN: grep here %data\nRUN: echo a | sh -c shout | grep A\nRUN: printenv PATH | grep config.dir.bin\n\
                RUN: rm %t || touch %t && not test -e %t";
    let project = Project::new(&[
        ("config dir/lit.toml", settings),
        ("config dir/data", "here"),
        ("tests/sub/a.x", test),
        ("tests/skipped.x", "RUN: false"),
        ("tests/other.test", "RUN: false"),
    ]);
    project
        .alight(&["run", "-v", "config dir"])
        .exits(0)
        .prints("FLAKYPASS: all :: sub/a.x (1 of 1");
    project.alight(&["run", "--show-suites", "config dir"]).exits(0).prints("/config dir/data\n");
    assert!(
        project.path("build/sub/Output").is_dir() && !project.path("tests/sub/Output").exists()
    );
}

#[test]
fn a_folders_file_adjusts_the_suite_and_a_named_one_starts_another() {
    let project = Project::new(&[
        ("lit.toml", "name = 'outer'\nfeatures = ['a']\nsubstitutions = { '%v' = 'top' }"),
        ("top.test", "REQUIRES: a && !b\nRUN: test %v = top"),
        ("sub/lit.toml", "features = ['b']\nsuffixes = ['.s']\nsubstitutions = { '%v' = 'sub' }"),
        ("sub/deep/one.s", "REQUIRES: a && b\nRUN: test %v = sub"),
        ("sub/ignored.test", "RUN: false"),
        ("off/lit.toml", "unsupported = true"),
        ("off/two.test", "RUN: false"),
        ("nested/lit.toml", "name = 'inner'"),
        ("nested/three.test", "REQUIRES: !a\nRUN: true"),
        ("Inputs/data.test", "RUN: false"),
        (".hidden.test", "RUN: false"),
    ]);
    let output = project.alight(&["run", "."]);
    output
        .exits(0)
        .prints("Tests: 4")
        .prints("PASS: outer :: top.test")
        .prints("PASS: outer :: sub/deep/one.s");
    output.prints("UNSUPPORTED: outer :: off/two.test").prints("PASS: inner :: three.test");
    project
        .alight(&["run", "sub/deep/one.s", "sub"])
        .exits(0)
        .prints("PASS: outer :: sub/deep/one.s (1 of 1)");
}

#[test]
#[cfg(unix)]
fn a_symbolic_link_loop_is_reported_and_passed_over() {
    let project = Project::new(&[("lit.toml", "name = 's'"), ("sub/a.test", "RUN: true")]);
    std::os::unix::fs::symlink(".", project.path("sub/again")).unwrap();
    project
        .alight(&["run", "."])
        .exits(0)
        .prints("not following a symbolic link")
        .prints("Tests: 1");
}

#[test]
fn a_path_with_no_tests_is_an_error() {
    let project = Project::new(&[("suite/lit.toml", ""), ("loose.test", "RUN: true")]);
    project.alight(&["run", "suite"]).exits(2).prints("contained no tests");
    project.alight(&["run", "loose.test"]).exits(2).prints("unable to find test suite");
}
