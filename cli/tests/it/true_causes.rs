//! Explanations say what really went wrong, and where: in a run, its summary, and a bisection.

use crate::project::Project;

const SUITE: (&str, &str) = ("lit.toml", "name = 's'\npath = ['bin']");

#[test]
fn a_label_that_matches_too_early_is_named() {
    let run = "RUN: printf 'func @main\\n call @helper\\n ret 0\\nfunc @helper\\n ret 1\\n' | FileCheck %s\n";
    for (checks, effect) in [
        (
            "CHECK: call\nCHECK: ret 0\nCHECK-LABEL: @helper\n",
            "ended the block before input line 3",
        ),
        (
            "CHECK: call @helper\nCHECK: ret 0\nCHECK-LABEL: @helper\n",
            "ended the block before input line 3",
        ),
        ("\n\nCHECK-LABEL: @helper\nCHECK-NEXT: ret 1\n", "started its block there"),
    ] {
        let project =
            Project::new(&[SUITE, ("a.test", &format!("{run}CHECK-LABEL: @main\n{checks}"))]);
        for command in ["run", "bisect"] {
            let output = project.alight(&[command, "a.test"]);
            output
                .exits(1)
                .prints("`CHECK-LABEL: @helper` (line 5) matched too early, on input line 2")
                .prints(effect);
            assert!(
                !output.stdout.contains("stale") && !output.stdout.contains("alight update"),
                "{output:?}"
            );
        }
        let output = project.alight(&["update", "--accept-doubtful", "a.test"]);
        output.exits(1).prints("(line 5) matched too early");
    }
    let project =
        Project::new(&[SUITE, ("a.test", &format!("{run}CHECK: ret 7\nCHECK-LABEL: @helper\n"))]);
    assert!(!project.alight(&["run", "."]).prints("alight update").stdout.contains("too early"));
}

#[test]
fn a_match_in_the_tests_own_path_is_named() {
    let project = Project::new(&[
        SUITE,
        (
            "=bar=/a.test",
            "RUN: echo file %s ok | FileCheck %s --implicit-check-not=bar=\nCHECK: ok{{$}}",
        ),
    ]);
    for command in ["run", "bisect"] {
        let output = project.alight(&[command, "=bar=/a.test"]);
        output.exits(1).prints("inside the test's own path").prints("`< %s`");
        assert!(
            !output.stdout.contains("stale") && !output.stdout.contains("alight update"),
            "{output:?}"
        );
    }
}

#[test]
fn a_file_that_another_test_writes_is_named() {
    // The first test does to itself what the second could do to it.
    let a = "RUN: echo a > scratch.txt\nRUN: sh -c 'echo b >scratch.txt'\nRUN: FileCheck %s < scratch.txt\nCHECK: a";
    let project = Project::new(&[SUITE, ("a.test", a), ("b.test", "RUN: echo b > scratch.txt")]);
    let output = project.alight(&["run", "a.test"]);
    output.exits(1).prints("scratch.txt is also written by b.test");
    assert!(!output.stdout.contains("alight update"), "{output:?}");
    project.alight(&["update", "a.test"]).exits(1).prints("also written by b.test");
    project.write("b.test", "RUN: echo b > %t");
    project.alight(&["run", "a.test"]).prints("alight update");
}

#[test]
fn several_configurations_that_broke_are_not_each_the_only_one() {
    let run = |prefix: &str, word| {
        format!("RUN: echo -e 'f:\\n{word}' | FileCheck %s --check-prefix={prefix}\n")
    };
    let checks =
        ["A", "B", "C"].map(|prefix| format!("{prefix}-LABEL: f:\n{prefix}-NEXT: mul\n")).concat();
    let project = Project::new(&[
        SUITE,
        ("a.test", &[run("A", "mul"), run("B", "shl"), run("C", "shl"), checks].concat()),
    ]);
    let output = project.alight(&["bisect", "a.test"]);
    output.exits(1).prints("RUN lines 2 and 3 both changed in f; RUN line 1 did not");
    assert!(!output.stdout.contains("only one"), "{output:?}");
}

#[test]
fn the_summary_shows_the_whole_word_that_a_pattern_matched_the_end_of() {
    let test =
        "RUN: echo -e 'f:\\nslli a2, a0, 1' | FileCheck %s\nCHECK: f:\nCHECK-NEXT: li a2, 10\n";
    let project = Project::new(&[SUITE, ("a.test", test), ("b.test", test)]);
    project.alight(&["run", "."]).prints("`li` became `slli`").prints("+ slli a2, a0, 1");
}

#[test]
fn clangs_verify_is_read_line_by_line() {
    let project = Project::new(&[
        SUITE,
        ("a.test", "RUN: clang %s x\n\n"),
        ("b.test", "RUN: clang %s y\n\n"),
    ]);
    let report = |which, word| {
        format!(
            "echo \"error: 'expected-error' diagnostics {which}: \n  File $1 Line 2: use of {word} identifier '$2'\" >&2\n"
        )
    };
    project.write_script(
        "bin/clang",
        &(report("expected but not seen", "unknown")
            + &report("seen but not expected", "undeclared")
            + "exit 1"),
    );
    let output = project.alight(&["run", "."]);
    output.prints("a.test:2: expected the error \"use of unknown identifier 'x'\", but it is \"use of undeclared");
    output.prints("2 tests: error: `unknown` became `undeclared`");
    project
        .alight(&["bisect", "a.test"])
        .prints("a.test:2: -verify")
        .prints("expected:   use of unknown");
}

const BANNER: &str =
    "; NOTE: Assertions have been autogenerated by utils/update_llc_test_checks.py";

