//! What `alight run` says about a failure, and running part of a test.

use std::process::Command;

use crate::project::{Output, Project};

const SHELLS: [&str; 2] = ["name = 's'", "name = 's'\nshell = 'bash'"];

const SEGMENTATION_FAULT: &str = match std::env::consts::OS.as_bytes() {
    b"windows" => "Access violation (0xC0000005)",
    b"macos" => "Segmentation fault: 11",
    _ => "Segmentation fault",
};

fn run(settings: &str, test: &str) -> Output {
    Project::new(&[("lit.toml", settings), ("a.test", test)]).alight(&["run", "a.test"])
}

/// `printf` makes the whole script need bash, where that is the shell.
const TWO_CHANGES: &str = r#"RUN: true
RUN: printf "begin\nload r1\nstore r2\nload r3\nstore r4\nend r1\n" | FileCheck %s
CHECK: begin
CHECK-NEXT: load [[A:r[0-9]]]
CHECK-NEXT: load r2
CHECK-NEXT: load r3
CHECK-NEXT: load r4
CHECK-NEXT: end [[A]]
"#;

#[test]
fn shows_every_mismatch_and_what_to_do_next() {
    for settings in &SHELLS[..crate::project::SHELLS.len()] {
        let output = run(settings, TWO_CHANGES);
        output.exits(1).prints("a.test:2: RUN: printf");
        output
            .prints("a.test:5: CHECK-NEXT:")
            .prints("expected: load r2")
            .prints("actual:   store r2");
        output.prints("a.test:7: CHECK-NEXT:").prints("actual:   store r4");
        output.prints("alight run a.test --run-line 2\n");
        output.prints("alight bisect a.test\n").prints("alight update a.test\n");
        assert!(!output.stdout.contains("a.test:8"), "{}", output.stdout);
    }
}

#[test]
fn a_one_line_change_takes_under_twenty_lines_in_all() {
    let output = run(SHELLS[0], "RUN: echo add 1 | FileCheck %s\nCHECK: add 2\n");
    let lines = output.exits(1).stdout.lines().filter(|line| !line.is_empty());
    assert!(lines.count() < 20, "{}", output.stdout);
}

#[test]
fn under_the_name_lit_there_is_no_explanation_or_lint() {
    let test = format!("{TWO_CHANGES}CHECK-NXET: x\n");
    let project = Project::new(&[("lit.toml", SHELLS[0]), ("a.test", &test)]);
    let output = Output::of(Command::new(project.link_alight("lit")).arg(project.path("a.test")));
    output.exits(1).prints("FAIL: s :: a.test");
    assert!(
        !output.stdout.contains("expected") && !output.stdout.contains("lint"),
        "{}",
        output.stdout
    );
}

#[test]
fn blames_the_tool_and_not_the_check_that_it_starved() {
    let failures = [
        (
            "sh -c 'echo last words >&2; kill -SEGV $$'",
            &*format!("sh crashed: {SEGMENTATION_FAULT}\n  | last words"),
        ),
        ("sh -c 'echo no such flag >&2; exit 3'", "sh failed with exit status 3\n  | no such flag"),
        (
            "sh -c 'echo \"x: $0:3:1: error: bad type\" >&2; exit 1' %s",
            "a.test:3: bad type\n  | CHECK: x",
        ),
        ("no-such-tool", "no-such-tool: command not found"),
        ("not true", "true succeeded, but `not` expects it to fail"),
    ];
    for settings in &SHELLS[..crate::project::SHELLS.len()] {
        for (tool, cause) in failures {
            let output =
                run(settings, &format!("RUN: printf ''\nRUN: {tool} | FileCheck %s\nCHECK: x\n"));
            output.exits(1).prints("a.test:2: RUN: ").prints(cause);
            assert!(!output.stdout.contains("alight update"), "{}", output.stdout);
        }
    }
}

#[test]
fn shows_both_ends_of_long_output() {
    let output = run(SHELLS[0], "RUN: sh -c 'seq 200000; echo THE-CAUSE; exit 1'");
    output.exits(1).prints("  | 1\n").prints("more lines").prints("  | THE-CAUSE\n");
}

#[test]
fn places_a_malformed_test_and_an_unexpected_pass() {
    run(SHELLS[0], "RUN: true\nREQUIRES: a &&\n").exits(1).prints("\na.test:2: expected: ");
    run(SHELLS[0], "RUN: true\nRUN: true |\n")
        .exits(1)
        .prints("\na.test:2: the line ends with an operator");
    run(SHELLS[0], "RUN: echo | FileCheck %s\nCHECK: {{(}}\n").exits(1).prints("a.test:2:");
    run(SHELLS[0], "RUN: true\nXFAIL: *\n").exits(1).prints("a.test:2: the test passes");
}

#[test]
fn commands_keep_the_options_and_quote_the_path() {
    let project = Project::new(&[("lit.toml", SHELLS[0]), ("a b.test", "RUN: false")]);
    project
        .alight(&["run", "-D", "x=1 2", "."])
        .exits(1)
        .prints("alight bisect 'a b.test' '-Dx=1 2'\n");
}

#[test]
fn run_line_runs_one_line_and_what_prepares_for_it() {
    let test = "RUN: echo a > %t.a\nRUN: echo b > %t.b\nRUN: false\nRUN: FileCheck %s \\\nRUN: < %t.b\nCHECK: b\n";
    let project = Project::new(&[("lit.toml", SHELLS[0]), ("a.test", test)]);
    project.alight(&["run", "--run-line=5", "a.test"]).exits(0);
    assert!(!project.path("Output/a.test.tmp.a").exists());
    project.alight(&["run", "--run-line=3", "a.test"]).exits(1);
    project
        .alight(&["run", "--run-line=6", "a.test"])
        .exits(1)
        .prints("they start on lines 1, 2, 3, 4");

    project.write("a.test", "RUN: mkdir -p %t/d\nRUN: cd %t/d\nRUN: touch f\nRUN: test -e f\n");
    project.alight(&["run", "--run-line=4", "a.test"]).exits(0);
}

#[test]
fn dry_run_prints_commands_and_runs_none() {
    let files = [
        ("lit.toml", SHELLS[0]),
        ("a.test", "RUN: touch %S/ran"),
        ("b.test", "REQUIRES: x\nRUN: echo b"),
    ];
    let project = Project::new(&files);
    let output = project.alight(&["run", "--dry-run", "."]);
    let ran = project.path("ran");
    output
        .exits(0)
        .prints(&format!("# RUN: at line 1\ntouch {}\n", ran.display()))
        .prints("unavailable features: x");
    assert!(!ran.exists() && !output.stdout.contains("echo b"));
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn update_works_on_a_script_that_needs_bash() {
    let test = |number| {
        format!(
            "RUN: for x in 42; do echo \"it is $x\" | FileCheck %s; done\nCHECK: it is {number}\n"
        )
    };
    let project = Project::new(&[("lit.toml", SHELLS[1]), ("a.test", &test(41))]);
    project.alight(&["update", "a.test"]).exits(0);
    assert_eq!(std::fs::read_to_string(project.path("a.test")).unwrap(), test(42));
}
