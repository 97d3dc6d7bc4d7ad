//! Suites that are configured in Python.

use std::fs;

use crate::project::{Output, Project, not_found};

const PLAIN: &str = "import lit
config.name = 'suite'
config.suffixes = ['.test']
config.test_format = lit.formats.ShTest()
";

/// A suite whose `lit.cfg.py` goes on with `settings`.
pub fn suite(settings: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.write("lit.cfg.py", format!("{PLAIN}{settings}\n"));
    project
}

/// Runs with a time limit that grows until the test gets as far as writing `file`, which a busy
/// machine may keep it from at first.
pub fn until_reached(
    project: &Project,
    file: &str,
    first: u32,
    run: impl Fn(u32) -> Output,
) -> Output {
    let mut outputs = (0..10).map(|round| run(first << round));
    outputs.find(|_| project.path(file).exists()).expect("the test never writes the file")
}

#[test]
fn a_local_configuration_changes_a_copy_of_its_live_parent() {
    let project = suite(
        "config.flavours = ['root']\nconfig.describe = lambda words: '+'.join(words)",
        &[
            ("lit.local.cfg", "config.flavours.append('top')"),
            ("a/lit.local.cfg", "config.flavours.append('a')"),
            (
                "a/deep/lit.local.cfg.py",
                "config.substitutions.append(('%f', config.describe(config.root.flavours)))",
            ),
            ("a/deep/t.test", "RUN: echo %f | FileCheck %s\nCHECK: {{^}}root+top+a{{$}}"),
            ("b/lit.local.cfg", "config.environment['F'] = config.describe(config.flavours)"),
            ("b/t.test", "RUN: env | FileCheck %s\nCHECK: {{^}}F=root+top{{$}}"),
            ("c/lit.local.cfg", "config.unsupported = True\nsys.exit()\nraise Exception()"),
            ("c/t.test", "RUN: false"),
        ],
    );
    let output = project.alight(&["run", "."]);
    output.exits(0).prints("PASS: suite :: a/deep/t.test").prints("PASS: suite :: b/t.test");
    output.prints("UNSUPPORTED: suite :: c/t.test");
}

#[test]
fn a_site_configuration_leads_to_the_sources_and_their_nested_suites() {
    let project = Project::new(&[
        (
            "build/lit.site.cfg.py",
            "config.word = lit_config.substitute('%(word)s')
config.test_exec_root = os.path.dirname(__file__)
lit_config.load_config(config, os.path.join(config.test_exec_root, '../src/lit.cfg.py'))",
        ),
        (
            "src/lit.cfg.py",
            &format!(
                "{PLAIN}config.test_source_root = os.path.dirname(__file__)
config.substitutions.append(('%word', config.word))"
            ),
        ),
        ("src/t.test", "RUN: echo %word > %t"),
        ("src/inner/lit.cfg", &PLAIN.replace("'suite'", "'inner'")),
        ("src/inner/t.test", "RUN: true"),
    ]);
    let output = project.alight(&["run", "-Dword=hello", "build"]);
    output.exits(0).prints("PASS: suite :: t.test").prints("PASS: inner :: t.test");
    assert_eq!(fs::read_to_string(project.path("build/Output/t.test.tmp")).unwrap(), "hello\n");
    project.alight(&["run", "build"]).exits(2).prints("use '--param=word=VALUE'");
}

#[test]
fn an_exception_shows_its_file_line_and_traceback() {
    let project = suite("", &[("d/lit.local.cfg", "def probe():\n    return 1 / 0\n\nprobe()\n")]);
    let output = project.alight(&["run", "."]);
    output.exits(2).prints("d/lit.local.cfg:2: fatal:").prints("line 4, in <module>");
    output.prints("ZeroDivisionError");
    assert!(!output.stderr.contains("TestingConfig.py"), "{}", output.stderr);

    project.write("d/lit.local.cfg", "\nif True\n");
    project
        .alight(&["run", "."])
        .exits(2)
        .prints("d/lit.local.cfg:2: fatal:")
        .prints("SyntaxError");
}

