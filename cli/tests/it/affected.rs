//! `alight run --affected`: a test is left out only while nothing that it depends on has changed.
#![cfg(all(native_linux, target_arch = "x86_64", target_env = "gnu"))]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::project::{Output, Project};
use crate::run_flags::results;

const CONFIGURATION: (&str, &str) = ("t/lit.toml", "name = 's'\npath = ['../first', '../bin']");

fn run(project: &Project, flags: &str) -> Output {
    let words = "run -j1 --order=lexical --affected t".split(' ').chain(flags.split_whitespace());
    project.alight(&Vec::from_iter(words))
}

#[track_caller]
fn runs(project: &Project, expected: &str) -> Output {
    let output = run(project, "--why");
    assert_eq!(results(&output), expected, "{}{}", output.stdout, output.stderr);
    output
}

/// A suite that has been recorded, and in which nothing is affected.
#[track_caller]
fn recorded(project: Project) -> Project {
    run(&project, "").exits(0);
    runs(&project, "").exits(0);
    project
}

/// Builds the calculator, or its library, into `bin/`.
fn build(project: &Project, name: &str, flags: &[&str]) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/calculator.rs");
    let own: &[&str] = match name {
        "tool" => &["-Lbin", "-Clink-arg=-Wl,-rpath,$ORIGIN"],
        _ => &["--crate-type=cdylib", "--cfg=is_library"],
    };
    fs::create_dir_all(project.path("bin")).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.current_dir(project.path("")).arg(source).args(["--edition=2024", "-O"]).args(own);
    Output::of(rustc.args(flags).arg("-o").arg(Path::new("bin").join(name))).exits(0);
}

fn calculator(tests: &[(&str, &str)]) -> Project {
    let project = Project::new(&[&[CONFIGURATION], tests].concat());
    build(&project, "libhalves.so", &[]);
    build(&project, "tool", &[]);
    project
}

#[test]
fn a_rebuilt_tool_affects_the_tests_that_enter_what_changed() {
    for start in ["--no-warm", "--warm=tool"] {
        let project = calculator(&[
            ("t/bash/lit.toml", "shell = 'bash'"),
            ("t/bash/loop.test", "RUN: for n in 1; do tool double | grep =4; done"),
            ("t/crash.test", "RUN: not --crash tool crash"),
            ("t/double.test", "RUN: tool double | grep =4"),
            ("t/halve.test", "RUN: tool halve | grep =1"),
            ("t/script.test", "RUN: wrapper | grep =3"),
            ("t/table.test", "RUN: tool look-up | grep =3"),
            ("t/thread.test", "RUN: tool thread | grep =4"),
        ]);
        project.write_script("bin/wrapper", "env -i \"${0%/*}/tool\" look-up");
        let first = run(&project, start);
        assert_eq!(first.exits(0).stdout.contains("started warm"), start != "--no-warm");
        let runs = |expected: &str| {
            let output = run(&project, &format!("--why {start}"));
            assert_eq!(results(&output), expected, "{start}\n{}", output.stdout);
            output
        };
        runs("").exits(0).prints("Testing: 0 of 7 tests").prints("Unaffected: 7");
        build(&project, "tool", &["--cfg=untested"]);
        runs("").prints("Changed functions that no test enters (1):\n  calculator::untested\n");
        build(&project, "tool", &["--cfg=untested", "--cfg=double"]);
        let output = runs("FAIL bash/loop, FAIL crash, FAIL double, FAIL thread");
        output.exits(1).prints("double.test: enters calculator::double, which changed in bin/tool");
        assert!(!output.stdout.contains("no test enters"));
        build(&project, "tool", &["--cfg=table"]);
        runs("PASS bash/loop, PASS crash, PASS double, FAIL script, FAIL table, PASS thread");
        build(&project, "tool", &[]);
        build(&project, "libhalves.so", &["--cfg=halve"]);
        runs("FAIL halve, PASS script, PASS table")
            .prints("Changed functions in bin/libhalves.so (1)");
    }
}

