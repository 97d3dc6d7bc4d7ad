//! Warm tools: a fork of a held tool must be like the tool started afresh, or the command starts cold.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::processes::wait_for;
use crate::project::{Output, Project};

static PROBE: LazyLock<PathBuf> = LazyLock::new(|| compile("probe", &[]).unwrap());

fn compile(name: &str, flags: &[&str]) -> Option<PathBuf> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/probe.rs");
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (built, program) = (folder.path().join(name), folder.path().with_file_name(name));
    let status = Command::new("rustc")
        .arg(source)
        .arg("--edition=2024")
        .args(flags)
        .arg("-o")
        .arg(&built)
        .status();
    status.unwrap().success().then(|| fs::rename(built, &program).map(|()| program).unwrap())
}

/// A suite of one test, with the probe on its PATH as `tool`.
fn suite(tool: &str, test: &str) -> Project {
    suite_with(&PROBE, tool, test)
}

fn suite_with(program: &Path, tool: &str, test: &str) -> Project {
    let project = Project::new(&[("lit.toml", "name = 's'\npath = ['.']"), ("a.test", test)]);
    // Copied by another process: one of this process's other children could hold it open for writing.
    assert!(Command::new("cp").arg(program).arg(project.path(tool)).status().unwrap().success());
    project
}

fn run_warm(project: &Project, tool: &str) -> Output {
    project.alight(&["run", "-a", "--warm", tool, "."])
}

#[track_caller]
fn stays_cold(project: &Project, tool: &str) {
    let output = run_warm(project, tool);
    output.exits(0).prints("| cold");
    assert!(!output.stdout.contains("started warm"), "{}", output.stdout);
}

fn has_ended(project: &Project, pid_file: &str) -> bool {
    let pid = fs::read_to_string(project.path(pid_file)).unwrap();
    fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z "))
}

#[test]
fn a_fork_gets_all_that_a_cold_start_does() {
    // Another time zone is a reason to start cold.
    let describe = "ONLY=here tool describe 'two words' ''";
    let test = format!(
        "RUN: mkdir -p %t && cd %t\nRUN: echo input | env {describe} > warm\n\
         RUN: echo input | env TZ=UTC {describe} > cold\n\
         RUN: sed -e s/^cold/warm/ -e /^TZ=/d cold | diff - warm\nRUN: FileCheck %s < warm && grep ^cold cold\n\
         CHECK: warm\nCHECK-NEXT: [\"tool\", \"describe\", \"two words\", \"\"]\nCHECK-NEXT: a.test.tmp\n\
         CHECK-NOT: LD_PRELOAD\nCHECK: ONLY=here\nCHECK: input"
    );
    run_warm(&suite("tool", &test), "tool").exits(0).prints("1 command started warm.");
}

#[test]
fn the_preloaded_library_can_be_opened_by_its_name_as_a_crash_handler_does() {
    let test = "RUN: tool library | FileCheck %s\nCHECK: warm\nCHECK-NEXT: memfd:alight-hold";
    run_warm(&suite("tool", test), "tool").exits(0).prints("1 command started warm.");
}

#[test]
fn llvm_tools_turn_warm_once_the_run_is_long_enough() {
    let project = suite("opt", &"RUN: opt\n".repeat(100));
    project.alight(&["run", "."]).exits(0).prints("84 commands started warm.");
    assert!(!project.alight(&["run", "--no-warm", "."]).exits(0).stdout.contains("warm"));
}

#[test]
fn other_tools_are_warm_only_on_request() {
    let project = suite("tool", &"RUN: tool\n".repeat(20));
    assert!(!project.alight(&["run", "."]).exits(0).stdout.contains("warm"));
    project.write("lit.toml", "path = ['.']\nwarm = ['tool']");
    project.alight(&["run", "."]).exits(0).prints("20 commands started warm.");
}

#[test]
fn a_variable_read_before_main_starts_cold_when_it_differs() {
    let test = "RUN: env FLAVOUR=a tool | grep 'warm flavour=a.'\nRUN: env FLAVOUR=b tool | grep 'cold flavour=b.'\n\
                RUN: tool | grep 'cold flavour=.$'\nRUN: env FLAVOUR=a OTHER=1 tool | grep warm";
    run_warm(&suite("tool", test), "tool").exits(0).prints("2 commands started warm.");
}

#[test]
fn other_loader_settings_start_cold() {
    let settings =
        ["LD_LIBRARY_PATH=/none", "GLIBC_TUNABLES=glibc.malloc.check=0", "ASAN_OPTIONS=x=1"];
    let cold: String =
        settings.map(|setting| format!("RUN: env {setting} tool | grep cold\n")).concat();
    run_warm(&suite("tool", &format!("RUN: tool\n{cold}")), "tool")
        .exits(0)
        .prints("1 command started warm.");
    stays_cold(&suite("tool", "RUN: env LD_LIBRARY_PATH=relative tool"), "tool");
}

#[test]
fn a_constructors_child_does_not_take_over() {
    run_warm(&suite("spawning", "RUN: spawning | grep 'warm flavour'"), "spawning")
        .exits(0)
        .prints("1 command started warm.");
}

#[test]
fn output_threads_or_open_files_before_main_keep_a_tool_cold() {
    for tool in ["printing", "threading", "opening"] {
        stays_cold(&suite(tool, &format!("RUN: {tool}")), tool);
    }
}

