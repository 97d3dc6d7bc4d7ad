//! Report files, and annotations for GitHub Actions.

use std::fs;

use serde_json::{Value, json};

use crate::project::{Output, Project, SHELLS};

pub fn read_json(project: &Project, file: &str) -> Value {
    serde_json::from_slice(&fs::read(project.path(file)).unwrap()).unwrap()
}

/// `CODE path` for each test in a JSON report.
pub fn verdicts(project: &Project, file: &str) -> Vec<String> {
    let verdict = |test: &Value| {
        let path = test["name"].as_str().unwrap().split_once(" :: ").unwrap().1;
        format!("{} {path}", test["code"].as_str().unwrap())
    };
    read_json(project, file)["tests"].as_array().unwrap().iter().map(verdict).collect()
}

/// The attributes of each `tag` element in an XML report, which must be well-formed.
pub fn elements(project: &Project, file: &str, tag: &str) -> Vec<String> {
    let text = fs::read_to_string(project.path(file)).unwrap();
    let document = roxmltree::Document::parse(&text).unwrap();
    let describe = |node: roxmltree::Node| {
        let attributes = node.attributes().filter(|attribute| attribute.name() != "time");
        Vec::from_iter(attributes.map(|attribute| attribute.value())).join("|")
    };
    document.descendants().filter(|node| node.has_tag_name(tag)).map(describe).collect()
}

fn mixed() -> Project {
    Project::new(&[
        ("lit.toml", "name = 'my.suite'"),
        ("a.test", "RUN: true"),
        ("b.test", "RUN: echo one | FileCheck %s\n\nCHECK: two"),
        ("c.test", "REQUIRES: gpu\nRUN: true"),
        ("d.x/e&.test", "XFAIL: *\nRUN: false"),
        ("left-out.test", "RUN: true"),
    ])
}

#[test]
fn json_has_lits_fields_and_the_cause_of_a_failure() {
    let project = mixed();
    project.alight(&["run", "--filter-out=left", "-o", "new/r.json", "."]).exits(1);
    let expected = ["PASS a.test", "FAIL b.test", "UNSUPPORTED c.test", "XFAIL d.x/e&.test"];
    assert_eq!(verdicts(&project, "new/r.json"), expected);
    let report = read_json(&project, "new/r.json");
    assert_eq!((&report["__version__"][0], &report["alight"]["format"]), (&json!(23), &json!(1)));
    let keys = Vec::from_iter(report["tests"][0].as_object().unwrap().keys());
    assert_eq!(keys, ["code", "elapsed", "name", "output"]);
    assert_eq!(report["tests"][1]["alight"]["cause"]["line"], 3);
}

#[test]
fn xunit_has_lits_names_and_reasons() {
    let project = mixed();
    project.alight(&["run", "--filter-out=left", "--xunit-xml-output=r.xml", "."]).exits(1);
    assert_eq!(elements(&project, "r.xml", "testsuite"), ["my-suite|5|1|2"]);
    let cases = elements(&project, "r.xml", "testcase");
    assert_eq!([&cases[0], &cases[3]], ["my-suite.my-suite|a.test", "my-suite.d_x|e&.test"]);
    let reasons = ["Missing required feature(s): gpu", "Test not selected (--filter, --max-tests)"];
    assert_eq!(elements(&project, "r.xml", "skipped"), reasons);
    assert_eq!(elements(&project, "r.xml", "failure"), ["CHECK `two`: differs from input line 1"]);
}

#[test]
fn the_time_trace_and_resultdb_list_what_ran() {
    let project = mixed();
    let args = [
        "run",
        "-j1",
        "--filter-out=left",
        "--time-trace-output=t.json",
        "--resultdb-output=d.json",
        ".",
    ];
    project.alight(&args).exits(1);
    let events = read_json(&project, "t.json")["traceEvents"].take();
    assert_eq!((events.as_array().unwrap().len(), &events[0]["ts"]), (3, &json!(0)));
    assert!(events[1]["ts"].as_u64().unwrap() >= events[0]["dur"].as_u64().unwrap());
    let tests = read_json(&project, "d.json")["tests"].take();
    let outcomes =
        tests.as_array().unwrap().iter().map(|test| json!([test["status"], test["expected"]]));
    let expected = json!([["PASS", true], ["FAIL", false], ["SKIP", true], ["FAIL", true]]);
    assert_eq!(Value::from_iter(outcomes), expected);
}

