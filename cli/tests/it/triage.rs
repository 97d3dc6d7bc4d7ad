//! Which failures are a change's own: `--baseline`, `--quarantine`, `--repeat` and `merge --retry`.

use std::fs;

use crate::project::{Output, Project};
use crate::python_configs::suite;
use crate::reports::read_json;

fn printing(text: &str) -> String {
    format!("RUN: echo {text} | FileCheck %s\nCHECK: total 1\n")
}

/// Fails the first time that it runs, and every other time after that.
const ALTERNATES: &str = "RUN: sh -c 'test -e seen && rm seen && exit 0; touch seen; false'";

/// `old.json` is its report from before a change.
fn changed_suite() -> Project {
    let project = Project::new(&[("lit.toml", "name = 's'"), ("pass.test", "RUN: true")]);
    let tests = [
        ("new", "total 1", "total 2"),
        ("changed", "total 2", "total 3"),
        ("still", "total 2", "total 2"),
        ("fixed", "total 2", "total 1"),
    ];
    tests.iter().for_each(|(name, old, _)| project.write(&format!("{name}.test"), printing(old)));
    project.alight(&["run", "-o", "old.json", "."]).exits(1);
    // The lines move, which changes no cause.
    tests.iter().for_each(|(name, _, new)| {
        project.write(&format!("{name}.test"), format!("\n\n{}", printing(new)))
    });
    project
}

fn standings(project: &Project, report: &str) -> Vec<String> {
    let tests = read_json(project, report)["tests"].take();
    let standing = |test: &serde_json::Value| {
        Some(format!("{} {}", test["name"].as_str()?, test["alight"]["standing"].as_str()?))
    };
    let mut found = Vec::from_iter(tests.as_array().unwrap().iter().filter_map(standing));
    found.sort();
    found
}

#[test]
fn a_baseline_sorts_results_in_run_and_merge() {
    let project = changed_suite();
    project.alight(&["run", "-o", "plain.json", "."]).exits(1);
    for args in [["run", "."], ["merge", "plain.json"]] {
        let output =
            project.alight(&[&args[..], &["--baseline=old.json", "-o", "now.json"]].concat());
        output
            .exits(1)
            .prints("Against the baseline: 1 new, 1 changed in cause, 1 fixed, 1 still failing.");
        output
            .prints("New Failures (1):\n  s :: new.test")
            .prints("Fixed Tests (1):\n  s :: fixed.test");
        assert_eq!(
            standings(&project, "now.json"),
            [
                "s :: changed.test changed",
                "s :: fixed.test fixed",
                "s :: new.test new",
                "s :: still.test still-failing"
            ]
        );
    }
    for (filter, status) in [("still|fixed|pass", 0), ("changed", 1), ("new", 1)] {
        project
            .alight(&["run", "--baseline=old.json", "--filter", filter, "-o", "part.json", "."])
            .exits(status);
        project.alight(&["merge", "part.json"]).exits(status);
    }
    project.alight(&["run", "--baseline=absent.json", "."]).exits(2).prints("absent.json");
}

#[test]
fn a_second_mismatch_is_a_change_and_another_checkout_is_not() {
    let test = |second| {
        format!(
            "RUN: echo -e '%s a\\nf\\nx 2\\ng\\nx {second}' | FileCheck %s\nCHECK: {{{{^}}}}b\nCHECK-LABEL: {{{{^}}}}f\nCHECK-NEXT: x 1\nCHECK-LABEL: {{{{^}}}}g\nCHECK-NEXT: x 1\n"
        )
    };
    let old = Project::new(&[("lit.toml", "name = 's'"), ("a.test", &test(1))]);
    old.alight(&["run", "-o", "old.json", "."]).exits(1);
    for (second, status) in [(1, 0), (2, 1)] {
        let new = Project::new(&[("lit.toml", "name = 's'"), ("a.test", &test(second))]);
        new.alight(&["run", "--baseline", old.path("old.json").to_str().unwrap(), "."])
            .exits(status);
    }
}

