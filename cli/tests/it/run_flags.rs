//! lit's command line: selection, order, overrides, early stops and output levels.

use std::fs;

use crate::project::{Output, Project, not_found};

fn suite() -> Project {
    Project::new(&[
        ("lit.toml", "name = 's'"),
        ("a.test", "RUN: true"),
        ("b.test", "RUN: false"),
        ("c.test", "XFAIL: *\nRUN: false"),
        ("d.test", "UNSUPPORTED: true || !x{{86.*}}\nRUN: true"),
    ])
}

/// The result lines of a run on one worker, as `CODE name`, the suite's name and the suffix left out.
pub fn results(output: &Output) -> String {
    let result = |line: &str| {
        let (code, rest) = line.split_once(": s :: ").filter(|_| line.ends_with(')'))?;
        Some(format!("{code} {}", rest.split_once(".test")?.0))
    };
    Vec::from_iter(output.stdout.lines().filter_map(result)).join(", ")
}

fn run(project: &Project, flags: &str) -> Output {
    project.alight(&Vec::from_iter("run -j1 .".split(' ').chain(flags.split_whitespace())))
}

#[test]
fn flags_choose_tests_and_override_expectations() {
    let project = suite();
    for (flags, expected) in [
        ("", "PASS a, FAIL b, XFAIL c, UNSUPPORTED d"),
        ("--filter [AB]\\. --filter-out (?<=\\s)b", "PASS a"),
        ("--max-tests 2", "PASS a, FAIL b"),
        ("--xfail a.test;b.test --xfail-not c.test", "XPASS a, XFAIL b, FAIL c, UNSUPPORTED d"),
        ("--exclude-xfail --xfail=b.test", "PASS a, EXCLUDED b, EXCLUDED c, UNSUPPORTED d"),
        ("--unsupported b.test --unsupported-not d.test", "PASS a, UNSUPPORTED b, XFAIL c, PASS d"),
        ("--no-execute", "PASS a, PASS b, XPASS c, UNSUPPORTED d"),
        ("--max-fail 1", "PASS a, FAIL b"),
        ("--num-shards 2 --run-shard 2", "FAIL b, UNSUPPORTED d"),
        (
            "-i -vv --echo-all-commands --no-indirectly-run-check --threads=1 --max-tests=1",
            "PASS a",
        ),
    ] {
        assert_eq!(
            results(&run(&project, &format!("--order=lexical {flags}"))),
            expected,
            "{flags}"
        );
    }
}

#[test]
fn variables_and_argument_files_add_to_the_command_line() {
    let project = suite();
    project.write("outer", "\u{feff}--xfail\r\ns :: b.test\r\n@inner\r\n");
    project.write("inner", "--max-tests=2");
    let with = |name: &str, value: &str, flag: &str| {
        Output::of(project.command(&["run", "-j1", "--order=lexical", flag, "."]).env(name, value))
    };
    assert_eq!(results(&with("LIT_OPTS", "--filter ':: b'", "--filter=a")), "FAIL b");
    assert_eq!(results(&with("LIT_FILTER", "b.test", "--filter=a.test")), "PASS a");
    assert_eq!(results(&with("LIT_FILTER_OUT", "a.test", "@outer")), "XFAIL b, XFAIL c");
    assert_eq!(results(&with("LIT_XFAIL", "a.test", "--max-tests=1")), "XPASS a");
    with("LIT_OPTS", "'open", "-v").exits(2).prints("LIT_OPTS");
    project.write("inner", "@outer");
    run(&project, "@outer").exits(2).prints("nested more than");
}

#[test]
fn the_last_output_flag_wins() {
    let project = suite();
    for (flags, result_lines, logs) in [
        ("", 4, 0),
        ("-v", 4, 1),
        ("-a", 4, 4),
        ("-sv", 1, 1),
        ("-a -s", 1, 1),
        ("-s -a", 4, 4),
        ("-v -q", 1, 0),
        ("-q -v", 1, 1),
        ("-a --print-result-after=off", 0, 0),
        ("--print-result-after=off --test-output=failed", 1, 1),
    ] {
        let output = run(&project, flags);
        let rules = output.stdout.lines().filter(|line| *line == "*".repeat(20)).count();
        // One more rule starts the summary's list of failures.
        assert_eq!(
            (output.stdout.matches(" of 4)\n").count(), rules - 1),
            (result_lines, logs),
            "{flags}"
        );
    }
}

#[test]
fn the_summary_lists_what_is_asked_for() {
    let project = suite();
    run(&project, "--show-xfail --show-excluded --filter-out a.test --ignore-fail")
        .exits(0)
        .prints("Expectedly Failed Tests (1):\n  s :: c.test\n")
        .prints("Excluded Tests (1):\n  s :: a.test\n")
        .prints("Exiting with status 0 instead of 1");
    run(&project, "-r").exits(1).prints("Failed Tests (1):\n  b.test\n");
    run(&project, "--time-tests=2").prints("Slowest Tests (2 of 4):").prints("Test Times (4):");
    assert!(!run(&project, "-q").stdout.contains("Testing Time"));
}

