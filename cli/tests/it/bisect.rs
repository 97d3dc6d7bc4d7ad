//! `alight bisect`.

use std::fs;

use serde_json::{Value, json};

use crate::project::{ALIGHT, Project, SHELLS};

const SUITE: &str = "name = 's'\n[tools]\nopt = ['alight', 'opt']";

fn project(test: &str) -> Project {
    Project::new(&[("lit.toml", SUITE), ("a.test", test)])
}

fn report(project: &Project, options: &[&str]) -> Value {
    let output = project.alight(&[&["bisect", "--json", "a.test"], options].concat());
    serde_json::from_str(&output.exits(1).stdout).unwrap()
}

/// For each failure, the values of `keys`.
fn failures(report: &Value, keys: &[&str]) -> Value {
    let values = |failure: &Value| keys.iter().map(|key| failure[key].clone()).collect::<Value>();
    report["failures"].as_array().unwrap().iter().map(values).collect()
}

const PLACE: &[&str] = &["run_line", "check_line", "prefix", "label"];

const THREE_LINES: &str = "\
RUN: printf 'one\\n' | FileCheck %s --check-prefix=A
RUN: echo two | FileCheck %s --check-prefixes=B,Z --allow-unused-prefixes
RUN: echo three | FileCheck %s --check-prefix=C && echo | FileCheck %s --check-prefix=B
A: uno
B: two
C: tres
";

#[test]
fn goes_on_after_a_failure_in_either_shell() {
    for shell in SHELLS {
        let project = Project::new(&[
            ("lit.toml", &format!("shell = '{shell}'\n{SUITE}")),
            ("a.test", THREE_LINES),
        ]);
        assert_eq!(
            failures(&report(&project, &[]), PLACE),
            json!([[1, 4, "A", null], [3, 6, "C", null]])
        );
        let grid = "\
RUN line  A       B            Z       C
       1  fails   unused       unused  unused
       2  unused  passes       unused  unused
       3  unused  not reached  unused  fails
";
        let output = project.alight(&["bisect", "a.test"]);
        output.exits(1).prints(grid).prints("alight bisect a.test --run-line 3 --prefix C\n");
    }
}

#[test]
fn runs_each_tool_once() {
    let project = project("RUN: %S/tool | FileCheck %s --check-prefixes=A,B,C\nA: a\nB: x\nC: c\n");
    project.write_script("tool", "echo run >> runs; echo a b c");
    report(&project, &[]);
    assert_eq!(fs::read_to_string(project.path("runs")).unwrap(), "run\n");
}

#[test]
fn finds_the_smallest_set_and_blames_no_prefix_for_the_lack_of_another() {
    let project = project(
        "RUN: echo -e 'f:\\nx = load\\nuse x\\nend\\ng:\\nnop' | FileCheck %s --check-prefixes=ALL,OPT,MORE
ALL-LABEL: f:
ALL: [[X:.]] = load
OPT-NEXT: drop [[X]]
MORE: end
ALL-LABEL: g:
MORE: nothing
",
    );
    let report = report(&project, &[]);
    assert_eq!(
        failures(&report, &["check_line", "prefix", "label", "smallest_prefixes"]),
        json!([[4, "OPT", "f:", ["ALL", "OPT"]], [7, "MORE", "g:", ["MORE"]]])
    );
    assert_eq!(
        report["grid"][0]["prefixes"],
        json!({"ALL": "passes", "OPT": "fails", "MORE": "fails"})
    );
}

#[test]
fn a_lost_label_hides_no_failure_and_causes_none() {
    let project = project(
        "RUN: echo -e '@a\\n@renamed\\nmul\\nG=7\\n@c\\n7\\n@d\\nadd' | FileCheck %s
CHECK-LABEL: @a
CHECK-NOT: mul
CHECK-LABEL: @b
CHECK: G=[[G:.]]
CHECK-LABEL: @c
CHECK: [[G]]
CHECK-LABEL: @d
CHECK: sub
",
    );
    assert_eq!(
        failures(&report(&project, &[]), PLACE),
        json!([[1, 4, "CHECK", "@b"], [1, 9, "CHECK", "@d"]])
    );
}

