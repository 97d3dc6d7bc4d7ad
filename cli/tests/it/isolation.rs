//! A test sees nothing of another run, and none of the runner's own trouble.

use std::fs;
use std::process::Stdio;

use crate::project::{Output, Project};
use crate::system::wait_for;

fn suite(test: &str) -> Project {
    Project::new(&[("lit.toml", ""), ("a.test", test)])
}

#[test]
fn files_from_an_earlier_run_are_gone() {
    let project = suite(
        "RUN: ls Output | FileCheck %s --match-full-lines --implicit-check-not=tmp\n\
         CHECK: a.test.tmpl.test.tmp.out\nCHECK: b.test.tmp",
    );
    for stale in ["a.test.tmp", "a.test.tmp2", "a.test.tmp.dir/deep/file", "kept/file"] {
        project.write(&format!("Output/{stale}"), "");
    }
    alight_process::make_link(
        &project.path("Output/kept"),
        &project.path("Output/a.test.tmp.link"),
    )
    .unwrap();
    #[cfg(unix)]
    project.set_mode("Output/a.test.tmp.dir/deep", 0o000);
    for others in
        ["a.test.tmpl.test", "Output/a.test.tmpl.test.tmp.out", "Output/b.test.tmp", "a.test.tmp"]
    {
        project.write(others, "");
    }
    project.alight(&["run", "a.test"]).exits(0);
    assert!(project.path("Output/kept/file").exists());
}

#[test]
fn update_and_bisect_start_clean_too() {
    for command in ["update", "bisect"] {
        let project =
            suite("RUN: echo new >> %t\nRUN: FileCheck %s < %t\nCHECK-NOT: old\nCHECK: new\n");
        project.write("Output/a.test.tmp", "old\n");
        project.alight(&[command, "a.test"]).exits(0);
        assert_eq!(project.read("Output/a.test.tmp"), b"new\n");
    }
}

#[test]
fn a_python_formats_own_choice_of_files_starts_clean() {
    let format = "import lit.formats, lit.TestRunner as run\n\
        class Own(lit.formats.FileBasedTest):\n  def execute(self, test, lit_config):\n    \
        base = test.getExecPath() + '.dir/t'\n    \
        open(base + '.tmp.prepared', 'w').close()\n    \
        paths = run.getDefaultSubstitutions(test, os.path.dirname(base), base)\n    \
        script = run.applySubstitutions(['test -e %t.prepared', 'not test -e %t.stale'], paths)\n    \
        return run._runShTest(test, lit_config, False, script, base)\n\
        config.name, config.suffixes, config.test_format = 's', ['.test'], Own()";
    let files = [("lit.cfg.py", format), ("a.test", ""), ("a.test.dir/t.tmp.stale", "")];
    let project = Project::new(&files);
    let stale =
        fs::File::options().write(true).open(project.path("a.test.dir/t.tmp.stale")).unwrap();
    stale.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 20)).unwrap();
    drop(stale);
    project.alight(&["run", "-v", "a.test"]).exits(0);
}

#[test]
fn a_large_folder_is_followed_as_it_changes() {
    // Each test leaves a stale file for the next, long after the folder was first read.
    let project = Project::new(&[("lit.toml", "")]);
    for number in 1000..1300 {
        let next = number + 1;
        let test = format!("RUN: not cat %t.left\nRUN: echo > Output/{next}.test.tmp.left");
        project.write(&format!("{number}.test"), test);
        project.write(&format!("Output/other{number}"), "");
    }
    project.alight(&["run", "-j1", "--order=lexical", "."]).exits(0).prints("Passed: 300");
}

#[test]
fn two_runs_take_turns_at_a_test() {
    let wait = "sh -c 'touch started; until test -e go; do sleep 0.01; done'";
    let project =
        suite(&format!("RUN: echo a >> %t\nRUN: {wait}\nRUN: count 1 < %t && cat %t | count 1"));
    project.write("0.test", "RUN: touch second");
    let start = |args: &[&str]| project.command(args).stdout(Stdio::null()).spawn().unwrap();
    let mut first = start(&["run", "a.test"]);
    wait_for("the first run", || project.path("started").exists());
    let mut second = start(&["run", "-j2", "."]);
    wait_for("the second run", || project.path("second").exists());
    // Too short a wait could only hide a fault, and never fail the test.
    std::thread::sleep(std::time::Duration::from_millis(200));
    project.write("go", "");
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
}