#[test]
fn listings_run_nothing() {
    let project = suite();
    run(&project, "--show-tests")
        .exits(0)
        .prints("-- Available Tests --\n  s :: a.test\n  s :: b.test\n");
    run(&project, "--show-suites").exits(0).prints("  s - 4 tests\n");
    assert_eq!(run(&project, "--show-used-features").stdout, "true x{{86.*}}\n");
    assert!(!project.path("Output").exists());
}

#[test]
fn failures_run_first_and_then_the_slowest() {
    let project = suite();
    project
        .write(".lit_test_times.txt", "1 a.test\r\n9 gone.test\n-2e-3 d.test\n3.0e+00 c.test\n4.");
    let output = run(&project, "");
    assert_eq!(results(&output), "UNSUPPORTED d, XFAIL c, PASS a, FAIL b");
    output.prints(".lit_test_times.txt:5: malformed timing data");
    let times = fs::read_to_string(project.path(".lit_test_times.txt")).unwrap();
    assert_eq!(times.lines().nth(1), Some("9.000000e+00 gone.test"));
    assert_eq!(results(&run(&project, "--filter-failed")), "FAIL b");
    project.write("b.test", "RUN: true");
    run(&project, "--skip-test-time-recording").exits(0);
    assert_eq!(results(&run(&project, "--filter-failed")), "PASS b");
    run(&project, "--filter-failed")
        .exits(2)
        .prints("filter did not match any tests (of 4 discovered)");
    run(&project, "--filter-failed --allow-empty-runs").exits(0);
}

#[test]
fn a_shuffled_run_has_every_test_in_another_order() {
    let project = Project::new(&[("lit.toml", "name = 's'")]);
    (10..40).for_each(|number| project.write(&format!("{number}.test"), "RUN: :"));
    let (shuffled, lexical) =
        (results(&run(&project, "--shuffle")), results(&run(&project, "--order=lexical")));
    let mut sorted = Vec::from_iter(shuffled.split(", "));
    sorted.sort();
    assert_eq!(sorted.join(", "), lexical);
    assert_ne!(shuffled, lexical);
}

#[test]
fn the_runs_time_limit_ends_a_running_test() {
    let project = Project::new(&[("lit.toml", "name = 's'"), ("a.test", "RUN: sleep 600")]);
    run(&project, "--max-time=1")
        .exits(0)
        .prints("reached timeout, skipping remaining tests")
        .prints("Skipped: 1");
}

#[test]
fn retries_can_be_given_to_every_test() {
    run(&suite(), "--max-retries-per-test=2 --filter=b.test").prints("(1 of 1, 3 of 3 attempts)");
}

#[test]
#[cfg(unix)]
fn valgrind_wraps_a_bash_script() {
    let project =
        Project::new(&[("lit.toml", "name = 's'\nshell = 'bash'"), ("a.test", "RUN: true")]);
    // `echo` stands in for Valgrind, and shows what it was given.
    std::os::unix::fs::symlink("/bin/echo", project.path("valgrind")).unwrap();
    run(&project, "-a --path . --vg --vg-leak --vg-arg=--xml=no")
        .prints("--error-exitcode=123 --leak-check=full --xml=no /");
}

#[test]
fn bad_arguments_are_refused_by_name() {
    let project = suite();
    for (flags, message) in [
        ("--max-failures=0", "argument --max-failures: requires positive integer, but found '0'"),
        ("--filter=(", "argument --filter: invalid regex '('"),
        ("--time-tests=none", "argument --time-tests: requires positive integer"),
        ("--run-shard=1", "must be used together"),
        ("--shard=3/2", "argument --shard: requires 'auto' or INDEX/COUNT"),
        ("--single-process", "'--single-process'"),
        ("@absent", &format!("absent: {}", not_found())),
    ] {
        run(&project, flags).exits(2).prints(message);
    }
}

#[test]
fn under_lits_name_messages_are_lits() {
    let project = suite();
    let program = project.link_alight("llvm-lit");
    let lit = |args: &[&str]| Output::of(&mut project.program(&program, args));
    lit(&["--version"]).exits(0).prints("lit 23.");
    lit(&["--help"]).exits(0).prints("usage: lit [-h]");
    lit(&["-s", "--num-shards=3", "--run-shard=1", "."])
        .exits(0)
        .prints("llvm-lit: note: Selecting shard 1/3 = size 2/4 = tests #(3*k)+1 = [1, 4]")
        .prints("Testing:  0.. 10.. 20.. 30.. 40.. 50.. 60.. 70.. 80.. 90.. \n");
}
