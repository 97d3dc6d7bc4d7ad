//! What is past a limit in docs/limits.md is refused within 1 GB and 10 seconds of processor time.

use crate::project::{Output, Project, SHELLS};
use crate::python_configs;

/// A regex that gives up on a run of `a`s, although its second branch would match.
const COSTLY: &str = r"(a*)*\1b|a+";

fn capped(project: &Project, args: &[&str]) -> Output {
    // macOS refuses a limit on memory that is below what a process maps as it starts.
    let memory = if cfg!(target_os = "linux") { "ulimit -v 1000000 && " } else { "" };
    project.limited(&format!("{memory}ulimit -t 10"), args)
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[track_caller]
fn assert_gives_up(checks: &str, input: &str) {
    let project = Project::new(&[("checks", checks), ("input", input)]);
    capped(&project, &["check", "checks", "--input-file=input", "--dump-input=never"])
        .exits(2)
        .prints("error: gave up on a pattern");
}

/// No XFAIL makes a success of it.
#[track_caller]
fn assert_unresolved(test: &str, cause: &str) {
    let config = format!("name = 's'\nfeatures = ['{}']", "a".repeat(40));
    let project = Project::new(&[("lit.toml", &config), ("a.test", &format!("{test}\nXFAIL: *"))]);
    capped(&project, &["run", "-v", "a.test"]).exits(1).prints("UNRESOLVED: s").prints(cause);
}

#[test]
fn an_automaton_that_needs_a_new_state_for_each_byte_is_given_up() {
    let coin = |n: usize| if (n * n % 100_003).is_multiple_of(2) { "a" } else { "b" }.to_owned();
    assert_gives_up("CHECK-NOT: {{a([ab]{250}){200}[cd]}}", &numbered(200_000, coin));
}

#[test]
fn a_pattern_is_limited_as_a_whole() {
    assert_gives_up(&format!("CHECK-NOT: {}", "{{(a{250}){250}|b}}".repeat(3000)), "a");
    let line = format!("{0}\n{0}", "a".repeat(1 << 20));
    assert_gives_up(&format!("CHECK: [[A:a+]]\nCHECK-NOT: {}", "[[A]]".repeat(3000)), &line);
}

#[test]
fn thousands_of_ambiguous_captures_are_given_up() {
    let captures = numbered(3000, |n| format!("[[V{n}:(a|aa)*]]"));
    assert_gives_up(&format!("CHECK: {captures}{{{{[b]}}}}"), &format!("{}b", "a".repeat(100)));
}

#[test]
fn a_filecheck_that_gave_up_is_never_a_success() {
    let checks = "{{(a{250}){250}|b}}".repeat(9);
    for (shell, command) in [
        ("internal", "not FileCheck %s"),
        ("bash", "not FileCheck %s; x=$HOME"),
        ("bash", "FileCheck %s || x=$HOME"),
        ("internal", "sh -c 'FileCheck %/s || true'"),
    ] {
        if !SHELLS.contains(&shell) {
            continue;
        }
        let test = format!("RUN: true\nRUN: echo a | {command}\nCHECK: {checks}");
        let config = format!("name = 's'\nshell = '{shell}'");
        capped(&Project::new(&[("lit.toml", &config), ("a.test", &test)]), &["run", "-v", "."])
            .exits(1)
            .prints("UNRESOLVED: s")
            .prints("a.test:3: FileCheck gave up on this pattern");
    }
}

#[test]
fn a_python_regex_that_gives_up_has_not_said_no() {
    let feature = format!("{{{{{COSTLY}}}}}");
    assert_unresolved(&format!("UNSUPPORTED: {feature}\nRUN: true"), "gave up on '{{(a*)*");
    assert_unresolved(&format!("RUN: %if {feature} %{{ false %}}"), "a.test:1: gave up on");
    let long = "a".repeat(40);
    let diff = format!("RUN: echo {long} > %t\nRUN: not diff -I '{COSTLY}' %t /dev/null");
    assert_unresolved(&diff, "diff gave up on -I");

    let settings = format!("config.substitutions.append((r'{COSTLY}', ''))");
    let project = python_configs::suite(&settings, &[("a.test", &format!("RUN: echo {long}"))]);
    capped(&project, &["run", "-v", "."]).exits(1).prints("a.test:1: substitution '(a*)*");
}

#[test]
fn a_regex_that_calls_its_own_groups_is_refused() {
    for call in [r"\g0", r"\g1", "(?P>n)"] {
        let test = format!("REQUIRES: {{{{(?P<n>a{call}|b{call}|c{call})}}}}\nRUN: true");
        assert_unresolved(&test, "cannot call a group");
    }
}

#[test]
fn a_filter_that_gives_up_drops_neither_a_check_nor_a_test() {
    let name = format!("{}.ll", "a".repeat(40));
    let test = format!(
        "; RUN: opt -S %s | FileCheck %s\ndefine i8 @f(i8 %{name}) {{\n  ret i8 %{name}\n}}\n"
    );
    let config = "name = 's'\n[tools]\nopt = ['alight', 'opt']";
    let project = Project::new(&[("lit.toml", config), (&name, &test)]);
    capped(&project, &["update", ".", "--filter", COSTLY]).exits(1).prints("gave up on regex");
    assert_eq!(project.read(&name), test.as_bytes());
    for option in ["--filter", "--filter-out"] {
        capped(&project, &["run", ".", option, COSTLY]).exits(1).prints("FAIL: s :: aaa");
    }
}

/// Definitions that make `%{d3}` a million copies of `text`.
fn million(text: &str) -> String {
    let level = |n| format!("DEFINE: %{{d{}}} = {}\n", n + 1, format!("%{{d{n}}}").repeat(100));
    format!("DEFINE: %{{d0}} = {text}\n{}", numbered(3, level))
}

#[test]
fn commands_cannot_grow_without_bound() {
    assert_unresolved(&(million("%s") + "RUN: : %{d3}"), "command longer than 16 MiB");
    assert_unresolved(&(million("a b") + "RUN: : %{d3}"), "more than 100000 words");
    let long = format!("DEFINE: %{{a}} = {}\n", "x".repeat(1 << 20));
    assert_unresolved(&(long + &"RUN: : %{a}\n".repeat(2000)), "commands are longer than 64 MiB");
    if cfg!(unix) {
        assert_unresolved("RUN: echo %{readfile:/dev/zero}", "command longer than 16 MiB");
    }
    assert_unresolved(&format!("RUN: {}true", "not ".repeat(90_000)), "more than 100 of 'env'");
}

#[test]
fn definitions_are_counted() {
    let definitions = numbered(100_000, |n| format!("DEFINE: %{{a{n}}} = x\n"));
    assert_unresolved(&(definitions + "RUN: true"), "a.test:1001: there are more than 1000");
}

#[test]
#[cfg_attr(windows, ignore = "needs symbolic links")]
fn a_glob_through_a_loop_of_links_ends() {
    let links = "RUN: mkdir %t && cd %t && ln -s . x && ln -s . y && ln -s . z\n";
    assert_unresolved(&format!("{links}RUN: echo {}q", "*/".repeat(30)), "more than 10000 folders");
}

#[test]
fn recursion_and_retries_end_whatever_the_suite_asks_for() {
    let settings = "config.recursiveExpansionLimit = 10**9\nconfig.substitutions = [('%a', 'x%a')]";
    let retried = "ALLOW_RETRIES: 1000000000\nRUN: echo a | count 2";
    let project = python_configs::suite(settings, &[("a.test", "RUN: %a"), ("b.test", retried)]);
    capped(&project, &["run", "-v", "a.test"]).exits(1).prints("recursion limit (1000)");
    capped(&project, &["run", "-v", "b.test"]).exits(1).prints("1001 of 1001");
}

#[test]
fn argument_files_cannot_multiply() {
    let project = Project::new(&[("14", "-v")]);
    for level in 0..14 {
        project.write(&level.to_string(), format!("@{}\n", level + 1).repeat(10));
    }
    capped(&project, &["check", "@0"]).exits(1).prints("more than 100000 words");
    capped(&project, &["run", "@0"]).exits(2).prints("more than 10000 argument files");
}

#[test]
fn nesting_in_a_configuration_or_a_report_is_bounded() {
    let deep = "[".repeat(100_000);
    let project = Project::new(&[
        ("lit.toml", &format!("features = {deep}")),
        ("r.json", &format!(r#"{{"tests": [{{"metrics": {{"a": {deep}"#)),
    ]);
    capped(&project, &["run", "."]).exits(2).prints("lit.toml:1: ").prints("recursion");
    capped(&project, &["merge", "r.json"]).exits(2).prints("r.json:1: ").prints("recursion");
}

#[test]
fn ir_is_bounded() {
    for (ty, cause) in [
        ("[1 x ".repeat(100_000), "deeper than the limit of 200 levels"),
        ("<65537 x i1>".to_owned(), "from 1 to 65536 elements"),
        ("<65536 x i8388608> splat (i8388608 -2)".to_owned(), "at most 67108864 bits"),
        (format!("i8388608 {}", "9".repeat(2_000_000)), "at most 100000 digits"),
    ] {
        let project = Project::new(&[("t.ll", &format!("@g = global {ty}"))]);
        capped(&project, &["opt", "t.ll"]).exits(1).prints("t.ll:1:").prints(cause);
    }
}

#[test]
fn a_prefix_wider_than_a_format_string_can_pad_is_bisected_and_repaired() {
    let prefix = "P".repeat(70_000);
    let test = |rest: &str| {
        format!(
            "RUN: printf 'a\\nnew\\nb\\n' | FileCheck %s --check-prefix={prefix}\n{prefix}: a\n{rest}"
        )
    };
    let last = format!("{prefix}-NEXT: b\n");
    let project = Project::new(&[("lit.toml", ""), ("a.test", &test(&last))]);
    capped(&project, &["bisect", "a.test"]).exits(1).prints("fails");
    capped(&project, &["update", "a.test"]).exits(0);
    let repaired = std::fs::read_to_string(project.path("a.test")).unwrap();
    assert!(repaired == test(&format!("{prefix}-NEXT: new\n{last}")));
}