#[test]
fn places_a_directive_that_does_not_parse() {
    let project =
        project("RUN: echo f | FileCheck %s --check-prefixes=A,B\nA-LABEL: f\nB: {{(}}\n");
    assert_eq!(failures(&report(&project, &[]), PLACE), json!([[1, 3, "B", "f"]]));
}

#[test]
fn blames_a_label_that_matches_a_later_name() {
    let labels: String = [1, 2, 3, 10].map(|n| format!("CHECK-LABEL: @f{n}\n")).concat();
    let project = project(&format!("RUN: echo -e '@f2\\n@f3\\n@f10' | FileCheck %s\n{labels}"));
    assert_eq!(failures(&report(&project, &[]), &["label"]), json!([["@f1"]]));
}

#[test]
fn says_what_the_pattern_means() {
    let meanings = |first: &str, second: &str| {
        let run = |text, prefix| {
            format!("RUN: echo -e 'f\\n{text}' | FileCheck %s --check-prefixes=ALL,{prefix}\n")
        };
        let checks = "ALL-LABEL: f\nALL-NEXT: add 1, 2\nA: a\nB: b\n";
        let project = project(&(run(first, "A") + &run(second, "B") + checks));
        failures(&report(&project, &[]), &["meaning"])
    };
    assert_eq!(meanings("add 1, 3\\na", "add 1, 3\\nb"), json!([["stale"], ["stale"]]));
    assert_eq!(meanings("add 1, 2\\na", "add 1, 3\\nb"), json!([["split-prefix"]]));
    assert_eq!(
        meanings("add 1, 4\\na", "add 1, 3\\nb"),
        json!([["split-prefix"], ["split-prefix"]])
    );
    assert_eq!(meanings("add 1, 2\\na", "add 1, 2\\nc"), json!([["one-configuration"]]));
}