#[test]
fn a_test_may_run_alight_on_itself() {
    let project = suite(
        "RUN: echo kept > %t && alight bisect %s --run-line 2 && grep kept %t\nRUN: echo a | FileCheck %s\nCHECK: a",
    );
    project.alight(&["run", "-v", "--timeout=60", "."]).exits(0);
}

#[test]
#[cfg(target_os = "linux")]
fn killing_the_runners_group_ends_the_tests_and_removes_their_folder() {
    use std::os::unix::process::CommandExt;
    let daemon = "RUN: setsid -f sh -c 'echo $$ > d && mv d daemon && exec sleep 60'";
    let child = "RUN: sh -c 'sleep 60 & echo $! > c && mv c child && wait'";
    let project = suite(&format!("{daemon}\n{child}"));
    fs::create_dir(project.path("tmp")).unwrap();
    let mut command = project.command(&["run", "a.test"]);
    command.env("TMPDIR", project.path("tmp")).stdout(Stdio::null()).process_group(0);
    let mut runner = command.spawn().unwrap();
    wait_for("the test", || ["daemon", "child"].iter().all(|file| project.path(file).exists()));
    let group = rustix::process::Pid::from_child(&runner);
    rustix::process::kill_process_group(group, rustix::process::Signal::KILL).unwrap();
    runner.wait().unwrap();
    for file in ["daemon", "child"] {
        crate::system::assert_ends(str::from_utf8(&project.read(file)).unwrap());
    }
    wait_for("the folder to go", || fs::read_dir(project.path("tmp")).unwrap().count() == 0);
}

#[test]
#[cfg_attr(windows, ignore = "needs ulimit")]
fn few_descriptors_change_no_verdict() {
    let project = Project::new(&[("lit.toml", "")]);
    for number in 0..60 {
        let slow = "RUN: sleep 0.02 | tr a b | tr a b | tr a b\nCHECK: a\n";
        project.write(
            &format!("pass{number}.test"),
            format!("{slow}RUN: echo a | tr b c | FileCheck %s"),
        );
        project
            .write(&format!("fail{number}.test"), format!("{slow}RUN: echo a | not FileCheck %s"));
        project.write(&format!("xpass{number}.test"), format!("{slow}XFAIL: *"));
    }
    for limit in ["ulimit -n 100", "ulimit -Sn 40"] {
        let output = project.limited(limit, &["run", "-j180", "--timeout=600", "."]);
        let totals = output.stdout.lines().filter(|line| line.ends_with("%)"));
        let totals = Vec::from_iter(totals.map(|line| line.replace(' ', "")));
        let thirds =
            ["Passed", "Failed", "UnexpectedlyPassed"].map(|it| format!("{it}:60(33.33%)"));
        assert_eq!(totals, thirds, "{limit}: {}", output.stdout);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs ulimit")]
fn commands_get_the_limit_on_descriptors_that_the_runner_was_given() {
    let project = suite("RUN: sh -c 'ulimit -Sn' | FileCheck %s --match-full-lines\nCHECK: 77");
    project.limited("ulimit -Sn 77", &["run", "."]).exits(0);
}

#[test]
#[cfg_attr(windows, ignore = "needs ulimit")]
fn a_pipeline_that_can_never_have_its_descriptors_is_no_failure_of_its_own() {
    let project = suite(&format!("XFAIL: *\nRUN: true{}", " | tr a b".repeat(40)));
    project
        .limited("ulimit -n 50", &["run", "."])
        .exits(1)
        .prints("UNRESOLVED")
        .prints("run short");
}

#[test]
fn a_missing_temporary_folder_is_one_error_before_any_test() {
    let project = suite("RUN: touch ran");
    for command in ["run", "update", "bisect"] {
        let output = Output::of(
            project
                .command(&[command, "a.test"])
                .envs(["TMPDIR", "TMP"].map(|it| (it, "/none/such"))),
        );
        output.prints("/none/such").prints(": cannot make a temporary folder");
        assert_eq!((output.stderr.lines().count(), &*output.stdout), (1, ""), "{output:?}");
        assert!(output.code != Some(0) && !project.path("ran").exists());
    }
}