#[test]
fn reports_are_well_formed_whatever_a_test_prints() {
    let name = if cfg!(windows) { "&'.test" } else { "\u{1}\"<.test" };
    let project =
        Project::new(&[("lit.toml", "name = '<s>'"), (name, "RUN: sh -c 'cat bytes >&2; exit 1'")]);
    let every_byte = Vec::from_iter(0..=255);
    project.write(
        "bytes",
        [b"]]\x01> \"<&\xef\xbf\xbf\xef\xbf\xbe\xed\xa0\x80]]>", &every_byte[..]].concat(),
    );
    project.alight(&["run", "-o", "r.json", "--xunit-xml-output=r.xml", "."]).exits(1);
    let [message] = &elements(&project, "r.xml", "failure")[..] else { panic!() };
    assert!(message.starts_with("sh failed with exit status 1: ") && !message.contains('\n'));
    assert_eq!(verdicts(&project, "r.json"), [format!("FAIL {name}")]);
}

#[test]
fn every_report_keeps_the_failed_attempt_of_a_flaky_test() {
    let flaky = "ALLOW_RETRIES: 2\nRUN: sh -c 'test -e seen && exit 0; touch seen; echo try-$((6*7)); false'";
    let project = Project::new(&[("lit.toml", "name = 's'"), ("a.test", flaky)]);
    let reports = [
        "-o=r.json",
        "--xunit-xml-output=r.xml",
        "--time-trace-output=t.json",
        "--resultdb-output=d.json",
    ];
    let output =
        project.alight(&[&["run", "--test-output=failed-or-flaky", "."], &reports[..]].concat());
    output.exits(0).prints("FLAKYPASS: s :: a.test (1 of 1, 2 of 3 attempts)").prints("try-42");
    project.alight(&["merge", "r.json", "--xunit-xml-output=merged.xml"]).exits(0);
    for file in ["r.json", "r.xml", "t.json", "merged.xml"] {
        assert!(fs::read_to_string(project.path(file)).unwrap().contains("try-42"), "{file}");
    }
    assert!(read_json(&project, "d.json")["tests"][0]["artifacts"]["attempt-1"].is_object());
}

#[test]
#[cfg(unix)]
fn a_report_replaces_the_file_that_a_link_leads_to_by_rename() {
    use std::os::unix::fs::MetadataExt;
    let project = mixed();
    project.write("old.json", "old");
    std::os::unix::fs::symlink("old.json", project.path("link.json")).unwrap();
    let old = fs::File::open(project.path("old.json")).unwrap();
    project.alight(&["run", "--report-failures-only", "-o", "link.json", "."]).exits(1);
    assert_eq!(verdicts(&project, "old.json"), ["FAIL b.test"]);
    assert_eq!((old.metadata().unwrap().len(), old.metadata().unwrap().nlink()), (3, 0));
}