#[test]
fn narrows_the_question() {
    let project = project(
        "RUN: echo -e '@f(\\na\\n@f2(\\nx' | FileCheck %s --check-prefixes=L,A
RUN: echo -e '@f(\\nb\\n@f2(' | FileCheck %s --check-prefixes=L,B
L-LABEL: @f(
A: a
B: b
L-LABEL: @f2(
A: y
",
    );
    let bisect = |options: &[&str]| project.alight(&[&["bisect", "a.test"], options].concat());
    bisect(&["--prefix=A"]).exits(1).prints("--run-line 1 --prefix A --label '@f2('");
    bisect(&["--run-line=1", "--prefix=A", "--label=@f2("]).exits(1);
    bisect(&["--prefix=B"]).exits(0);
    bisect(&["--label=@f"]).exits(0);
    bisect(&["--label=f2"]).exits(1);
    bisect(&["--run-line=2"]).exits(0);
    bisect(&["--prefix=Q"]).exits(125).prints("prefix Q");
    bisect(&["--label=@g"]).exits(125).prints("@g");
}

#[test]
fn exits_as_git_bisect_expects() {
    let bisect = |test| project(test).alight(&["bisect", "a.test"]);
    bisect("RUN: true").exits(0).prints("Nothing fails");
    bisect("RUN: false").exits(1);
    bisect("RUN: echo | FileCheck %s\nCHECK: {{(}}").exits(1).prints("a.test:2: ");
    bisect("RUN: no-such-tool | FileCheck %s\nCHECK: x")
        .exits(125)
        .prints("a.test:1: no-such-tool");
    bisect("REQUIRES: oven\nRUN: false").exits(125).prints("oven");
    bisect("RUN: true\nRUN: true |").exits(125).prints("a.test:2: the line ends with an operator");
    bisect("no commands").exits(125);
    project("").alight(&["bisect", "missing.test"]).exits(125);
    project("RUN: sleep 60")
        .alight(&["bisect", "--timeout=1", "a.test"])
        .exits(1)
        .prints("timed out");
}

#[test]
fn a_line_that_a_failed_tool_starves_is_not_blamed() {
    let project =
        project("RUN: false -o %t\nRUN: FileCheck %s < %t\nRUN: echo y | FileCheck %s\nCHECK: x\n");
    let report = report(&project, &[]);
    assert_eq!(
        failures(&report, &["run_line", "kind"]),
        json!([[1, "tool-error"], [3, "mismatch"]])
    );
    assert_eq!(report["grid"][1]["state"], "not reached");
}

const MODULE: &str = "\
; RUN: true
; RUN: opt -passes='dce,function(div-by-constant,dce)' -S < %s | FileCheck %s --check-prefixes=ALL,MINE
; RUN: opt -passes=dce -S < %s | FileCheck %s --check-prefixes=ALL

@unused = global i32 0

define internal i32 @callee(i32 %x) {
; ALL-LABEL: @callee(
  ret i32 %x
}

; A remark.
define i32 @quarter(i32 %x) {
; ALL-LABEL: @quarter(
; MINE: udiv i32 %y, 7
  %y = call i32 @callee(i32 %x)
  %q = udiv i32 %y, 7
  ret i32 %q
}

define void @other() {
; ALL-LABEL: @other(
  ret void
}
";

#[test]
fn names_the_first_pass_that_differs_from_a_good_tool() {
    let project = project(MODULE);
    let without_division = "[word.replace('div-by-constant', 'dce', 1) for word in words]";
    let call = format!("subprocess.call([r'{ALIGHT}', 'opt', *{without_division}])");
    project.write_python("good/opt", &format!("import subprocess\nsys.exit({call})"));
    assert_eq!(
        failures(&report(&project, &["--good=good"]), &["label", "pass", "pipeline"]),
        json!([["@quarter(", "div-by-constant", "dce,function(div-by-constant)"]])
    );
    fs::create_dir(project.path("same")).unwrap();
    project.link_alight("same/alight");
    project
        .alight(&["bisect", "--good=same", "a.test"])
        .exits(1)
        .prints("the good opt gives the same");
}

#[test]
fn finds_the_shortest_pipeline_that_crashes_and_reduces_the_crash() {
    let run = "; RUN: %S/tool -passes='a,loop(b<x;y>,c),d,e' < %s | FileCheck %s\n; CHECK: x\n";
    let project =
        project(&format!("{run}define void @fine() {{\n}}\ndefine void @fatal() {{\n}}\n"));
    project.write_script(
        "tool",
        r#"grep @fatal > /dev/null && echo "$1" | grep 'b<x;y>.*d' > /dev/null && kill -ABRT $$; true"#,
    );
    let report = report(&project, &["--reduce=small.test"]);
    assert_eq!(
        failures(&report, &["kind", "shortest_pipeline"]),
        json!([["crash", "loop(b<x;y>),d"]])
    );
    assert_eq!(
        fs::read_to_string(project.path("small.test")).unwrap(),
        "; RUN: %S/tool -passes='a,loop(b<x;y>,c),d,e' < %s\ndefine void @fatal() {\n}\n"
    );
}

#[test]
fn a_redirection_may_stand_between_an_option_and_its_value() {
    let project = project("; RUN: %S/tool -passes=a,b,c %s -o 2>%t.errors %t\n");
    project.write_script(
        "tool",
        r#"echo "$1" | grep '^-passes=.*b' > /dev/null && kill -ABRT $$; true"#,
    );
    assert_eq!(failures(&report(&project, &[]), &["shortest_pipeline"]), json!([["b"]]));
}

#[test]
fn reduces_to_one_run_line_and_the_failing_function() {
    let project = project(MODULE);
    project
        .alight(&["bisect", "--reduce=small.test", "a.test"])
        .exits(1)
        .prints("Wrote small.test (1 function");
    assert_eq!(
        fs::read_to_string(project.path("small.test")).unwrap(),
        "\
; RUN: opt -passes='dce,function(div-by-constant,dce)' -S < %s | FileCheck %s --check-prefixes=ALL,MINE

declare i32 @callee(i32 %x)

define i32 @quarter(i32 %x) {
; ALL-LABEL: @quarter(
; MINE: udiv i32 %y, 7
  %y = call i32 @callee(i32 %x)
  %q = udiv i32 %y, 7
  ret i32 %q
}
"
    );
    project.alight(&["run", "small.test"]).exits(1).prints("small.test:7: MINE:");
    project
        .alight(&["bisect", "--reduce=a.test", "a.test"])
        .exits(1)
        .prints("it is the test itself");
    assert_eq!(fs::read_to_string(project.path("a.test")).unwrap(), MODULE);
}

/// Like mlir-opt, it prints the chunks that it accepts and complains of the others.
const CHUNKED_TOOL: &str = r#"start, status = 1, 0
for number, chunk in enumerate(open(words[1]).read().split('// -----')):
    lines = chunk.split('\n')
    broken = [at for at, line in enumerate(lines, 1) if 'broken' in line]
    for at in broken:
        print(f'within split at {words[1]}:{start} offset :{at}:3: error: unknown op', file=sys.stderr)
        status = 1
    if not broken:
        print(*(line for line in lines if line and not line.startswith('//')), sep='\n')
    start += len(lines) - 1
sys.exit(status)"#;

const CHUNKS: &str = "\
// RUN: %S/tool -split-input-file %s | FileCheck %s
// CHECK-LABEL: @first
func.func @first() {
}
// -----
// CHECK-LABEL: @second
func.func @second() {
  broken
}
// -----
// CHECK-LABEL: @third
// CHECK-NEXT: mul x
func.func @third() {
  add x
}
";

#[test]
fn works_chunk_by_chunk() {
    let project = project(CHUNKS);
    project.write_python("tool", CHUNKED_TOOL);
    assert_eq!(
        failures(&report(&project, &[]), &["kind", "check_line", "label", "chunk_line"]),
        json!([["tool-error", 8, "@second", 5], ["mismatch", 12, "@third", 10]])
    );
    let output = project.alight(&["run", "a.test"]);
    output.exits(1).prints("a.test:8: unknown op").prints("a.test:12: CHECK-NEXT:");
    assert!(!output.stdout.contains("a.test:6"), "{}", output.stdout);

    let reduced = |options: &[&str]| {
        report(&project, &[options, &["--reduce=small.test"]].concat());
        fs::read_to_string(project.path("small.test")).unwrap()
    };
    assert_eq!(
        reduced(&[]),
        "// RUN: %S/tool -split-input-file %s\nfunc.func @second() {\n  broken\n}\n"
    );
    let third = CHUNKS.rsplit_once("-----\n").unwrap().1;
    assert_eq!(
        reduced(&["--label=@third"]),
        format!("{}\n{third}", CHUNKS.lines().next().unwrap())
    );
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn under_bash_a_call_behind_another_program_is_recorded() {
    let test = "\
RUN: echo $((1)) | env A=1 FileCheck %s --check-prefix=A
RUN: echo 1 > %t && echo %t | xargs -I {} FileCheck %s --input-file={} --check-prefix=B
RUN: echo 1 | not FileCheck %s --check-prefix=A
RUN: echo 2 | not FileCheck %s --check-prefix=A
A: 2
B: 3
";
    let project = Project::new(&[("lit.toml", "name = 's'\nshell = 'bash'"), ("a.test", test)]);
    assert_eq!(
        failures(&report(&project, &[]), &["run_line", "kind", "check_line"]),
        json!([[1, "mismatch", 5], [2, "mismatch", 6], [4, "tool-error", null]])
    );
    project.alight(&["run", "."]).exits(1).prints("a.test:5: ").prints("alight update a.test");
    let negated = project.alight(&["run", "--run-line=4", "."]);
    negated.exits(1).prints("FileCheck succeeded, but `not` expects it to fail");
}
