//! Tests that a Python format names itself.

use crate::project::Project;
use crate::python_configs::suite;
use crate::reports::elements;

/// Each file is two tests, of which the one named `:bad` fails.
fn variants() -> Project {
    let format = "class Variant(lit.Test.Test):
    def getFullName(self): return f'{super().getFullName()}:{self.mode}'
class Format(lit.formats.ShTest):
    def getTestsForPath(self, suite, path, lit_config, local):
        for _ in super().getTestsForPath(suite, path, lit_config, local):
            for mode in ('bad', 'good'):
                test = Variant(suite, path, local)
                test.mode = mode
                yield test
config.test_format = Format()";
    let script = "RUN: env | FileCheck %s\nCHECK: LIT_CURRENT_TESTCASE=suite :: {{.}}.test:good";
    suite(format, &[("a.test", script), ("b.test", script)])
}

#[test]
fn results_filters_and_overrides_use_the_formats_name() {
    let project = variants();
    let output = project.alight(&["run", "a.test", "b.test", "a.test"]);
    output.exits(1).prints("FAIL: suite :: a.test:bad").prints("PASS: suite :: a.test:good");
    output.prints("Total Discovered Tests: 4");
    for flag in ["--xfail=suite :: a.test:bad", "--filter-out=:bad", "--filter=:good"] {
        project.alight(&["run", flag, "a.test"]).exits(0).prints("PASS: suite :: a.test:good");
    }
}

#[test]
fn a_variant_that_passes_does_not_hide_one_that_failed_from_the_next_run() {
    let project = variants();
    project.alight(&["run", "-j1", "--order=lexical", "."]).exits(1);
    project.alight(&["run", "--filter-failed", "."]).exits(1).prints("Testing: 2 of 4 tests");
}

#[test]
fn variants_are_shared_out_and_merged_by_name() {
    let project = variants();
    for index in ["1", "2"] {
        project.alight(&["run", &format!("--shard={index}/2"), "-o", index, "."]);
    }
    let output = project.alight(&["merge", "1", "2"]);
    output.exits(1).prints("(2):\n  suite :: a.test:bad\n  suite :: b.test:bad\n");
}

#[test]
fn xunit_keeps_a_component_with_a_slash_whole_also_after_a_merge() {
    let format = "class Format(lit.formats.FileBasedTest):
    def getTestsForPath(self, suite, path, lit_config, local):
        if path[-1] == 'a.test':
            yield lit.Test.Test(suite, ('made/one.case',), local)
            yield lit.Test.Test(suite, ('in.here', '/abs/two.case'), local)
    def execute(self, test, lit_config): return lit.Test.PASS, ''
config.test_format = Format()";
    let project = suite(format, &[("a.test", "")]);
    project.alight(&["run", "--xunit-xml-output=run.xml", "-o", "run.json", "."]).exits(0);
    project.alight(&["merge", "--xunit-xml-output=merged.xml", "run.json"]).exits(0);
    project.alight(&["run", "--xunit-xml-output=filtered.xml", "--filter=two", "."]).exits(0);
    for file in ["run.xml", "merged.xml", "filtered.xml"] {
        let expected = ["suite.in_here|/abs/two.case", "suite.suite|made/one.case"];
        assert_eq!(elements(&project, file, "testcase"), expected, "{file}");
    }
}
