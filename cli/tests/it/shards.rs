//! Splitting a run over machines, and `alight merge`.

use std::fs;

use crate::project::{Output, Project};
use crate::reports::{elements, verdicts};
use crate::run_flags::results;

fn suite() -> Project {
    let project = Project::new(&[("lit.toml", "name = 's'")]);
    for name in ["a", "b", "c", "d", "e"] {
        project.write(&format!("{name}.test"), "RUN: :");
    }
    project
}

fn run(project: &Project, flags: &str) -> Output {
    project.alight(&Vec::from_iter("run -j1 .".split(' ').chain(flags.split_whitespace())))
}

fn run_auto(project: &Project, variables: &str) -> Output {
    let mut command = project.command(&["run", "-j1", "--order=lexical", "--shard=auto", "."]);
    Output::of(command.envs(variables.split(' ').filter_map(|setting| setting.split_once('='))))
}

#[test]
fn each_scheduler_gives_the_second_of_three_shards() {
    let project = suite();
    for variables in [
        "SLURM_ARRAY_TASK_ID=1 SLURM_ARRAY_TASK_COUNT=3 SLURM_ARRAY_TASK_MIN=0 SLURM_ARRAY_TASK_MAX=2",
        "SLURM_ARRAY_TASK_ID=15 SLURM_ARRAY_TASK_COUNT=3 SLURM_ARRAY_TASK_MIN=10 SLURM_ARRAY_TASK_STEP=5",
        "TEST_SHARD_INDEX=1 TEST_TOTAL_SHARDS=3 TEST_SHARD_STATUS_FILE=status CI_NODE_INDEX=1 CI_NODE_TOTAL=2",
        "CI_NODE_INDEX=2 CI_NODE_TOTAL=3",
        "BUILDKITE_PARALLEL_JOB=1 BUILDKITE_PARALLEL_JOB_COUNT=3",
        "CIRCLE_NODE_INDEX=1 CIRCLE_NODE_TOTAL=3",
    ] {
        assert_eq!(results(&run_auto(&project, variables)), "PASS b, PASS e", "{variables}");
    }
    assert!(project.path("status").exists());
    run_auto(&project, "CI_NODE_TOTAL=1").exits(0).prints("Passed: 5");
}

#[test]
fn an_automatic_shard_says_where_it_came_from() {
    let project = suite();
    run_auto(&project, "CIRCLE_NODE_INDEX=1 CIRCLE_NODE_TOTAL=3").prints(
        "shard 2/3 = size 2/5, because CircleCI set CIRCLE_NODE_INDEX=1 and CIRCLE_NODE_TOTAL=3",
    );
    run_auto(&project, "").prints("shard 1/1 = size 5/5, because no scheduler's variables are set");
}

#[test]
fn each_job_of_a_gitlab_matrix_runs_every_test() {
    let project = suite();
    let job = |name| {
        let variables = [("CI_NODE_INDEX", "2"), ("CI_NODE_TOTAL", "3"), ("CI_JOB_NAME", name)];
        Output::of(project.command(&["run", "--shard=auto", "."]).envs(variables))
    };
    job("test 2/3").prints("Passed  : 2").prints("because GitLab set CI_NODE_INDEX=2");
    job("test: [gcc, 2/3]").prints("Passed: 5").prints("'test: [gcc, 2/3]' is not one of");
}

#[test]
fn a_scheduler_that_makes_no_sense_is_an_error() {
    let project = suite();
    run_auto(&project, "CI_NODE_INDEX=0 CI_NODE_TOTAL=3")
        .exits(2)
        .prints("CI_NODE_INDEX=0 does not fit");
    run_auto(&project, "CIRCLE_NODE_INDEX=1").exits(2).prints("CIRCLE_NODE_TOTAL is not");
    let uneven = "SLURM_ARRAY_TASK_ID=1 SLURM_ARRAY_TASK_COUNT=3 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=7";
    run_auto(&project, uneven).exits(2).prints("evenly spaced");
}

#[test]
fn a_times_file_balances_the_shards() {
    let project = suite();
    project.write("times", "1 a.test\n1 b.test\n-10 s :: c.test\n1 d.test\n");
    let shard = |part| {
        results(&run(&project, &format!("--order=lexical --shard-times=times --shard={part}")))
    };
    assert_eq!([shard("1/2"), shard("2/2")], ["PASS c", "PASS a, PASS b, PASS d, PASS e"]);
    project.write("times", "1 a.test\nslow b.test\n");
    run(&project, "--shard-times=times --shard=1/2").exits(2).prints("times:2: malformed");
}