#[test]
fn sanitized_programs_stay_cold() {
    let sanitized = compile("sanitized", &["--cfg=sanitized"]).unwrap();
    stays_cold(&suite_with(&sanitized, "tool", "RUN: tool"), "tool");
}

#[test]
fn scripts_and_static_programs_stay_cold() {
    let script = suite("tool", "RUN: tool");
    script.write_script("tool", "echo cold");
    stays_cold(&script, "tool");
    // Not every system has a static libc to link with.
    if let Some(program) = compile("static", &["-Ctarget-feature=+crt-static"]) {
        stays_cold(&suite_with(&program, "tool", "RUN: tool"), "tool");
    }
}

#[test]
fn a_umask_starts_cold() {
    let project = suite("tool", "RUN: umask 077\nRUN: tool describe");
    stays_cold(&project, "tool");
    run_warm(&project, "tool").prints("Umask:\t0077");
}

#[test]
fn a_crash_is_seen_as_a_crash() {
    run_warm(&suite("tool", "RUN: not tool abort"), "tool").exits(1).prints("Failed");
    run_warm(&suite("tool", "RUN: ! tool abort"), "tool")
        .exits(0)
        .prints("1 command started warm.");
}

#[test]
fn a_timeout_ends_the_fork() {
    // The cold run that follows stops at its first command, so the id can only be the fork's.
    let project = suite("tool", "RUN: true\nRUN: tool fail-if-cold && tool hang pid");
    project
        .alight(&["run", "--warm", "tool", "--timeout", "2", "."])
        .exits(1)
        .prints("2 commands started warm");
    assert!(has_ended(&project, "pid"));
}

#[test]
fn a_test_that_fails_only_warm_gets_the_cold_verdict() {
    run_warm(&suite("tool", "RUN: tool fail-if-warm"), "tool")
        .exits(0)
        .prints("fails with warm tools but passes cold");
}

#[test]
fn a_second_run_does_not_rescue_a_failing_test() {
    let test = "RUN: tool\nRUN: test -e %t || touch %t.first\nRUN: touch %t && not rm %t.first";
    run_warm(&suite("tool", test), "tool").exits(1).prints("passed when run again");
}

#[test]
fn verifying_finds_a_test_that_passes_only_warm() {
    let project = suite("opt", "RUN: opt fail-if-cold");
    project
        .alight(&["run", "--warm-verify", "."])
        .exits(1)
        .prints("passed with warm tools, then failed cold");
}

#[test]
fn a_rebuilt_tool_is_loaded_again() {
    let test = "RUN: tool server first\nRUN: cp tool new && mv new tool\nRUN: tool server second\nRUN: not cmp first second";
    run_warm(&suite("tool", test), "tool").exits(0).prints("2 commands started warm.");
}

#[test]
fn a_test_may_overwrite_a_held_tool() {
    run_warm(&suite("tool", "RUN: tool\nRUN: cp /bin/true tool"), "tool")
        .exits(0)
        .prints("passed once the warm tools had been stopped");
}

#[test]
fn two_tests_may_meet_a_held_tool_at_once() {
    let wait = |file| format!("until test -e {file}; do sleep 0.01; done");
    let (held, tried, copied) = (wait("held"), wait("tried"), wait("copied"));
    let first = format!(
        "RUN: tool && touch held\nRUN: sh -c '{tried}'\nRUN: cp /bin/true tool && touch copied"
    );
    let project = suite("tool", &first);
    let copy = "cp /bin/true tool; status=$?; touch tried";
    project.write("b.test", format!("RUN: sh -c '{held}; {copy}; {copied}; exit $status'"));
    project.alight(&["run", "-j2", "--timeout=60", "--warm", "tool", "."]).exits(0);
}

#[test]
fn a_program_that_is_busy_anyway_does_not_rescue_a_failing_test() {
    let test = "RUN: tool\nRUN: cp /bin/sh shell && not ./shell -c 'cp /bin/true shell'\n\
                RUN: sh -c 'test -e tried || ! touch tried'";
    run_warm(&suite("tool", test), "tool").exits(1).prints("passed when run again");
}

#[test]
fn a_dead_server_is_replaced() {
    let test = "RUN: tool server first\nRUN: sh -c 'kill -9 $(cat first)'\nRUN: tool\nRUN: tool server second | grep warm\nRUN: not cmp first second";
    let output = run_warm(&suite("tool", test), "tool");
    assert!(!output.exits(0).stdout.contains("warning"), "{}", output.stdout);
}

#[test]
fn no_server_outlives_a_killed_runner() {
    let wait = "sh -c 'while test -e ready; do sleep 0.01; done'";
    let project = suite("tool", &format!("RUN: tool server pid && touch ready\nRUN: {wait}"));
    let mut command = project.command(&["run", "--warm", "tool", "."]);
    let mut runner = command.env("TMPDIR", project.path("")).stdout(Stdio::null()).spawn().unwrap();
    wait_for("the test to start", || project.path("ready").exists());
    assert!(!has_ended(&project, "pid"));
    runner.kill().unwrap();
    runner.wait().unwrap();
    wait_for("the server to end", || has_ended(&project, "pid"));
}
