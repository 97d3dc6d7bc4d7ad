//! Warm tools: a fork of a held tool must be like the tool started afresh, or the command starts cold.
#![cfg(all(native_linux, target_arch = "x86_64", target_env = "gnu"))]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::project::{Output, Project};
use crate::system::wait_for;

static PROBE: LazyLock<PathBuf> = LazyLock::new(|| compile("probe.rs", "probe", &[]));

/// The probe that needs `libLLVMProbe.so` from `first/` or `lib/`, and two such libraries.
static WITH_LIBRARIES: LazyLock<[PathBuf; 3]> = LazyLock::new(|| {
    let one = compile("library.rs", "libLLVMProbe.so", &["--crate-type=cdylib"]);
    let two = compile("library.rs", "second.so", &["--crate-type=cdylib", "--cfg=second"]);
    let search = "-Clink-arg=-Wl,-rpath,$ORIGIN/first:$ORIGIN/lib";
    let flags = ["--cfg=library", "-L", env!("CARGO_TARGET_TMPDIR"), search];
    [compile("probe.rs", "linked", &flags), one, two]
});

fn compile(source: &str, name: &str, flags: &[&str]) -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(source);
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (built, program) = (folder.path().join(name), folder.path().with_file_name(name));
    let mut rustc = Command::new("rustc");
    Output::of(rustc.arg(source).arg("--edition=2024").args(flags).arg("-o").arg(&built)).exits(0);
    fs::rename(built, &program).unwrap();
    program
}

/// A suite of one test, with the probe on its PATH as `tool`.
fn suite(tool: &str, test: &str) -> Project {
    suite_with(&[(&PROBE, tool)], test)
}

fn suite_with(files: &[(&Path, &str)], test: &str) -> Project {
    let project = Project::new(&[("lit.toml", "name = 's'\npath = ['.']"), ("a.test", test)]);
    for (file, name) in files {
        // Copied by another process: one of this process's other children could hold it open for writing.
        Output::of(Command::new("install").arg("-D").arg(file).arg(project.path(name))).exits(0);
    }
    project
}

fn suite_with_libraries(test: &str) -> Project {
    let [probe, one, two] = &*WITH_LIBRARIES;
    let project = suite_with(&[(probe, "tool"), (one, "lib/one.so"), (two, "lib/two.so")], test);
    std::os::unix::fs::symlink("one.so", project.path("lib/libLLVMProbe.so")).unwrap();
    project
}

fn run_warm(project: &Project, tool: &str) -> Output {
    project.alight(&["run", "-a", "-j1", "--order=lexical", "--warm", tool, "."])
}

#[track_caller]
fn stays_cold(project: &Project, tool: &str) {
    let output = run_warm(project, tool);
    output.exits(0).prints("| cold");
    assert!(!output.stdout.contains("started warm"), "{}", output.stdout);
}

/// The processes that run the project's `tool`.
fn running_tools(project: &Project) -> Vec<String> {
    let tool = project.path("tool").canonicalize().unwrap();
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let running =
        processes.filter(|it| it.path().join("exe").read_link().is_ok_and(|it| it == tool));
    running.map(|it| it.file_name().into_string().unwrap()).collect()
}

#[test]
fn a_fork_gets_all_that_a_cold_start_does() {
    // Another setting for the loader is a reason to start cold.
    let describe = "ONLY=here tool describe 'two words' ''";
    let test = format!(
        "RUN: mkdir -p %t && cd %t\nRUN: echo input | env {describe} > warm\n\
         RUN: echo input | env LD_WARN= {describe} > cold\n\
         RUN: sed -e s/^cold/warm/ -e /^LD_WARN=/d cold | diff - warm\n\
         RUN: FileCheck %s < warm && grep ^cold cold\n\
         CHECK: warm\nCHECK-NEXT: [\"tool\", \"describe\", \"two words\", \"\"]\nCHECK-NEXT: a.test.tmp\n\
         CHECK-NOT: LD_PRELOAD\nCHECK: ONLY=here\nCHECK: input"
    );
    run_warm(&suite("tool", &test), "tool").exits(0).prints("1 command started warm.");
}

#[test]
fn no_two_commands_of_a_test_share_an_address() {
    // Each address has over 20 random bits, so a chance match is out of the question.
    let test = "RUN: tool addresses > %t.1\nRUN: tool addresses > %t.2\nRUN: tool addresses > %t.3\n\
                RUN: sort -u %t.1 %t.2 %t.3 | grep 0x | count 12";
    run_warm(&suite("tool", test), "tool").exits(0).prints("3 commands started warm.");
}

#[test]
fn a_retry_has_other_addresses() {
    let test = "ALLOW_RETRIES: 1\nRUN: tool addresses >> %t\nRUN: sort -u %t | grep 0x | count 8";
    run_warm(&suite("tool", test), "tool").exits(0).prints("FLAKYPASS");
}