#[test]
fn a_reported_error_or_a_dead_interpreter_stops_the_run() {
    for (settings, message) in [
        ("lit_config.error('no compiler')", "lit.cfg.py:5: error: no compiler"),
        ("lit_config.fatal('no compiler')", "lit.cfg.py:5: fatal: no compiler"),
        ("os._exit(0)", "lit.cfg.py: Python ended unexpectedly"),
        ("config.test_retry_attempts = 'two'", "\"two\""),
    ] {
        let output = suite(settings, &[("t.test", "RUN: true")]).alight(&["run", "."]);
        output.exits(2).prints(message);
        assert!(!output.stdout.contains("PASS"), "{settings}");
    }
}

#[test]
fn a_configuration_may_be_saved_with_a_mark_and_windows_line_ends() {
    let project = Project::new(&[("t.test", "RUN: true")]);
    project.write("lit.cfg", format!("\u{feff}{}", PLAIN.trim_end().replace('\n', "\r\n")));
    project.alight(&["run", "."]).exits(0).prints("PASS: suite :: t.test");
}

#[test]
fn a_configuration_may_print_and_clean_up_after_the_run() {
    let project = suite(
        "import atexit, tempfile
print('{\"return\": null}')
config.keep = tempfile.TemporaryDirectory(dir='.')
config.substitutions.append(('%keep', os.path.abspath(config.keep.name)))
atexit.register(lambda: open('ended', 'w').close())",
        &[("t.test", "RUN: test -d %keep\nRUN: not test -e ended")],
    );
    project.alight(&["run", "t.test"]).exits(0).prints("{\"return\": null}");
    assert!(project.path("ended").exists());
}

#[test]
fn substitutions_are_ordered_regexes_that_may_capture_and_recurse() {
    let project = suite(
        r"config.substitutions += [
    ('%inner', 'in'),
    ('%outer', '%inner-out'),
    (r'<(\w+)>', SubstituteCaptures(r'\1\1')),
    ('%slash', r'a\1'),
]
config.recursiveExpansionLimit = 3",
        &[(
            "t.test",
            "RUN: echo '%outer <ab> %slash' | FileCheck %s\nCHECK: {{^}}in-out abab a\\1{{$}}",
        )],
    );
    project.alight(&["run", "-v", "."]).exits(0);
}

