//! A full disk, a read-only folder, a loop of links and a closed pipe lose no file.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, chown, symlink};
use std::os::unix::process::CommandExt;

use rustix::process::{getegid, geteuid, getgroups};

use crate::project::{ALIGHT, Output, Project};
use crate::system::closed_pipe;

const NOBODY: u32 = 65534;

/// It fails, and `update`, `lint --fix` and `bisect --reduce` each have something to write.
const STALE: &str =
    "; RUN: echo total 2 | FileCheck %s\n; CHECK: total 1\n; CHECK-NXET: more\n@g = global i8 0\n";

/// Each command that replaces a file, that file, and its exit status when it cannot.
const WRITERS: [(&str, &str, i32); 6] = [
    ("update s/t.ll", "t.ll", 1),
    ("lint --fix s/t.ll", "t.ll", 2),
    ("opt s/t.ll -o s/t.ll", "t.ll", 1),
    ("run s --skip-test-time-recording --html s/old", "old", 2),
    ("merge s/r.json --html s/old", "old", 2),
    ("run s", ".lit_test_times.txt", 1),
];

fn words(command: &str) -> Vec<&str> {
    command.split(' ').collect()
}

/// A suite in `s`, each of whose files would be longer than 8 KiB if it were written again.
fn suite() -> Project {
    let padding = format!("@text = global [9000 x i8] c\"{}\"\n", "x".repeat(9000));
    let times = String::from_iter((0..1000).map(|n| format!("1.0 gone-{n}.ll\n")));
    Project::new(&[
        ("s/lit.toml", "name = 's'"),
        ("s/t.ll", &format!("{STALE}{padding}")),
        ("s/r.json", r#"{"tests": [{"name": "s :: t.ll", "code": "PASS"}]}"#),
        ("s/old", "an earlier report"),
        ("s/.lit_test_times.txt", &times),
        ("s/Output/.keep", ""),
    ])
}

/// The files directly in `s`, hidden ones too.
fn contents(project: &Project) -> BTreeMap<String, Option<Vec<u8>>> {
    let entries = fs::read_dir(project.path("s")).unwrap().map(Result::unwrap);
    entries.map(|it| (it.file_name().into_string().unwrap(), fs::read(it.path()).ok())).collect()
}

/// Root may write anywhere, so it runs Alight as another user, from a copy that this user can reach.
fn as_ordinary_user(project: &Project, args: &[&str]) -> Output {
    if !geteuid().is_root() {
        return project.alight(args);
    }
    if !project.path("alight").exists() {
        Output::of(&mut project.program("install", &["-m755", ALIGHT, "alight"])).exits(0);
        Output::of(&mut project.program("chown", &["-R", &NOBODY.to_string(), "."])).exits(0);
    }
    Output::of(project.program(project.path("alight"), args).uid(NOBODY).gid(NOBODY))
}

#[test]
fn a_write_that_runs_out_of_room_leaves_the_old_file() {
    let project = suite();
    let before = contents(&project);
    for (command, file, code) in WRITERS {
        let output = project.limited("ulimit -f 8", &words(command));
        output.exits(code).prints(&format!("{file}: ")).prints("File too large");
        assert!(contents(&project) == before, "{command}");
    }
}

#[test]
fn a_tests_commands_are_still_ended_by_the_file_size_limit() {
    let test = "RUN: ulimit -f 1\nRUN: not --crash head -c 9000 /dev/zero > %t";
    Project::new(&[("lit.toml", "name = 's'"), ("a.test", test)]).alight(&["run", "."]).exits(0);
}

#[test]
fn a_read_only_folder_or_file_is_named_and_left() {
    let project = suite();
    let before = contents(&project);
    for (command, file, code) in WRITERS {
        for (protected, mode) in [("s".to_owned(), 0o555), (format!("s/{file}"), 0o444)] {
            project.set_mode(&protected, mode);
            let output = as_ordinary_user(&project, &words(command));
            project.set_mode(&protected, mode | 0o200);
            output.exits(code).prints(&format!("{file}: ")).prints("Permission denied");
            assert!(contents(&project) == before, "{command}");
        }
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /dev/full")]
fn a_reduced_test_that_cannot_be_written_leaves_the_verdict() {
    let project = suite();
    project.alight(&words("bisect s/t.ll --reduce /dev/full")).exits(1).prints("No space left");
}

#[test]
fn an_updated_file_keeps_its_owner_group_and_mode() {
    let project = suite();
    // Others than root can only give a file to another of their own groups, if they have one.
    let other_group = getgroups().unwrap().into_iter().find(|group| *group != getegid());
    let (user, group) = match geteuid().is_root() {
        true => (Some(NOBODY), Some(NOBODY)),
        false => (None, other_group.map(|group| group.as_raw())),
    };
    chown(project.path("s/t.ll"), user, group).unwrap();
    project.set_mode("s/t.ll", 0o714);
    let standing =
        || fs::metadata(project.path("s/t.ll")).map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
    let before = standing();
    project.alight(&["update", "s"]).exits(0).prints("Updated 1 file");
    assert_eq!(standing(), before);
}

#[test]
fn a_loop_of_links_is_named_and_left() {
    let project = suite();
    symlink("loop.ll", project.path("s/loop.ll")).unwrap();
    for (command, code) in [
        ("run -v s", 1),
        ("run s/loop.ll", 2),
        ("run s/t.ll -o s/loop.ll", 2),
        ("run s/t.ll --shard 1/2 --shard-times s/loop.ll", 2),
        ("check s/loop.ll", 2),
        ("update --diff s", 1),
        ("update s/loop.ll", 2),
        ("bisect s/loop.ll", 125),
        ("lint s", 1),
        ("opt s/loop.ll", 1),
        ("opt s/t.ll -o s/loop.ll", 1),
        ("merge s/loop.ll", 2),
        ("merge s/r.json --times-output s/loop.ll", 2),
    ] {
        project.alight(&words(command)).exits(code).prints("loop.ll").prints("symbolic links");
        assert!(project.path("s/loop.ll").is_symlink(), "{command}");
    }
}

#[test]
fn a_configuration_behind_a_broken_link_is_not_passed_over() {
    let project = suite();
    project.write("s/sub/a.test", "RUN: true");
    symlink("lit.toml", project.path("s/sub/lit.toml")).unwrap();
    project.alight(&["run", "s/sub"]).exits(2).prints("lit.toml: Too many levels");
}

#[test]
fn a_report_follows_a_link_to_a_file_that_is_not_there_yet() {
    let project = suite();
    symlink("reports/new.json", project.path("s/link")).unwrap();
    project.alight(&words("merge s/r.json -o s/link")).exits(0);
    assert!(project.path("s/link").is_symlink());
    project.alight(&words("merge s/reports/new.json")).exits(0).prints("Passed: 1");
}

#[test]
fn a_named_pipe_is_no_test() {
    let project = suite();
    Output::of(&mut project.program("mkfifo", &["s/pipe.ll"])).exits(0);
    project.alight(&["run", "s"]).exits(1).prints("Total Discovered Tests: 1\n");
    project.alight(&["run", "s/pipe.ll"]).exits(2).prints("pipe.ll is not a regular file");
}

/// Each command that prints, and its exit status when standard output is full and when it is closed.
const PRINTERS: [(&str, i32, i32); 9] = [
    ("run s --show-tests", 2, 141),
    ("run s --dry-run", 2, 141),
    ("completions bash", 2, 141),
    ("run s --skip-test-time-recording", 2, 141),
    ("update --diff s", 1, 1),
    ("lint s", 2, 1),
    ("bisect s/t.ll --json", 1, 1),
    ("opt s/t.ll", 1, 0),
    ("merge s/r.json", 2, 0),
];

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /dev/full")]
fn a_full_standard_output_is_reported_and_a_closed_one_is_not() {
    let project = suite();
    let before = contents(&project);
    for (command, when_full, when_closed) in PRINTERS {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let name = if command.starts_with("opt") { "<stdout>" } else { "standard output" };
        let mut command = project.command(&words(command));
        Output::of(command.stdout(full)).exits(when_full).prints(name).prints("No space left");
        assert_eq!(Output::of(command.stdout(closed_pipe())).exits(when_closed).stderr, "");
        Output::of(command.stderr(closed_pipe())).exits(when_closed);
    }
    assert!(contents(&project) == before);
}
