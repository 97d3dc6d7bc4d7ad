//! Formats that run in Python: a suite's own, ExecutableTest and GoogleTest.

use std::fs;
use std::process::Stdio;

use crate::project::{ALIGHT, Output, Project};
use crate::python_configs::{suite, until_reached};
use crate::reports::read_json;
use crate::system::{assert_ends, interrupt, start_interruptible, wait_for};

/// A suite whose format derives from `lit.formats.BASE`, and has `body` as its `execute`.
pub fn with_execute(base: &str, body: &str, files: &[(&str, &str)]) -> Project {
    let body = body.replace('\n', "\n        ");
    let class = format!(
        "import subprocess, time
from lit import Test, TestRunner
class Format(lit.formats.{base}):
    def execute(self, test, lit_config):
        {body}
config.test_format = Format()"
    );
    suite(&class, files)
}

/// Starts a child that would outlive the test, and writes down its id.
const START_CHILD: &str = "child = subprocess.Popen(['sleep', '600'], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
with open('pid.new', 'w') as file: file.write(str(child.pid))
os.rename('pid.new', 'pid')";

fn assert_child_ends(project: &Project) {
    assert_ends(&fs::read_to_string(project.path("pid")).unwrap());
}

#[test]
fn a_subclass_of_sh_test_runs_its_own_code_around_the_shell() {
    let project = with_execute(
        "ShTest",
        "test.config.substitutions.append(('%name', test.path_in_suite[-1]))\nreturn super().execute(test, lit_config)",
        &[
            (
                "a b.test",
                "DEFINE: %{n} = %name\nRUN: echo %{n} %(line) | \\\nRUN: FileCheck %s\nCHECK: {{^}}a b.test 2{{$}}",
            ),
            ("fails.test", "RUN: true\nRUN: false"),
            ("flaky.test", "ALLOW_RETRIES: 1\nRUN: echo x >> %t\nRUN: count 2 < %t"),
            ("needs.test", "REQUIRES: absent\nRUN: false"),
            ("xfail.test", "XFAIL: !absent\nRUN: false"),
            ("xpass.test", "XFAIL: *\nRUN: true"),
            ("empty.test", ""),
        ],
    );
    let output = project.alight(&["run", "."]);
    for verdict in [
        "PASS: a b",
        "FAIL: fails",
        "FLAKYPASS: flaky",
        "UNSUPPORTED: needs",
        "XFAIL: xfail",
        "XPASS: xpass",
        "UNRESOLVED: empty",
    ] {
        output.prints(&format!("\n{}.test", verdict.replace(": ", ": suite :: ")));
    }
    project.alight(&["run", "-v", "fails.test"]).exits(1).prints("# RUN: at line 2\nfalse");
}

#[test]
fn a_format_can_have_keywords_and_read_the_shells_output() {
    let project = with_execute(
        "FileBasedTest",
        "Parser, Kind = TestRunner.IntegratedTestKeywordParser, TestRunner.ParserKind
steps, words = Parser('MY_RUN:', Kind.COMMAND), Parser('WORDS:', Kind.LIST)
assert TestRunner.parseIntegratedTestScript(test, [steps, words], require_script=False) == []
folder, base = TestRunner.getTempPaths(test)
substitutions = TestRunner.getDefaultSubstitutions(test, folder, base)
script = TestRunner.applySubstitutions(steps.getValue(), substitutions)
out, err, status, late = TestRunner.executeScriptInternal(test, lit_config, base, script, '.', debug=False)
_, _, _, _, update = TestRunner.executeScriptInternal(test, lit_config, base, script, '.')
return Test.Result(Test.FAIL, f'{out!r} {status} {late} {words.getValue()}')",
        &[("t.test", "WORDS: a, b\nMY_RUN: echo %{s:stem} \\\nMY_RUN: %(line-1)\nEND.\nWORDS: c")],
    );
    project.alight(&["run", "-v", "."]).exits(1).prints(r"'t 2\n' 0 None ['a', 'b']");
}

#[test]
fn a_format_can_invent_tests_and_result_codes() {
    let project = suite(
        "ODD = lit.Test.ResultCode('ODD', 'Odd Ones', True)
class Format(lit.formats.TestFormat):
    def getTestsInDirectory(self, suite, path, lit_config, local):
        for number in range(3):
            test = lit.Test.Test(suite, (*path, 'n', str(number)), local)
            test.number = number
            yield test
    def execute(self, test, lit_config):
        return (ODD if test.number % 2 else lit.Test.PASS), ''
config.test_format = Format()",
        &[],
    );
    let output = project.alight(&["run", "."]);
    output.exits(1).prints("ODD: suite :: n/1").prints("Odd Ones: 1").prints("Passed  : 2");
}