#[test]
fn known_failures_do_not_stop_a_run_early() {
    let project = changed_suite();
    project.write("z.test", "RUN: false");
    let args = [
        "run",
        "-j1",
        "--order=lexical",
        "--max-failures=1",
        "--baseline=old.json",
        "still.test",
        "z.test",
    ];
    project.alight(&args).exits(1).prints("New Failures (1):\n  s :: z.test");
}

#[test]
fn github_annotates_only_what_fails_the_run() {
    let project = changed_suite();
    let mut command = project.command(&["run", "--baseline=old.json", "."]);
    let output =
        Output::of(command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", "summary.md"));
    assert_eq!(output.stdout.matches("::error ").count(), 2, "{output:?}");
    let page = fs::read_to_string(project.path("summary.md")).unwrap();
    assert!(page.contains("### Alight: 2 new failures, and 1 known"), "{page}");
    let rows = ["FAIL, new", "FAIL, changed in cause", "PASS, fixed", "FAIL, still failing"];
    assert!(rows.map(|row| page.find(row).expect(row)).is_sorted(), "{page}");
}

#[test]
fn no_result_of_a_quarantined_test_fails_the_run() {
    let project = Project::new(&[
        ("lit.toml", "name = 's'"),
        ("slow/lit.toml", "timeout = 1"),
        ("slow/hangs.test", "RUN: sleep 600"),
        ("net-a.test", "XFAIL: *\nRUN: true"),
        ("a.test", "no commands"),
        ("data.test", "RUN: false"),
        ("list", "\u{feff}# Known.\r\nslow/\r\nnet-*.test # why\r\ns :: a.test\r\ngone.test\r\n"),
    ]);
    let output = project.alight(&[
        "run",
        "--quarantine=list",
        "--filter-out=data",
        "--xfail=lost.test;data.test",
        ".",
    ]);
    output.exits(0).prints("Quarantined Tests (3):").prints("s :: slow/hangs.test (TIMEOUT)");
    output
        .prints("list:5: 'gone.test' matches no test")
        .prints("--xfail: 'lost.test' matches no test");
    assert_eq!(output.stderr.matches("matches no test").count(), 2, "{output:?}");
    project.alight(&["run", "--quarantine=list", "data.test"]).exits(1);
}

#[test]
fn repeating_gives_a_flaky_tests_failure_rate() {
    let project = Project::new(&[
        ("lit.toml", "name = 's'"),
        ("flaky.test", ALTERNATES),
        ("seen", ""),
        ("never.test", "RUN: false"),
    ]);
    let output = project.alight(&["run", "--repeat=5", "-o", "all.json", "."]);
    let list = "Flaky Tests (1):\n  s :: flaky.test: failed 2 of 5 runs (40%)\n";
    output.exits(1).prints("Failed: 2").prints(list);
    project.alight(&["merge", "all.json"]).exits(1).prints(list);
}

#[test]
fn a_retry_is_laid_over_the_first_report() {
    let project = Project::new(&[
        ("lit.toml", "name = 's'"),
        ("flaky.test", ALTERNATES),
        ("pass.test", "RUN: true"),
    ]);
    project.alight(&["run", "-o", "first.json", "."]).exits(1);
    project.alight(&["run", "--filter-failed", "-o", "retry.json", "."]).exits(0);
    let output = project.alight(&["merge", "first.json", "--retry=retry.json", "-o", "all.json"]);
    output
        .exits(0)
        .prints("s :: flaky.test: failed 1 of 2 runs")
        .prints("Total Discovered Tests: 2");
    project.alight(&["merge", "all.json"]).exits(0).prints("Passed With Retry: 1");
    project.alight(&["merge", "retry.json", "--retry=first.json"]).exits(1);
}

#[test]
fn a_slow_configuration_is_named() {
    // The clock is what moves, so nothing waits.
    let skip = "import time\nnow = time.monotonic\ntime.monotonic = lambda: now() + 1000";
    let project = suite("", &[("probes/lit.local.cfg", skip), ("probes/a.test", "RUN: true")]);
    project
        .alight(&["run", "."])
        .exits(0)
        .prints("probes/lit.local.cfg:1: note: this configuration took 10");
}
