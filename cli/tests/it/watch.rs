//! `alight run --watch`.

use std::fs::{self, File};

use crate::project::{Output, Project};
use crate::run_flags::results;
use crate::system::{interrupt, start_interruptible, wait_for};

#[test]
fn reruns_what_a_change_affects() {
    let project = Project::new(&[
        ("t/lit.toml", "name = 's'\npath = ['../bin']"),
        ("t/a.test", "RUN: tool > written-here"),
        ("t/sub/b.test", "RUN: FileCheck %s < %S/Inputs/data\nCHECK: good"),
        ("t/sub/Inputs/data", "good"),
    ]);
    project.write_script("bin/tool", "");
    project.write("bin/other.cmd", "@rem");
    let log = File::create(project.path("log")).unwrap();
    let mut command = project.command(&["run", "-j1", "--order=lexical", "--watch", "t"]);
    // Every program on PATH is watched, and the machine's own may be upgraded meanwhile.
    command.env("PATH", project.path("bin"));
    let mut watcher = start_interruptible(command.stdout(log.try_clone().unwrap()).stderr(log));
    let read_log = || fs::read_to_string(project.path("log")).unwrap();
    let mut rounds = Vec::new();
    let mut after = |file: &str, text: &str| {
        if !file.is_empty() {
            project.write(file, text);
        }
        wait_for("another round", || read_log().matches("Watching for").count() > rounds.len());
        let stdout = read_log().split("Watching for").nth(rounds.len()).unwrap().to_owned();
        rounds.push(results(&Output { code: None, stdout, stderr: String::new() }));
    };
    after("", "");
    after("t/a.test", "RUN: tool; tool");
    after("t/sub/Inputs/data", "bad");
    after("t/c.test", "RUN: echo");
    match cfg!(windows) {
        true => after("bin/other.cmd", ""),
        false => after("bin/tool", "#!/bin/sh\n# rebuilt\n"),
    }
    project.write("t/lit.toml", "nme = 's'");
    wait_for("the configuration's error", || read_log().contains("lit.toml:1"));
    after("t/lit.toml", "name = 's'\nunsupported = true");
    interrupt(&watcher);
    assert_eq!(watcher.wait().unwrap().code(), Some(130));
    // Elsewhere, nothing shows which tests use a tool.
    let is_observed = cfg!(all(native_linux, target_arch = "x86_64", target_env = "gnu"));
    let expected = [
        "PASS a, PASS sub/b",
        "PASS a",
        "FAIL sub/b",
        "PASS c",
        if is_observed { "PASS a" } else { "PASS a, PASS c, FAIL sub/b" },
        "UNSUPPORTED a, UNSUPPORTED c, UNSUPPORTED sub/b",
    ];
    assert_eq!(rounds, expected);
}

#[test]
#[cfg(all(native_linux, target_arch = "x86_64", target_env = "gnu"))]
fn sees_a_file_that_a_test_read_from_anywhere() {
    let project = Project::new(&[
        ("t/lit.toml", "name = 's'"),
        ("t/a.test", "RUN: cat %S/../elsewhere/data >> %S/../grows"),
        ("t/b.test", "RUN: echo"),
        ("elsewhere/data", "old"),
    ]);
    let log = File::create(project.path("log")).unwrap();
    let mut command = project.command(&["run", "-j1", "--order=lexical", "--watch", "t"]);
    let mut watcher = start_interruptible(command.stdout(log.try_clone().unwrap()).stderr(log));
    let read_log = || fs::read_to_string(project.path("log")).unwrap();
    wait_for("the first round", || read_log().contains("Watching for"));
    project.write("elsewhere/data", "newer");
    wait_for("the second round", || read_log().matches("Watching for").count() > 1);
    interrupt(&watcher);
    watcher.wait().unwrap();
    let output = Output { code: None, stdout: read_log(), stderr: String::new() };
    assert_eq!(results(&output), "PASS a, PASS b, PASS a");
}