#[test]
fn a_repeated_test_has_other_addresses() {
    let project =
        suite("tool", "RUN: tool addresses >> log\nRUN: sort log | uniq -d | not grep 0x");
    let output = project.alight(&["run", "--repeat=3", "--warm", "tool", "."]);
    output.exits(0).prints("started warm");
}

#[test]
fn the_preloaded_library_can_be_opened_by_its_name_as_a_crash_handler_does() {
    let test = "RUN: tool library | FileCheck %s\nCHECK: warm\nCHECK-NEXT: memfd:alight-preload";
    run_warm(&suite("tool", test), "tool").exits(0).prints("1 command started warm.");
}

fn twenty_tests_of(tool: &str) -> Project {
    let project = suite(tool, &format!("RUN: {tool}"));
    (1..20).for_each(|number| project.write(&format!("{number}.test"), format!("RUN: {tool}")));
    project
}

#[test]
fn llvm_tools_turn_warm_once_the_run_is_long_enough() {
    let project = twenty_tests_of("opt");
    project.alight(&["run", "-j1", "."]).exits(0).prints("12 commands started warm.");
    assert!(!project.alight(&["run", "--no-warm", "."]).exits(0).stdout.contains("warm"));
}

#[test]
fn a_further_copy_is_loaded_only_once_several_tests_need_it() {
    let project = twenty_tests_of("opt");
    (1..=3).for_each(|number| project.write(&format!("twice-{number}.test"), "RUN: opt\nRUN: opt"));
    let output = project.alight(&["run", "-j1", "--order=lexical", "."]);
    output.exits(0).prints(&format!("{} commands started warm.", 12 + 3 + 1));
}

#[test]
fn other_tools_are_warm_only_on_request() {
    let project = twenty_tests_of("tool");
    assert!(!project.alight(&["run", "."]).exits(0).stdout.contains("warm"));
    project.write("lit.toml", "path = ['.']\nwarm = ['tool']");
    project.alight(&["run", "."]).exits(0).prints("20 commands started warm.");
}

#[test]
fn a_variable_read_before_main_starts_cold_when_it_differs() {
    let test = "RUN: env FLAVOUR=a tool | grep 'warm saw=a.'\nRUN: env FLAVOUR=b tool | grep 'cold saw=b.'\n\
                RUN: tool | grep 'cold saw=.$'\nRUN: env FLAVOUR=a OTHER=1 tool | grep warm";
    run_warm(&suite("tool", test), "tool").exits(0).prints("2 commands started warm.");
}

#[test]
fn a_stream_examined_before_main_starts_cold_when_it_is_of_another_kind() {
    let test = "RUN: terminal | grep warm\nRUN: terminal 2> %t | grep cold";
    run_warm(&suite("terminal", test), "terminal").exits(0);
}

#[test]
fn other_loader_settings_start_cold() {
    let settings = ["LD_LIBRARY_PATH=/none", "GLIBC_TUNABLES=glibc.malloc.check=0"];
    let cold: String =
        settings.map(|setting| format!("RUN: env {setting} tool | grep cold\n")).concat();
    run_warm(&suite("tool", &format!("RUN: tool\n{cold}")), "tool")
        .exits(0)
        .prints("1 command started warm.");
    stays_cold(&suite("tool", "RUN: env LD_LIBRARY_PATH=relative tool"), "tool");
}

#[test]
fn a_constructor_that_depends_on_its_command_keeps_a_tool_cold() {
    let kinds = "printing threading reading spawning folder clock process random cycles environment \
                 argument count";
    for tool in kinds.split(' ') {
        // Under another name, since `count` is also LLVM's.
        let project = suite(tool, "RUN: tool");
        std::os::unix::fs::symlink(tool, project.path("tool")).unwrap();
        stays_cold(&project, "tool");
    }
}

#[test]
fn a_crash_before_main_is_the_commands_own() {
    run_warm(&suite("crashing", "RUN: crashing"), "crashing").exits(1).prints("exit status: -6");
}

#[test]
fn a_crash_in_a_librarys_destructor_is_seen() {
    let project = suite_with_libraries("RUN: tool answer well\nRUN: tool answer badly");
    run_warm(&project, "tool").exits(1).prints("2 commands started warm").prints("exit status: -6");
}

#[test]
fn a_library_is_found_afresh_when_the_loader_would_find_another() {
    for change in
        ["ln -sf two.so lib/libLLVMProbe.so", "install -D lib/two.so first/libLLVMProbe.so"]
    {
        let project = suite_with_libraries("RUN: tool answer well | grep 'answer 1'");
        project.write("b.test", format!("RUN: {change}\nRUN: tool answer well | grep 'answer 2'"));
        run_warm(&project, "tool").exits(0).prints("2 commands started warm.");
    }
}

#[test]
fn a_fork_accepts_a_plugin_with_a_missing_symbol_as_a_fresh_start_does() {
    // Rust links with a C compiler, so there is one.
    let test =
        "RUN: cc -shared -fPIC -Wl,-z,lazy -xc plugin -o plugin.so\nRUN: tool load ./plugin.so";
    let project = suite("tool", test);
    project.write("plugin", "void missing(void); void unused(void) { missing(); }");
    run_warm(&project, "tool").exits(0).prints("1 command started warm.");
}