#[test]
fn a_value_that_is_no_string_costs_only_the_tests_that_run() {
    let project = suite(
        "config.substitutions.append(('%tool', None))",
        &[("runs.test", "RUN: true"), ("skips.test", "REQUIRES: tool\nRUN: %tool")],
    );
    let output = project.alight(&["run", "-v", "."]);
    output.prints("UNRESOLVED: suite :: runs.test").prints("must be a string, not None");
    output.exits(1).prints("UNSUPPORTED: suite :: skips.test");
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn each_generation_can_ask_for_bash_and_a_timeout() {
    for settings in [
        "config.test_format = lit.formats.ShTest(True)\nlit_config.maxIndividualTestTime",
        "config.test_format = lit.formats.ShTest(True, force_execute_external=True)\nconfig.maxIndividualTestTime",
    ] {
        let script = "RUN: test $((1 + 1)) = 2 && test -d %T && touch here && sleep 600";
        let settings = format!("{settings} = int(lit_config.params['limit'])");
        let project = suite(&settings, &[("t.test", script)]);
        let run = |seconds| project.alight(&["run", &format!("-Dlimit={seconds}"), "."]);
        until_reached(&project, "here", 1, run).exits(1).prints("TIMEOUT: suite :: t.test");
    }
}

#[test]
fn features_limit_which_tests_run() {
    let project = suite(
        "config.available_features |= {'gpu', 'cpu'}\nconfig.limit_to_features.add('gpu')",
        &[("gpu.test", "REQUIRES: gpu\nRUN: true"), ("cpu.test", "REQUIRES: cpu\nRUN: false")],
    );
    let output = project.alight(&["run", "."]);
    output.exits(0).prints("PASS: suite :: gpu.test").prints("UNSUPPORTED: suite :: cpu.test");
}

#[test]
fn only_lit_15_takes_part_of_the_triple_for_a_feature() {
    let project = suite(
        "config.target_triple = 'x86_64-linux-gnu'",
        &[("t.test", "XFAIL: linux\nRUN: false")],
    );
    project.alight(&["run", "t.test"]).exits(1);
    Output::of(project.command(&["run", "t.test"]).env("ALIGHT_LIT_VERSION", "15"))
        .exits(0)
        .prints("XFAIL");
    project.write("llvm/utils/lit/lit/__init__.py", "__versioninfo__ = (15, 0, 7)");
    project.alight(&["run", "t.test"]).exits(0).prints("XFAIL");
}

#[test]
fn standalone_tests_run_only_when_named() {
    let project =
        suite("config.standalone_tests = True\nconfig.suffixes = []", &[("t.any", "RUN: true")]);
    project.alight(&["run", "t.any"]).exits(0).prints("PASS: suite :: t.any");
    project.alight(&["run", "."]).exits(2);
}

#[test]
fn a_parallelism_group_keeps_its_tests_apart() {
    // The first to start keeps the lock until a later test, of no group, has run.
    let alone = "RUN: sh -c 'mkdir lock' && sh -c 'until test -e later/ran; do sleep 0.01; done' && rm -r lock";
    for group in ["'device'", "lambda test: 'device'"] {
        let settings = format!(
            "config.parallelism_group = {group}\nlit_config.parallelism_groups['device'] = 1"
        );
        let project = suite(&settings, &[("a.test", alone), ("b.test", alone), ("c.test", alone)]);
        project.write("later/lit.local.cfg", "config.parallelism_group = None");
        project.write("later/d.test", "RUN: touch ran");
        project.alight(&["run", "-v", "-j4", "--order=lexical", "."]).exits(0).prints("Passed: 4");
    }
}

#[test]
fn lit_llvm_finds_tools_and_features() {
    let project = suite(
        "import lit.llvm
from lit.llvm.subst import FindTool, ToolSubst
config.llvm_tools_dir = os.path.join(os.path.dirname(__file__), 'bin')
config.host_triple = config.target_triple = 'arm64-apple-darwin'
config.llvm_use_sanitizer = 'Address;Undefined'
lit.llvm.initialize(lit_config, config)
llvm = lit.llvm.llvm_config
llvm.use_default_substitutions()
llvm.add_tool_substitutions(['opt', ToolSubst('%llc', FindTool('llc'), extra_args=['-O2'])])
assert not llvm.add_tool_substitutions([ToolSubst('x', 'y'), ToolSubst('gone', unresolved='break')])
llvm.with_environment('LIST', os.pathsep.join('ab'))
llvm.with_environment('LIST', ['c', 'b/'], append_path=True)",
        &[
            ("bin/FileCheck", ""),
            ("bin/not", ""),
            ("bin/count", ""),
            ("bin/opt", ""),
            ("t.test", "REQUIRES: native, shell || system-windows, asan, ubsan, target-aarch64, target={{arm64.*}}, !target-arm
RUN: echo opt -opt opt.ll %llc x > %t && env >> %t
RUN: FileCheck %s < %t
CHECK: {{^.+[^a-z]bin.opt}} -opt opt.ll my-llc -O2 x{{$}}
CHECK: {{^}}LIST={{c.b.a$}}"),
        ],
    );
    let output = project.alight(&["run", "-v", "-Dllc=my-llc", "."]);
    output.exits(0).prints("PASS: suite :: t.test").prints("Built-ins stood in for FileCheck");
}

#[test]
fn a_missing_internal_is_named() {
    for (settings, name) in [
        ("import lit.ShUtil", "lit.ShUtil"),
        ("lit.TestRunner._executeShCmd", "lit.TestRunner._executeShCmd"),
    ] {
        suite(settings, &[])
            .alight(&["run", "."])
            .exits(2)
            .prints(&format!("{name} is not part of Alight's lit package"));
    }
}

#[test]
fn python_is_needed_only_without_a_lit_toml() {
    let project = suite("", &[("t.test", "RUN: :")]);
    let without_python =
        || Output::of(project.command(&["run", "."]).env("PATH", project.path("nothing")));
    without_python().exits(2).prints("lit.cfg.py: this file needs Python");
    project.write("lit.toml", "name = 'native'");
    without_python().exits(0).prints("PASS: native :: t.test");
}

#[test]
fn a_damaged_cache_is_repaired() {
    let project = suite("", &[("t.test", "RUN: true")]);
    let run = || {
        Output::of(project.command(&["run", "t.test"]).env("XDG_CACHE_HOME", project.path("cache")))
    };
    run().exits(0);
    let package =
        fs::read_dir(project.path("cache/alight")).unwrap().next().unwrap().unwrap().path();
    fs::write(package.join("lit/util.py"), "raise Exception()").unwrap();
    fs::remove_file(package.join("lit/Test.py")).unwrap();
    run().exits(0);
}

#[test]
fn a_launcher_maps_sources_to_their_site_configuration() {
    let project = Project::new(&[
        ("llvm-lit", "import os, sys
sys.path.insert(0, 'its-own-lit')
from lit.main import main
main({'mode': 'debug', 'other': 'kept', 'config_map': {os.path.abspath('src/lit.cfg.py'): 'build/lit.site.cfg.py'}})"),
        ("its-own-lit/lit/__init__.py", "raise Exception()"),
        ("src/lit.cfg.py", "lit_config.fatal('not configured')"),
        ("src/t.test", "RUN: true"),
        ("build/lit.site.cfg.py", &format!("{PLAIN}config.name = lit_config.substitute('%(mode)s-%(other)s')")),
        ("quits.py", "import sys\nsys.exit(7)"),
    ]);
    let output = project.alight(&["launch", "llvm-lit", "-Dmode=release", "src/t.test"]);
    output.exits(0).prints("PASS: release-kept :: t.test");
    project.alight(&["launch", "quits.py", "--help"]).exits(7);
    project
        .alight(&["launch", "absent.py"])
        .exits(2)
        .prints(&format!("absent.py: {}", not_found()));
}

#[test]
fn a_launcher_goes_on_only_after_a_run_that_succeeds() {
    let script = "import lit.main, sys
for name in sys.argv[1:]:
    sys.argv[1:] = [name]
    lit.main.main()
sys.exit('all done')";
    let project = suite(
        "",
        &[
            ("each.py", script),
            ("a.test", "RUN: true"),
            ("b.test", "RUN: true"),
            ("bad.test", "RUN: false"),
        ],
    );
    let output = project.alight(&["launch", "each.py", "a.test", "b.test"]);
    output
        .exits(1)
        .prints("PASS: suite :: a.test")
        .prints("PASS: suite :: b.test")
        .prints("all done");
    let output = project.alight(&["launch", "each.py", "bad.test", "b.test"]);
    assert!(!output.exits(1).stdout.contains("b.test") && !output.stderr.contains("all done"));
}

#[test]
fn before_lit_20_every_substitution_is_a_regex_template() {
    let project = suite(
        r"config.substitutions.append((r'%twice\((\w+)\)', r'\1\1\t\\'))",
        &[("t.test", "RUN: echo '%twice(ab)' > %S/out")],
    );
    for (release, text) in [("19", "abab\t\\\n"), ("20", "\\1\\1\\t\\\\\n")] {
        Output::of(project.command(&["run", "."]).env("ALIGHT_LIT_VERSION", release)).exits(0);
        assert_eq!(fs::read_to_string(project.path("out")).unwrap(), text);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn the_summary_names_the_stand_in_under_real_bash() {
    let test = "RUN: echo $((1 + 1)) | FileCheck %s\nCHECK: 2";
    let project = suite("config.test_format = lit.formats.ShTest(True)", &[("t.test", test)]);
    project.alight(&["run", "."]).exits(0).prints("Built-ins stood in for FileCheck");
}
