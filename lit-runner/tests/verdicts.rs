//! From a suite's files to its tests' commands and verdicts, through the library alone.

use std::fs;

use alight_lit_runner::{Options, Runner, Test};

/// Calls `check` with the test `text`, in a suite that has `settings`.
fn with_test(settings: &str, text: &str, check: impl FnOnce(&Runner, &Test)) {
    let suite = tempfile::tempdir().unwrap();
    fs::write(suite.path().join("lit.toml"), settings).unwrap();
    fs::write(suite.path().join("a.test"), text).unwrap();
    let runner = Runner::new(Options::default()).unwrap();
    check(&runner, &runner.discover(&[suite.path().to_owned()]).unwrap().tests[0]);
}

#[test]
fn verdicts() {
    const FEATURES: &str = "features = ['x86', 'target=arm-linux']";
    let cases = [
        ("", "RUN: echo a | FileCheck %s\nCHECK: a", "PASS", "Exit Code: 0"),
        ("", "RUN: echo a | FileCheck %s\nCHECK: b", "FAIL", "expected string not found"),
        ("", "XFAIL: *\nRUN: echo | count 2", "XFAIL", "Expected 2 lines, got 1"),
        ("", "XFAIL: *\nRUN: :", "XPASS", ""),
        ("", "XFAIL: *\nRUN: echo a |", "UNRESOLVED", "a.test:2: the line ends with an operator"),
        ("", "nothing", "UNRESOLVED", "Test has no 'RUN:' line"),
        ("", "REQUIRES: a &&\nRUN: :", "UNRESOLVED", "a.test:1:"),
        ("", "ALLOW_RETRIES: 1\nRUN: echo >> %t && count 2 < %t", "FLAKYPASS", ""),
        ("retries = 1", "RUN: echo >> %t && count 3 < %t", "FAIL", "got 2"),
        ("unsupported = true", "RUN: :", "UNSUPPORTED", "Test is unsupported"),
        (FEATURES, "REQUIRES: x86, arm, b\nRUN: :", "UNSUPPORTED", "unavailable features: arm, b"),
        (FEATURES, "UNSUPPORTED: target={{arm.*}}\nRUN: :", "UNSUPPORTED", "does not support"),
        (FEATURES, "REQUIRES: x86 && !arm\nXFAIL: arm\nRUN: :", "PASS", ""),
        ("pipefail = false", "RUN: echo | count 2 | count 0", "PASS", ""),
        ("", "RUN: echo | count 2 | count 0", "FAIL", ""),
    ];
    for (settings, text, verdict, log) in cases {
        with_test(settings, text, |runner, test| {
            let result = runner.run_test(test);
            assert_eq!(result.code.name(), verdict, "{text}\n{}", result.output);
            assert!(result.output.contains(log), "{text}\n{}", result.output);
        });
    }
}

#[test]
fn commands() {
    const WORDS: &str = "[substitutions]\n'%cc' = 'myc %flags'\n'%flags' = '-O2'";
    let cases: [(&str, &str, &[&str]); 7] = [
        ("", "RUN: a \\\nRUN: b\nRUN: c", &["a b", "c"]),
        ("", "\nRUN: a %(line) %(line-1) 100%%", &["a 2 1 100%"]),
        ("", "RUN: a\nEND.\nRUN: b", &["a"]),
        ("", "RUN: %{s:basename} %basename_t", &["a.test a.test"]),
        (WORDS, "RUN: %cc", &["myc -O2"]),
        ("features = ['x']", "RUN: %if x %{a%} %else %{b%}\nRUN: c%if y %{d%}", &["a", "c"]),
        ("", "DEFINE: %{v} = 1\nRUN: a %{v}\nREDEFINE: %{v} = 2\nRUN: a %{v}", &["a 1", "a 2"]),
    ];
    for (settings, text, commands) in cases {
        with_test(settings, text, |_, test| {
            let lines = test.run_lines().unwrap();
            let words =
                lines.iter().map(|line| Vec::from_iter(line.command.split_whitespace()).join(" "));
            assert_eq!(Vec::from_iter(words), commands, "{text}");
        });
    }
}

#[test]
fn explanations() {
    let cases = [
        ("RUN: echo a b | FileCheck %s\nCHECK: a c", "a.test:2: CHECK: differs from input line 1"),
        ("RUN: :\nRUN: no-such-tool", "a.test:2: RUN: no-such-tool"),
        ("RUN: :\nXFAIL: *", "a.test:2: the test passes"),
    ];
    for (text, words) in cases {
        with_test("", text, |runner, test| {
            let mut out = termcolor::Buffer::no_color();
            runner.run_test(test).explain(test, &mut out).unwrap();
            let out = String::from_utf8(out.into_inner()).unwrap();
            assert!(out.contains(words), "{text}\n{out}");
        });
    }
}
