//! lit's updaters, under `alight run --update-tests`.

use super::{suite, text};
use crate::python_configs;

const UPDATE: &[&str] = &["run", "--update-tests", "."];

#[test]
fn a_failed_diff_updates_the_file_or_the_part_that_it_expects() {
    let split = "RUN: split-file %s %t && echo new > %t.out\nRUN: diff -u %t/b %t.out\n#--- a\n1\n#--- b\nold\n#--- c\n3\n";
    let project = suite(&[
        ("file.test", "RUN: echo new > %t && diff %t %S/golden"),
        ("golden", "old\n"),
        ("split.test", split),
    ]);
    project.alight(&["run", "."]).exits(1);
    assert_eq!(text(&project, "golden"), "old\n");
    project.alight(UPDATE).exits(1).prints("file.test: copied Output/file.test.tmp into golden");
    assert_eq!(text(&project, "golden"), "new\n");
    assert_eq!(text(&project, "split.test"), split.replace("old", "new"));
    project.alight(&["run", "."]).exits(0);
}

#[test]
fn a_diff_that_leaves_doubt_or_would_damage_its_test_changes_nothing() {
    let files = [
        ("itself.test", "RUN: echo new > %t && diff %s %t"),
        ("sources.test", "RUN: diff %S/one %S/other"),
        ("expected.test", "XFAIL: *\nRUN: echo new > %t && diff %t %S/one"),
        (
            "joins.test",
            "RUN: split-file %s %t && echo -n new > %t.out && diff %t/a %t.out\n#--- a\n#--- b\n",
        ),
        ("one", "1\n"),
        ("other", "2\n"),
    ];
    let project = suite(&files);
    project.alight(UPDATE).exits(1).prints("Failed           : 3");
    for (name, before) in files {
        assert_eq!(text(&project, name), before);
    }
}

#[test]
fn a_suites_own_updater_is_given_the_failed_command_and_all_that_it_printed() {
    let settings = "
def updater(result, test, commands):
    assert 'raises' not in test.getFilePath(), 'no such luck'
    return f'{result.command.args[0]} ended with {result.exitCode} after {len(result.stdout.split())} words'
if lit_config.update_tests:
    lit_config.test_updaters.append(updater)";
    let tests = [("t.test", "RUN: sh -c 'seq 50000; exit 3'"), ("raises.test", "RUN: false")];
    let output = python_configs::suite(settings, &tests).alight(UPDATE);
    output.exits(1).prints("suite :: t.test: sh ended with 3 after 50000 words");
    output.prints("UNRESOLVED: suite :: raises.test").prints("no such luck");
}
