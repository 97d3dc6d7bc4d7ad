//! A run as a Bazel test, with the variables that Bazel's `test-setup.sh` exports.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::project::{Output, Project};
use crate::python_configs::suite;
use crate::python_formats::google_test;
use crate::reports::elements;

fn times_below(path: &Path) -> Vec<(PathBuf, SystemTime)> {
    let entries = fs::read_dir(path).into_iter().flatten();
    let below = entries.flat_map(|entry| times_below(&entry.unwrap().path()));
    below.chain([(path.to_owned(), path.metadata().unwrap().modified().unwrap())]).collect()
}

/// Runs the suite in `runfiles`, which must be left exactly as it was. All else goes to `out`.
fn run(runfiles: &Project, out: &Project, shard: Option<&str>, flags: &[&str]) -> Output {
    let contents = || times_below(&runfiles.path(""));
    let before = contents();
    fs::create_dir_all(out.path("tmp")).unwrap();
    let mut command = runfiles.command(&["run", "-v", "--shard=auto", "."]);
    command.args(flags).env("TEST_SRCDIR", runfiles.path("")).env("TEST_TMPDIR", out.path("tmp"));
    command.env("XML_OUTPUT_FILE", out.path("test.xml"));
    if let Some(index) = shard {
        command.envs([("TEST_SHARD_INDEX", index), ("TEST_TOTAL_SHARDS", "2")]);
        command.envs([("GTEST_SHARD_INDEX", index), ("GTEST_TOTAL_SHARDS", "2")]);
    }
    let output = Output::of(&mut command);
    assert_eq!(contents(), before, "{output:?}");
    output
}

#[test]
fn nothing_is_written_among_the_runfiles() {
    let subclass = "class Format(lit.formats.ShTest): pass\nconfig.test_format = Format()";
    let elsewhere = "config.test_exec_root = os.path.join(os.path.dirname(__file__), 'build')";
    for (settings, data) in [("", "data"), (subclass, "data"), (elsewhere, "%S/data")] {
        let out = Project::new(&[]);
        let script = format!(
            "RUN: cat {data} > %t && echo %t >> %t && printenv TMPDIR >> %t && FileCheck %s < %t
CHECK: some data\nCHECK-COUNT-2: {}{{{{.}}}}",
            out.path("tmp").display()
        );
        let runfiles = suite(settings, &[("sub/a.test", &script), ("sub/data", "some data\n")]);
        let output = run(&runfiles, &out, None, &[]);
        assert!(!output.exits(0).stderr.contains("warning"), "{output:?}");
        assert_eq!(elements(&out, "test.xml", "testcase"), ["suite.sub|a.test"]);
    }
}

#[test]
fn the_shards_together_run_every_case_of_a_google_test_program() {
    let (runfiles, out) = (google_test("one two three fails five six"), Project::new(&[]));
    for index in ["0", "1"] {
        run(&runfiles, &out, Some(index), &["-o", out.path(index).to_str().unwrap()]);
    }
    let output = out.alight(&["merge", "0", "1"]);
    output.exits(1).prints("Total Discovered Tests: 6").prints("Passed: 5");
}