#[test]
fn a_program_that_cannot_be_compared_affects_all_its_tests() {
    let project = recorded(calculator(&[
        ("t/a.test", "RUN: tool double"),
        ("t/b.test", "RUN: cat %S/../bin/tool > %t"),
        ("t/c.test", "RUN: echo"),
    ]));
    build(&project, "tool", &["--cfg=untested"]);
    runs(&project, "PASS b");
    for flag in ["--cfg=table", "--cfg=untested"] {
        build(&project, "tool", &["-Cstrip=symbols", flag]);
        runs(&project, "PASS a, PASS b").prints("2 for a changed program that cannot be compared");
        runs(&project, "");
    }
}

#[test]
fn a_library_that_no_longer_loads_affects_tests_that_enter_none_of_it() {
    let project =
        recorded(calculator(&[("t/a.test", "RUN: tool double"), ("t/b.test", "RUN: echo")]));
    build(&project, "libhalves.so", &["--cfg=undefined"]);
    runs(&project, "FAIL a").prints("symbols changed in bin/libhalves.so");
}

#[test]
fn every_way_of_using_a_file_counts() {
    let uses = [
        ("a", "cat %S/Inputs/a"),
        ("b", "grep old < %S/Inputs/b"),
        ("c", "sh -c 'cd %S && setsid grep old Inputs/../Inputs/c'"),
        ("d", "echo %{readfile:%S/Inputs/d}"),
        ("e", "ln -s %S/Inputs/e %t && grep old %t"),
        ("f", "ln %S/Inputs/f %t && grep old %t"),
        ("g", "echo old | FileCheck %S/Inputs/g"),
        ("h", "test -s %S/Inputs/h"),
        ("i", "diff -r %S/Inputs/i %S/Inputs/i"),
    ];
    let project = Project::new(&[CONFIGURATION]);
    let input = |name| format!("t/Inputs/{name}{}", if name == "i" { "/inner" } else { "" });
    for (name, command) in uses {
        project.write(&format!("t/{name}.test"), format!("RUN: {command}"));
        project.write(&input(name), "CHECK: old");
    }
    let project = recorded(project);
    for (name, _) in uses {
        project.write(&input(name), "CHECK: old");
        runs(&project, "");
        project.write(&input(name), "CHECK: old\n");
        runs(&project, &format!("PASS {name}")).prints(&format!("{}, which changed", input(name)));
    }
}

#[test]
fn what_was_looked_for_or_listed_counts() {
    let project = Project::new(&[
        CONFIGURATION,
        ("t/absent.test", "RUN: not test -e %S/Inputs/no/such"),
        ("t/glob.test", "RUN: cat %S/Inputs/globbed/*"),
        ("t/link.test", "RUN: cat %S/Inputs/link/x"),
        ("t/ls.test", "RUN: ls %S/Inputs/listed"),
        ("t/program.test", "RUN: tool"),
        ("t/Inputs/globbed/x", ""),
        ("t/Inputs/listed/x", ""),
        ("first/other", ""),
    ]);
    project.write_script("bin/interpreter", "");
    project.write_script("bin/tool", "");
    symlink("globbed", project.path("t/Inputs/link")).unwrap();
    let project = recorded(project);
    project.write("t/Inputs/no/such", "");
    runs(&project, "FAIL absent");
    fs::remove_dir_all(project.path("t/Inputs/no")).unwrap();
    project.write("t/Inputs/globbed/y", "");
    runs(&project, "PASS absent, PASS glob").prints("lists t/Inputs/globbed, which changed");
    project.write("t/Inputs/listed/y", "");
    fs::remove_file(project.path("t/Inputs/link")).unwrap();
    symlink("listed", project.path("t/Inputs/link")).unwrap();
    runs(&project, "PASS link, PASS ls");
    project.write("first/tool", format!("#!{}\n", project.path("bin/interpreter").display()));
    runs(&project, "PASS program");
    project.set_mode("first/tool", 0o755);
    runs(&project, "PASS program");
    project.write_script("bin/interpreter", "exit 1");
    runs(&project, "FAIL program");
}