#[test]
fn a_tool_that_never_calls_its_missing_symbol_is_held_all_the_same() {
    let project = suite_with(&[], "RUN: tool");
    project
        .write("tool.c", "void missing(void); int main(int n, char **v) { if (n > 5) missing(); }");
    let flags = ["tool.c", "-o", "tool", "-Wl,-z,lazy,--unresolved-symbols=ignore-all"];
    let mut compile = Command::new("cc");
    Output::of(compile.args(flags).arg("-rdynamic").current_dir(project.path(""))).exits(0);
    run_warm(&project, "tool").exits(0).prints("1 command started warm.");
}

#[test]
fn scripts_and_static_programs_stay_cold() {
    let script = suite("tool", "RUN: tool");
    script.write_script("tool", "echo cold");
    stays_cold(&script, "tool");
    // The loader is a static program that every glibc has. A trial must not get as far as its `main`.
    let loader = Path::new("/lib64/ld-linux-x86-64.so.2");
    stays_cold(&suite_with(&[(loader, "tool")], "RUN: tool /bin/echo cold"), "tool");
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
fn a_timeout_ends_the_fork_and_the_test_runs_once() {
    let project = suite("tool", "RUN: echo ran >> log\nRUN: tool hang pid");
    let output = project.alight(&["run", "--warm", "tool", "--timeout", "2", "."]);
    output.exits(1).prints("TIMEOUT").prints("1 command started warm");
    assert_eq!(project.read("log"), b"ran\n");
    assert_eq!(running_tools(&project), [""; 0]);
}

#[test]
fn a_failing_test_gets_no_second_attempt() {
    let project = suite("tool", "RUN: echo ran >> log\nRUN: tool fail-if-warm");
    run_warm(&project, "tool").exits(1);
    assert_eq!(project.read("log"), b"ran\n");
}

#[test]
fn verifying_fails_a_test_that_fails_either_way() {
    for (line, note) in [
        ("opt fail-if-cold", "passed with warm tools, then failed cold"),
        ("opt fail-if-warm", "failed with warm tools, then passed cold"),
    ] {
        let project = suite("opt", &format!("RUN: {line}"));
        project.alight(&["run", "--warm-verify", "."]).exits(1).prints(note);
    }
    let appends = suite("opt", "RUN: opt >> %t\nRUN: count 1 < %t");
    appends.alight(&["run", "--warm-verify", "."]).exits(0).prints("1 command started warm");
}

#[test]
fn a_rebuilt_tool_is_loaded_again() {
    let project = suite("tool", "RUN: tool");
    project.write_script("rebuild", "cp /bin/false new && mv new tool");
    project.write("b.test", "RUN: rebuild\nRUN: not tool");
    run_warm(&project, "tool").exits(0).prints("2 commands started warm.");
}

#[test]
fn a_test_may_overwrite_a_held_tool() {
    for line in ["cp /bin/false tool", "sh -c 'cat /bin/false >tool'", "cat /bin/false > %S/tool"] {
        let project = suite("tool", &format!("RUN: tool\nRUN: {line}\nRUN: not tool"));
        run_warm(&project, "tool").exits(0).prints("2 commands started warm.");
    }
}

#[test]
fn a_held_tool_in_a_scripts_way_is_no_status() {
    let project = suite("tool", "RUN: tool\nRUN: not overwrite");
    project.write_script("overwrite", "cp /bin/true tool");
    run_warm(&project, "tool").exits(1).prints("UNRESOLVED").prints("use --no-warm");
}

#[test]
fn a_dead_server_is_replaced() {
    let project = suite("tool", "RUN: tool\nRUN: kill-servers");
    let is_server = r#"test "$(readlink $process/exe)" = "$(realpath tool)""#;
    let script = format!(
        "for process in /proc/[0-9]*; do if {is_server}; then kill -9 ${{process#/proc/}} && touch killed; fi; done"
    );
    project.write_script("kill-servers", &script);
    project.write("b.test", "RUN: test -e killed && tool");
    project.write("c.test", "RUN: tool | grep warm");
    let output = run_warm(&project, "tool");
    assert!(!output.exits(0).stdout.contains("warning"), "{}", output.stdout);
}

#[test]
fn no_server_outlives_a_killed_runner() {
    let project = suite("tool", "RUN: tool && touch ready\nRUN: sleep 60");
    let mut command = project.command(&["run", "--warm", "tool", "."]);
    let mut runner = command.env("TMPDIR", project.path("")).stdout(Stdio::null()).spawn().unwrap();
    wait_for("the test to start", || project.path("ready").exists());
    assert_eq!(running_tools(&project).len(), 1);
    runner.kill().unwrap();
    runner.wait().unwrap();
    wait_for("the server to end", || running_tools(&project).is_empty());
}