#[test]
fn a_report_can_go_to_standard_output() {
    mixed()
        .alight(&["run", "-q", "-o", "/dev/stdout", "a.test"])
        .exits(0)
        .prints(r#""code": "PASS""#);
}

#[test]
fn unique_names_keep_earlier_reports() {
    let project = mixed();
    for _ in 0..2 {
        project
            .alight(&[
                "run",
                "--use-unique-output-file-name",
                "--xunit-xml-output=out/r.xml",
                "a.test",
            ])
            .exits(0);
    }
    let names = fs::read_dir(project.path("out"))
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap());
    assert_eq!(names.filter(|name| name.starts_with("r.") && name.ends_with(".xml")).count(), 2);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /dev/full")]
fn a_report_that_cannot_be_written_is_an_error() {
    let project = mixed();
    let output = project.alight(&["run", "-o", "a.test/r.json", "."]);
    assert_eq!(output.exits(2).prints("a.test/r.json: cannot write the report").stdout, "");
    let output = project.alight(&["run", "-o", "/dev/full", "--xunit-xml-output=r.xml", "a.test"]);
    output.exits(2).prints("No space left");
    assert_eq!(elements(&project, "r.xml", "testcase").len(), 1);
}

#[test]
fn github_actions_gets_each_failure_at_its_file_and_line() {
    let project = Project::new(&[
        ("t/lit.toml", "name = 's'"),
        ("t/check.test", "RUN: echo one | FileCheck %s\nCHECK: two"),
        (
            "t/crash,1.test",
            "RUN: true\nRUN: sh -c 'echo 100%% >&2; exit 3' | FileCheck %s\nCHECK: two",
        ),
        ("t/malformed.test", "RUN: true\n\nREQUIRES: &&"),
        ("t/last/lit.toml", &format!("shell = '{}'", SHELLS[SHELLS.len() - 1])),
        ("t/last/line.test", "RUN: true $PWD\nRUN: echo ::warning::injected; false\nRUN: true"),
        ("t/last/check.test", "RUN: true $PWD\nRUN: echo 1 | FileCheck %s\nCHECK: 2"),
    ]);
    let mut command = project.command(&["run", "-v", "t"]);
    let output =
        Output::of(command.env("GITHUB_ACTIONS", "true").env("GITHUB_WORKSPACE", project.path("")));
    output
        .exits(1)
        .prints(
            "\n::error file=t/check.test,line=2,title=FAIL%3A s %3A%3A check.test::CHECK `two`: ",
        )
        .prints("\n::error file=t/crash%2C1.test,line=2,")
        .prints("::sh failed with exit status 3: 100%25\n")
        .prints("\n::error file=t/malformed.test,line=3,")
        .prints("\n::error file=t/last/line.test,line=2,")
        .prints("\n::error file=t/last/check.test,line=3,");
    let before = output.stdout.split_once("::warning::injected").unwrap().0;
    assert!(
        before
            .lines()
            .rfind(|line| line.starts_with("::"))
            .unwrap()
            .starts_with("::stop-commands::")
    );
    assert!(!project.alight(&["run", "-v", "t/check.test"]).stdout.contains("::error"));
}

/// The data inside a page, which no text in it may be able to end early.
fn page_data(project: &Project, file: &str) -> Value {
    let page = fs::read_to_string(project.path(file)).unwrap();
    let data = page.split_once(r#"type="application/json">"#).unwrap().1.split_once('<').unwrap().0;
    serde_json::from_str(data).unwrap()
}

#[test]
fn the_page_has_each_failures_diff_grid_and_symptom_also_after_a_merge() {
    let test = |operand: &str| {
        format!(
            "RUN: echo ok | FileCheck %s --check-prefix=A\n\
             RUN: echo 'x = sub {operand}, </script><!--' | FileCheck %s --check-prefix=B\n\
             RUN: echo ok | FileCheck %s --check-prefix=C\n\
             A: ok\nB: x = add {operand}, </script><!--\nC: ok"
        )
    };
    let project =
        Project::new(&[("lit.toml", "name = 's'"), ("a.test", &test("1")), ("b.test", &test("2"))]);
    project.alight(&["run", "--html=run.html", "-o", "r.json", "."]).exits(1);
    project.alight(&["merge", "--html=merge.html", "r.json"]).exits(1);
    for page in ["run.html", "merge.html"] {
        let data = page_data(&project, page);
        let tests = data["tests"].as_array().unwrap();
        assert_eq!(tests.len(), 2);
        for test in tests {
            let evidence = &test[3];
            assert_eq!(evidence["cause"]["symptom"], "`add` became `sub`");
            assert!(evidence["explanation"].as_str().unwrap().contains("actual:   x = sub"));
            let grid =
                evidence["grid"].as_array().unwrap().iter().map(|row| row["prefixes"].clone());
            assert_eq!(
                Value::from_iter(grid),
                json!([{"A": "passes"}, {"B": "fails"}, {"C": "not reached"}])
            );
        }
    }
}