#[test]
fn commands_environment_features_and_options_count() {
    let configuration = |more: &str| format!("name = 's'\n{more}\nsubstitutions.'%a' = 'true'\n");
    let project = recorded(Project::new(&[
        ("t/lit.toml", &configuration("")),
        ("t/a.test", "RUN: %a"),
        ("t/b.test", "XFAIL: *\nRUN: false"),
    ]));
    project.write("t/lit.toml", configuration("").replace("true", "echo"));
    runs(&project, "PASS a").prints("a.test: has other commands");
    for setting in ["features = ['x']", "environment.X = 'secret-value'", "pipefail = false"] {
        project.write("t/lit.toml", configuration(setting));
        runs(&project, "PASS a, XFAIL b").prints("has another environment, features or options");
        assert!(!String::from_utf8_lossy(&project.read("t/.alight-affected")).contains("secret"));
    }
    assert_eq!(results(&run(&project, "--xfail=a.test")), "XPASS a");
    assert_eq!(results(&run(&project, "--no-builtins")), "PASS a, XFAIL b");
    assert_eq!(
        results(&project.alight(&["run", "-j1", "--order=lexical", "t"])),
        "PASS a, XFAIL b"
    );
    run(&project, "--no-execute").exits(2);
}

#[test]
fn a_test_in_doubt_always_runs() {
    let project = calculator(&[
        ("t/device.test", "RUN: cat /proc/uptime"),
        ("t/failure.test", "RUN: false"),
        ("t/plain.test", "RUN: true"),
        ("t/retry.test", "ALLOW_RETRIES: 1\nRUN: test -e %t || not touch %t"),
        ("t/socket.test", "RUN: tool socket"),
    ]);
    run(&project, "");
    let output = runs(&project, "PASS device, FAIL failure, FLAKYPASS retry, PASS socket");
    output.prints("3 tests ran to be safe: 1 for a flaky history, 2 for a network or a device.");
    output.prints("failure.test: failed last time").prints("uses /proc/uptime");
}

/// A file's time is no dependency, so with it a test can fail unseen.
fn suite_with_hidden_failure() -> Project {
    recorded(Project::new(&[
        CONFIGURATION,
        ("t/Inputs/old", ""),
        ("t/a.test", "RUN: not test %S/Inputs/old -nt %s"),
        ("t/b.test", "RUN: true"),
    ]))
}

fn set_failing(project: &Project, fails: bool) {
    let time = if fails { "2100-01-01" } else { "2000-01-01" };
    Output::of(&mut project.program("touch", &["-d", time, "t/Inputs/old"])).exits(0);
}

#[test]
fn first_runs_the_rest_and_is_loud_about_their_failures() {
    let project = suite_with_hidden_failure();
    set_failing(&project, true);
    project.write("t/b.test", "RUN: echo");
    let output = run(&project, "--affected=first --quiet");
    output.exits(1).prints("1 TEST FAILED THAT --affected WOULD HAVE LEFT OUT:\n  s :: a.test");
    set_failing(&project, false);
    project.write("t/b.test", "RUN: true");
    runs(&project, "PASS a, PASS b");
    runs(&project, "PASS a").prints("has both passed and failed with nothing changed");
    project.write("t/c.test", "RUN: true");
    assert_eq!(results(&run(&project, "--affected=first")), "PASS a, PASS c, PASS b");
}

#[test]
fn a_failure_in_a_plain_run_is_not_left_out() {
    let project = suite_with_hidden_failure();
    set_failing(&project, true);
    project.alight(&["run", "t"]).exits(1);
    runs(&project, "FAIL a");
}

#[test]
fn reports_say_unaffected_and_listing_runs_nothing() {
    let tests = [CONFIGURATION, ("t/a.test", "RUN: true"), ("t/b.test", "RUN: true")];
    let project = recorded(Project::new(&tests));
    project.write("t/b.test", "RUN: echo");
    assert_eq!(run(&project, "--show-tests").stdout, "-- Available Tests --\n  s :: b.test\n");
    let update = project.alight(&["update", "--affected", "--check", "t"]);
    update.exits(0).prints("Leaving out 1 unaffected test.");
    let times = project.read("t/.lit_test_times.txt");
    let output = run(&project, "-o r.json --xunit-xml-output r.xml --show-unaffected");
    output.exits(0).prints("Unaffected Tests (1):\n  s :: a.test");
    let report: serde_json::Value = serde_json::from_slice(&project.read("r.json")).unwrap();
    assert_eq!(report["tests"][0]["code"], "UNAFFECTED");
    assert_eq!(report["alight"]["codes"]["UNAFFECTED"]["is_failure"], false);
    assert!(
        String::from_utf8(project.read("r.xml")).unwrap().contains("<skipped message=\"UNAFFECTED")
    );
    project.alight(&["merge", "r.json"]).exits(0).prints("Unaffected: 1");
    let of_a = |times: Vec<u8>| String::from_utf8(times).unwrap().lines().next().map(str::to_owned);
    assert_eq!(of_a(project.read("t/.lit_test_times.txt")), of_a(times));
}