#[test]
fn metrics_and_micro_results_reach_the_json_report() {
    let body = "result = Test.Result(Test.PASS)
for name, value in (('size', 3), ('ratio', float('nan'))): result.addMetric(name, Test.toMetricValue(value))
result.addMicroResult('part', Test.Result(Test.PASS))
return result";
    let project = with_execute("FileBasedTest", body, &[("t.test", "")]);
    project.alight(&["run", "-o", "report.json", "."]).exits(0);
    let report = read_json(&project, "report.json");
    assert_eq!(report["tests"][0]["name"], "suite :: t.test:part");
    assert!(report["tests"][0]["elapsed"].is_null());
    assert_eq!(report["tests"][1]["metrics"], serde_json::json!({"size": 3, "ratio": null}));
}

#[test]
fn a_patched_sh_test_is_never_run_as_the_plain_one() {
    for (patch, verdict) in [
        ("lit.formats.ShTest.execute = lambda *_: (lit.Test.FAIL, '')", "FAIL"),
        ("config.test_format.execute = lambda *_: (lit.Test.FAIL, '')", "FAIL"),
        ("lit.TestRunner.applySubstitutions = lambda *_, **__: ['false']", "FAIL"),
        ("lit.TestRunner._executeShCmd = print", "UNRESOLVED"),
    ] {
        let output = suite(patch, &[("t.test", "RUN: true")]).alight(&["run", "."]);
        output.exits(1).prints(&format!("{verdict}: suite :: t.test"));
    }
}

#[test]
fn a_broken_format_costs_one_test() {
    for (fault, message) in [
        ("1 / 0", "lit.cfg.py\", line 9"),
        ("sys.exit(0)", "SystemExit"),
        ("os._exit(0)", "ended with status 0 and no result"),
        ("return None", "must return a Result"),
        ("return TestRunner._runShTest(test, lit_config, False, [], 't')", "no commands to run"),
    ] {
        let body = format!("if 'bad' in test.getFullName(): {fault}\nreturn Test.PASS, ''");
        let project = with_execute("FileBasedTest", &body, &[("bad.test", ""), ("good.test", "")]);
        let output = project.alight(&["run", "-v", "-j1", "."]);
        output
            .exits(1)
            .prints("UNRESOLVED: suite :: bad.test")
            .prints(message)
            .prints("PASS: suite :: good.test");
    }
}

#[test]
fn tests_of_a_python_format_run_at_the_same_time() {
    let project = with_execute(
        "FileBasedTest",
        "open(test.getSourcePath() + '.here', 'w').close()
while not (os.path.exists('a.test.here') and os.path.exists('b.test.here')): time.sleep(0.01)
return Test.PASS, ''",
        &[("a.test", ""), ("b.test", "")],
    );
    project.alight(&["run", "-j2", "--timeout=60", "."]).exits(0).prints("Passed: 2");
}

#[test]
fn a_format_leaves_no_process_whether_it_ends_or_times_out() {
    for (ending, timeout, verdict) in [
        ("return Test.PASS, ''", 0, "PASS"),
        ("while True: time.sleep(1)", 1, "TIMEOUT"),
        ("while True: TestRunner.executeShTest(test, lit_config, False)", 1, "TIMEOUT"),
    ] {
        let body = format!("{START_CHILD}\n{ending}");
        let project = with_execute("FileBasedTest", &body, &[("t.test", "RUN: true")]);
        let output = until_reached(&project, "pid", timeout, |seconds| {
            project.alight(&["run", &format!("--timeout={seconds}"), "."])
        });
        output.prints(&format!("{verdict}: suite :: t.test"));
        assert_child_ends(&project);
    }
}