/// A test of functions that each had one body and now have another.
fn write_assembly_test(project: &Project, name: &str, functions: &[(&str, &str, &str)]) {
    let (mut test, mut output) = (
        format!("{BANNER}\n; RUN: llc -mtriple=x86_64 %S/{name}.out | FileCheck %s\n"),
        String::new(),
    );
    for (function, old, new) in functions {
        let checks = old.replace(" | ", "\n; CHECK-NEXT:    ");
        test += &format!(
            "define i32 @{function}() {{\n; CHECK-LABEL: {function}:\n; CHECK:       # %bb.0:\n; CHECK-NEXT:    {checks}\n  ret i32 0\n}}\n"
        );
        output += &format!(
            "{function}: # @{function}\n# %bb.0:\n\t{}\n.Lfunc_end0:\n\t.size\n",
            new.replace(" | ", "\n\t")
        );
    }
    project.write(&format!("{name}.ll"), test);
    project.write(&format!("{name}.out"), output);
}

#[test]
fn assembly_is_grouped_by_what_really_changed() {
    let project = Project::new(&[SUITE]);
    project.write_script("bin/llc", "cat \"$2\"");
    let old = "movl {{[0-9]+}}(%esp), %ecx | movl $1, %eax | subl %ecx, %eax | retl";
    let renamed = ("renamed", old, "movl 4(%esp), %edx | movl $1, %eax | subl %edx, %eax | retl");
    let reordered =
        ("reordered", old, "movl $1, %eax | movl 4(%esp), %ecx | subl %ecx, %eax | retl");
    let crossed = ("crossed", old, "movl 4(%esp), %eax | movl $1, %ecx | subl %ecx, %eax | retl");
    let added = ("added", old, "movl 4(%esp), %ecx | movl $1, %eax | addl %ecx, %eax | retl");
    write_assembly_test(&project, "a", &[renamed, reordered, added]);
    write_assembly_test(&project, "b", &[renamed, added]);
    write_assembly_test(&project, "c", &[crossed, ("shorter", old, "xorl %eax, %eax | retl")]);
    for args in [&["run", "--causes=all", "."][..], &["update", "--diff", "--causes=all", "."]] {
        let stdout = project.alight(args).stdout;
        let summary = stdout.split_once(" by cause\n").unwrap().1.split("\n\n").next().unwrap();
        let groups = summary
            .lines()
            .filter(|line| !line.starts_with("   ") && !line.starts_with("Tools: "))
            .filter_map(|line| line.split_once(": "));
        assert_eq!(
            Vec::from_iter(groups.map(|(_, symptom)| symptom)),
            [
                "`subl` became `addl`",
                "several changes in c.ll",
                "only registers were renamed",
                "only the order changed"
            ],
            "{summary}"
        );
        assert!(summary.contains("- subl %ecx, %eax\n      + addl %ecx, %eax"), "{summary}");
    }
}

#[test]
fn update_names_a_prefix_that_is_also_a_directive() {
    let run = |word, prefix| {
        format!("; RUN: llc -mtriple=x86_64 {word} | FileCheck %s --check-prefixes=X,{prefix}\n")
    };
    let test = [
        BANNER,
        "\n",
        &run("cltq", "X-DAG"),
        &run("cltd", "X-FAST"),
        "define void @f() {\n  ret void\n}\n",
    ]
    .concat();
    let project = Project::new(&[SUITE, ("a.ll", &test)]);
    project
        .write_script("bin/llc", r"printf 'f: # @f\n# %%bb.0:\n\t%s\n.Lfunc_end0:\n\t.size\n' $2");
    project.alight(&["update", "a.ll"]).exits(1).prints("rename the prefix X-DAG");
}

/// Prints a function around passes as llc does. `$ONLY` is a pass that one version lacks.
const LLC: &str = r#"def dump(when, name, code):
    print(f'# *** IR Dump {when} The Pass ({name}) ***:\n# Machine code for function f: IsSSA', file=sys.stderr)
    print(f'  {code}\n# End machine code for function f.', file=sys.stderr)
if '-print-after-all' in ' '.join(words):
    dump('Before', 'isel', '%1:gr32 = MUL')
    dump('After', 'isel', f'%1:gr32 = MUL {hint}%0')
    dump('After', only, '%1:gr32 = MUL %0')
    dump('After', 'machine-cse', f'%2:gr32 = {result} %0')
    dump('After', 'greedy', f'eax = {result}')
else:
    print(f'f:\n{result}')"#;

#[test]
fn the_pass_at_fault_is_found_from_dumps_and_tests_are_grouped_by_it() {
    let test = "RUN: llc < %s -o - | FileCheck %s\nCHECK-LABEL: f:\nCHECK-NEXT: MUL\n";
    let project =
        Project::new(&[SUITE, ("t/a.test", test), ("t/b.test", test), ("t/c.test", "RUN: true")]);
    project.write_python("good/llc", &format!("only, result, hint = 'old-pass', 'MUL', ''\n{LLC}"));
    project.write_python(
        "bin/llc",
        &format!("only, result, hint = 'new-pass', 'SHL', 'killed '\n{LLC}"),
    );
    let output = project.alight(&["bisect", "--good=good", "t/a.test"]);
    output
        .exits(1)
        .prints("@f first differs after machine-cse")
        .prints("- %2:gr32 = MUL %0\n    + %2:gr32 = SHL %0");
    project
        .alight(&["bisect", "--good=good", "t"])
        .exits(1)
        .prints("machine-cse (2 failures in 2 tests)")
        .prints("2 tests failed and 1 passed.");
    let json = project.alight(&["bisect", "--json", "--good=good", "t/a.test", "t/b.test"]).stdout;
    let survey: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(survey["passes"][0]["tests"], serde_json::json!(["t/a.test", "t/b.test"]));
    assert_eq!(survey["tests"][0]["failures"][0]["pass"], "machine-cse");
}