#[test]
fn a_damaged_record_is_replaced_and_another_file_is_not() {
    let project =
        recorded(Project::new(&[CONFIGURATION, ("t/a.test", "RUN: true"), ("notes", "mine")]));
    let whole = project.read("t/.alight-affected");
    let other_format = [b"alight affected tests, format 2", &whole[31..]].concat();
    for damaged in [&whole[..whole.len() - 1], &other_format, b""] {
        project.write("t/.alight-affected", damaged);
        runs(&project, "PASS a")
            .exits(0)
            .prints("so its tests run")
            .prints("1 for an unusable record");
        runs(&project, "");
    }
    run(&project, "--affected-record=notes").exits(2).prints("would be overwritten");
    assert_eq!(project.read("notes"), b"mine");
}

#[test]
fn a_record_moves_with_its_suite() {
    let project = calculator(&[
        ("t/a.test", "RUN: tool double"),
        ("t/b.test", "RUN: cat %S/Inputs/data"),
        ("t/Inputs/data", ""),
    ]);
    project.write("t/tied.test", format!("RUN: cat {}", project.path("t/Inputs/data").display()));
    let (project, copy) = (recorded(project), Project::new(&[]));
    Output::of(project.program("cp", &["-r", "t", "bin"]).arg(copy.path(""))).exits(0);
    runs(&copy, "PASS tied");
    project.write("t/Inputs/data", "changed");
    runs(&copy, "PASS tied");
    copy.write("t/Inputs/data", "changed");
    build(&copy, "tool", &["--cfg=double"]);
    runs(&copy, "PASS a, PASS b");
}

#[test]
fn shards_share_the_affected_tests_and_merge_joins_their_records() {
    let project = Project::new(&[CONFIGURATION]);
    let write = |names: &str, text| {
        names.chars().for_each(|it| project.write(&format!("t/{it}.test"), text))
    };
    write("abcdef", "RUN: true");
    run(&project, "--affected-record=main").exits(0);
    write("ac", "RUN: echo");
    for (index, expected) in [(1, "PASS a"), (2, "PASS c")] {
        let flags = format!("--affected-record=main --shard={index}/2 -o {index}.json");
        assert_eq!(results(&run(&project, &flags)), expected);
    }
    let merge =
        ["merge", "1.json", "2.json", "main.1-of-2", "main.2-of-2", "--affected-record=joined"];
    project.alight(&merge[..5]).exits(2).prints("name the joined one");
    project.alight(&merge).exits(0).prints("Unaffected: 4");
    assert_eq!(results(&run(&project, "--affected-record=joined")), "");
}

#[test]
fn two_runs_at_once_keep_both_records() {
    let project = Project::new(&[CONFIGURATION, ("t/b.test", "RUN: true")]);
    let wait = "touch %S/../began; until test -e %S/../go; do sleep 0.02; done";
    project.write("t/a.test", format!("RUN: sh -c '{wait}'"));
    let mut command = project.command(&["run", "--affected", "t/a.test"]);
    let mut slow = command.stdout(Stdio::null()).spawn().unwrap();
    crate::system::wait_for("the first run", || project.path("began").exists());
    project.alight(&["run", "--affected", "t/b.test"]).exits(0);
    project.write("go", "");
    assert!(slow.wait().unwrap().success());
    // What it waited for was missing when it first looked.
    runs(&project, "PASS a").prints("a.test: depends on began, which changed");
}

#[test]
fn a_run_inside_a_test_runs_everything() {
    let project = Project::new(&[
        ("t/lit.toml", "name = 's'\nexcludes = ['inner']"),
        ("t/a.test", "RUN: alight run --affected %S/inner 2>&1 | grep 'none can be observed'"),
        ("t/inner/lit.toml", "name = 'inner'"),
        ("t/inner/b.test", "RUN: true"),
    ]);
    runs(&project, "PASS a");
}