#[test]
fn a_signal_ends_python_and_its_children() {
    let hang = format!("{START_CHILD}\ntime.sleep(600)");
    let in_format = || with_execute("FileBasedTest", &hang, &[("t.test", "")]);
    let in_config = suite(&format!("import subprocess, time\n{hang}"), &[]);
    for (project, is_killed) in [(in_format(), false), (in_format(), true), (in_config, false)] {
        let mut command = project.command(&["run", "."]);
        let mut run = start_interruptible(command.stdout(Stdio::null()).stderr(Stdio::null()));
        wait_for("the child to start", || project.path("pid").exists());
        if is_killed {
            run.kill().unwrap()
        } else {
            interrupt(&run)
        }
        assert!(!run.wait().unwrap().success());
        assert_child_ends(&project);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn a_script_gives_its_output_whichever_shell_runs_it_and_needs_no_folder() {
    let project = with_execute(
        "FileBasedTest",
        "base = TestRunner.getTempPaths(test)[1]
script = open(test.getSourcePath()).read().splitlines()
out, err, status, _ = TestRunner.executeScript(test, lit_config, base, script, None)
return Test.PASS, f'{test.path_in_suite[-1]} {out!r} {status} {\"no-such-file\" in err}'",
        &[
            ("sub/plain.test", "echo 42\nls lit.cfg.py\nls no-such-file"),
            ("sub/bash.test", "echo $((6 * 7))\nls `echo lit.cfg.py`\nls no-such-file"),
        ],
    );
    let output = project.alight(&["run", "-a", "."]);
    for name in ["plain", "bash"] {
        output.prints(&format!(r"{name}.test '42\nlit.cfg.py\n' 2 True"));
    }
}

#[test]
fn a_format_has_the_runs_temporary_folder_and_may_choose_another() {
    let project = with_execute(
        "ShTest",
        "names = ['TMPDIR', 'TMP', 'TEMP', 'TEMPDIR']
(folder,) = {place[name] for name in names for place in (os.environ, test.config.environment)}
assert os.path.isdir(folder)
with open('seen', 'w') as file: file.write(folder)
test.config.environment['TMPDIR'] = '/chosen'
return super().execute(test, lit_config)",
        &[("a.test", "RUN: env | FileCheck %s\nCHECK: TMPDIR=/chosen")],
    );
    project.alight(&["run", "-v", "."]).exits(0);
    let folder = fs::read_to_string(project.path("seen")).unwrap();
    assert!(folder.contains("lit-tmp-") && !fs::exists(&folder).unwrap(), "{folder}");
}

#[test]
fn an_executable_test_is_judged_by_its_status() {
    let project = suite("config.test_format = lit.formats.ExecutableTest()", &[]);
    project.write_script("good.test", "");
    project.write_script("bad.test", "echo the cause >&2; exit 3");
    let output = project.alight(&["run", "-v", "."]);
    output
        .exits(1)
        .prints("PASS: suite :: good.test")
        .prints("FAIL: suite :: bad.test")
        .prints("the cause");
}

/// Speaks GoogleTest's protocol for the cases in CASES.
const GOOGLE_TEST: &str = "import json, os, sys
names = os.environ['CASES'].split()
if '--gtest_list_tests' in sys.argv:
    print('Group.', *names, sep='\\n  ')
    sys.exit('unlisted' in names)
names = names[int(os.getenv('GTEST_SHARD_INDEX', 0))::int(os.getenv('GTEST_TOTAL_SHARDS', 1))]
if 'crashes' in names: os._exit(0)
cases = [{'name': name, 'time': '0.5s', 'result': 'SKIPPED' if name == 'skips' else 'COMPLETED'} for name in names]
for case in cases:
    if case['name'] == 'fails':
        print('[ RUN      ] Group.fails', 'its own output', '[  FAILED  ] Group.fails', sep='\\n')
        case['failures'] = [{'failure': '/src/unit.cc:12\\none is not two'}]
with open(os.environ['GTEST_OUTPUT'][5:], 'w') as report:
    json.dump({'testsuites': [{'name': 'Group', 'testsuite': cases}]}, report)
sys.exit('fails' in names or 'leaks' in names)";

pub fn google_test(cases: &str) -> Project {
    let settings = format!(
        "config.test_format = lit.formats.GoogleTest('bin', 'Tests')\nconfig.environment['CASES'] = '{cases}'"
    );
    suite(&settings, &[("bin/UnitTests.py", GOOGLE_TEST)])
}

#[test]
fn google_test_shards_are_reported_as_their_cases() {
    let project = google_test("one two fails skips three");
    let output = project.alight(&["run", "-v", "."]);
    output.exits(1).prints(
        "--gtest_filter=Group.fails\n--\nits own output\n\n/src/unit.cc:12\none is not two",
    );
    output.prints("Failed Tests (1):\n  suite :: bin/UnitTests.py/Group/fails");
    output.prints("Total Discovered Tests: 5").prints("Passed : 3").prints("Skipped: 1");
    assert_eq!(fs::read_dir(project.path("bin")).unwrap().count(), 1);
}

#[test]
fn google_test_shards_do_not_depend_on_the_number_of_cores() {
    let cases = Vec::from_iter((0..64).map(|number| format!("case{number}")));
    let listed = |cores: usize| {
        let project = google_test(&cases.join(" "));
        let text = fs::read_to_string(project.path("lit.cfg.py")).unwrap();
        let machine = format!(
            "os.sched_getaffinity = lambda _: range({cores})\nos.cpu_count = lambda: {cores}\n"
        );
        project.write("lit.cfg.py", machine + &text);
        project.alight(&["run", "--show-tests", "."]).stdout
    };
    assert!(listed(1).contains("bin/UnitTests.py/15/16"));
    assert_eq!(listed(1), listed(48));
}

#[test]
fn google_tests_own_variables_choose_cases_only_in_a_run_that_is_no_shard() {
    let project = google_test("one two");
    let run = |flag| {
        let mut command = project.command(&["run", "--no-gtest-sharding", flag, "."]);
        Output::of(command.env("GTEST_TOTAL_SHARDS", "2").env("GTEST_SHARD_INDEX", "1"))
    };
    let text = fs::read_to_string(project.path("lit.cfg.py")).unwrap();
    project.write("lit.cfg.py", text + "config.environment.update(os.environ)");
    run("-j1").exits(0).prints("Passed: 1").prints("GTEST_SHARD_INDEX is set");
    run("--shard=1/1").exits(0).prints("Passed: 2");
}

#[test]
fn the_cases_of_one_google_test_process_follow_each_other_in_the_time_trace() {
    let project = google_test("one two three");
    project.alight(&["run", "--no-gtest-sharding", "--time-trace-output=t.json", "."]).exits(0);
    let events = read_json(&project, "t.json")["traceEvents"].take();
    let starts = events.as_array().unwrap().iter().map(|event| event["ts"].as_u64().unwrap());
    assert_eq!(Vec::from_iter(starts), [0, 500_000, 1_000_000]);
}

#[test]
fn a_failed_google_test_case_is_annotated_at_its_assertion() {
    let project = google_test("one fails");
    let mut command = project.command(&["run", "."]);
    Output::of(command.env("GITHUB_ACTIONS", "true").env("GITHUB_WORKSPACE", "/src"))
        .exits(1)
        .prints("::error file=unit.cc,line=12,")
        .prints("/Group/fails::one is not two\n");
}

#[test]
fn a_google_test_program_that_fails_outside_its_cases_fails_the_run() {
    for (cases, message) in [
        ("crashes", "shard JSON output does not exist"),
        ("leaks", "Failed Tests (1):\n  suite :: bin/UnitTests.py/0/1"),
        ("unlisted", "failed_to_discover_tests_from_gtest"),
    ] {
        google_test(cases).alight(&["run", "-v", "."]).exits(1).prints(message);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn bisect_reads_a_subclass_with_its_own_shell_and_substitutions() {
    let project = suite(
        "class Format(lit.formats.ShTest): pass\nconfig.test_format = Format(True, [('%say', 'echo')])",
        &[("t.test", "RUN: %say $((1 + 1)) | FileCheck %s\nCHECK: {{^}}2")],
    );
    project.alight(&["bisect", "t.test"]).exits(0).prints("not the suite's own Python format");
}

#[test]
fn update_resolves_conflicts_in_a_test_that_a_subclass_listed() {
    let test = "; NOTE: Assertions have been autogenerated by utils/update_test_checks.py\n\
        ; RUN: opt -S %s | FileCheck %s\ndefine i8 @f() {\n\
        <<<<<<< ours\n; CHECK: a\n=======\n; CHECK: b\n>>>>>>> theirs\n  ret i8 1\n}\n";
    let format = "class Format(lit.formats.ShTest): pass\nconfig.test_format = Format()";
    let project = suite(format, &[("t.test", test)]);
    project.write_script("bin/opt", &format!("exec '{ALIGHT}' opt \"$@\""));
    project.alight(&["update", "--path=bin", "."]).exits(0).prints("Updated 1 file");
    project.alight(&["run", "--path=bin", "."]).exits(0);
}