#[test]
fn merged_shards_give_one_verdict_and_one_of_each_file() {
    let project = suite();
    project.write("d.test", "RUN: sh -c 'echo why-$((6*7)); false'");
    // More shards than tests: the empty one must still be accounted for.
    let reports = Vec::from_iter((1..=6).map(|index| format!("{index}.json")));
    for (index, report) in (1..).zip(&reports) {
        run(&project, &format!("--shard={index}/6 -o {report}")).exits(i32::from(index == 4));
    }
    let mut args =
        vec!["merge", "-v", "-o", "all.json", "--xunit-xml-output=all.xml", "--times-output=times"];
    args.extend(reports.iter().map(String::as_str));
    project
        .alight(&args)
        .exits(1)
        .prints("why-42")
        .prints("Passed: 4")
        .prints("Failed Tests (1):\n  s :: d.test");
    assert_eq!(verdicts(&project, "all.json").len(), 5);
    assert_eq!(elements(&project, "all.xml", "testsuite"), ["s|5|1|0"]);
    let times = fs::read_to_string(project.path("times")).unwrap();
    let failed = Vec::from_iter(times.lines().filter(|line| line.starts_with('-')));
    assert!(
        times.lines().count() == 5 && failed.len() == 1 && failed[0].ends_with(" d.test"),
        "{times}"
    );
}

#[test]
fn merge_refuses_anything_but_the_whole_run() {
    let project = suite();
    for (flags, report) in
        [("1/2", "1"), ("2/2", "2"), ("2/3", "third"), ("2/2 --filter=[a-d].test", "fewer")]
    {
        run(&project, &format!("-o {report} --shard {flags}")).exits(0);
    }
    run(&project, "-o whole").exits(0);
    let text = fs::read_to_string(project.path("2")).unwrap();
    project.write("cut", &text[..text.len() / 2]);
    project.write("future", text.replace(r#""format": 1"#, r#""format": 2"#));
    project.write("other", "{}");
    project.alight(&["merge", "2", "1"]).exits(0).prints("Passed: 5");
    for (reports, message) in [
        ("1", "shard 2 of 2 is missing"),
        ("1 2 2", "shard 2 of 2 is doubled"),
        ("1 third", "one of 3 shards"),
        ("1 fewer", "other tests"),
        ("1 2 whole", "is doubled"),
        ("1 cut", "cut:"),
        ("1 future", "needs a newer Alight"),
        ("other", "missing field `tests`"),
        ("1 absent", &format!("absent: {}", crate::project::not_found())),
    ] {
        let args = Vec::from_iter("merge -o merged".split(' ').chain(reports.split(' ')));
        project.alight(&args).exits(2).prints(message);
        assert!(!project.path("merged").exists());
    }
}

#[test]
fn merge_notices_lit_shards_that_started_from_different_times() {
    let project = suite();
    run(&project, "--num-shards=2 --run-shard=1 -o 1").exits(0);
    project.write(".lit_test_times.txt", "9 b.test\n");
    run(&project, "--num-shards=2 --run-shard=2 -o 2").exits(0);
    project.alight(&["merge", "1", "2"]).exits(2).prints("some ran twice and some not at all");
}

/// This text must stay readable by every later release.
#[test]
fn a_stored_report_of_format_1_still_opens() {
    let stored = r#"{"__version__": [23, 1, 8], "elapsed": 1.5, "tests": [
        {"code": "FAIL", "elapsed": null, "name": "s :: a:part", "output": ""},
        {"code": "SLOW", "elapsed": 1.0, "metrics": {"size": 3}, "name": "s :: a", "output": "",
         "alight": {"earlier_attempts": ["first"], "warnings": ["w"], "added_later": 1,
                    "cause": {"file": "a", "line": null, "message": "m"}}}],
        "alight": {"format": 1, "unfinished": 0, "micro_results": [0], "batch_times": {"s :: g/0/1": 2.0},
                   "codes": {"SLOW": {"label": "Slow", "is_failure": false}},
                   "shard": {"index": 1, "count": 1, "all": {"size": 1, "checksum": 7}, "own": {"size": 1, "checksum": 7}}}}"#;
    let by_lit = r#"{"elapsed": 1, "tests": [{"code": "ODD", "elapsed": 1, "name": "t :: b", "output": ""}]}"#;
    let project = Project::new(&[("stored", stored), ("by-lit", by_lit)]);
    project.alight(&["merge", "stored", "-o", "again"]).exits(0).prints("Slow: 1 (100.00%)");
    project
        .alight(&["merge", "again", "by-lit", "--times-output=times"])
        .exits(1)
        .prints("ODD Tests (1):");
    let times = fs::read_to_string(project.path("times")).unwrap();
    assert_eq!(times, "1.000000e+00 s :: a\n-1.000000e+00 t :: b\n2.000000e+00 s :: g/0/1\n");
}
